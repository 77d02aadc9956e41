//! Signs that a tool can do more than it seems to. They help a reader, and their absence proves nothing.

use bactrian_mcp::UndescribedTool;
use regex::Regex;
use serde_json::Value;

/// An argument's name, what the tool's name, description or schema must also hold, and the warning.
const SIGNS: [(&str, &str, &str); 4] = [
    (r"sql|statement|cypher", "", SQL),
    (r"quer(y|ies)|^q$", r"sql|\bselect\b|database|\bdb\b|cypher|graphql|postgres|duckdb|mongo", SQL),
    (
        r"command|cmd|^(java)?script|_script|shell|^(code|argv|program|function|expression)$",
        "",
        "It takes a command or code, so it can do whatever that does.",
    ),
    (r"ur[li]s?$|^(link|endpoint|host)$", "", "It takes an address, so a call can carry data to whoever runs that."),
];

const SQL: &str = "It takes SQL or the like, so even a \"read\" can write, unless the server prevents that.";

/// What a user should know before they say that this tool only reads, or keeps to this machine.
pub fn warnings(tool: &UndescribedTool) -> Vec<&'static str> {
    let has = |pattern: &str, text: &str| Regex::new(&format!("(?i){pattern}")).is_ok_and(|sign| sign.is_match(text));
    let mut names = Vec::new();
    add_names(&tool.arguments, &mut names);
    let (names, about) = (names.join("\n"), format!("{} {} {}", tool.name, tool.description, tool.arguments));
    let mut warnings = Vec::new();
    for (argument, context, warning) in SIGNS {
        if has(&format!("(?m){argument}"), &names) && has(context, &about) && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}

/// The names of a schema's properties, at any depth.
fn add_names<'a>(schema: &'a Value, names: &mut Vec<&'a str>) {
    match schema {
        Value::Object(keys) => {
            let properties = keys.get("properties").and_then(Value::as_object);
            names.extend(properties.into_iter().flatten().map(|(name, _)| name.as_str()));
            keys.values().for_each(|inner| add_names(inner, names));
        }
        Value::Array(items) => items.iter().for_each(|inner| add_names(inner, names)),
        _ => {}
    }
}
