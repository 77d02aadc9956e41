//! Making, measuring and comparing data, with no regard to labels.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bactrian_graph::Literal;

use super::contents::Contents;
use super::list::List;
use super::table::Table;
use super::value::{Summary, Value};
use crate::Data;
use crate::fault::{CELL, Fault};
use crate::library::error::no_attribute;

impl Data {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Str(Arc::new(text.into()))
    }

    pub(crate) fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(Arc::new(List::of(items.into_iter().map(Value::literal))))
    }

    /// A tuple of these items.
    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(Arc::new(List::of(items.into_iter().map(Value::literal))))
    }

    pub(crate) fn set(items: impl IntoIterator<Item = Self>) -> Result<Self, Fault> {
        table(items.into_iter().map(|item| (item, Self::None))).map(Self::Set)
    }

    /// A dict of these keys and values.
    pub fn dict(pairs: impl IntoIterator<Item = (Self, Self)>) -> Result<Self, Fault> {
        table(pairs).map(Self::Dict)
    }

    /// A dict whose keys are strings.
    pub(crate) fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut table = Table::default();
        for (name, field) in fields {
            table.put(Value::literal(Self::text(name)), Value::literal(field).into());
        }
        Self::Dict(Arc::new(table))
    }

    #[inline]
    pub(super) fn summary(&self) -> &Summary {
        self.contents().map_or(const { &Summary::EMPTY }, |contents| &contents.labels)
    }

    #[inline]
    fn contents(&self) -> Option<&Contents> {
        match self {
            Self::List(list) | Self::Tuple(list) => Some(&list.contents),
            Self::Set(table) | Self::Dict(table) => Some(&table.contents),
            _ => None,
        }
    }

    /// Roughly its bytes, as if no part were shared. That also bounds the work of printing or comparing it.
    #[inline]
    pub fn size(&self) -> usize {
        CELL.saturating_add(match self {
            Self::Str(text) | Self::Error(_, text) => text.len(),
            Self::Object(object) => object.size(),
            _ => self.contents().map_or(0, |contents| contents.size),
        })
    }

    /// How many containers deep it is. The engine bounds this, so that a walk may recurse.
    #[inline]
    pub(crate) fn depth(&self) -> usize {
        self.contents().map_or(0, |contents| contents.depth + 1)
    }

    pub(crate) fn is_true(&self) -> bool {
        match self {
            Self::None | Self::Unknown => false,
            Self::Bool(truth) => *truth,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::List(list) | Self::Tuple(list) => list.len() > 0,
            Self::Set(table) | Self::Dict(table) => table.len() > 0,
            Self::Object(object) => object.is_true(),
            Self::Error(..) => true,
        }
    }

    /// An `int`, or a `bool` as one.
    pub(crate) fn as_int(&self) -> Option<i64> {
        match self {
            Self::Bool(truth) => Some(i64::from(*truth)),
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    /// A dict, as the receiver of this method.
    pub(super) fn as_dict(&self, method: &str) -> Result<&Table, Fault> {
        if let Self::Dict(dict) = self { Ok(dict) } else { Err(no_attribute(self, method)) }
    }

    /// The name of its class in Python.
    pub(crate) fn class(&self) -> &'static str {
        match self {
            Self::None | Self::Unknown => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Set(_) => "set",
            Self::Dict(_) => "dict",
            Self::Object(object) => object.class(),
            Self::Error(..) => "Exception",
        }
    }

    pub(crate) fn check_hashable(&self) -> Result<(), Fault> {
        match self {
            Self::List(_) | Self::Set(_) | Self::Dict(_) => {
                Err(Fault::type_error(format!("unhashable type: '{}'", self.class())))
            }
            Self::Tuple(items) => items.data().try_for_each(Self::check_hashable),
            _ => Ok(()),
        }
    }

    /// The integer that it equals, if there is one: `1`, `1.0` and `True` are one key.
    pub(crate) fn whole(&self) -> Option<i64> {
        match *self {
            Self::Float(number) if number.fract() == 0.0 => i64::try_from(number as i128).ok(),
            _ => self.as_int(),
        }
    }
}

fn table(pairs: impl IntoIterator<Item = (Data, Data)>) -> Result<Arc<Table>, Fault> {
    let mut table = Table::default();
    for (key, value) in pairs {
        key.check_hashable()?;
        table.put(Value::literal(key), Value::literal(value).into());
    }
    Ok(Arc::new(table))
}

impl From<&Literal> for Data {
    fn from(literal: &Literal) -> Self {
        match literal {
            Literal::None => Self::None,
            Literal::Bool(truth) => Self::Bool(*truth),
            Literal::Int(number) => Self::Int(*number),
            Literal::Float(number) => Self::Float(*number),
            Literal::Str(text) => Self::Str(text.clone()),
        }
    }
}

/// Python's `==`.
impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Tuple(a), Self::Tuple(b)) => {
                a.len() == b.len() && a.data().eq(b.data())
            }
            (Self::Set(a), Self::Set(b)) | (Self::Dict(a), Self::Dict(b)) => {
                a.len() == b.len() && a.data().all(|(key, value)| b.find(key) == Some(value))
            }
            (Self::Object(a), Self::Object(b)) => a == b,
            (Self::Error(_, a), Self::Error(_, b)) => Arc::ptr_eq(a, b),
            _ => self.whole().is_some_and(|number| other.whole() == Some(number)),
        }
    }
}

impl Hash for Data {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (self, self.whole()) {
            (_, Some(number)) => number.hash(state),
            (Self::Float(number), _) => number.to_bits().hash(state),
            (Self::Str(text) | Self::Error(_, text), _) => text.hash(state),
            (Self::Tuple(items), _) => {
                items.len().hash(state);
                items.data().for_each(|item| item.hash(state));
            }
            (Self::Object(object), _) => object.hash(state),
            _ => state.write_u8(0),
        }
    }
}
