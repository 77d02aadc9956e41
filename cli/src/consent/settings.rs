//! The part of a config that needs consent: every key, except those that are listed here.
//!
//! It is read from the TOML itself, so a key that is added to the format needs consent with no further work.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::cedar;
use crate::failure::Failure;
use crate::file;
use crate::project::Project;

/// These decide neither where data goes nor what is trusted.
const EXEMPT: [&str; 3] = ["version", "limits", "prices"];
const MODEL_LIMITS: [&str; 3] = ["timeout", "retries", "max_tokens"];
const TEMPORAL_LIMITS: [&str; 4] = ["worker_timeout", "runs", "batches", "batch_size"];
const SERVER_LIMITS: [&str; 2] = ["max_result_bytes", "max_result_tokens"];
/// The MCP host takes consent to these itself, before it starts the server.
const SERVER_LAUNCH: [&str; 15] = [
    "command",
    "args",
    "env",
    "pass_env",
    "sandbox",
    "url",
    "headers",
    "api_key_env",
    "oauth",
    "page",
    "other_origins",
    "browser",
    "profile",
    "attach",
    "show",
];
/// The key that stands for the content of `temporal.tls.ca`.
pub const CA_DIGEST: &str = "tls.ca SHA-256";

/// Two configs that differ only in comments, layout or the order of keys have equal settings.
#[derive(Default, PartialEq)]
pub struct Settings(pub BTreeMap<Section, Table>);

pub type Table = BTreeMap<String, Value>;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    /// The keys before the first table.
    Top,
    /// Such as `[planner]`.
    Table(String),
    /// A policy file. Its keys are its rules.
    Policy(String),
    Server(String),
    Contract {
        server: String,
        tool: String,
    },
}

impl Settings {
    pub fn of(project: &Project) -> Result<Self, Failure> {
        let mut settings = Self::default();
        let mut top = Table::new();
        for (key, value) in without(project.config.document()?, &EXEMPT) {
            match (key.as_str(), value) {
                // A policy file counts by its rules, below.
                ("policies", _) => {}
                ("servers", servers) => {
                    for (name, server) in table(servers) {
                        settings.add_server(name, table(server));
                    }
                }
                ("planner" | "quarantine" | "detector" | "critic", model) => {
                    settings.add(Section::Table(key), without(table(model), &MODEL_LIMITS));
                }
                ("temporal", temporal) => {
                    let mut temporal = without(table(temporal), &TEMPORAL_LIMITS);
                    if let Some(digest) = ca_digest(project, &temporal) {
                        temporal.insert(CA_DIGEST.into(), digest.into());
                    }
                    settings.add(Section::Table(key), temporal);
                }
                ("groups", groups) => settings.add(Section::Table(key), table(groups)),
                (_, value) => {
                    top.insert(key, value);
                }
            }
        }
        settings.add(Section::Top, top);
        for (name, policy) in project.config.keys.policies.iter().zip(&project.policies) {
            let rules = cedar::rules(&policy.content).into_iter().map(|rule| (rule, Value::Null));
            settings.add(Section::Policy(name.clone()), rules.collect());
        }
        Ok(settings)
    }

    fn add_server(&mut self, server: String, mut keys: Table) {
        for (tool, contract) in keys.remove("tools").map(table).unwrap_or_default() {
            // An empty contract counts too: with it, the tool no longer asks at every call.
            self.0.insert(Section::Contract { server: server.clone(), tool }, table(contract));
        }
        self.add(Section::Server(server), without(without(keys, &SERVER_LAUNCH), &SERVER_LIMITS));
    }

    fn add(&mut self, section: Section, keys: Table) {
        if !keys.is_empty() {
            self.0.insert(section, keys);
        }
    }
}

/// Whoever chooses the certificate authority can pose as Temporal. A file that cannot be read stops the connection.
fn ca_digest(project: &Project, temporal: &Table) -> Option<String> {
    let path = project.config.folder.join(temporal.get("tls")?.get("ca")?.as_str()?);
    let text = file::read("certificate", &path, file::LIMIT).ok()?.content;
    Some(hex::encode(Sha256::digest(text.split_whitespace().collect::<String>())))
}

/// Serde also reads a table's values from a list, by position. Such a list counts whole.
fn table(value: Value) -> Table {
    match value {
        Value::Object(keys) => keys.into_iter().collect(),
        other => Table::from([(String::new(), other)]),
    }
}

fn without(mut table: Table, keys: &[&str]) -> Table {
    table.retain(|key, _| !keys.contains(&key.as_str()));
    table
}
