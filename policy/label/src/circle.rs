//! A set of parties, such as the readers of a value.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Identity;

/// A sorted set of identities, in which a domain stands for every address at it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Identity>")]
pub struct Circle(Arc<[Identity]>);

impl Circle {
    /// Its members, sorted.
    #[inline]
    pub fn members(&self) -> &[Identity] {
        &self.0
    }

    /// Whether it has this party, by name or by its domain.
    pub fn includes(&self, who: &Identity) -> bool {
        self.0.binary_search(who).is_ok() || self.includes_by_domain(who)
    }

    fn includes_by_domain(&self, who: &Identity) -> bool {
        let mut domains = self.0.iter().take_while(|member| matches!(member, Identity::Domain(_)));
        matches!(who, Identity::Mail(_)) && domains.any(|domain| domain.domain() == who.domain())
    }

    /// Whether `other` has all of its members.
    #[inline]
    pub fn is_within(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.iter().all(|who| other.includes(who))
    }

    /// Those who are in both.
    pub fn intersect(&self, other: &Self) -> Self {
        let ours = self.0.iter().filter(|who| other.includes(who));
        let theirs = other.0.iter().filter(|who| self.includes(who));
        ours.chain(theirs).cloned().collect::<Vec<_>>().into()
    }
}

impl From<Vec<Identity>> for Circle {
    fn from(mut members: Vec<Identity>) -> Self {
        members.sort();
        members.dedup();
        let all = Self(members.into());
        if !matches!(all.0.first(), Some(Identity::Domain(_))) {
            return all;
        }
        // One spelling for each set, so that equal sets compare equal.
        Self(all.0.iter().filter(|who| !all.includes_by_domain(who)).cloned().collect())
    }
}
