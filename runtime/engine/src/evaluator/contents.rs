//! What lists and tables both keep up to date as they change.

use std::sync::Arc;

use bactrian_graph::Class;
use bactrian_label::Label;

use super::value::{Item, Summary, Value};
use crate::Data;

/// The labels, bytes and depth of a container's contents. Only the bytes ever shrink.
#[derive(Clone)]
pub(super) struct Contents {
    pub labels: Summary,
    /// With the container itself, and as if no part were shared with another.
    pub size: usize,
    /// The part of `size` that is the labels of its own items.
    label_bytes: u32,
    pub depth: u32,
    /// The class that the container is an instance of. Only the library reads it.
    pub mark: Option<Arc<Class>>,
}

impl Contents {
    /// Those of an empty container that takes `size` bytes.
    pub fn new(own: &Label, size: usize) -> Self {
        Self { labels: Summary::new(own), size, label_bytes: 0, depth: 0, mark: None }
    }

    #[inline]
    pub fn add(&mut self, value: &Value) {
        self.labels.note_value(value);
        self.count(&value.data);
    }

    #[inline]
    pub fn count(&mut self, data: &Data) {
        self.size = self.size.saturating_add(data.size());
        self.depth = self.depth.max(data.depth());
    }

    #[inline]
    pub fn discount(&mut self, data: &Data) {
        self.size = self.size.saturating_sub(data.size());
    }

    /// Changes one of the values in place.
    pub fn change<T>(&mut self, value: &mut Value, change: impl FnOnce(&mut Value) -> T) -> T {
        self.discount(&value.data);
        let given = change(value);
        self.add(value);
        given
    }

    #[inline]
    pub fn count_labels(&mut self, bytes: usize) {
        self.size = self.size.saturating_add(bytes);
        self.label_bytes = self.label_bytes.saturating_add(bytes.try_into().unwrap_or(u32::MAX));
    }

    /// Takes off the labels of one item among `count`. What each was counted as is not kept, so this takes the mean.
    #[inline]
    pub fn discount_labels(&mut self, count: usize) {
        let mean = self.label_bytes.div_ceil(count.try_into().unwrap_or(u32::MAX).max(1));
        self.label_bytes -= mean;
        self.size = self.size.saturating_sub(mean as usize);
    }
}

impl Item {
    /// The bytes of its labels, but for those that it shares with the item before it. Most items of a list do.
    #[inline]
    pub fn label_bytes(&self, previous: Option<&Self>) -> usize {
        let previous = previous.unwrap_or(const { &Self::NONE });
        let is_counted = self.presence.is(self.value.label.as_ref()) || self.presence.is(&previous.presence);
        self.value.label.bytes_beyond(&previous.value.label) + if is_counted { 0 } else { self.presence.bytes() }
    }
}
