//! The servers, with each tool's contract in plain words.

use bactrian::{Agent, ToolInfo, visible};
use indexmap::IndexMap;
use serde_json::{Value, json};

pub fn tools(agent: &Agent, unusable: &[String]) -> Value {
    let mut servers = IndexMap::<_, Vec<_>>::new();
    for info in agent.catalogue().tools() {
        servers.entry(info.server()).or_default().push(tool(info));
    }
    let servers = servers.into_iter().map(|(name, tools)| json!({ "name": name.map(visible), "tools": tools }));
    let warnings = unusable.iter().chain(agent.warnings()).map(|warning| visible(warning));
    json!({ "servers": servers.collect::<Vec<_>>(), "warnings": warnings.collect::<Vec<_>>() })
}

fn tool(tool: &ToolInfo) -> Value {
    let effect = match json!(tool.contract()).get("effect").and_then(Value::as_str) {
        None => "unknown",
        Some("critical") => "critical",
        Some(_) if tool.may_have_effect() => "write",
        Some(_) => "read",
    };
    json!({
        "name": tool.name(),
        "description": visible(tool.description()),
        "effect": effect,
        "contract": tool.in_plain_words().lines().map(|line| visible(line.trim())).collect::<Vec<_>>(),
    })
}
