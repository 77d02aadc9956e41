//! The values that a plan can write out.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A value written in the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "Python's own names")]
pub enum Literal {
    None,
    Bool(bool),
    Int(i64),
    /// It is serialised as text, because `1e999` is infinite and JSON has no such number.
    Float(#[serde(serialize_with = "write_float", deserialize_with = "read_float")] f64),
    Str(Arc<String>),
}

fn write_float<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{number:?}"))
}

fn read_float<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}
