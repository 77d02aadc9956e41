//! Ready contracts for well-known servers. They are data, in `contracts/`.
//!
//! Each `[[contracts]]` there is a contract with the `tools` that it is for. In any list, `"{name}"` stands for the
//! items of that entry of `[lists]`, and `"{own}"` for Bactrian's own files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bactrian::{Catalogue, Contract, ToolSpec};
use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::offer::Definition;

/// A server that Bactrian has contracts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ready {
    /// `@modelcontextprotocol/server-filesystem`.
    Filesystem,
    /// `mcp-server-git`.
    Git,
    /// `mcp-server-fetch`.
    Fetch,
    /// `@modelcontextprotocol/server-memory`.
    Memory,
    /// `mcp-server-time`.
    Time,
    /// GitHub's own server.
    GitHub,
}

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
    #[serde(flatten)]
    contract: Map<String, Value>,
}

/// Paths that a tool is never given, where no contract could make the call ask.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Refusal {
    argument: String,
    #[serde(deserialize_with = "path_globs")]
    globs: GlobSet,
    reason: String,
}

impl Ready {
    /// `own` is Bactrian's own files and folders.
    pub(crate) fn load(self, own: &[PathBuf]) -> Result<ReadySet, toml::de::Error> {
        let mut set: ReadySet = toml::from_str(match self {
            Self::Filesystem => include_str!("../contracts/filesystem.toml"),
            Self::Git => include_str!("../contracts/git.toml"),
            Self::Fetch => include_str!("../contracts/fetch.toml"),
            Self::Memory => include_str!("../contracts/memory.toml"),
            Self::Time => include_str!("../contracts/time.toml"),
            Self::GitHub => include_str!("../contracts/github.toml"),
        })?;
        set.lists.insert("own".into(), own.iter().map(|path| glob_of(path).into()).collect());
        Ok(set)
    }
}

impl ReadySet {
    /// The contract for a tool. There is none if this version of the tool lacks something that the contract rests on.
    pub fn fit(&self, tool: &str, definition: &Definition) -> Option<(Contract, Option<Refusal>)> {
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
        Some((contract, refusal.transpose().ok()?))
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

impl Refusal {
    /// The runtime has resolved the path by now.
    pub fn check(&self, args: &Map<String, Value>) -> Result<(), &str> {
        match args.get(&self.argument).and_then(Value::as_str) {
            Some(path) if !self.globs.is_match(path) => Ok(()),
            _ => Err(&self.reason),
        }
    }
}

/// Matches a file, or a folder with all in it, under the name that a resolved path has.
fn glob_of(path: &Path) -> String {
    // The data folder may not exist yet.
    let real = path.ancestors().find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
    let real: PathBuf = real.as_deref().unwrap_or(path).components().collect();
    format!("{}/**", globset::escape(&real.to_string_lossy()).replace('\\', "\\\\"))
}

/// Reads globs as a contract's `when` does for a path, and in any case.
fn path_globs<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<GlobSet, D::Error> {
    let mut set = GlobSet::builder();
    for glob in Vec::<String>::deserialize(deserializer)? {
        let glob = if glob.starts_with('/') { glob } else { format!("**/{glob}") };
        for glob in glob.strip_suffix("/**").into_iter().chain([glob.as_str()]) {
            let glob = GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
            set.add(glob.map_err(serde::de::Error::custom)?);
        }
    }
    set.build().map_err(serde::de::Error::custom)
}
