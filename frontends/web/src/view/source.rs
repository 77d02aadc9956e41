//! The text that a value came from: a call's result, or an input.

use bactrian::journal::Fact;
use bactrian::{Error, Inert, Journal, visible};
use serde_json::{Value, json};

/// The id of one turn's input. A later turn may have another of that name.
pub fn input_id(turn: usize, name: &str) -> String {
    format!("turn:{turn}:{name}")
}

pub fn source(journal: &Journal, run: &str, id: &str) -> Result<Option<Value>, Error> {
    let text = if id.starts_with("turn:") { input(journal, run, id)? } else { journal.source_text(run, id)? };
    let Some(text) = text.as_ref().map(Inert::for_terminal) else { return Ok(None) };
    let value = serde_json::from_str(text).ok().filter(|value: &Value| value.is_array() || value.is_object());
    // A text that only looks like JSON may have a key twice, and must not hide either.
    let value = value.filter(|value| [value.to_string(), format!("{value:#}")].iter().any(|form| form == text));
    let mut parts = Vec::new();
    add_parts(&mut parts, "", &value.unwrap_or_else(|| text.into()));
    Ok(Some(json!({ "parts": parts })))
}

fn input(journal: &Journal, run: &str, id: &str) -> Result<Option<Inert>, Error> {
    let mut turn = 0;
    for (index, record) in journal.audit(run)?.records.into_iter().enumerate() {
        match record.fact {
            Fact::Request { .. } if index > 0 => turn += 1,
            Fact::Input { name, text, .. } if input_id(turn, name.for_terminal()) == id => return Ok(Some(text)),
            _ => {}
        }
    }
    Ok(None)
}

/// Takes a value apart, so that its texts read as they were written.
fn add_parts(parts: &mut Vec<Value>, path: &str, value: &Value) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().for_each(|(index, item)| add_parts(parts, &format!("{path}[{index}]"), item));
        }
        Value::Object(fields) if !fields.is_empty() => {
            for (key, field) in fields {
                add_parts(parts, format!("{path}.{}", key.escape_debug()).trim_start_matches('.'), field);
            }
        }
        Value::String(text) => parts.push(json!({ "path": visible(path), "text": visible(text) })),
        other => parts.push(json!({ "path": visible(path), "text": other.to_string() })),
    }
}
