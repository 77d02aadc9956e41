//! Making containers of data that has no label yet, and measuring data.

use std::sync::Arc;

use super::contents::Contents;
use super::list::List;
use super::table::Table;
use super::value::{Summary, Value};
use crate::Data;
use crate::cost::Measured;
use crate::fault::{CELL, Fault};
use crate::library::error::no_attribute;

impl Data {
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

    /// A dict, as the receiver of this method.
    pub(super) fn as_dict(&self, method: &str) -> Result<&Table, Fault> {
        if let Self::Dict(dict) = self { Ok(dict) } else { Err(no_attribute(self, method)) }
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

impl Measured for Value {
    fn data(&self) -> &Data {
        &self.data
    }
}
