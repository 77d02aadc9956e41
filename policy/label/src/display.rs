//! How this crate's types appear in a message or a log.

use std::fmt;

use crate::{Label, Position};

/// Identities are private data, so this shows none.
impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trust = match (self.has_untrusted_author(), self.has_untrusted_influencer()) {
            (true, _) => "untrusted",
            (false, true) => "influenced",
            (false, false) => "trusted",
        };
        write!(f, "Label({trust}, {})", if self.is_public() { "public" } else { "private" })
    }
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => write!(f, ".{}", clip(key, 40)),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

/// The first `limit` characters of `text`, with a mark if there were more.
pub fn clip(text: &str, limit: usize) -> String {
    let mut chars = text.chars();
    let start: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() { start + "…" } else { start }
}
