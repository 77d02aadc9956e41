//! The keys of a dict or the members of a set, in their order of insertion. Records of one shape share theirs.

use std::hash::BuildHasher;
use std::iter::Enumerate;
use std::slice;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::Data;

/// Up to this many keys, comparing them all costs less than a hash.
const FEW: usize = 12;

/// Each key has a position. One that is removed leaves a gap, so that removing costs the same at any size.
#[derive(Clone, Default)]
pub(crate) struct Keys {
    /// A gap is `Data::Unknown`, which equals nothing.
    keys: Vec<Data>,
    gaps: usize,
    /// Whether a key has ever been removed.
    pub has_lost: bool,
    index: Option<Box<Index>>,
}

#[derive(Clone, Default)]
struct Index {
    positions: HashTable<usize>,
    /// It has a random seed, and no order depends on it.
    hasher: DefaultHashBuilder,
}

impl Keys {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { keys: Vec::with_capacity(capacity), ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len() - self.gaps
    }

    /// Each key, after its position.
    pub fn iter(&self) -> Iter<'_> {
        Iter { keys: self.keys.iter().enumerate(), left: self.len() }
    }

    #[inline]
    pub fn position(&self, key: &Data) -> Option<usize> {
        match (&self.index, key) {
            (Some(index), _) => {
                index.positions.find(index.hasher.hash_one(key), |&at| self.keys.get(at) == Some(key)).copied()
            }
            (None, Data::Str(name)) => self.keys.iter().position(|ours| match ours {
                Data::Str(ours) => ours == name,
                // A member of a `StrEnum` equals its text.
                other => other == key,
            }),
            (None, _) => self.keys.iter().position(|ours| ours == key),
        }
    }

    /// Whether its keys are just these strings, with no gaps.
    pub fn are<'a>(&self, mut names: impl ExactSizeIterator<Item = Option<&'a [u8]>>) -> bool {
        names.len() == self.keys.len() && self.names().all(|ours| ours.is_some() && Some(ours) == names.next())
    }

    /// The bytes of each key that is a string.
    pub fn names(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        self.keys.iter().map(|key| if let Data::Str(name) = key { Some(name.as_bytes()) } else { None })
    }

    /// Adds a key that is hashable, and not yet there.
    pub fn push(&mut self, key: Data) {
        push(&mut self.keys, key);
        let indexed = if self.index.is_some() { self.keys.len() - 1 } else { 0 };
        self.index_from(indexed);
    }

    fn index_from(&mut self, first: usize) {
        if self.keys.len() <= FEW {
            return;
        }
        let Index { positions, hasher } = &mut **self.index.get_or_insert_default();
        let hash = |&at: &usize| self.keys.get(at).map_or(0, |key| hasher.hash_one(key));
        for at in first..self.keys.len() {
            positions.insert_unique(hash(&at), at, hash);
        }
    }

    /// Takes out the key at this position, and drops the same positions from `slots` if it closes the gaps.
    pub fn remove<T>(&mut self, position: usize, slots: &mut Vec<T>) -> Option<Data> {
        let key = std::mem::replace(self.keys.get_mut(position)?, Data::Unknown);
        (self.gaps, self.has_lost) = (self.gaps + 1, true);
        if let Some(index) = &mut self.index
            && let Ok(entry) = index.positions.find_entry(index.hasher.hash_one(&key), |&at| at == position)
        {
            entry.remove();
        }
        if self.gaps > self.len() / 4 {
            let mut keys = self.keys.iter();
            slots.retain(|_| !keys.next().is_some_and(is_gap));
            slots.shrink_to_fit();
            self.keys.retain(|key| !is_gap(key));
            self.keys.shrink_to_fit();
            (self.gaps, self.index) = (0, None);
            self.index_from(0);
        }
        Some(key)
    }
}

/// Adds an item. A vector that doubled could leave half of its memory unused.
#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        items.reserve_exact(items.len() / 2 + 1);
    }
    items.push(item);
}

fn is_gap(key: &Data) -> bool {
    matches!(key, Data::Unknown)
}

#[derive(Clone)]
pub(crate) struct Iter<'a> {
    keys: Enumerate<slice::Iter<'a, Data>>,
    left: usize,
}

impl<'a> Iterator for Iter<'a> {
    type Item = (usize, &'a Data);

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        self.keys.find(|(_, key)| !is_gap(key))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl DoubleEndedIterator for Iter<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        self.keys.rfind(|(_, key)| !is_gap(key))
    }
}

impl ExactSizeIterator for Iter<'_> {}

#[cfg(test)]
mod tests {
    use super::{Data, Keys};

    #[test]
    fn keys_keep_their_order_and_their_slots_through_removals() {
        let (mut keys, mut slots, mut expected) = (Keys::default(), Vec::new(), Vec::new());
        for turn in 0..5000_i64 {
            // The range of keys widens and narrows, so that the index comes and goes.
            let number = turn * 7919 % (2 + turn % 1000 / 8);
            let position = keys.position(&Data::Float(number as f64));
            assert_eq!(position.and_then(|position| slots.get(position)), expected.iter().find(|&&it| it == number));
            if let Some(position) = position {
                assert!(keys.remove(position, &mut slots) == Some(Data::Int(number)));
                expected.retain(|&it| it != number);
            } else {
                keys.push(Data::Int(number));
                slots.push(number);
                expected.push(number);
            }
            assert_eq!(keys.iter().len(), expected.len());
            assert!(keys.iter().rev().map(|(at, _)| slots.get(at)).eq(expected.iter().rev().map(Some)));
        }
    }
}
