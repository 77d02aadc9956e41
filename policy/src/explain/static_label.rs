//! The worst that a label could be, before any data is known.

/// What a value's label could turn out to be. The default is a plan's literal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StaticLabel {
    /// It may have an untrusted author.
    pub untrusted_author: bool,
    /// It may have an untrusted influencer. An author is one too.
    pub untrusted_influencer: bool,
    /// Someone may not read it.
    pub private: bool,
}

impl StaticLabel {
    /// Like [`Label::LITERAL`](crate::Label::LITERAL).
    pub const LITERAL: Self = Self { untrusted_author: false, untrusted_influencer: false, private: false };

    /// Could be anything.
    pub const ALL: Self = Self { untrusted_author: true, untrusted_influencer: true, private: true };

    /// Like [`Label::join`](crate::Label::join).
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        Self {
            untrusted_author: self.untrusted_author || other.untrusted_author,
            untrusted_influencer: self.steered() || other.steered(),
            private: self.private || other.private,
        }
    }

    /// Like [`Influence::of`](crate::Influence::of).
    #[must_use]
    pub fn influence(self) -> Self {
        Self { untrusted_author: false, untrusted_influencer: self.steered(), ..self }
    }

    /// Like [`Label::computed`](crate::Label::computed).
    #[must_use]
    pub fn computed(self) -> Self {
        Self { untrusted_author: self.steered(), untrusted_influencer: self.steered(), ..self }
    }

    pub(super) fn steered(self) -> bool {
        self.untrusted_author || self.untrusted_influencer
    }
}
