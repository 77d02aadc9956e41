//! What a value is, apart from its label.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bactrian_planner::{Exception, Literal};
use bactrian_policy::Label;

use super::summary::Summary;
use super::{List, Table, Value};
use crate::fault::Fault;
use crate::library::Object;

/// The bytes that a value takes in a container, beside its text.
pub const CELL: usize = 32;

#[derive(Clone)]
pub enum Data {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Arc<String>),
    List(Arc<List>),
    Tuple(Arc<List>),
    Set(Arc<Table>),
    Dict(Arc<Table>),
    /// A date, a duration, a pattern or the like.
    Object(Arc<Object>),
    /// An exception, and its message.
    Error(Exception, Arc<String>),
    /// What the scout has in place of a missing result. It is never inside a container, nor an operand.
    Unknown,
}

impl Data {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Str(Arc::new(text.into()))
    }

    pub fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(Arc::new(items.into_iter().map(Value::plain).collect()))
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(Arc::new(items.into_iter().map(Value::plain).collect()))
    }

    pub fn set(items: impl IntoIterator<Item = Self>) -> Result<Self, Fault> {
        table(items.into_iter().map(|item| (item, Self::None))).map(Self::Set)
    }

    pub fn dict(pairs: impl IntoIterator<Item = (Self, Self)>) -> Result<Self, Fault> {
        table(pairs).map(Self::Dict)
    }

    #[inline]
    pub(super) fn summary(&self) -> Option<&Summary> {
        match self {
            Self::List(list) | Self::Tuple(list) => Some(&list.summary),
            Self::Set(table) | Self::Dict(table) => Some(&table.summary),
            _ => None,
        }
    }

    /// Roughly its bytes, as if no part were shared. That also bounds the work of printing or comparing it.
    #[inline]
    pub fn size(&self) -> usize {
        CELL.saturating_add(match self {
            Self::Str(text) | Self::Error(_, text) => text.len(),
            Self::Object(object) => object.size(),
            _ => self.summary().map_or(0, |summary| summary.size),
        })
    }

    /// How many containers deep it is. The engine bounds this, so that a walk may recurse.
    #[inline]
    pub fn depth(&self) -> usize {
        self.summary().map_or(0, |summary| summary.depth + 1)
    }

    pub fn is_true(&self) -> bool {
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
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Bool(truth) => Some(i64::from(*truth)),
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    /// The name of its class in Python.
    pub fn class(&self) -> &'static str {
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

    pub fn check_hashable(&self) -> Result<(), Fault> {
        match self {
            Self::List(_) | Self::Set(_) | Self::Dict(_) => {
                Err(Fault::type_error(format!("unhashable type: '{}'", self.class())))
            }
            Self::Tuple(items) => items.data().try_for_each(Self::check_hashable),
            _ => Ok(()),
        }
    }

    /// The integer that it equals, if there is one: `1`, `1.0` and `True` are one key.
    pub(super) fn whole(&self) -> Option<i64> {
        match *self {
            Self::Float(number) if number.fract() == 0.0 => i64::try_from(number as i128).ok(),
            _ => self.as_int(),
        }
    }
}

fn table(pairs: impl IntoIterator<Item = (Data, Data)>) -> Result<Arc<Table>, Fault> {
    let mut table = Table::default();
    for (key, value) in pairs {
        table.insert(Value::plain(key), &Label::default(), Value::plain(value))?;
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
                a.len() == b.len() && a.data().all(|(key, value)| b.get(key).is_some_and(|b| b.value.data == *value))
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
