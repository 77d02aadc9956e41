//! The memory that labels take. A join can make a label much larger than its value, so the limit on memory counts them.

use crate::{Influence, Label, Parties};

const INFLUENCE: usize = 80;
const PARTIES: usize = 48;
const PARTY: usize = 64;
const READER: usize = 24;

impl Influence {
    /// Roughly its bytes.
    #[inline]
    pub fn bytes(&self) -> usize {
        if self.is_none() {
            return 0;
        }
        let readers = self.readers().map_or(0, |readers| READER * (1 + readers.0.members().len()));
        INFLUENCE + self.influencers().map_or(0, bytes) + readers
    }
}

impl Label {
    /// Roughly the bytes that it does not share with `other`.
    #[inline]
    pub fn bytes_beyond(&self, other: &Self) -> usize {
        let is_in = |ours: &Parties, theirs: Option<&Parties>| theirs.is_some_and(|theirs| theirs.is(ours));
        let authors = self.authors().filter(|ours| !is_in(ours, other.authors()) && !is_in(ours, self.influencers()));
        authors.map_or(0, bytes) + if self.as_ref().is(other.as_ref()) { 0 } else { self.as_ref().bytes() }
    }
}

#[inline]
fn bytes(parties: &Parties) -> usize {
    PARTIES + PARTY * parties.named().len()
}
