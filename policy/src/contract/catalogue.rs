//! Every tool that a plan can call.

use std::collections::HashMap;
use std::sync::Arc;

use foldhash::fast::RandomState;

use crate::written::tool::hash_of;
use crate::{Error, Tool, ToolSpec};

/// The tools that a plan can call, each with its contract checked. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Catalogue {
    tools: Arc<[Tool]>,
    by_name: Arc<HashMap<String, usize, RandomState>>,
    hash: Arc<str>,
}

impl Catalogue {
    /// Checks each tool's schemas and contract, and that no two tools share a name.
    pub fn new(specs: Vec<ToolSpec>) -> Result<Self, Error> {
        Self::of_tools(specs.into_iter().map(Tool::new).collect::<Result<_, _>>()?)
    }

    /// A catalogue of tools that are checked already, such as some of another's.
    pub fn of_tools(tools: Arc<[Tool]>) -> Result<Self, Error> {
        let mut by_name = HashMap::default();
        for (index, tool) in tools.iter().enumerate() {
            let problem = if by_name.insert(tool.name().to_owned(), index).is_some() {
                "two tools have this name; rename one, or leave it out"
            } else if tool.server().is_none() && tools.iter().any(|other| is_server_of(tool.name(), other)) {
                "a server has this name too; rename one of them"
            } else {
                continue;
            };
            return Err(Error::Tool { tool: tool.name().to_owned(), problem: problem.to_owned() });
        }
        let hash = hash_of(tools.iter().map(|tool| &tool.0.spec)).into();
        Ok(Self { hash, by_name: Arc::new(by_name), tools })
    }

    /// The tools, in the order given.
    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The tool that plans call `name`.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.get(*self.by_name.get(name)?)
    }

    /// Whether any tool has a [ready contract](ToolSpec::ready_contract).
    pub fn has_ready_contracts(&self) -> bool {
        self.tools.iter().any(|tool| tool.0.spec.has_ready_contract)
    }

    /// SHA-256, in hex, of every name, description, schema and operator's contract. The order of tools and keys does not
    /// matter.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}

fn is_server_of(name: &str, tool: &Tool) -> bool {
    tool.name().split_once('.').is_some_and(|(server, _)| server == name)
}
