//! Reading a JSON Schema as a shape, and finding a contract's paths in one.
//!
//! This is not trusted. A wrong shape is one that the tool's server could have declared, and calls are held to it all the same.

use std::collections::BTreeSet;

use bactrian_schema::Schema;
use serde_json::Value;

use super::{Field, JsonShape};
use crate::contract::path::Step;
use crate::error::{clip, nearest};

/// Past these bounds a schema's parts are `Any`.
const MAX_DEPTH: usize = 24;
const MAX_NODES: usize = 10_000;
/// How often a recursive `$ref` is followed along one path.
const MAX_RECURSION: usize = 2;

impl JsonShape {
    pub(crate) fn of(schema: &Value) -> Self {
        Reader { nodes: 0, following: Vec::new() }.read(Schema::new(schema)).shape
    }

    /// The shape at `path`, or why nothing can be there.
    pub(crate) fn at(&self, path: &[Step]) -> Result<&Self, String> {
        let Some((step, rest)) = path.split_first() else { return Ok(self) };
        match (self, step) {
            (Self::Record { .. }, Step::Field(name)) => match self.field(name) {
                Some(field) => field.shape.at(rest),
                None if self.is_closed() => Err(self.no_such(name)),
                None => Ok(&Self::Any),
            },
            (Self::List(item), Step::Each | Step::Index(_)) => item.at(rest),
            (Self::Any, _) | (Self::Record { .. }, Step::Each) => Ok(&Self::Any),
            (Self::List(_), Step::Field(name)) => Err(format!("a list has no `{name}`; write `[*].{name}`")),
            _ => Err("the schema has nothing that deep; shorten the path".to_owned()),
        }
    }

    pub(super) fn no_such(&self, name: &str) -> String {
        format!("the schema has no `{}`; {}", clip(name, 80), nearest(name, self.fields().map(|(name, _)| name)))
    }
}

impl Field {
    const ANY: Self = Self { shape: JsonShape::Any, certain: false };

    fn certain(shape: JsonShape) -> Self {
        Self { certain: shape != JsonShape::Null, shape }
    }

    /// A value that fits one of the two.
    fn either(self, other: Self) -> Self {
        let certain = self.certain && other.certain;
        let shape = match (self.shape, other.shape) {
            (JsonShape::Null, shape) | (shape, JsonShape::Null) => shape,
            (a, b) if a == b => a,
            (JsonShape::Integer, JsonShape::Number) | (JsonShape::Number, JsonShape::Integer) => JsonShape::Number,
            (JsonShape::Record { fields: mut a, open: a_open }, JsonShape::Record { fields: mut b, open: b_open }) => {
                // Where a record does not list a field, it is absent, or anything at all if the record is open.
                let unlisted = |open| if open { Self::ANY } else { Self::certain(JsonShape::Null) };
                let names: Vec<_> = a.keys().chain(b.keys().filter(|name| !a.contains_key(*name))).cloned().collect();
                let fields = names.into_iter().map(|name| {
                    let ours = a.remove(&name).unwrap_or(unlisted(a_open));
                    let theirs = b.remove(&name).unwrap_or(unlisted(b_open));
                    (name, ours.either(theirs))
                });
                JsonShape::Record { fields: fields.collect(), open: a_open || b_open }
            }
            _ => JsonShape::Any,
        };
        Self { shape, certain }
    }

    /// A value that fits both. Records pool their fields, as schemas that extend one another mean them to.
    fn both(self, other: Self) -> Self {
        let certain = self.certain || other.certain;
        let shape = match (self.shape, other.shape) {
            (JsonShape::Record { mut fields, open: a_open }, JsonShape::Record { fields: more, open: b_open }) => {
                let open = match (fields.is_empty(), more.is_empty()) {
                    (false, false) => a_open || b_open,
                    _ => a_open && b_open,
                };
                for (name, field) in more {
                    let ours = fields.remove(&name).unwrap_or(Self::ANY);
                    fields.insert(name, ours.both(field));
                }
                JsonShape::Record { fields, open }
            }
            (JsonShape::Any, shape) | (shape, _) => shape,
        };
        Self { shape, certain }
    }
}

struct Reader<'a> {
    nodes: usize,
    following: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, schema: Schema<'a>) -> Field {
        self.nodes += 1;
        if schema.depth() > MAX_DEPTH || self.nodes > MAX_NODES {
            return Field::ANY;
        }
        let mut field = self.own(schema);
        if let Some(pointer) = schema.pointer()
            && let Some(target) = schema.target()
            && self.following.iter().filter(|followed| **followed == pointer).count() < MAX_RECURSION
        {
            self.following.push(pointer);
            field = field.both(self.read(target));
            self.following.pop();
        }
        for part in schema.list("allOf") {
            field = field.both(self.read(part));
        }
        for key in ["anyOf", "oneOf"] {
            let choice = schema.list(key).map(|part| self.read(part)).reduce(Field::either);
            field = field.both(choice.unwrap_or(Field::ANY));
        }
        field
    }

    /// What a schema says without `$ref` and the combinators.
    fn own(&mut self, schema: Schema<'a>) -> Field {
        let mut kinds: Vec<&str> = match schema.types() {
            Some(kinds) => kinds,
            // Without a type it may be anything, but if it is a record these are its fields.
            _ if schema.has("properties") => vec!["object", "null"],
            _ => {
                let listed = schema.get("enum").and_then(Value::as_array).into_iter().flatten();
                listed.chain(schema.get("const")).map(|value| if value.is_string() { "string" } else { "" }).collect()
            }
        };
        kinds.dedup();
        let choices = kinds.into_iter().map(|kind| match kind {
            "null" => Field::certain(JsonShape::Null),
            "string" => Field::certain(JsonShape::String),
            "integer" => Field::certain(JsonShape::Integer),
            "number" => Field::certain(JsonShape::Number),
            "boolean" => Field::certain(JsonShape::Boolean),
            "array" => Field::certain(JsonShape::List(Box::new(
                schema.item().map_or(JsonShape::Any, |items| self.read(items).shape),
            ))),
            "object" => Field::certain(self.record(schema)),
            _ => Field::ANY,
        });
        choices.reduce(Field::either).unwrap_or(Field::ANY)
    }

    fn record(&mut self, schema: Schema<'a>) -> JsonShape {
        let required: BTreeSet<_> = schema.required().collect();
        let fields = schema.properties().into_iter().flatten().map(|(name, schema)| {
            let Field { shape, certain } = self.read(schema);
            (name.clone(), Field { shape, certain: certain && required.contains(name.as_str()) })
        });
        let open = match schema.get("additionalProperties").or_else(|| schema.get("unevaluatedProperties")) {
            Some(others) => others != false,
            None => schema.properties().is_none(),
        };
        JsonShape::Record { fields: fields.collect(), open: open || schema.has("patternProperties") }
    }
}
