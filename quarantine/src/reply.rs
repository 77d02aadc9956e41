//! Reads the model's reply, and checks it.

use jsonschema::Validator;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The errors of the parser and the validator quote the reply, so a fault is told in fixed words.
pub(crate) fn read<T: DeserializeOwned>(text: &str, validator: &Validator) -> Result<Option<T>, String> {
    let mut fields: Map<String, Value> = serde_json::from_str(unfenced(text)).map_err(|_| "is not a JSON object")?;
    let value = fields.remove("value").filter(|_| fields.is_empty()).ok_or("does not have `value` as its one field")?;
    if value.is_null() {
        return Ok(None);
    }
    validator.validate(&value).map_err(|error| format!("breaks its schema's `{}` rule", error.kind().keyword()))?;
    Ok(Some(serde_json::from_value(value).map_err(|_| "does not fit the type that was asked for")?))
}

/// A server that ignores the schema often lets the model put its JSON in a Markdown fence.
pub(crate) fn unfenced(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |inner| inner.trim_start_matches(|c: char| c.is_ascii_alphabetic()))
}
