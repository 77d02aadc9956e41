//! The untrusted parties that a label names.

use std::cmp::Ordering;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::{DataOrigin, Identity};

/// How many untrusted parties a label keeps by name. Past that it only notes that there are others.
const MAX_NAMED: usize = 8;

/// One or more untrusted parties, each with one origin, and whether there are others.
///
/// The names kept are the first in sorted order, so the order of joins does not matter.
#[derive(Clone, PartialEq, Eq)]
pub struct Parties(Arc<Named>);

#[derive(PartialEq, Eq)]
struct Named {
    first: SmallVec<[Party; 1]>,
    others: bool,
}

/// It compares as its identity does.
#[derive(Clone)]
struct Party {
    /// [`Identity::prefix`], which settles most comparisons without a visit to the text.
    prefix: (u64, u64),
    who: Identity,
    origin: DataOrigin,
    /// See [`Parties::only_chose`].
    only_chose: bool,
}

impl Parties {
    pub(crate) fn new(named: impl IntoIterator<Item = (Identity, DataOrigin)>, others: bool) -> Option<Self> {
        let named =
            named.into_iter().map(|(who, origin)| Party { prefix: who.prefix(), who, origin, only_chose: false });
        let parties = Named::new(named, others);
        (parties.others || !parties.first.is_empty()).then(|| Self(Arc::new(parties)))
    }

    /// Those that it keeps by name, each with one place where it got into the value.
    #[inline]
    pub fn named(&self) -> impl ExactSizeIterator<Item = (&Identity, &DataOrigin)> {
        self.0.first.iter().map(|party| (&party.who, &party.origin))
    }

    /// Whether there are more.
    pub fn has_others(&self) -> bool {
        self.0.others
    }

    /// Whether this author wrote none of the value, and only chose what it was computed from. This explains a decision
    /// and never makes one, so it is neither stored nor compared.
    pub fn only_chose(&self, who: &Identity) -> bool {
        self.0.first.iter().any(|party| party.only_chose && party.who == *who)
    }

    /// These influencers as the authors of a value that is computed from one by `authors`.
    #[inline]
    pub(crate) fn as_authors(&self, authors: Option<&Self>) -> Self {
        if let Some(authors) = authors.filter(|authors| *authors == self) {
            return authors.clone();
        }
        let choosers = self.0.first.iter().map(|party| Party { only_chose: true, ..party.clone() });
        let authors = authors.into_iter().flat_map(|authors| &authors.0.first).cloned();
        Self(Arc::new(Named::new(authors.chain(choosers), self.0.others)))
    }

    /// The party, if there is exactly one.
    pub fn only(&self) -> Option<&Identity> {
        match (self.0.first.as_slice(), self.has_others()) {
            ([party], false) => Some(&party.who),
            _ => None,
        }
    }

    /// Whether one is a clone of the other.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether joining `other` would change nothing.
    #[inline]
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.is(other) || self.0.leaves_out(&other.0) || self.0.holds(&other.0)
    }

    /// Where both name a party, the origin is this one's.
    pub(crate) fn absorb(&mut self, other: &Self) {
        if !self.covers(other) {
            self.0 = if other.0.leaves_out(&self.0) { other.0.clone() } else { Arc::new(self.0.merge(&other.0)) };
        }
    }

    pub(crate) fn join(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        joined.absorb(other);
        joined
    }
}

impl Named {
    fn new(named: impl Iterator<Item = Party>, others: bool) -> Self {
        let mut first: SmallVec<[_; 1]> = named.collect();
        first.sort_by(|a, b| a.cmp(b).then(a.only_chose.cmp(&b.only_chose)));
        first.dedup();
        let others = others || first.len() > MAX_NAMED;
        first.truncate(MAX_NAMED);
        first.shrink_to_fit();
        Self { first, others }
    }

    fn merge(&self, other: &Self) -> Self {
        Self::new(self.first.iter().chain(&other.first).cloned(), self.others || other.others)
    }

    /// The last party that is named, if all who sort after it count as others.
    #[inline]
    fn cut_off(&self) -> Option<&Party> {
        self.first.get(MAX_NAMED - 1).filter(|_| self.others)
    }

    /// Whether all of `other` are among this one's others. In a long loop that is the usual case.
    #[inline]
    fn leaves_out(&self, other: &Self) -> bool {
        self.cut_off().is_some_and(|last| other.first.first().is_none_or(|first| last < first))
    }

    fn holds(&self, other: &Self) -> bool {
        let mut ours = self.first.iter();
        let is_held = |party: &Party| match ours.by_ref().find(|our| *our >= party) {
            Some(our) => our == party && (party.only_chose || !our.only_chose),
            None => self.cut_off().is_some(),
        };
        (self.others || !other.others) && other.first.iter().all(is_held)
    }
}

impl Ord for Party {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let whole = || if self.who.is(&other.who) { Ordering::Equal } else { self.who.cmp(&other.who) };
        self.prefix.cmp(&other.prefix).then_with(whole)
    }
}

impl PartialOrd for Party {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Party {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Party {}

#[cfg(test)]
mod tests;
