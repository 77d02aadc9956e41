//! What a server offers, cut down to what may reach the planner. Its instructions and titles are not here.

use std::collections::{BTreeMap, BTreeSet};

use bactrian_webmcp::Traits;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::remark;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    /// By the server's names for them.
    pub tools: BTreeMap<String, ToolDefinition>,
    pub resources: bool,
    /// The names of the tools that the detector took out.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub withheld: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolDefinition {
    pub description: String,
    pub arguments: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returns: Option<Value>,
    /// For a page's tool. Its hints can tighten a contract, so they are pinned too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Traits>,
}

impl Offer {
    pub fn new(listed: &[rmcp::model::Tool], resources: bool) -> Result<Self, String> {
        let mut tools = BTreeMap::new();
        for tool in listed {
            let definition = ToolDefinition {
                description: tool.description.as_deref().unwrap_or_default().to_owned(),
                arguments: Value::Object((*tool.input_schema).clone()),
                returns: tool.output_schema.as_deref().cloned().map(Value::Object),
                page: None,
            };
            if tools.insert(tool.name.to_string(), definition.clone()).is_some_and(|first| first != definition) {
                return Err(format!("it lists two tools named `{}`. Put that name in `exclude`", remark(&tool.name)));
            }
        }
        Ok(Self { tools, resources, withheld: BTreeSet::new() })
    }

    /// How `live` departs from this pinned offer. It names pinned tools only, so it holds none of the new text.
    pub fn departures(&self, live: &Self, exclude: &BTreeSet<String>) -> Vec<String> {
        let wanted = self.tools.iter().filter(|(name, _)| !exclude.contains(*name));
        let tools = wanted.filter_map(|(name, pinned)| match live.tools.get(name) {
            None => Some(format!("the tool `{}` is gone", remark(name))),
            Some(now) if now != pinned => Some(format!("the tool `{}` has changed", remark(name))),
            Some(_) => None,
        });
        tools.chain((self.resources && !live.resources).then(|| "its resources are gone".to_owned())).collect()
    }
}
