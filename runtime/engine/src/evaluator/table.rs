//! Dicts and sets. Both keep their order of insertion.

use std::hash::{Hash, Hasher};

use bactrian_label::{Influence, Label};
use indexmap::{Equivalent, IndexMap};

use super::contents::Contents;
use super::value::{Item, Value};
use crate::Data;

const FEW: usize = 8;

/// The entries of a dict, or of a set, in which each value is `None`.
#[derive(Clone, Default)]
pub struct Table {
    entries: IndexMap<TableKey, Item>,
    pub(super) contents: Contents,
}

impl Table {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// The keys and values, with no labels.
    pub fn data(&self) -> impl DoubleEndedIterator<Item = (&Data, &Data)> + ExactSizeIterator + Clone {
        self.entries().map(|(key, entry)| (&key.data, &entry.value.data))
    }

    /// The keys, with no labels.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &Data> {
        self.entries.keys().map(|key| &key.0.data)
    }

    /// What a key leads to, with no label.
    pub(crate) fn find(&self, key: &Data) -> Option<&Data> {
        Some(&self.get(key)?.value.data)
    }

    pub(super) fn of_result(own: &Label, capacity: usize) -> Self {
        Self { entries: IndexMap::with_capacity(capacity), contents: Contents::new(own) }
    }

    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = (&Value, &Item)> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(key, entry)| (&key.0, entry))
    }

    pub(super) fn get(&self, key: &Data) -> Option<&Item> {
        self.entries.get_index(self.position(key)?).map(|(_, entry)| entry)
    }

    /// A record has few keys, and comparing them all costs less than a hash.
    fn position(&self, key: &Data) -> Option<usize> {
        match key {
            Data::Str(name) if self.len() <= FEW => {
                self.entries.keys().position(|ours| matches!(&ours.0.data, Data::Str(ours) if ours == name))
            }
            _ => self.entries.get_index_of(key),
        }
    }

    pub(super) fn absent(&self) -> &Influence {
        &self.contents.labels.absent
    }

    pub(super) fn note_absence(&mut self, why: &Influence) {
        self.contents.labels.note_absence(why);
    }

    /// The key for this record's next field, and the same field of `neighbour`. If the neighbour has that key in that
    /// place, the two share its text.
    pub(super) fn next_key<'a>(&self, name: String, neighbour: Option<&'a Value>) -> (Data, Option<&'a Value>) {
        if let Some(Value { data: Data::Dict(other), .. }) = neighbour
            && let Some((TableKey(key), entry)) = other.entries.get_index(self.len())
            && matches!(&key.data, Data::Str(same) if **same == name)
        {
            return (key.data.clone(), Some(&entry.value));
        }
        (Data::text(name), None)
    }

    /// Adds a key that is hashable. If an equal key is there, that one stays, and takes the new value.
    pub(super) fn put(&mut self, key: Value, item: Item) {
        self.contents.add(&item.value);
        if let Some((_, entry)) = self.position(&key.data).and_then(|position| self.entries.get_index_mut(position)) {
            self.contents.labels.note_absence(&item.presence);
            self.contents.remove(&std::mem::replace(&mut entry.value, item.value));
        } else {
            self.contents.labels.note_presence(&item.presence);
            self.contents.add(&key);
            self.entries.insert(TableKey(key), item);
        }
    }

    pub(super) fn remove(&mut self, key: &Data) -> Option<Value> {
        let (key, entry) = self.entries.shift_remove_entry(key)?;
        self.contents.remove(&key.0);
        self.contents.remove(&entry.value);
        Some(entry.value)
    }

    /// Changes one value in place.
    pub(super) fn change<T>(&mut self, key: &Data, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
        Some(self.contents.change(&mut self.entries.get_mut(key)?.value, change))
    }
}

#[derive(Clone)]
struct TableKey(Value);

impl PartialEq for TableKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.data == other.0.data
    }
}

impl Eq for TableKey {}

impl Hash for TableKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.data.hash(state);
    }
}

impl Equivalent<TableKey> for Data {
    fn equivalent(&self, key: &TableKey) -> bool {
        *self == key.0.data
    }
}
