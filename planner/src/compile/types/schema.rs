//! Types from JSON Schemas. A type may allow more than its schema does, never less.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bactrian_policy::Catalogue;
use indexmap::IndexMap;
use serde_json::Value;

use super::{Field, Kind, Record, Type};

/// The catalogue, with the types of the tools that a plan has named.
pub struct ToolTypes<'a> {
    pub(crate) catalogue: &'a Catalogue,
    known: RefCell<HashMap<String, (Type, Type)>>,
}

impl<'a> ToolTypes<'a> {
    /// Reads each tool's schemas when it is first asked about.
    pub fn new(catalogue: &'a Catalogue) -> Self {
        Self { catalogue, known: RefCell::default() }
    }

    fn both(&self, name: &str) -> (Type, Type) {
        let read = || match self.catalogue.get(name) {
            Some(tool) => (
                Reader::read(tool.arguments(), false),
                tool.returns().map_or_else(Type::any, |s| Reader::read(s, false)),
            ),
            None => (Type::any(), Type::any()),
        };
        self.known.borrow_mut().entry(name.to_owned()).or_insert_with(read).clone()
    }

    /// The tool's arguments, if its schema lists them in one way.
    pub fn arguments(&self, name: &str) -> Option<Arc<Record>> {
        let (arguments, _) = self.both(name);
        let mut objects = arguments.kinds().iter().filter(|kind| kind.class() == "dict");
        match (objects.next(), objects.next()) {
            (Some(Kind::Record(record)), None) => Some(record.clone()),
            _ => None,
        }
    }

    /// The type of what the tool returns.
    pub fn result(&self, name: &str) -> Type {
        self.both(name).1
    }
}

impl Type {
    /// The type of what `extract` gives under this schema.
    pub(crate) fn extracted(schema: &Value) -> Self {
        Reader::read(schema, true)
    }
}

const DEEPEST: usize = 32;
const JSON_TYPES: [&str; 6] = ["object", "array", "string", "number", "boolean", "null"];

struct Reader<'a> {
    root: &'a Value,
    dates: bool,
    references: HashMap<&'a str, Type>,
}

impl<'a> Reader<'a> {
    fn read(root: &'a Value, dates: bool) -> Type {
        Self { root, dates, references: HashMap::new() }.schema(root, 0)
    }

    fn schema(&mut self, schema: &'a Value, depth: usize) -> Type {
        if depth > DEEPEST {
            return Type::any();
        }
        let list = |key| schema.get(key).and_then(Value::as_array).map(Vec::as_slice);
        let names: Vec<_> = match schema.get("type") {
            Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
            Some(Value::String(name)) => vec![name],
            _ if schema.get("properties").is_some() => JSON_TYPES.to_vec(),
            _ => vec![],
        };
        let ty = if let Some(options) = list("enum").or(schema.get("const").map(std::slice::from_ref)) {
            options_type(options)
        } else if !names.is_empty() {
            Type::all(names.into_iter().map(|name| self.named(name, schema, depth + 1)))
        } else if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            self.reference(reference, depth + 1)
        } else if let Some(members) = list("anyOf").or(list("oneOf")).or(list("allOf").filter(|all| all.len() == 1)) {
            Type::all(members.iter().map(|member| self.schema(member, depth + 1)))
        } else {
            Type::any()
        };
        if schema.get("nullable") == Some(&Value::Bool(true)) { ty.or(&Type::plain("None")) } else { ty }
    }

    fn reference(&mut self, reference: &'a str, depth: usize) -> Type {
        if let Some(known) = self.references.get(reference) {
            return known.clone();
        }
        // What a cycle finds when it comes round.
        self.references.insert(reference, Type::any());
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let ty = target.map_or_else(Type::any, |target| self.schema(target, depth));
        self.references.insert(reference, ty.clone());
        ty
    }

    fn named(&mut self, name: &str, schema: &'a Value, depth: usize) -> Type {
        match name {
            "null" => Type::plain("None"),
            "boolean" => Type::plain("bool"),
            "integer" => Type::plain("int"),
            "number" => Type::plain("float").or(&Type::plain("int")),
            "string" => Type::plain(match schema.get("format").and_then(Value::as_str).filter(|_| self.dates) {
                Some("date") => "date",
                Some("date-time") => "datetime",
                Some("time") => "time",
                _ => "str",
            }),
            "array" => match schema.get("items").filter(|_| schema.get("prefixItems").is_none()) {
                Some(items) => self.schema(items, depth).list(),
                None => Type::any().list(),
            },
            "object" => self.object(schema, depth),
            _ => Type::any(),
        }
    }

    fn object(&mut self, schema: &'a Value, depth: usize) -> Type {
        let extended = ["patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas"];
        let others = match schema.get("additionalProperties") {
            _ if extended.iter().any(|key| schema.get(key).is_some()) => Some(Type::any()),
            None | Some(Value::Bool(false)) => None,
            Some(others) => Some(self.schema(others, depth)),
        };
        let Some(properties) = schema.get("properties").and_then(Value::as_object) else {
            return Kind::Dict(Type::plain("str"), others.unwrap_or_else(Type::any)).into();
        };
        let required = schema.get("required").and_then(Value::as_array);
        let required: HashSet<_> = required.into_iter().flatten().filter_map(Value::as_str).collect();
        let field = |(name, schema): (&String, &'a Value)| {
            (name.clone(), Field { ty: self.schema(schema, depth), required: required.contains(name.as_str()) })
        };
        let fields: IndexMap<_, _> = properties.iter().map(field).collect();
        let values = Type::all(fields.values().map(|field| field.ty.clone()).chain(others.clone()));
        Kind::Record(Arc::new(Record { fields, others, values })).into()
    }
}

fn options_type(options: &[Value]) -> Type {
    let strings: Arc<[_]> = options.iter().filter_map(Value::as_str).map(str::to_owned).collect();
    let others = options.iter().map(|option| match option {
        Value::String(_) => Type::never(),
        Value::Null => Type::plain("None"),
        Value::Bool(_) => Type::plain("bool"),
        Value::Number(number) => Type::plain(if number.is_f64() { "float" } else { "int" }),
        Value::Array(_) | Value::Object(_) => Type::any(),
    });
    Type::all((!strings.is_empty()).then(|| Kind::Choice(strings).into()).into_iter().chain(others))
}
