//! What lists and tables both keep up to date as they change.

use bactrian_label::Label;

use super::value::{Summary, Value};

/// The labels, bytes and depth of a container's contents. Only the bytes ever shrink.
#[derive(Clone)]
pub(super) struct Contents {
    pub labels: Summary,
    /// As if no part were shared.
    pub size: usize,
    pub depth: usize,
}

impl Contents {
    pub fn new(own: &Label) -> Self {
        Self { labels: Summary::new(own), size: 0, depth: 0 }
    }

    pub fn add(&mut self, value: &Value) {
        self.labels.note_value(value);
        self.size = self.size.saturating_add(value.data.size());
        self.depth = self.depth.max(value.data.depth());
    }

    pub fn remove(&mut self, value: &Value) {
        self.size = self.size.saturating_sub(value.data.size());
    }

    /// Changes one of the values in place.
    pub fn change<T>(&mut self, value: &mut Value, change: impl FnOnce(&mut Value) -> T) -> T {
        self.remove(value);
        let given = change(value);
        self.add(value);
        given
    }
}

impl Default for Contents {
    fn default() -> Self {
        Self::new(&Label::LITERAL)
    }
}
