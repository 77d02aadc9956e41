//! Whether a value's bytes all come from one text that the run read.
//!
//! A file is both untrusted and private, so its authors and readers cannot tell an edit of it from a leak into it:
//!
//! ```text
//! guide.replace("acme", "zenith")    # one text: its links carry nothing that its author did not have
//! guide.replace("TOKEN", secret)     # mixed: a link in the guide may now carry the secret
//! ```

use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Label, Labelled, Node};

/// No text but the plan's own, one text by its number, or a mix. It joins and is dropped as a label's authors are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TextSource(u64);

impl TextSource {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const MIXED: Self = Self(u64::MAX);

    /// Numbers are only ever compared, so a replay may draw other ones.
    fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn join(self, other: Self) -> Self {
        if self == other || other == Self::NONE {
            self
        } else if self == Self::NONE {
            other
        } else {
            Self::MIXED
        }
    }
}

impl Label {
    /// The label of one whole text, just as it was read. Until this is said of data, it counts as mixed.
    #[must_use]
    pub fn of_one_text(mut self) -> Self {
        self.note_one_text();
        self
    }

    /// The label of what the quarantine wrote or chose. It can move any part of a text into a link.
    #[must_use]
    pub fn mixed(mut self) -> Self {
        if !self.is_plain() {
            self.source = TextSource::MIXED;
        }
        self
    }

    /// Whether a stranger's text and private data may have come together in the value.
    pub(crate) fn mixes_untrusted_and_private(&self) -> bool {
        self.has_untrusted_author() && !self.is_public() && self.source == TextSource::MIXED
    }

    /// A public text stays mixed. It can only turn private if other data has a say, as in `url + ("a" if rich else "b")`.
    fn note_one_text(&mut self) {
        if !self.is_public() {
            self.source = TextSource::fresh();
        }
    }
}

impl Labelled {
    /// Makes each scalar and each key of a result [a text of its own](Label::of_one_text).
    pub fn note_texts(&mut self) {
        match &mut self.node {
            Node::Scalar(_) => self.label.note_one_text(),
            Node::List(items) => items.iter_mut().for_each(|(_, item)| item.note_texts()),
            Node::Record(fields) => {
                for (_, key, value) in fields {
                    key.note_one_text();
                    value.note_texts();
                }
            }
        }
    }
}
