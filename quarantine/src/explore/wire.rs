//! The strict schema that a round's reply is held to. It only helps the model: each call is checked when it is made.
//!
//! Strict mode has no optional field and no map. So an optional argument may be null, and an entry whose arguments
//! cannot be said takes them as JSON text.

use serde_json::{Map, Value, json};

use super::list;
use crate::schema::{closed, types_of};

/// How deeply an argument may nest. Providers take ten levels, and the reply around it uses four.
const DEEPEST: usize = 6;

/// `result` is the strict schema of a reply that has the result as its `value`.
pub(super) fn schema(menu: &Value, result: &Value) -> Value {
    let mut calls = Vec::new();
    for entry in list(Some(menu)) {
        let args = entry.get("arguments").and_then(|arguments| record(arguments, 0));
        let args = args.unwrap_or_else(|| json!({ "type": "string", "description": "the JSON object, as text" }));
        calls.push(object([("name", json!({ "type": "string", "enum": [entry.get("name")] })), ("args", args)]));
    }
    let round = object([
        ("calls", json!({ "type": "array", "items": { "anyOf": calls } })),
        ("result", result.pointer("/properties/value").cloned().unwrap_or_default()),
        ("why", or_null(json!({ "type": "string" }))),
    ]);
    object([("value", round)])
}

fn strict(schema: &Value, depth: usize) -> Option<Value> {
    if depth > DEEPEST || ["$ref", "allOf"].iter().any(|keyword| schema.get(keyword).is_some()) {
        return None;
    }
    if let Some(Value::Array(options)) = schema.get("enum") {
        return Some(json!({ "type": types_of(options), "enum": options }));
    }
    let mut members = Vec::new();
    for member in list(schema.get("anyOf").or(schema.get("oneOf"))) {
        members.push(strict(member, depth + 1)?);
    }
    let types = schema.get("type").filter(|_| members.is_empty());
    for name in types.into_iter().chain(list(types)).filter_map(Value::as_str) {
        members.push(match name {
            "array" => json!({ "type": "array", "items": strict(schema.get("items")?, depth + 1)? }),
            "object" if is_map(schema) => return None,
            "object" => record(schema, depth)?,
            scalar => json!({ "type": scalar }),
        });
    }
    if members.len() > 1 { Some(json!({ "anyOf": members })) } else { members.pop() }
}

fn is_map(schema: &Value) -> bool {
    schema.get("properties").and_then(Value::as_object).is_none_or(Map::is_empty)
        || schema.get("additionalProperties").is_some_and(|others| others != false)
}

fn record(schema: &Value, depth: usize) -> Option<Value> {
    let mut fields = Vec::new();
    for (name, field) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let field = strict(field, depth + 1)?;
        fields.push((name.as_str(), if is_required(schema, name) { field } else { or_null(field) }));
    }
    Some(object(fields))
}

fn is_required(schema: &Value, name: &str) -> bool {
    list(schema.get("required")).iter().any(|required| required == name)
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let mut object = closed(fields.into_iter().map(|(name, field)| (name.to_owned(), field)).collect());
    object.insert("type".into(), "object".into());
    object.into()
}

fn or_null(schema: Value) -> Value {
    let mut members = schema.get("anyOf").and_then(Value::as_array).cloned().unwrap_or_else(|| vec![schema]);
    let null = json!({ "type": "null" });
    if !members.contains(&null) {
        members.push(null);
    }
    json!({ "anyOf": members })
}

/// Takes out the nulls that stand for optional fields, at any depth. A null in a map or a list is data, and stays.
pub(super) fn drop_absent(value: &mut Value, schema: &Value) {
    for member in list(schema.get("anyOf").or(schema.get("oneOf"))) {
        drop_absent(value, member);
    }
    match (value, schema.get("items"), schema.get("properties")) {
        (Value::Array(items), Some(item), _) => items.iter_mut().for_each(|value| drop_absent(value, item)),
        (Value::Object(fields), _, Some(Value::Object(known))) => {
            fields.retain(|name, value| !value.is_null() || !known.contains_key(name) || is_required(schema, name));
            for (name, value) in fields {
                drop_absent(value, known.get(name).unwrap_or(&Value::Null));
            }
        }
        _ => {}
    }
}
