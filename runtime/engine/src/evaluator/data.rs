//! Making containers of data that has no label yet, and measuring data.

use std::sync::Arc;

use bactrian_graph::Class;
use bactrian_label::Label;

use super::contents::Contents;
use super::list::List;
use super::table::Table;
use super::value::{Summary, Value};
use crate::Data;
use crate::cost::Measured;
use crate::fault::{CELL, Fault};
use crate::keys::Keys;
use crate::library::Object;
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
        table(items.into_iter().map(|item| (item, Self::None)), None).map(Self::Set)
    }

    /// A dict of these keys and values.
    pub fn dict(pairs: impl IntoIterator<Item = (Self, Self)>) -> Result<Self, Fault> {
        Self::dict_beside(None, pairs)
    }

    /// The same, for one of many records. If the one before it has the same strings as keys, the two share them.
    pub(crate) fn dict_beside(
        previous: Option<&Self>,
        pairs: impl IntoIterator<Item = (Self, Self)>,
    ) -> Result<Self, Fault> {
        table(pairs, previous).map(Self::Dict)
    }

    /// A dict whose keys are strings.
    pub(crate) fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let (keys, values) = columns(fields.into_iter().map(|(name, field)| (Self::text(name), field)));
        Self::Dict(Arc::new(Table::uniform(&Label::LITERAL, Arc::new(keys), values)))
    }

    #[inline]
    pub(super) fn summary(&self) -> &Summary {
        self.contents().map_or(const { &Summary::EMPTY }, |contents| &contents.labels)
    }

    #[inline]
    pub(super) fn contents(&self) -> Option<&Contents> {
        match self {
            Self::List(list) | Self::Tuple(list) => Some(&list.contents),
            Self::Set(table) | Self::Dict(table) => Some(&table.contents),
            _ => None,
        }
    }

    /// The class that it is marked with.
    #[inline]
    pub(crate) fn mark(&self) -> Option<&Arc<Class>> {
        self.contents()?.mark.as_ref()
    }

    /// The same container with another mark, or with none.
    pub(crate) fn marked(mut self, mark: Option<Arc<Class>>) -> Self {
        match &mut self {
            Self::List(list) | Self::Tuple(list) if list.contents.mark.is_some() || mark.is_some() => {
                Arc::make_mut(list).contents.mark = mark
            }
            Self::Set(table) | Self::Dict(table) if mark.is_some() => Arc::make_mut(table).contents.mark = mark,
            _ => {}
        }
        self
    }

    /// The memory that it takes in a list, as if no part were shared. That also bounds the work of printing or comparing it.
    #[inline]
    pub fn size(&self) -> usize {
        CELL.saturating_add(match self {
            Self::Str(text) => text.size(),
            Self::Error(_, message) => message.size(),
            Self::Object(object) => size_of_object(object),
            _ => self.contents().map_or(0, |contents| contents.size),
        })
    }

    /// How many containers deep it is. The engine bounds this, so that a walk may recurse.
    #[inline]
    pub(crate) fn depth(&self) -> u32 {
        match self {
            Self::Error(_, message) => message.depth(),
            _ => self.contents().map_or(0, |contents| contents.depth + 1),
        }
    }

    /// Whether a change to it must copy it first.
    #[inline]
    pub(crate) fn is_shared(&self) -> bool {
        match self {
            Self::Str(text) => text.is_shared(),
            Self::List(list) | Self::Tuple(list) => Arc::strong_count(list) > 1,
            Self::Set(table) | Self::Dict(table) => Arc::strong_count(table) > 1,
            _ => false,
        }
    }

    #[inline]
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

/// Inlined, this would make each count of bytes too large to inline in its turn.
#[inline(never)]
fn size_of_object(object: &Object) -> usize {
    object.size()
}

fn table(pairs: impl IntoIterator<Item = (Data, Data)>, previous: Option<&Data>) -> Result<Arc<Table>, Fault> {
    let mut checked = Ok(());
    let (keys, values) = columns(pairs.into_iter().take_while(|(key, _)| {
        checked = key.check_hashable();
        checked.is_ok()
    }));
    checked?;
    let shared = if let Some(Data::Dict(previous)) = previous { previous.keys_if(keys.names()) } else { None };
    Ok(Arc::new(Table::uniform(&Label::LITERAL, shared.unwrap_or_else(|| Arc::new(keys)), values)))
}

/// Of equal keys the first stays, with the last value.
fn columns(pairs: impl IntoIterator<Item = (Data, Data)>) -> (Keys, Box<[Data]>) {
    let pairs = pairs.into_iter();
    let (mut keys, mut values) = (Keys::with_capacity(pairs.size_hint().0), Vec::with_capacity(pairs.size_hint().0));
    for (key, value) in pairs {
        if let Some(old) = keys.position(&key).and_then(|position| values.get_mut(position)) {
            *old = value;
        } else {
            keys.push(key);
            values.push(value);
        }
    }
    (keys, values.into())
}

impl Measured for Value {
    #[inline]
    fn data(&self) -> &Data {
        &self.data
    }
}
