//! Reads a round's reply. A bad call is kept, with its fault, and only a reply that cannot be read is refused.

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use super::{Transcript, list, wire};
use crate::reply::unfenced;

pub(super) const MOST_CALLS: usize = 100;

/// The errors of the parser and the validator quote the reply, so a fault is told in fixed words.
pub(super) fn read(text: &str, transcript: Transcript<'_>, validator: &Validator) -> Result<Option<Value>, String> {
    let fields: Map<String, Value> = serde_json::from_str(unfenced(text)).map_err(|_| "is not one JSON object")?;
    let value = match fields.get("value") {
        Some(Value::Null) => return Ok(None),
        Some(Value::Object(value)) if value.contains_key("calls") || value.contains_key("result") => value,
        _ => return Err("does not have `calls` and `result` inside `value`".into()),
    };
    let asked = match value.get("calls") {
        None | Some(Value::Null) => &[],
        Some(Value::Array(calls)) if calls.len() <= MOST_CALLS => calls.as_slice(),
        Some(_) => return Err(format!("does not have a list of at most {MOST_CALLS} `calls`")),
    };
    let result = value.get("result").filter(|result| asked.is_empty() && !result.is_null());
    if let Some(Err(error)) = result.map(|result| validator.validate(result)) {
        return Err(format!("has a `result` that breaks its schema's `{}` rule", error.kind().keyword()));
    }
    let earlier: usize = transcript.rounds.iter().map(|calls| list(Some(calls)).len()).sum();
    let mut calls = Vec::new();
    for (number, call) in (earlier..).zip(asked) {
        let mut args = match call.get("args") {
            None | Some(Value::Null) => json!({}),
            Some(Value::String(text)) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
            Some(args) => args.clone(),
        };
        let (entry, fault) = match find_entry(transcript.menu, call.get("name"), &args) {
            Ok(entry) => (Some(entry), None),
            Err(fault) => (None, Some(fault)),
        };
        if let Some(schema) = entry.and_then(|entry| transcript.menu.get(entry)?.get("arguments")) {
            wire::drop_absent(&mut args, schema);
        }
        // A bad call's `args` may be anything, and the plan takes none of them.
        calls.push(json!({ "number": number, "name": call.get("name"), "args": args, "entry": entry, "fault": fault }));
    }
    Ok(Some(json!({ "calls": calls, "result": result, "why": value.get("why") })))
}

/// The position on the menu of what a call names, if it has the right arguments. Their types are checked at the call.
fn find_entry(menu: &Value, name: Option<&Value>, args: &Value) -> Result<usize, String> {
    let entries = list(Some(menu));
    let Some((position, entry)) = entries.iter().enumerate().find(|(_, entry)| entry.get("name") == name) else {
        return Err(format!(
            "that name is not on the menu, which has: {}",
            names(entries.iter().flat_map(|it| it.get("name")))
        ));
    };
    let args = args.as_object().ok_or("`args` must be an object")?;
    let (required, optional) = (list(entry.get("required")), list(entry.get("optional")));
    let known = || required.iter().chain(optional);
    if let Some(unknown) = args.keys().find(|key| known().all(|known| known != *key)) {
        return Err(format!("there is no argument `{unknown}`; the arguments are: {}", names(known())));
    }
    match required.iter().filter_map(Value::as_str).find(|name| !args.contains_key(*name)) {
        Some(missing) => Err(format!("the argument `{missing}` is missing")),
        None => Ok(position),
    }
}

fn names<'a>(names: impl Iterator<Item = &'a Value>) -> String {
    names.filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
}
