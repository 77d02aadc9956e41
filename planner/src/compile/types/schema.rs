//! Types from JSON Schemas. A type may allow more than its schema does, never less.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bactrian_policy::Catalogue;
use bactrian_schema::Schema;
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
                TypeReader::read(tool.arguments(), false),
                tool.returns().map_or_else(Type::any, |s| TypeReader::read(s, false)),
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
        TypeReader::read(schema, true)
    }
}

const DEEPEST: usize = 32;
const JSON_TYPES: [&str; 6] = ["object", "array", "string", "number", "boolean", "null"];

struct TypeReader<'a> {
    dates: bool,
    references: HashMap<&'a str, Type>,
}

impl<'a> TypeReader<'a> {
    fn read(root: &'a Value, dates: bool) -> Type {
        Self { dates, references: HashMap::new() }.schema(Schema::new(root))
    }

    fn schema(&mut self, schema: Schema<'a>) -> Type {
        if schema.depth() > DEEPEST {
            return Type::any();
        }
        let list = |key| schema.get(key).and_then(Value::as_array).map(Vec::as_slice);
        let is_union = |key: &&'static str| list(*key).is_some_and(|members| *key != "allOf" || members.len() == 1);
        let names = schema.types().or_else(|| schema.has("properties").then(|| JSON_TYPES.to_vec()));
        let ty = if let Some(options) = list("enum").or(schema.get("const").map(std::slice::from_ref)) {
            options_type(options)
        } else if let Some(names) = names.filter(|names| !names.is_empty()) {
            Type::all(names.into_iter().map(|name| self.named(name, schema)))
        } else if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            self.reference(reference, schema.target())
        } else if let Some(key) = ["anyOf", "oneOf", "allOf"].into_iter().find(is_union) {
            Type::all(schema.list(key).map(|member| self.schema(member)))
        } else {
            Type::any()
        };
        if schema.get("nullable") == Some(&Value::Bool(true)) { ty.or(&Type::plain("None")) } else { ty }
    }

    fn reference(&mut self, reference: &'a str, target: Option<Schema<'a>>) -> Type {
        if let Some(known) = self.references.get(reference) {
            return known.clone();
        }
        // What a cycle finds when it comes round.
        self.references.insert(reference, Type::any());
        let ty = target.map_or_else(Type::any, |target| self.schema(target));
        self.references.insert(reference, ty.clone());
        ty
    }

    fn named(&mut self, name: &str, schema: Schema<'a>) -> Type {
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
            "array" => schema.item().map_or_else(Type::any, |item| self.schema(item)).list(),
            "object" => self.object(schema),
            _ => Type::any(),
        }
    }

    fn object(&mut self, schema: Schema<'a>) -> Type {
        let extended = ["patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas"];
        let others = match schema.child("additionalProperties") {
            _ if extended.iter().any(|key| schema.has(key)) => Some(Type::any()),
            _ if schema.get("additionalProperties") == Some(&Value::Bool(false)) => None,
            others => others.map(|others| self.schema(others)),
        };
        let Some(properties) = schema.properties() else {
            return Kind::Dict(Type::plain("str"), others.unwrap_or_else(Type::any)).into();
        };
        let required: HashSet<_> = schema.required().collect();
        let field = |(name, schema): (&String, Schema<'a>)| {
            (name.clone(), Field { ty: self.schema(schema), required: required.contains(name.as_str()) })
        };
        let fields: IndexMap<_, _> = properties.map(field).collect();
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
