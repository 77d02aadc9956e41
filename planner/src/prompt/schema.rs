//! Reads a JSON Schema for its reader's sake: names and descriptions are kept, and nothing is checked.

use std::collections::{HashMap, HashSet};
use std::{mem, ptr};

use indexmap::IndexMap;
use serde_json::Value;

use super::annotation::{Annotation, Field, Record};
use super::names::{camel_case, is_identifier, joined, literal, singular};

/// Past either bound, the rest of a schema is shown as `Any`.
const DEEPEST: usize = 32;
const MOST_PARTS: usize = 10_000;

/// Names that the stubs and plans use for something else.
const TAKEN: [&str; 8] =
    ["Any", "BaseModel", "Literal", "NotFound", "NotRequired", "Optional", "ToolError", "TypedDict"];

/// Shown beside a description, since a Python type has no place for them.
const HINTS: [&str; 8] = ["format", "pattern", "minimum", "maximum", "maxLength", "minItems", "maxItems", "default"];

pub(super) struct Reader<'a> {
    root: &'a Value,
    records: &'a mut Vec<Record>,
    /// Each record begun so far, by the schemas that list its fields.
    begun: HashMap<Vec<*const Value>, usize>,
    /// The schemas being read since the nearest record. To meet one again is a cycle that no name breaks.
    open: Vec<&'a Value>,
    budget: usize,
}

/// A schema, and those that it takes in through `$ref` and `allOf`.
struct Parts<'a> {
    schemas: Vec<&'a Value>,
    /// The name under which it was defined.
    name: Option<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Value, records: &'a mut Vec<Record>) -> Self {
        Self { root, records, begun: HashMap::new(), open: vec![], budget: MOST_PARTS }
    }

    /// The root's fields. Those of its alternatives follow, as optional.
    pub fn arguments(mut self) -> Vec<Field> {
        let parts = self.parts(self.root);
        let mut fields = self.fields(&parts, 0);
        let mut seen: HashSet<_> = fields.iter().map(|field| field.name.clone()).collect();
        for alternative in parts.alternatives() {
            let alternative = self.parts(alternative);
            let new = self.fields(&alternative, 0).into_iter().filter(|field| seen.insert(field.name.clone()));
            fields.extend(new.map(|field| Field { required: false, ..field }));
        }
        fields
    }

    pub fn result(mut self, tool: &str) -> Field {
        self.field(&format!("{tool} result"), self.root, true, 0)
    }

    fn parts(&mut self, schema: &'a Value) -> Parts<'a> {
        let (mut parts, mut pending) = (Parts { schemas: vec![], name: None }, vec![schema]);
        while let Some(schema) = pending.pop().filter(|_| self.budget > 0) {
            self.budget -= 1;
            if parts.schemas.iter().any(|seen| ptr::eq(*seen, schema)) {
                continue;
            }
            parts.schemas.push(schema);
            let pointer = schema.get("$ref").and_then(|to| to.as_str()?.strip_prefix('#'));
            parts.name = parts.name.or(pointer.and_then(|pointer| Some(pointer.rsplit_once('/')?.1)));
            pending.extend(list(schema, "allOf").iter().rev());
            pending.extend(pointer.and_then(|pointer| self.root.pointer(pointer)));
        }
        parts
    }

    fn fields(&mut self, parts: &Parts<'a>, depth: usize) -> Vec<Field> {
        let required = parts.schemas.iter().flat_map(|schema| list(schema, "required"));
        let required: HashSet<_> = required.filter_map(Value::as_str).collect();
        let properties = parts.schemas.iter().filter_map(|schema| schema.get("properties")?.as_object());
        let properties: IndexMap<_, _> = properties.flatten().collect();
        properties
            .iter()
            .map(|(name, schema)| self.field(name, schema, required.contains(name.as_str()), depth))
            .collect()
    }

    fn field(&mut self, name: &str, schema: &'a Value, required: bool, depth: usize) -> Field {
        let shape = self.shape(schema, name, depth);
        Field { name: name.to_owned(), shape, required, notes: self.parts(schema).notes() }
    }

    /// `role` names a record that has no name of its own.
    fn shape(&mut self, schema: &'a Value, role: &str, depth: usize) -> Annotation {
        if depth > DEEPEST || self.open.iter().any(|open| ptr::eq(*open, schema)) {
            return Annotation::ANY;
        }
        self.open.push(schema);
        let parts = self.parts(schema);
        let values = parts.get("const").map(std::slice::from_ref).or_else(|| Some(parts.get("enum")?.as_array()?));
        let mut members: Vec<_> = if let Some(values) = values {
            values
                .iter()
                .map(|value| if value.is_null() { Annotation::NONE } else { Annotation::OneOf(vec![value.clone()]) })
                .collect()
        } else if parts.get("properties").is_none() && parts.alternatives().any(says_what_it_is) {
            parts.alternatives().map(|member| self.shape(member, parts.name.unwrap_or(role), depth + 1)).collect()
        } else {
            parts.types().into_iter().map(|kind| self.of_type(kind, &parts, role, depth + 1)).collect()
        };
        if !members.is_empty() && parts.get("nullable") == Some(&Value::Bool(true)) {
            members.push(Annotation::NONE);
        }
        self.open.pop();
        Annotation::union(members)
    }

    fn of_type(&mut self, kind: &str, parts: &Parts<'a>, role: &str, depth: usize) -> Annotation {
        let mut inner = |schema: Option<&'a Value>| {
            schema.map_or(Annotation::ANY, |schema| self.shape(schema, &singular(role), depth))
        };
        match kind {
            "null" => Annotation::NONE,
            "boolean" => Annotation::Plain("bool"),
            "integer" => Annotation::Plain("int"),
            "number" => Annotation::Plain("float"),
            "string" => Annotation::Plain("str"),
            "array" => match parts.get("prefixItems").or(parts.get("items")) {
                Some(Value::Array(items)) => Annotation::Tuple(items.iter().map(Some).map(inner).collect()),
                items => Annotation::List(inner(items).into()),
            },
            "object" if parts.get("properties").is_none() => {
                Annotation::Dict(inner(parts.get("additionalProperties")).into())
            }
            "object" => self.record(parts, role, depth),
            _ => Annotation::ANY,
        }
    }

    fn record(&mut self, parts: &Parts<'a>, role: &str, depth: usize) -> Annotation {
        let listing: Vec<_> = parts.schemas.iter().filter(|schema| schema.get("properties").is_some()).collect();
        let key: Vec<_> = listing.iter().map(|schema| ptr::from_ref(**schema)).collect();
        if let Some(&index) = self.begun.get(&key) {
            return Annotation::Record(index);
        }
        let index = self.records.len();
        self.records.push(Record::default());
        self.begun.insert(key.clone(), index);
        let outer = mem::take(&mut self.open);
        let fields = self.fields(parts, depth);
        self.open = outer;

        let own = |key| listing.iter().find_map(|schema| schema.get(key)?.as_str());
        let description = own("description").unwrap_or_default().to_owned();
        let names = [parts.name, own("title"), Some(role)].into_iter().flatten().map(camel_case);
        let name = names.into_iter().find(|name| is_identifier(name)).unwrap_or_else(|| "Record".to_owned());

        // Tools that share a record each bring a copy of it. A copy has added no record of its own, so it is the last.
        let is_same = |other: &Record| {
            let named_alike = other.name.starts_with(&name) || parts.name.or(own("title")).is_none();
            named_alike && !other.name.is_empty() && other.fields == fields && other.description == description
        };
        if let Some(original) = self.records.iter().position(is_same).filter(|_| self.records.len() == index + 1) {
            self.records.pop();
            self.begun.insert(key, original);
            return Annotation::Record(original);
        }
        let name = self.unused(name);
        if let Some(record) = self.records.get_mut(index) {
            *record = Record { name, description, fields };
        }
        Annotation::Record(index)
    }

    fn unused(&self, name: String) -> String {
        let taken: HashSet<_> = self.records.iter().map(|record| record.name.as_str()).chain(TAKEN).collect();
        let numbered = (2..).map(|number| format!("{name}{number}"));
        [name.clone()].into_iter().chain(numbered).find(|name| !taken.contains(name.as_str())).unwrap_or_default()
    }
}

