//! Data on its way to and from JSON.

use std::sync::Arc;

use serde_json::Value as Json;

use super::Object;
use crate::Data;
use crate::fault::Fault;

/// From 2^53 up, several integers share one float.
const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl Data {
    /// The current time.
    pub(crate) fn time(now: &jiff::ZonedDateTime) -> Self {
        Self::Object(Arc::new(Object::now(now)))
    }

    /// JSON that is not a container, with no copy of its text.
    pub(crate) fn from_scalar(json: Json) -> Self {
        if let Json::String(text) = json { Self::text(text) } else { Self::from_json(&json, &Json::Null) }
    }

    /// JSON as a value. `schema` says which strings are dates or times, and which numbers are whole.
    pub(crate) fn from_json(json: &Json, schema: &Json) -> Self {
        match json {
            Json::Null => Self::None,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => {
                let float = Self::Float(number.as_f64().unwrap_or(f64::NAN));
                let kind = keyword(schema, "type").and_then(Json::as_str);
                let whole = match kind {
                    Some("number") => None,
                    Some("integer") => number.as_i64().or_else(|| float.whole()),
                    _ => number.as_i64(),
                };
                match (whole, number.as_u64()) {
                    (Some(whole), _) => Self::Int(whole),
                    (None, Some(large)) if kind != Some("number") => Self::Object(Arc::new(Object::large_int(large))),
                    (None, _) => float,
                }
            }
            Json::String(text) => keyword(schema, "format")
                .and_then(|format| Object::from_iso(format.as_str()?, text))
                .map_or_else(|| Self::text(text), |object| Self::Object(Arc::new(object))),
            Json::Array(items) => {
                let schema = keyword(schema, "items").unwrap_or(&Json::Null);
                Self::list(items.iter().map(|item| Self::from_json(item, schema)))
            }
            Json::Object(fields) => Self::record(fields.iter().map(|(name, field)| {
                let schema = keyword(schema, "properties").and_then(|properties| properties.get(name));
                (name.as_str(), Self::from_json(field, schema.unwrap_or(&Json::Null)))
            })),
        }
    }

    /// Refuses a float so large that digits may be lost already, unless `schema` asks for a float there.
    pub(crate) fn check_exact(json: &Json, schema: &Json) -> Result<(), Fault> {
        match json {
            Json::Number(number) if number.is_f64() && number.as_f64().is_some_and(|it| it.abs() >= EXACT_BELOW) => {
                if keyword(schema, "type").is_some_and(|kind| kind == "number") {
                    return Ok(());
                }
                let why = "the quarantine found an integer too large to be read exactly; extract it as a `str`";
                Err(Fault::Fatal(why.into()))
            }
            Json::Array(items) => {
                let schema = keyword(schema, "items").unwrap_or(&Json::Null);
                items.iter().try_for_each(|item| Self::check_exact(item, schema))
            }
            Json::Object(fields) => fields.iter().try_for_each(|(name, field)| {
                let schema = keyword(schema, "properties").and_then(|properties| properties.get(name));
                Self::check_exact(field, schema.unwrap_or(&Json::Null))
            }),
            _ => Ok(()),
        }
    }

    /// The JSON of what is not a container.
    pub(crate) fn to_scalar(&self) -> Result<Json, Fault> {
        let json = match self {
            Self::None => Some(Json::Null),
            Self::Bool(truth) => Some((*truth).into()),
            Self::Int(number) => Some((*number).into()),
            Self::Float(number) => serde_json::Number::from_f64(*number).map(Json::Number),
            Self::Str(text) => Some(text.as_str().into()),
            Self::Object(object) => object.to_json()?,
            _ => None,
        };
        json.ok_or_else(|| Fault::type_error(format!("this {} has no form in JSON", self.class())))
    }
}

/// A keyword of a schema, or of the first of its alternatives that has it.
fn keyword<'a>(schema: &'a Json, name: &str) -> Option<&'a Json> {
    schema.get(name).or_else(|| schema.get("anyOf")?.as_array()?.iter().find_map(|option| keyword(option, name)))
}
