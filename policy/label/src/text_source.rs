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
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TextSource(u64);

impl TextSource {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const MIXED: Self = Self(u64::MAX);

    /// Numbers are only ever compared, so a replay may draw other ones.
    pub(crate) fn fresh() -> Self {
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
