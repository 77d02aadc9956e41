//! The declared type of a class's field, which the constructor of a `BaseModel` converts to and checks.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::types::{Kind, Type};
use crate::{Function, Literal};

/// What a field may hold.
#[derive(Clone, Debug, PartialEq)]
pub enum FieldType {
    /// Anything, as it is.
    Any,
    /// `None`, `str`, `int`, `float`, `bool`, `date`, `time`, `datetime` or `timedelta`, by that name.
    Plain(&'static str),
    /// `EmailStr`
    Email,
    /// `Literal[...]`
    OneOf(Arc<[Literal]>),
    /// `list[T]`
    List(Arc<Self>),
    /// `Sequence[T]`: a list or a tuple, which stays what it is.
    Sequence(Arc<Self>),
    /// `set[T]`
    Set(Arc<Self>),
    /// `tuple[T, ...]`
    Row(Arc<Self>),
    /// `tuple[A, B]`
    Tuple(Arc<[Self]>),
    /// `dict[K, V]`
    Dict(Arc<Self>, Arc<Self>),
    /// `T | None`
    Optional(Arc<Self>),
    /// `A | B`, of which neither is `None`.
    Union(Arc<[Self]>),
    /// A class.
    Class(Arc<Class>),
    /// A type with the options of a `Field(...)`.
    Constrained(Arc<Self>, Arc<[Constraint]>),
}

/// A class of the plan.
#[derive(Debug, PartialEq)]
pub struct Class {
    /// Its name.
    pub name: String,
    /// Its fields, in order.
    pub fields: Vec<ClassField>,
}

/// One field of a [`Class`].
#[derive(Clone, Debug, PartialEq)]
pub struct ClassField {
    /// Its name.
    pub name: Arc<String>,
    /// What it may hold.
    pub ty: FieldType,
    /// What it holds if it is left out. As in pydantic, this is neither converted nor checked.
    pub default: Option<Json>,
}

/// One option of a `Field(...)`.
#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    /// `ge`, `gt`, `le` or `lt`: this comparison of the value with the bound must hold.
    Value(Function, Literal),
    /// `min_length` or `max_length`: likewise, of its length.
    Length(Function, Literal),
    /// `pattern`, in the syntax of the `regex` crate, which pydantic uses too.
    Pattern(Arc<String>),
}

impl FieldType {
    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Any | Self::Plain(_) | Self::Email | Self::OneOf(_) => vec![],
            Self::List(inner) | Self::Sequence(inner) | Self::Set(inner) | Self::Row(inner) => vec![&**inner],
            Self::Optional(inner) | Self::Constrained(inner, _) => vec![&**inner],
            Self::Tuple(members) | Self::Union(members) => members.iter().collect(),
            Self::Dict(key, value) => vec![&**key, &**value],
            Self::Class(class) => class.fields.iter().map(|field| &field.ty).collect(),
        }
    }

    /// Whether a value either passes as it is, or fails.
    pub fn only_checks(&self) -> bool {
        match self {
            Self::Any | Self::Plain("str" | "None") => true,
            Self::OneOf(options) => options.iter().all(|option| matches!(option, Literal::Str(_) | Literal::None)),
            Self::Optional(inner) | Self::Constrained(inner, _) => inner.only_checks(),
            _ => false,
        }
    }

    /// How many types it is made of, and how deep they nest.
    pub(crate) fn measure(&self) -> (usize, usize) {
        let mut whole = (1, 1);
        for (size, depth) in self.parts().into_iter().map(Self::measure) {
            whole = (whole.0 + size, whole.1.max(depth + 1));
        }
        whole
    }

    /// The type of what the field holds, once it has been given a value of the type `given`.
    pub(crate) fn result(&self, given: &Type) -> Type {
        let inside = |ty: &Self| ty.result(&Type::any());
        match self {
            Self::Any => given.clone(),
            Self::Plain(class) => Type::plain(class),
            Self::Email => Type::plain("str"),
            Self::OneOf(options) => Type::all(options.iter().map(Type::of_literal)),
            Self::List(item) => inside(item).list(),
            Self::Sequence(item) => inside(item).list().or(&Kind::Row(inside(item)).into()),
            Self::Set(item) => Kind::Set(inside(item)).into(),
            Self::Row(item) => Kind::Row(inside(item)).into(),
            Self::Tuple(items) => Type::tuple(items.iter().map(inside).collect()),
            Self::Dict(key, value) => Kind::Dict(inside(key), inside(value)).into(),
            Self::Optional(inner) => inner.result(given).or(&Type::plain("None")),
            Self::Union(members) => Type::all(members.iter().map(|member| member.result(given))),
            Self::Constrained(inner, _) => inner.result(given),
            Self::Class(class) => {
                let defaults = class.fields.iter().filter_map(|field| field.default.as_ref()).map(Type::of_json);
                let values = class.fields.iter().map(|field| inside(&field.ty)).chain(defaults);
                Kind::Dict(Type::plain("str"), Type::all(values)).into()
            }
        }
    }
}

impl Type {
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
            scalar => Self::of_literal(&Literal::of_json(scalar)),
        }
    }
}

impl Literal {
    /// A JSON scalar. Anything else is `None`.
    pub(crate) fn of_json(json: &Json) -> Self {
        match json {
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => number.as_i64().map_or(Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Int),
            Json::String(text) => Self::Str(Arc::new(text.clone())),
            _ => Self::None,
        }
    }
}
