//! What is known of one thing that has an id, such as a file.

use bactrian_label::{Circle, Label};

/// An object counts as public once its audiences add up to more, so that uniting them stays cheap.
const MAX_UNITED: usize = 1000;

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) label: Label,
    pub(crate) audience: Viewers,
}

/// Who can see an object where it lives, besides the user. Unlike a label's readers, this is an audience: what is
/// unknown widens it, and the call that read the object does not narrow it.
///
/// Those who are known stay known when others may have joined them. Otherwise a call could lift an operator's rule
/// against writing to Eve, just by mentioning her file:
///
/// ```python
/// pay(reference="f1")              # critical, so anyone may now see f1
/// append_file(id="f1", text="Hi")  # Eve still does
/// ```
#[derive(Clone, Default)]
pub(crate) struct Viewers {
    pub(crate) known: Circle,
    /// Whether anyone else may see it too.
    pub(crate) public: bool,
}

impl Object {
    pub(crate) fn unknown() -> Self {
        Self { label: Label::untrusted("an object that this run has not read"), audience: Viewers::unknown() }
    }

    /// Tells whether the audience grew.
    pub(super) fn merge(&mut self, other: &Self) -> bool {
        self.label.absorb(&other.label);
        self.audience.widen(&other.audience)
    }
}

impl Viewers {
    pub(crate) fn unknown() -> Self {
        Self { known: Circle::default(), public: true }
    }

    /// Tells whether more people can see it now. That is never so if anyone could before.
    pub(crate) fn widen(&mut self, more: &Self) -> bool {
        let grows = !self.public && (more.public || !more.known.is_within(&self.known));
        self.public |= more.public;
        if self.known.members().is_empty() {
            self.known = more.known.clone();
        } else if !more.known.is_within(&self.known) {
            let all = Circle::from([self.known.members(), more.known.members()].concat());
            if all.members().len() <= MAX_UNITED {
                self.known = all;
            } else {
                self.public = true;
            }
        }
        grows
    }
}
