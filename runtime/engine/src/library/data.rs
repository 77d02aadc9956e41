//! The class, the equality and the hash of data.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bactrian_graph::{Family, Literal};

use super::{Inner, Object, instance};
use crate::Data;
use crate::fault::Fault;

impl Data {
    pub(crate) fn text(text: impl Into<crate::Text>) -> Self {
        Self::Str(text.into())
    }

    pub(crate) fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Inner::Bytes(bytes.into()).into()
    }

    pub(crate) fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }

    /// An `int`, or a `bool` as one.
    pub(crate) fn as_int(&self) -> Option<i64> {
        match self {
            Self::Bool(truth) => Some(i64::from(*truth)),
            Self::Int(number) => Some(*number),
            Self::Object(_) if let Self::Int(number) = instance::unmixed(self) => Some(*number),
            _ => None,
        }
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

    #[inline]
    pub(crate) fn check_hashable(&self) -> Result<(), Fault> {
        match self {
            Self::Set(_) | Self::Dict(_) if let Some(parts) = instance::hashed(self) => {
                parts.into_iter().try_for_each(Self::check_hashable)
            }
            Self::Dict(_) if self.mark().is_some_and(|class| class.traits.family == Family::Object) => {
                Err(super::error::unsupported("an instance of a plain class as a key", "use one of its fields"))
            }
            Self::List(_) | Self::Set(_) | Self::Dict(_) => {
                Err(Fault::type_error(format!("unhashable type: '{}'", instance::class_name(self))))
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

impl From<&Literal> for Data {
    fn from(literal: &Literal) -> Self {
        match literal {
            Literal::None => Self::None,
            Literal::Bool(truth) => Self::Bool(*truth),
            Literal::Int(number) => Self::Int(*number),
            Literal::Float(number) => Self::Float(*number),
            Literal::Str(text) => Self::text(&**text),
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
            (Self::List(_), Self::List(_)) | (Self::Dict(_), Self::Dict(_))
                if let Some(is_equal) = instance::equal(self, other) =>
            {
                is_equal
            }
            (Self::List(a), Self::List(b)) | (Self::Tuple(a), Self::Tuple(b)) => {
                a.len() == b.len() && a.data().eq(b.data())
            }
            (Self::Set(a), Self::Set(b)) | (Self::Dict(a), Self::Dict(b)) => {
                a.len() == b.len() && a.data().all(|(key, value)| b.find(key) == Some(value))
            }
            (Self::Object(_), _) | (_, Self::Object(_)) => Object::equal(self, other),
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
            (Self::Str(text), _) => text.hash(state),
            (Self::Error(_, text), _) => text.hash(state),
            (Self::Tuple(items), _) => {
                items.len().hash(state);
                items.data().for_each(|item| item.hash(state));
            }
            (Self::Object(object), _) => object.hash_as(self, state),
            _ => state.write_u64(instance::hashed(self).map_or(0, instance::hash)),
        }
    }
}

/// A value as the key of one of Rust's own maps.
#[derive(PartialEq, Hash)]
pub(super) struct Key<'a>(pub &'a Data);

impl Eq for Key<'_> {}
