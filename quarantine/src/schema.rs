//! Turns a type's JSON Schema into the strict one that a model is held to, and the one that its reply is checked by.
//!
//! Strict mode knows few keywords. The rest, such as `maxLength`, are left off the wire and still checked here.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use bactrian_schema::Schema;
use jsonschema::{Draft, Validator};
use serde_json::{Map, Value, json};

use crate::formats;

type Object = Map<String, Value>;

const MAX_DEPTH: usize = 64;

/// Keywords that go on the wire as they are.
const KEPT: &[&str] = &[
    "type",
    "description",
    "enum",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
];

/// Keywords that shape a value in a way that strict mode cannot say.
const REFUSED: &[&str] = &["allOf", "if", "dependentSchemas", "patternProperties", "prefixItems", "$dynamicRef"];

pub(crate) struct StrictSchema {
    /// `{"value": T or null}`, in strict mode's subset.
    pub(crate) wire: Value,
    /// `T` for the prompt, since many servers constrain the model without showing it the schema.
    pub(crate) shown: String,
    /// Checks a `T`.
    pub(crate) validator: Validator,
}

/// The schemas that were last used, by their text, since a loop asks for one type again and again. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Schemas(Arc<Mutex<HashMap<String, Arc<StrictSchema>>>>);

impl Schemas {
    const MOST: usize = 64;

    pub(crate) fn get(&self, schema: &Value) -> Result<Arc<StrictSchema>, String> {
        let (text, mut known) = (schema.to_string(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(schema) = known.get(&text) {
            return Ok(schema.clone());
        }
        if known.len() == Self::MOST {
            known.clear();
        }
        Ok(known.entry(text).or_insert(Arc::new(StrictSchema::new(schema)?)).clone())
    }
}

impl StrictSchema {
    fn new(schema: &Value) -> Result<Self, String> {
        let mut root = schema.clone();
        if let Some(root) = root.as_object_mut() {
            root.retain(|keyword, _| !matches!(keyword.as_str(), "$schema" | "$id" | "title"));
        }
        let shown = root.to_string();
        let wire = envelope(&mut root)?;
        let validator = jsonschema::options()
            .with_draft(Draft::Draft202012)
            .should_validate_formats(true)
            .with_format("date", formats::starts_with_real_day)
            .with_format("date-time", formats::starts_with_real_day)
            // Its pattern is the whole check.
            .with_format("time", |_: &str| true)
            .build(&root)
            .map_err(|error| format!("its schema is not valid: {error}"))?;
        Ok(Self { wire, shown, validator })
    }
}

fn envelope(root: &mut Value) -> Result<Value, String> {
    // In the envelope `#` would mean the envelope, so a type that refers to itself needs a name of its own.
    let mut name = String::from("Root");
    while root.get("$defs").is_some_and(|defs| defs.get(&name).is_some()) {
        name.push('_');
    }
    let mut walk = Walk { root: format!("#/$defs/{name}"), recursive: false };
    let mut value = walk.strict(root, 0)?;
    let mut defs = walk.each(root.get_mut("$defs"), 0)?;
    if walk.recursive {
        defs.insert(name, value);
        value = json!({ "$ref": walk.root });
    }
    let mut envelope = closed(Object::from_iter([("value".into(), json!({ "anyOf": [value, { "type": "null" }] }))]));
    envelope.insert("type".into(), "object".into());
    if !defs.is_empty() {
        envelope.insert("$defs".into(), defs.into());
    }
    let envelope = Value::from(envelope);
    let defs = Schema::new(&envelope).child("$defs");
    let mut names = envelope.get("$defs").and_then(Value::as_object).into_iter().flat_map(Object::keys);
    if let Some(name) = names.find(|name| defs.and_then(|defs| defs.child(name)).is_some_and(is_circular)) {
        return Err(format!("`{name}` is defined as itself; let it recur only inside a record or a list"));
    }
    Ok(envelope)
}

/// Whether a definition leads back to itself with no record or list between. The validator lets any value pass for one.
fn is_circular(definition: Schema) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![definition]);
    while let Some(schema) = pending.pop() {
        pending.extend(schema.list("anyOf"));
        pending.extend(schema.target().filter(|&target| seen.insert(target)));
    }
    seen.contains(&definition)
}

struct Walk {
    /// What a reference to the root becomes.
    root: String,
    recursive: bool,
}