impl<'a> Parts<'a> {
    fn get(&self, key: &str) -> Option<&'a Value> {
        self.schemas.iter().find_map(|schema| schema.get(key))
    }

    fn alternatives(&self) -> impl Iterator<Item = &'a Value> {
        self.schemas.iter().flat_map(|schema| list(schema, "anyOf").iter().chain(list(schema, "oneOf")))
    }

    fn types(&self) -> Vec<&'a str> {
        match self.get("type") {
            Some(Value::String(kind)) => vec![kind],
            Some(Value::Array(kinds)) => kinds.iter().filter_map(Value::as_str).collect(),
            _ if self.get("properties").is_some() => vec!["object"],
            _ if self.get("items").is_some() => vec!["array"],
            _ => vec![],
        }
    }

    fn notes(&self) -> String {
        // A record's description stands with the record.
        let own = self.schemas.iter().copied().filter(|schema| schema.get("properties").is_none());
        let near: Vec<_> = own
            .chain(self.alternatives())
            .chain(self.get("items").filter(|items| items.get("properties").is_none()))
            .collect();
        let hint = |key| {
            // A number's format is a machine type, such as `uint32`.
            let mut schemas = near.iter().filter(|schema| key != "format" || !is_number(schema));
            let value = schemas.find_map(|schema| schema.get(key).filter(|value| !value.is_null()))?;
            Some(format!("{key} {}", literal(value)))
        };
        let description = near.iter().find_map(|schema| schema.get("description")?.as_str()).unwrap_or_default();
        match joined(HINTS.into_iter().filter_map(hint), ", ").as_str() {
            "" => description.trim().to_owned(),
            hints => format!("{} ({hints})", description.trim()).trim_start().to_owned(),
        }
    }
}

fn list<'a>(schema: &'a Value, key: &str) -> &'a [Value] {
    schema.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// An alternative may also only narrow its parent, as `{"format": "date"}` does.
fn says_what_it_is(schema: &Value) -> bool {
    ["type", "$ref", "const", "enum", "properties", "items", "allOf", "anyOf", "oneOf"]
        .iter()
        .any(|key| schema.get(key).is_some())
}

fn is_number(schema: &Value) -> bool {
    schema.get("type").into_iter().chain(list(schema, "type")).any(|kind| kind == "integer" || kind == "number")
}
