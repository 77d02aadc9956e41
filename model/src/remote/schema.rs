//! How much of a reply's schema an endpoint is sent. The caller checks the reply against all of it.

use serde_json::{Map, Value};

/// From the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SchemaSupport {
    /// All that OpenAI's strict mode takes.
    Whole,
    /// Types, fields and lists of values, with no bounds, patterns or formats.
    Core,
    /// The endpoint only holds the model to JSON. The prompt shows the schema.
    JsonOnly,
    /// Only the prompt shows the schema.
    Nothing,
}

impl SchemaSupport {
    pub(super) fn less(self) -> Option<Self> {
        match self {
            Self::Whole => Some(Self::Core),
            Self::Core => Some(Self::JsonOnly),
            Self::JsonOnly => Some(Self::Nothing),
            Self::Nothing => None,
        }
    }

    /// What the endpoint is to enforce.
    pub(super) fn part_of(self, schema: &Value) -> Option<Value> {
        match self {
            Self::Whole => Some(schema.clone()),
            Self::Core => Some(core(schema)),
            Self::JsonOnly | Self::Nothing => None,
        }
    }
}

fn core(schema: &Value) -> Value {
    let Some(schema) = schema.as_object() else { return schema.clone() };
    let mut kept = Map::new();
    for (keyword, value) in schema {
        let value = match (keyword.as_str(), value) {
            // Claude refuses a list of types beside a list of values, which says it all anyway.
            ("type", Value::Array(_)) if schema.contains_key("enum") => continue,
            ("type" | "description" | "enum" | "const" | "required" | "additionalProperties" | "$ref", _) => {
                value.clone()
            }
            ("items", _) => core(value),
            ("anyOf", Value::Array(branches)) => branches.iter().map(core).collect(),
            ("properties" | "$defs", Value::Object(named)) => {
                Value::Object(named.iter().map(|(name, schema)| (name.clone(), core(schema))).collect())
            }
            _ => continue,
        };
        kept.insert(keyword.clone(), value);
    }
    kept.into()
}
