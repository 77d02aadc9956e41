//! Who wrote a value, who affected it, and who may read it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::identity::{Circle, Identity};
use crate::provenance::Origin;

/// How many untrusted parties a label keeps by name. Past that it only notes that there are others.
const MAX_NAMED: usize = 8;

/// The authors, influencers and readers of a value.
///
/// The default is the label of a literal in a plan: written by the user, for anyone. It is one pointer, and cheap to
/// clone.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Option<Parts>")]
pub struct Label(Option<Arc<Parts>>);

/// Trusted parties are left out, since no rule asks about them.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    #[serde(rename = "a", default, skip_serializing_if = "Parties::is_empty")]
    authors: Parties,
    #[serde(rename = "i", default, skip_serializing_if = "Parties::is_empty")]
    influencers: Parties,
    /// `None` is anyone.
    #[serde(rename = "r", default, skip_serializing_if = "Option::is_none")]
    readers: Option<Readers>,
}

impl Label {
    /// The label of text that anyone could have written and only the user may read. `origin` says where it is from.
    pub fn untrusted(origin: &str) -> Self {
        let origin = Origin::from(origin);
        Self::written_by([Identity::Unknown], &origin).join(&Self::read_by(Circle::default(), &origin))
    }

    pub(crate) fn written_by(authors: impl IntoIterator<Item = Identity>, origin: &Origin) -> Self {
        let authors = Parties::new(authors.into_iter().map(|who| (who, origin.clone())).collect(), false);
        Self::new(Parts { influencers: authors.clone(), authors, readers: None })
    }

    pub(crate) fn read_by(circle: Circle, origin: &Origin) -> Self {
        Self::new(Parts { readers: Some(Readers(circle, origin.clone())), ..Parts::default() })
    }

    fn new(parts: Parts) -> Self {
        Self((!parts.influencers.is_empty() || parts.readers.is_some()).then(|| Arc::new(parts)))
    }

    /// Unites the authors and the influencers, and intersects the readers.
    #[must_use]
    pub fn join(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        joined.absorb(other);
        joined
    }

    /// Joins in place.
    pub fn absorb(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (_, None) => {}
            (Some(ours), Some(theirs)) if Arc::ptr_eq(ours, theirs) || ours.covers(theirs) => {}
            (Some(ours), Some(theirs)) if !theirs.covers(ours) => *self = Self::new(ours.join(theirs)),
            _ => self.clone_from(other),
        }
    }

    /// What picking by this value adds to the value picked: the same influencers and readers, and no authors.
    #[must_use]
    pub fn influence(&self) -> Self {
        match &self.0 {
            Some(parts) if !parts.authors.is_empty() => {
                Self::new(Parts { authors: Parties::default(), ..Parts::clone(parts) })
            }
            _ => self.clone(),
        }
    }

    /// The label of a value computed from this one: every influencer becomes an author.
    #[must_use]
    pub fn computed(&self) -> Self {
        match &self.0 {
            Some(parts) if parts.authors != parts.influencers => {
                Self::new(Parts { authors: parts.authors.join(&parts.influencers), ..Parts::clone(parts) })
            }
            _ => self.clone(),
        }
    }

    /// Whether this is the default label.
    pub fn is_plain(&self) -> bool {
        self.0.is_none()
    }

    /// Whether someone untrusted could have written these bytes.
    pub fn has_untrusted_author(&self) -> bool {
        self.authors().is_some()
    }

    /// Whether someone untrusted could have affected which value this is.
    pub fn has_untrusted_influencer(&self) -> bool {
        self.influencers().is_some()
    }

    /// Whether anyone may read it.
    pub fn is_public(&self) -> bool {
        self.readers().is_none()
    }

    pub(crate) fn authors(&self) -> Option<&Parties> {
        self.0.as_ref().map(|parts| &parts.authors).filter(|parties| !parties.is_empty())
    }

    pub(crate) fn influencers(&self) -> Option<&Parties> {
        self.0.as_ref().map(|parts| &parts.influencers).filter(|parties| !parties.is_empty())
    }

    pub(crate) fn readers(&self) -> Option<&Readers> {
        self.0.as_ref()?.readers.as_ref()
    }
}

