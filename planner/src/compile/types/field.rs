//! The types of literals, and of what a class's fields hold.

use std::sync::Arc;

use bactrian_graph::{FieldType, Literal};
use serde_json::Value as Json;

use super::{Kind, Type};

impl Type {
    /// The type of what a field holds, once it has been given a value of the type `given`.
    pub(crate) fn of_field(field: &FieldType, given: &Self) -> Self {
        let inside = |ty: &FieldType| Self::of_field(ty, &Self::any());
        match field {
            FieldType::Any => given.clone(),
            FieldType::Plain(class) => Self::plain(class),
            FieldType::Member(_) => Self::any(),
            FieldType::Email => Self::plain("str"),
            FieldType::OneOf(options) => Self::all(options.iter().map(Self::of_literal)),
            FieldType::List(item) => inside(item).list(),
            FieldType::Sequence(item) => inside(item).list().or(&Kind::Row(inside(item)).into()),
            FieldType::Set(item) => Kind::Set(inside(item)).into(),
            FieldType::Row(item) => Kind::Row(inside(item)).into(),
            FieldType::Tuple(items) => Self::tuple(items.iter().map(inside).collect()),
            FieldType::Dict(key, value) => Kind::Dict(inside(key), inside(value)).into(),
            FieldType::Optional(inner) => Self::of_field(inner, given).or(&Self::plain("None")),
            FieldType::Union(members) => Self::all(members.iter().map(|member| Self::of_field(member, given))),
            FieldType::Constrained(inner, _) => Self::of_field(inner, given),
            FieldType::Class(class) => {
                let defaults = class.fields.iter().filter_map(|field| field.default.as_ref()).map(Self::of_json);
                let values = class.fields.iter().map(|field| inside(&field.ty)).chain(defaults);
                Kind::Dict(Self::plain("str"), Self::all(values)).into()
            }
        }
    }

    pub(crate) fn of_literal(literal: &Literal) -> Self {
        Self::plain(match literal {
            Literal::None => "None",
            Literal::Bool(_) => "bool",
            Literal::Int(_) => "int",
            Literal::Float(_) => "float",
            Literal::Str(_) => "str",
        })
    }

    fn of_json(json: &Json) -> Self {
        match json {
            Json::Array(items) => Self::all(items.iter().map(Self::of_json)).list(),
            Json::Object(_) => Kind::Dict(Self::never(), Self::never()).into(),
            scalar => Self::of_literal(&literal_of_json(scalar)),
        }
    }
}

/// A JSON scalar. Anything else is `None`.
pub(crate) fn literal_of_json(json: &Json) -> Literal {
    match json {
        Json::Bool(truth) => Literal::Bool(*truth),
        Json::Number(number) => {
            number.as_i64().map_or(Literal::Float(number.as_f64().unwrap_or(f64::NAN)), Literal::Int)
        }
        Json::String(text) => Literal::Str(Arc::new(text.clone())),
        _ => Literal::None,
    }
}
