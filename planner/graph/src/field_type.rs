//! The declared type of a class's field, which the constructor of a `BaseModel` converts to and checks.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

use crate::{Enumeration, Function, Literal, Traits};

/// What a field may hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FieldType {
    /// Anything, as it is.
    Any,
    /// `None`, or one of [`Self::PLAIN`].
    Plain(#[serde(deserialize_with = "read_class")] ClassName),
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
    /// A member of an `Enum`, which its value is converted to.
    Member(Arc<Enumeration>),
    /// A type with the options of a `Field(...)`.
    Constrained(Arc<Self>, Arc<[Constraint]>),
}

/// A class of the plan.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// Its name.
    pub name: String,
    /// Its fields, in order.
    pub fields: Vec<ClassField>,
    /// How its instances behave.
    #[serde(default)]
    pub traits: Traits,
}

/// One field of a [`Class`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassField {
    /// Its name.
    pub name: Arc<String>,
    /// What it may hold.
    pub ty: FieldType,
    /// What it holds if it is left out. As in pydantic, this is neither converted nor checked.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "read_default")]
    pub default: Option<Json>,
}

/// One option of a `Field(...)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constraint {
    /// `ge`, `gt`, `le` or `lt`: this comparison of the value with the bound must hold.
    Value(Function, Literal),
    /// `min_length` or `max_length`: likewise, of its length.
    Length(Function, Literal),
    /// `pattern`, in the syntax of the `regex` crate, which pydantic uses too.
    Pattern(Arc<String>),
}

impl FieldType {
    /// The classes that hold no other value.
    pub const PLAIN: [&'static str; 9] =
        ["str", "int", "float", "bool", "Decimal", "date", "time", "datetime", "timedelta"];

    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Any | Self::Plain(_) | Self::Email | Self::OneOf(_) | Self::Member(_) => vec![],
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
}

/// A name of its own keeps serde from trying to borrow it from the input.
type ClassName = &'static str;

fn read_class<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ClassName, D::Error> {
    let name = String::deserialize(deserializer)?;
    let class = FieldType::PLAIN.into_iter().chain(["None"]).find(|class| *class == name);
    class.ok_or_else(|| serde::de::Error::custom(format!("a field cannot have the class `{name}`")))
}

/// Tells a default of null from no default.
fn read_default<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}
