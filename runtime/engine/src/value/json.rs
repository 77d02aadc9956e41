//! Values on their way to and from tools and the quarantine.

use std::sync::Arc;

use bactrian_policy::{Label, Labelled, Node};
use serde_json::Value as Json;

use super::{Data, Item, List, Table, Value};
use crate::fault::Fault;
use crate::library::Object;

/// From 2^53 up, several integers share one float.
const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl From<Labelled> for Value {
    fn from(labelled: Labelled) -> Self {
        Self::of_result(labelled, None)
    }
}

impl Value {
    /// Each node's label is complete, so a container's own label is kept from its parts: an id that only the system
    /// wrote stays so inside a stranger's mail. A record shares the text of its keys with `previous`, its neighbour.
    fn of_result(Labelled { label, node }: Labelled, previous: Option<&Self>) -> Self {
        match node {
            Node::Scalar(Json::String(text)) => Self::new(Data::text(text), label),
            Node::Scalar(json) => Self::new(Data::from_json(&json, &Json::Null), label),
            Node::List(items) => {
                let mut list = List::of_result(&label, items.len());
                for (presence, item) in items {
                    let value = Self::of_result(item, list.items().last().map(|last| &last.value));
                    list.push(Item { presence: presence.influence(), value });
                }
                Self::plain(Data::List(Arc::new(list)))
            }
            Node::Record(fields) => {
                let mut table = Table::of_result(&label, fields.len());
                let mut beside = previous.and_then(|previous| match &previous.data {
                    Data::Dict(previous) => Some(previous.entries()),
                    _ => None,
                });
                for (name, of_key, field) in fields {
                    let (key, previous) = match beside.as_mut().and_then(Iterator::next) {
                        Some((Self { data: key @ Data::Str(same), .. }, entry)) if **same == name => {
                            (key.clone(), Some(&entry.value))
                        }
                        _ => (Data::text(name), None),
                    };
                    table.insert_hashable(Self::new(key, of_key), &Label::default(), Self::of_result(field, previous));
                }
                Self::plain(Data::Dict(Arc::new(table)))
            }
        }
    }

    /// The value as a tool's argument. `outer` is the label of the containers around it.
    pub fn to_labelled(&self, outer: &Label) -> Result<Labelled, Fault> {
        let label = outer.join(&self.label);
        let item = |presence: &Label, value: &Self| Ok((presence.join(&label.influence()), value.to_labelled(&label)?));
        let node = match &self.data {
            Data::List(list) | Data::Tuple(list) => {
                Node::List(list.items().iter().map(|i| item(&i.presence, &i.value)).collect::<Result<_, Fault>>()?)
            }
            Data::Set(set) => {
                Node::List(set.entries().map(|(key, entry)| item(&entry.presence, key)).collect::<Result<_, _>>()?)
            }
            Data::Dict(dict) => Node::Record(
                dict.entries()
                    .map(|(key, entry)| {
                        let Data::Str(name) = &key.data else {
                            return Err(Fault::type_error(format!("a key is a {}, not a str", key.data.class())));
                        };
                        let (presence, field) = item(&entry.presence, &entry.value)?;
                        Ok((name.to_string(), presence.join(&key.label).join(&label), field))
                    })
                    .collect::<Result<_, _>>()?,
            ),
            scalar => Node::Scalar(scalar.to_scalar()?),
        };
        let absent = self.data.summary().map(|summary| summary.absent.clone()).unwrap_or_default();
        Ok(Labelled { label: label.join(&absent), node })
    }
}

impl Data {
    /// JSON as a value. `schema` says which strings are dates or times, and which numbers are whole.
    pub fn from_json(json: &Json, schema: &Json) -> Self {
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
            Json::Object(fields) => {
                let mut table = Table::default();
                for (name, field) in fields {
                    let schema = keyword(schema, "properties").and_then(|properties| properties.get(name));
                    let field = Value::plain(Self::from_json(field, schema.unwrap_or(&Json::Null)));
                    table.insert_hashable(Value::plain(Self::text(name)), &Label::default(), field);
                }
                Self::Dict(Arc::new(table))
            }
        }
    }

    /// Refuses a float so large that digits may be lost already, unless `schema` asks for a float there.
    pub fn check_exact(json: &Json, schema: &Json) -> Result<(), Fault> {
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

    fn to_scalar(&self) -> Result<Json, Fault> {
        let json = match self {
            Self::None => Some(Json::Null),
            Self::Bool(truth) => Some((*truth).into()),
            Self::Int(number) => Some((*number).into()),
            Self::Float(number) => serde_json::Number::from_f64(*number).map(Json::Number),
            Self::Str(text) => Some(text.as_str().into()),
            Self::Object(object) => object.to_json(),
            _ => None,
        };
        json.ok_or_else(|| Fault::type_error(format!("this {} has no form in JSON", self.class())))
    }
}

/// A keyword of a schema, or of the first of its alternatives that has it.
fn keyword<'a>(schema: &'a Json, name: &str) -> Option<&'a Json> {
    schema.get(name).or_else(|| schema.get("anyOf")?.as_array()?.iter().find_map(|option| keyword(option, name)))
}