impl From<Option<Parts>> for Label {
    fn from(stored: Option<Parts>) -> Self {
        let parts = stored.unwrap_or_default();
        Self::new(Parts { influencers: parts.influencers.join(&parts.authors), ..parts })
    }
}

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

impl Parts {
    /// Whether joining `other` would change nothing.
    fn covers(&self, other: &Self) -> bool {
        let readers = match (&self.readers, &other.readers) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(ours), Some(theirs)) => ours.0.is_within(&theirs.0),
        };
        readers && self.authors.covers(&other.authors) && self.influencers.covers(&other.influencers)
    }

    fn join(&self, other: &Self) -> Self {
        let readers = match (&self.readers, &other.readers) {
            (Some(ours), Some(theirs)) if ours.0.is_within(&theirs.0) => Some(ours.clone()),
            (Some(ours), Some(theirs)) => Some(Readers(ours.0.intersect(&theirs.0), theirs.1.clone())),
            (ours, theirs) => ours.clone().or_else(|| theirs.clone()),
        };
        let (authors, influencers) = (self.authors.join(&other.authors), self.influencers.join(&other.influencers));
        Self { authors, influencers, readers }
    }
}

/// Who may read besides the user, and one value that made it so.
#[derive(Clone, Eq, Serialize, Deserialize)]
pub(crate) struct Readers(pub(crate) Circle, pub(crate) Origin);

impl PartialEq for Readers {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// Untrusted parties, each with one origin, and whether there are others.
///
/// The names kept are the first in sorted order, so the order of joins does not matter.
#[derive(Clone, Default, Eq, Serialize, Deserialize)]
#[serde(from = "(Vec<(Identity, Origin)>, bool)")]
pub(crate) struct Parties(Arc<[(Identity, Origin)]>, bool);

impl Parties {
    fn new(mut named: Vec<(Identity, Origin)>, others: bool) -> Self {
        named.sort_by(|a, b| a.0.cmp(&b.0));
        named.dedup_by(|a, b| a.0 == b.0);
        let others = others || named.len() > MAX_NAMED;
        named.truncate(MAX_NAMED);
        Self(named.into(), others)
    }

    pub(crate) fn named(&self) -> &[(Identity, Origin)] {
        &self.0
    }

    pub(crate) fn has_others(&self) -> bool {
        self.1
    }

    /// The party, if there is exactly one.
    pub(crate) fn only(&self) -> Option<&Identity> {
        match (self.named(), self.has_others()) {
            ([(who, _)], false) => Some(who),
            _ => None,
        }
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty() && !self.has_others()
    }

    fn covers(&self, other: &Self) -> bool {
        let kept = |who| match self.0.binary_search_by(|(named, _)| named.cmp(who)) {
            Ok(_) => true,
            Err(place) => place == MAX_NAMED && self.has_others(),
        };
        (self.has_others() || !other.has_others())
            && (Arc::ptr_eq(&self.0, &other.0) || other.0.iter().all(|(who, _)| kept(who)))
    }

    fn join(&self, other: &Self) -> Self {
        if self.covers(other) {
            self.clone()
        } else if self.is_empty() {
            other.clone()
        } else {
            Self::new([self.named(), other.named()].concat(), self.has_others() || other.has_others())
        }
    }
}

impl From<(Vec<(Identity, Origin)>, bool)> for Parties {
    fn from((named, others): (Vec<(Identity, Origin)>, bool)) -> Self {
        Self::new(named, others)
    }
}

impl PartialEq for Parties {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1 && self.0.iter().map(|(who, _)| who).eq(other.0.iter().map(|(who, _)| who))
    }
}