impl Walk {
    /// Returns the wire form of `schema`, and tightens `schema` itself for the local check.
    fn strict(&mut self, schema: &mut Value, depth: usize) -> Result<Value, String> {
        const ANY: &str = "a part of it may be any value; give that part a type";
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep; flatten it"));
        }
        let schema = schema.as_object_mut().ok_or(ANY)?;
        if let Some(keyword) = REFUSED.iter().find(|&&keyword| schema.contains_key(keyword)) {
            return Err(format!("strict schemas have no `{keyword}`; use a record with named fields"));
        }
        let union = ["anyOf", "oneOf"].into_iter().find(|&keyword| schema.contains_key(keyword));
        if (union.is_some() || schema.contains_key("$ref")) && schema.contains_key("properties") {
            return Err("it mixes fields with a flattened type; give that type a field of its own".into());
        }
        if let Some(target) = schema.get("$ref") {
            return Ok(json!({ "$ref": self.reference(target)? }));
        }
        if let Some(branches) = union.and_then(|keyword| schema.get_mut(keyword)?.as_array_mut()) {
            let branches: Result<Vec<_>, _> =
                branches.iter_mut().map(|branch| self.strict(branch, depth + 1)).collect();
            return Ok(json!({ "anyOf": branches? }));
        }

        let mut wire = scalar_rules(schema);
        let types = wire.get("type").ok_or(ANY)?.clone();
        let may_be = |name: &str| types == name || types.as_array().is_some_and(|types| types.contains(&name.into()));
        if may_be("array") {
            let items = schema.get_mut("items").ok_or("a list has no item type; say what it holds")?;
            wire.insert("items".into(), self.strict(items, depth + 1)?);
        }
        if may_be("object") {
            let others = schema.insert("additionalProperties".into(), false.into());
            if others.map_or(!schema.contains_key("properties"), |others| others != false) {
                return Err("a map has no fixed keys; use a list of records, each with a key and a value".into());
            }
            wire.extend(closed(self.each(schema.get_mut("properties"), depth)?));
        }
        Ok(wire.into())
    }

    fn each(&mut self, schemas: Option<&mut Value>, depth: usize) -> Result<Object, String> {
        let schemas = schemas.and_then(Value::as_object_mut).into_iter().flatten();
        schemas.map(|(name, schema)| Ok((name.clone(), self.strict(schema, depth + 1)?))).collect()
    }

    fn reference(&mut self, target: &Value) -> Result<String, String> {
        match target.as_str() {
            Some("#") => {
                self.recursive = true;
                Ok(self.root.clone())
            }
            Some(target) if target.strip_prefix("#/$defs/").is_some_and(|name| !name.contains('/')) => {
                Ok(target.into())
            }
            _ => Err(format!("the reference {target} leads outside `$defs`; define its target there")),
        }
    }
}

/// The wire form of the keywords that hold no schema. It adds a date's or time's pattern to `schema`.
fn scalar_rules(schema: &mut Object) -> Object {
    let mut wire: Object = KEPT.iter().filter_map(|&key| Some((key.into(), schema.get(key)?.clone()))).collect();
    if let Some(only) = schema.get("const") {
        wire.insert("enum".into(), json!([only]));
    }
    if let Some(types) = wire.get("enum").and_then(Value::as_array).map(|values| types_of(values)) {
        wire.entry("type").or_insert(types);
    }
    let format = schema.get("format").and_then(Value::as_str).unwrap_or_default();
    if let Some(pattern) = formats::asked(format) {
        wire.insert("pattern".into(), pattern.into());
    } else if formats::ON_THE_WIRE.contains(&format) {
        wire.insert("format".into(), format.into());
    }
    if let Some(pattern) = formats::accepted(format) {
        schema.insert("allOf".into(), json!([{ "pattern": pattern }]));
    }
    wire
}

/// Strict mode wants a `type` even beside a list of values.
pub(crate) fn types_of(values: &[Value]) -> Value {
    let name = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let mut names: Vec<_> = values.iter().map(name).collect();
    names.sort_unstable();
    names.dedup();
    if let [only] = names.as_slice() { json!(only) } else { json!(names) }
}

/// The keywords of an object that has exactly these fields.
pub(crate) fn closed(properties: Object) -> Object {
    let required = properties.keys().cloned().collect();
    Object::from_iter([
        ("properties".into(), properties.into()),
        ("required".into(), required),
        ("additionalProperties".into(), false.into()),
    ])
}
