//! What a container knows of its contents, so that no question about them needs a walk.

use bactrian_policy::Label;

use super::Value;

/// Each label includes the one before it. The labels and the depth only ever grow.
#[derive(Clone, Default)]
pub(crate) struct Summary {
    /// What decided that a tool gave this container, and not some other value.
    pub own: Label,
    /// What decided which items are *not* here.
    pub absent: Label,
    /// What decided which items are here.
    pub shape: Label,
    /// What decided anything inside.
    pub deep: Label,
    /// The contents' bytes, as if no part were shared.
    pub size: usize,
    pub depth: usize,
}

impl Summary {
    /// The summary of an empty container that a tool gave.
    pub fn of_result(own: &Label) -> Self {
        let absent = own.influence();
        Self { own: absent.clone(), shape: absent.clone(), absent, deep: own.clone(), size: 0, depth: 0 }
    }

    pub fn note_absence(&mut self, why: &Label) {
        self.absent.absorb(why);
        self.note_presence(why);
    }

    pub fn note_presence(&mut self, why: &Label) {
        self.shape.absorb(why);
        self.deep.absorb(why);
    }

    pub fn add(&mut self, value: &Value) {
        value.add_deep_to(&mut self.deep);
        self.size = self.size.saturating_add(value.data.size());
        self.depth = self.depth.max(value.data.depth());
    }

    pub fn remove(&mut self, value: &Value) {
        self.size = self.size.saturating_sub(value.data.size());
    }
}
