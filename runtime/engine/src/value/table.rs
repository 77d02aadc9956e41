//! Dicts and sets. Both keep their order of insertion.

use std::hash::{Hash, Hasher};

use bactrian_policy::Label;
use indexmap::{Equivalent, IndexMap};

use super::summary::Summary;
use super::{Data, Value};
use crate::fault::Fault;

const FEW: usize = 8;

/// What a key leads to, and what decided that the key is there. In a set, the value is `None`.
#[derive(Clone)]
pub struct Entry {
    pub presence: Label,
    pub value: Value,
}

#[derive(Clone, Default)]
pub struct Table {
    entries: IndexMap<Key, Entry>,
    pub(super) summary: Summary,
}

impl Table {
    pub(super) fn of_result(own: &Label, capacity: usize) -> Self {
        Self { entries: IndexMap::with_capacity(capacity), summary: Summary::of_result(own) }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&Value, &Entry)> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(key, entry)| (&key.0, entry))
    }

    /// The keys and values with no labels, for computing a new value.
    pub fn data(&self) -> impl DoubleEndedIterator<Item = (&Data, &Data)> + ExactSizeIterator + Clone {
        self.entries().map(|(key, entry)| (&key.data, &entry.value.data))
    }

    pub fn get(&self, key: &Data) -> Option<&Entry> {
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

    pub fn absent(&self) -> &Label {
        &self.summary.absent
    }

    /// Notes that `why`, which has no authors, kept a key out.
    pub fn note_absence(&mut self, why: &Label) {
        self.summary.note_absence(why);
    }

    /// Adds a key, which is there because of `why` and of what it is. If an equal key is there, that one stays.
    pub fn insert(&mut self, key: Value, why: &Label, value: Value) -> Result<(), Fault> {
        key.data.check_hashable()?;
        // Had it been another value, it could have kept a later key out.
        self.note_absence(&why.join(&key.influence_on_all()));
        self.insert_hashable(key, why, value);
        Ok(())
    }

    pub(super) fn insert_hashable(&mut self, key: Value, why: &Label, value: Value) {
        let presence = why.join(&key.influence_on_all());
        self.summary.add(&value);
        if let Some((_, entry)) = self.position(&key.data).and_then(|position| self.entries.get_index_mut(position)) {
            self.summary.note_absence(&presence);
            self.summary.remove(&std::mem::replace(&mut entry.value, value));
        } else {
            self.summary.note_presence(&presence);
            self.summary.add(&key);
            self.entries.insert(Key(key), Entry { presence, value });
        }
    }

    pub fn remove(&mut self, key: &Data) -> Option<Value> {
        let (key, entry) = self.entries.shift_remove_entry(key)?;
        self.summary.remove(&key.0);
        self.summary.remove(&entry.value);
        Some(entry.value)
    }

    /// Changes one value in place.
    pub fn change<T>(&mut self, key: &Data, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
        let value = &mut self.entries.get_mut(key)?.value;
        self.summary.remove(value);
        let given = change(value);
        self.summary.add(value);
        Some(given)
    }
}

#[derive(Clone)]
struct Key(Value);

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.0.data == other.0.data
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.data.hash(state);
    }
}

impl Equivalent<Key> for Data {
    fn equivalent(&self, key: &Key) -> bool {
        *self == key.0.data
    }
}
