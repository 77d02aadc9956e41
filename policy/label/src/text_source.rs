//! Whether a value's bytes all come from one text that the run read.
//!
//! A file is both untrusted and private, so its authors and readers cannot tell an edit of it from a leak into it:
//!
//! ```text
//! guide.replace("acme", "zenith")    # one text: its links carry nothing that its author did not have
//! guide.replace("TOKEN", secret)     # mixed: a link in the guide may now carry the secret
//! ```

use std::sync::atomic::{AtomicU64, Ordering};

/// No text but the plan's own, one text by its number, or a mix. It joins and is dropped as a label's authors are.
///
/// Two bits beside the number say more of the value. A field for them would make each label a third larger.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TextSource(u64);

/// The value is [a named file, whole](crate::Label::of_named_file). No join keeps this.
const WHOLE: u64 = 1;
/// The value [may be an echo](crate::Label::may_be_echo). Every join keeps this.
const ECHO: u64 = 2;
const NUMBER: u64 = !(WHOLE | ECHO);

impl TextSource {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const MIXED: Self = Self(NUMBER);

    /// The first of `count` new numbers. They are only ever compared, so a replay may draw other ones.
    pub(crate) fn fresh(count: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(4);
        Self(NEXT.fetch_add(4 * count as u64, Ordering::Relaxed))
    }

    /// The `n`th of the numbers that start with this one.
    #[inline]
    pub(crate) fn nth(self, n: usize) -> Self {
        Self(self.0 + 4 * n as u64)
    }

    pub(crate) fn is_whole(self) -> bool {
        self.0 & WHOLE != 0
    }

    pub(crate) fn whole(self) -> Self {
        Self(self.0 | WHOLE)
    }

    /// The same text, of which the value may be only a part.
    #[inline]
    pub(crate) fn part(self) -> Self {
        Self(self.0 & !WHOLE)
    }

    pub(crate) fn is_echo(self) -> bool {
        self.0 & ECHO != 0
    }

    pub(crate) fn echo(self) -> Self {
        Self(self.0 | ECHO)
    }

    /// Which text it is, and nothing else.
    #[inline]
    pub(crate) fn text(self) -> Self {
        Self(self.0 & NUMBER)
    }

    #[inline]
    pub(crate) fn with_text(self, text: Self) -> Self {
        Self(self.0 & !NUMBER | text.0)
    }

    #[inline]
    pub(crate) fn join(self, other: Self) -> Self {
        let (ours, theirs) = (self.text(), other.text());
        let joined = Self(self.0 | other.0).part();
        if ours == theirs || ours == Self::NONE || theirs == Self::NONE {
            joined
        } else {
            joined.with_text(Self::MIXED)
        }
    }
}
