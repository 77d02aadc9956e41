//! Ready contracts for well-known servers. They are data, in `contracts/`.
//!
//! Each `[[contracts]]` there is a contract with the `tools` that it is for. In any list, `"{name}"` stands for the
//! items of that entry of `[lists]`. `protected.rs` adds the lists that depend on this machine.

use std::collections::BTreeMap;

use bactrian::{Catalogue, Contract, Patterns, Permit, ToolSpec};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Ready, offer::ToolDefinition, protected, server::Server};

/// One server's ready contracts, before they are fitted to its version.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadySet {
    #[serde(default)]
    lists: BTreeMap<String, Vec<Value>>,
    pub contracts: Vec<Template>,
}

#[derive(Deserialize)]
pub(crate) struct Template {
    pub tools: Vec<String>,
    refuse: Option<Value>,
    /// See [`Reading::no_file`](crate::content::Reading::no_file).
    no_file: Option<String>,
    #[serde(flatten)]
    contract: Map<String, Value>,
}

/// A ready contract for one version of a tool, and what the adapter adds to it.
pub(crate) struct FittedContract {
    pub contract: Contract,
    pub refusal: Option<RefusedPaths>,
    pub no_file: Option<String>,
}

/// Paths that a tool is never given, where no contract could make the call ask.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RefusedPaths {
    argument: String,
    #[serde(deserialize_with = "path_patterns")]
    globs: Patterns,
    reason: String,
}

/// The names of files that something will run.
#[derive(Deserialize)]
struct RunnableNames {
    names: Vec<String>,
}

impl Ready {
    pub(crate) fn load(self, server: &Server) -> Result<ReadySet, toml::de::Error> {
        let mut set: ReadySet = toml::from_str(match self {
            Self::Filesystem => include_str!("../contracts/filesystem.toml"),
            Self::Git => include_str!("../contracts/git.toml"),
            Self::Fetch => include_str!("../contracts/fetch.toml"),
            Self::Memory => include_str!("../contracts/memory.toml"),
            Self::Time => include_str!("../contracts/time.toml"),
            Self::GitHub => include_str!("../contracts/github.toml"),
        })?;
        let runs: RunnableNames = toml::from_str(include_str!("../contracts/runs.toml"))?;
        match self {
            Self::Filesystem => {
                set.define("runs", runs.names);
                set.define("own", server.own.iter().map(|path| protected::glob_of(path)));
                set.define("scripts", server.scripts.iter().map(|path| protected::glob_of(path)));
                set.define("folders_above", protected::folders_above(server));
                let links = protected::Symlinks::find(server);
                set.define("linked_secret", links.targets(&set.strings("secret_names")));
                set.define("linked", links.targets(&set.strings("protected_names")));
            }
            // A repository's paths are not this machine's, so they are matched as plain text.
            Self::GitHub => {
                set.define("runs", runs.names.iter().map(|name| format!("**/{name}")));
                set.define("project", protected::in_project(server));
            }
            Self::Git | Self::Fetch | Self::Memory | Self::Time => {}
        }
        Ok(set)
    }
}

impl ReadySet {
    /// The contract for a tool. There is none if this version of the tool lacks something that the contract rests on.
    pub fn fit(&self, tool: &str, definition: &ToolDefinition) -> Option<FittedContract> {
        let template = self.contracts.iter().find(|template| template.tools.iter().any(|name| name == tool))?;
        let mut contract = self.expand(&template.contract.clone().into());

        // An argument that the tool lacks cannot be passed, so what is said of it alone is moot.
        let has = |path: &str| {
            let name = path.trim_start_matches("args.").split(['.', '[']).next().unwrap_or_default();
            definition.arguments.get("properties").is_some_and(|properties| properties.get(name).is_some())
        };
        if let Some(Value::Array(content)) = contract.get_mut("content") {
            content.retain(|path| path.as_str().is_some_and(has));
        }
        if let Some(Value::Array(overrides)) = contract.get_mut("when") {
            overrides
                .retain(|when| when.get("args").and_then(Value::as_object).is_none_or(|a| a.keys().all(|k| has(k))));
        }

        let contract: Contract = serde_json::from_value(contract).ok()?;
        let refusal = template.refuse.as_ref().map(|refusal| serde_json::from_value(self.expand(refusal)));
        let spec = ToolSpec::new(tool, "", definition.arguments.clone()).contract(contract.clone());
        Catalogue::new(vec![definition.returns.iter().cloned().fold(spec, ToolSpec::returns)]).ok()?;
        Some(FittedContract { contract, refusal: refusal.transpose().ok()?, no_file: template.no_file.clone() })
    }

    fn define(&mut self, list: &str, items: impl IntoIterator<Item = String>) {
        self.lists.insert(list.into(), items.into_iter().map(Value::String).collect());
    }

    fn strings(&self, list: &str) -> Vec<String> {
        let items = self.lists.get(list).map(|items| self.splice(items)).unwrap_or_default();
        items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    fn expand(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => self.splice(items).into(),
            Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), self.expand(field))).collect(),
            other => other.clone(),
        }
    }

    fn splice(&self, items: &[Value]) -> Vec<Value> {
        let list = |item: &Value| self.lists.get(item.as_str()?.strip_prefix('{')?.strip_suffix('}')?);
        items.iter().flat_map(|item| list(item).map_or_else(|| vec![self.expand(item)], |l| self.splice(l))).collect()
    }
}

impl RefusedPaths {
    pub fn check(&self, permit: &Permit) -> Result<(), &str> {
        let given = permit.args().get(&self.argument).and_then(Value::as_str);
        let paths: Vec<_> = permit.paths().iter().filter(|path| Some(&*path.real.path) == given).collect();
        if paths.is_empty() || paths.iter().any(|path| self.globs.may_match(path)) {
            return Err(&self.reason);
        }
        Ok(())
    }
}

fn path_patterns<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Patterns, D::Error> {
    Patterns::for_path(&Vec::<String>::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
