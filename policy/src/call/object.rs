//! What is known of one thing that has an id, such as a file.

use bactrian_label::{Circle, Label};

/// An object counts as public once its audiences add up to more, so that uniting them stays cheap.
const MAX_UNITED: usize = 1000;

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) label: Label,
    /// Who can see the object where it lives, besides the user. `None` is anyone. Unlike the label's readers, this is
    /// an audience: what is unknown widens it, and the call that read the object does not narrow it.
    pub(crate) audience: Option<Circle>,
}

impl Object {
    pub(crate) fn unknown() -> Self {
        Self { label: Label::untrusted("an object that this run has not read"), audience: None }
    }

    /// Tells whether the audience grew.
    pub(super) fn merge(&mut self, other: Self) -> bool {
        self.label.absorb(&other.label);
        self.widen(other.audience)
    }

    /// Tells whether the audience grew.
    pub(super) fn widen(&mut self, more: Option<Circle>) -> bool {
        let old = self.audience.take();
        self.audience = unite(old.clone(), more);
        self.audience != old
    }
}

pub(super) fn unite(old: Option<Circle>, new: Option<Circle>) -> Option<Circle> {
    let (old, new) = (old?, new?);
    if new.is_within(&old) {
        return Some(old);
    }
    if old.members().is_empty() {
        return Some(new);
    }
    Some(Circle::from([old.members(), new.members()].concat())).filter(|all| all.members().len() <= MAX_UNITED)
}
