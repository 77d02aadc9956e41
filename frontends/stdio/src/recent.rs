//! What the client can refer to by a name.

use std::sync::Mutex;

use indexmap::IndexMap;

use crate::lock;

/// A table that forgets its older half when it is full, so that no client has to say when it is done with an entry.
pub struct Recent<T> {
    kept: usize,
    entries: Mutex<IndexMap<String, T>>,
}

impl<T: Clone> Recent<T> {
    /// A table that always has the last `kept` entries.
    pub fn new(kept: usize) -> Self {
        Self { kept, entries: Mutex::default() }
    }

    pub fn get(&self, name: &str) -> Option<T> {
        lock(&self.entries).get(name).cloned()
    }

    pub fn get_or_insert(&self, name: String, make: impl FnOnce() -> T) -> T {
        let mut entries = lock(&self.entries);
        if entries.len() >= 2 * self.kept {
            entries.drain(..self.kept);
        }
        entries.entry(name).or_insert_with(make).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_entries_stay_and_the_table_is_bounded() {
        let table = Recent::new(3);
        for n in 0..20_usize {
            table.get_or_insert(n.to_string(), || n);
            assert!((n.saturating_sub(2)..=n).all(|kept| table.get(&kept.to_string()) == Some(kept)));
            assert!(lock(&table.entries).len() <= 6);
        }
    }
}
