//! A short way to write the schema of a result: `shape = { total = "integer", items = [{ title = "string?" }] }`.

use serde_json::{Map, Value, json};

/// A table is a record, a list holds the shape of its items, and a string names a JSON type. `?` allows null.
///
/// Servers add fields and leave them out, so every record is open and no field is required.
pub(super) fn schema(shape: &Value) -> Value {
    match shape {
        Value::Object(fields) => {
            let properties: Map<_, _> = fields.iter().map(|(name, field)| (name.clone(), schema(field))).collect();
            json!({"type": "object", "properties": properties, "additionalProperties": true})
        }
        Value::Array(items) => json!({"type": "array", "items": items.first().map_or(json!({}), schema)}),
        Value::String(name) if name == "any" => json!({}),
        Value::String(name) if let Some(name) = name.strip_suffix('?') => json!({"type": [name, "null"]}),
        name => json!({"type": name}),
    }
}
