//! Draft contracts, for the operator to review. A server's hints inform a draft, and never a decision.

use std::collections::BTreeSet;

use bactrian_webmcp::Traits;
use rmcp::model::Tool;
use serde_json::Value;

use crate::{server::Server, text::line, tools::ToolEntry};

/// The key and the TOML for each tool that has no contract.
///
/// A draft never narrows the audience or trusts a result, so pasting one unread leaves those at their defaults.
pub(crate) fn contracts(server: &Server, tools: &[Tool], entries: &[ToolEntry]) -> Vec<(String, String)> {
    let mut seen: BTreeSet<_> = entries.iter().filter(|entry| entry.contract.is_some()).map(|e| &*e.key).collect();
    let bare = tools.iter().filter(|tool| seen.insert(&tool.name));
    let of_pages =
        entries.iter().filter(|entry| entry.contract.is_none()).filter_map(|ToolEntry { key, definition, .. }| {
            Some(contract(
                &server.name,
                key,
                definition.arguments.get("properties"),
                of_page(definition.page.as_ref()?),
            ))
        });
    let of_servers =
        bare.map(|tool| contract(&server.name, &tool.name, tool.input_schema.get("properties"), of_mcp(tool)));
    of_servers.chain(of_pages).collect()
}

pub(crate) fn joined(drafts: &[(String, String)]) -> String {
    drafts.iter().map(|(_, draft)| draft.as_str()).collect::<Vec<_>>().join("\n")
}

/// What the hints suggest.
struct Advice {
    effect: &'static str,
    reason: &'static str,
    /// Lines of TOML, commented out.
    remarks: String,
}

fn of_page(hints: &Traits) -> Advice {
    let (effect, reason) = match (hints.consequential, hints.read_only) {
        (true, _) => ("critical", "the page says that it has consequences"),
        (_, true) => ("read", "the page says that it only reads"),
        _ => ("write", "the page does not say what it does"),
    };
    let origin = line(&hints.origin);
    let mut remarks =
        format!("# audience = [\"anyone\"]  # if it publishes or sends on. {origin} always sees the call\n");
    remarks += &match hints.untrusted_content {
        true => "# labels = [{ at = \"$\", readers = [\"anyone\"] }]  # if it is public. The page says that others wrote it\n".into(),
        false => format!("# labels = [{{ at = \"$\", readers = [\"{origin}\"] }}]  # if the result may go back to the page\n"),
    };
    if effect == "read" {
        remarks += "# For ids that later calls take, add a rule such as { at = \"$[*].id\", handle = true }\n";
    }
    Advice { effect, reason, remarks }
}

fn of_mcp(tool: &Tool) -> Advice {
    let hints = tool.annotations.clone().unwrap_or_default();
    // The protocol takes a tool to be destructive unless it says otherwise.
    let (effect, reason) = match (hints.read_only_hint, hints.destructive_hint) {
        (Some(true), _) => ("read", "the server says that it only reads"),
        (_, Some(false)) => ("write", "the server says that it destroys nothing"),
        (_, Some(true)) => ("critical", "the server says that it may destroy things"),
        (_, None) => ("critical", "the server does not say what it does"),
    };
    let remarks = match hints.open_world_hint {
        Some(false) => "# audience = []  # if nobody sees the call, as the server says\n",
        _ => "# audience = [\"anyone\"]  # who sees the call, such as \"args.to\" or \"host(args.url)\"\n",
    };
    Advice { effect, reason, remarks: remarks.into() }
}

fn contract(
    server: &str,
    tool: &str,
    properties: Option<&Value>,
    Advice { effect, reason, remarks }: Advice,
) -> (String, String) {
    let mut text = format!("[servers.{}.tools.{}]\n", key(server), key(tool));
    text += &format!("effect = \"{effect}\"  # check this: {reason}\n{remarks}");
    let properties = properties.and_then(Value::as_object);
    let arguments: Vec<_> = properties.into_iter().flatten().map(|(name, _)| line(&format!("args.{name}"))).collect();
    if effect != "read" && !arguments.is_empty() {
        text += &format!("# content = []  # which may carry anyone's text, of {}\n", arguments.join(", "));
    }
    (tool.to_owned(), text)
}

/// A TOML key in printable ASCII, so that the draft reads on a terminal as it will in the file.
fn key(name: &str) -> String {
    let bare = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    if !name.is_empty() && name.chars().all(bare) {
        return name.to_owned();
    }
    let plain = |c: char| matches!(c, ' '..='~') && !matches!(c, '"' | '\\');
    let escape = |c: char| if plain(c) { c.to_string() } else { format!("\\U{:08X}", u32::from(c)) };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}
