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
/// The lowest bit says that the value is [a named file, whole](crate::Label::of_named_file). The rest is the number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TextSource(u64);

impl TextSource {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const MIXED: Self = Self(u64::MAX - 1);

    /// Numbers are only ever compared, so a replay may draw other ones.
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(2);
        Self(NEXT.fetch_add(2, Ordering::Relaxed))
    }

    pub(crate) fn is_whole(self) -> bool {
        self.0 & 1 == 1
    }

    pub(crate) fn whole(self) -> Self {
        Self(self.0 | 1)
    }

    /// The same text, of which the value may be only a part.
    #[inline]
    pub(crate) fn part(self) -> Self {
        Self(self.0 & !1)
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
