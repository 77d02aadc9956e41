//! Who wrote a value, who affected it, and who may read it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::identity::{Circle, Identity};
use crate::parties::{self, Parties};
use crate::provenance::Origin;
use crate::text::TextSource;

/// The authors, influencers and readers of a value. Trusted parties are left out, since no rule asks about them.
///
/// The default is the label of a literal in a plan: written by the user, for anyone. It is two pointers and a
/// number, so that cloning it, dropping its authors and most joins allocate nothing.
#[derive(Clone, Default, Eq, Serialize, Deserialize)]
#[serde(from = "Option<Stored>", into = "Option<Stored>")]
pub struct Label {
    /// Each is an influencer too.
    authors: Option<Parties>,
    influence: Option<Arc<Influence>>,
    /// It means nothing outside this process, so it is neither stored nor compared.
    pub(crate) source: TextSource,
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.authors == other.authors && self.influence == other.influence
    }
}

/// At least one of the two is there.
#[derive(PartialEq, Eq)]
struct Influence {
    influencers: Option<Parties>,
    /// `None` is anyone.
    readers: Option<Readers>,
}

impl Label {
    /// The label of text that anyone could have written and only the user may read. `origin` says where it is from.
    pub fn untrusted(origin: &str) -> Self {
        Self::private_to_user(Identity::Unknown, &Origin::from(origin))
    }

    pub(crate) fn private_to_user(author: Identity, origin: &Origin) -> Self {
        let authors = Parties::new([(author, origin.clone())], false);
        Self::new(authors.clone(), authors, Some(Readers(Circle::default(), origin.clone())))
    }

    pub(crate) fn written_by(authors: impl IntoIterator<Item = Identity>, origin: &Origin) -> Self {
        let authors = Parties::new(authors.into_iter().map(|who| (who, origin.clone())), false);
        Self::new(authors.clone(), authors, None)
    }

    pub(crate) fn read_by(circle: Circle, origin: &Origin) -> Self {
        Self::new(None, None, Some(Readers(circle, origin.clone())))
    }

    fn new(authors: Option<Parties>, influencers: Option<Parties>, readers: Option<Readers>) -> Self {
        let matters = influencers.is_some() || readers.is_some();
        let influence = matters.then(|| Arc::new(Influence { influencers, readers }));
        Self { authors, influence, source: TextSource::NONE }.mixed()
    }

    /// Unites the authors and the influencers, and intersects the readers.
    #[must_use]
    #[inline]
    pub fn join(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        joined.absorb(other);
        joined
    }

    /// Joins them all, in order.
    #[inline]
    pub fn join_all<const N: usize>(labels: [&Self; N]) -> Self {
        let mut joined = Self::default();
        labels.into_iter().for_each(|label| joined.absorb(label));
        joined
    }

    /// Joins in place.
    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        self.absorb_influence(other);
        self.source = self.source.join(other.source);
        if let Some(theirs) = &other.authors {
            match &mut self.authors {
                Some(ours) => ours.absorb(theirs),
                none => *none = Some(theirs.clone()),
            }
        }
    }

    /// Joins the [`influence`](Self::influence) of `other`, in place.
    #[inline]
    pub fn absorb_influence(&mut self, other: &Self) {
        if let Some(theirs) = &other.influence {
            match &mut self.influence {
                Some(ours) if Arc::ptr_eq(ours, theirs) => {}
                Some(ours) => Influence::absorb(ours, theirs),
                none => *none = Some(theirs.clone()),
            }
        }
    }

    /// What picking by this value adds to the value picked: the same influencers and readers, and no authors.
    #[must_use]
    #[inline]
    pub fn influence(&self) -> Self {
        Self { authors: None, influence: self.influence.clone(), source: TextSource::NONE }
    }

    /// The label of a value computed from this one: every influencer becomes an author.
    #[must_use]
    #[inline]
    pub fn computed(&self) -> Self {
        let authors = unite(self.authors(), self.influencers());
        let label = Self { authors, influence: self.influence.clone(), source: self.source };
        // What is made of influence alone, as `len(mails)` is, is data too.
        if self.source == TextSource::NONE { label.mixed() } else { label }
    }

    /// Its influencers alone, for anyone to read.
    pub(crate) fn steering(&self) -> Self {
        Self::new(None, self.influencers().cloned(), None)
    }

    /// The same label, with `origin` as the place where all of it came from.
    pub(crate) fn found_in(&self, origin: &Origin) -> Self {
        let moved = |parties: &Parties| {
            Parties::new(parties.named().map(|(who, _)| (who.clone(), origin.clone())), parties.has_others())
        };
        let readers = self.readers().map(|readers| Readers(readers.0.clone(), origin.clone()));
        Self::new(self.authors().and_then(moved), self.influencers().and_then(moved), readers)
    }

    /// Whether this is the default label.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.influence.is_none()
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
        self.authors.as_ref()
    }

    pub(crate) fn influencers(&self) -> Option<&Parties> {
        self.influence.as_ref()?.influencers.as_ref()
    }

    pub(crate) fn readers(&self) -> Option<&Readers> {
        self.influence.as_ref()?.readers.as_ref()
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

impl Influence {
    fn absorb(ours: &mut Arc<Self>, theirs: &Arc<Self>) {
        if !ours.covers(theirs) {
            *ours = if theirs.covers(ours) { theirs.clone() } else { Arc::new(ours.join(theirs)) };
        }
    }

    /// Whether joining `other` would change nothing.
    #[inline]
    fn covers(&self, other: &Self) -> bool {
        let (influencers, readers) = (self.influencers.as_ref(), self.readers.as_ref());
        other.influencers.as_ref().is_none_or(|theirs| influencers.is_some_and(|ours| ours.covers(theirs)))
            && other.readers.as_ref().is_none_or(|theirs| readers.is_some_and(|ours| ours.0.is_within(&theirs.0)))
    }

    fn join(&self, other: &Self) -> Self {
        let readers = match (&self.readers, &other.readers) {
            (Some(ours), Some(theirs)) if ours.0.is_within(&theirs.0) => Some(ours.clone()),
            (Some(ours), Some(theirs)) => Some(Readers(ours.0.intersect(&theirs.0), theirs.1.clone())),
            (ours, theirs) => ours.clone().or_else(|| theirs.clone()),
        };
        Self { influencers: unite(self.influencers.as_ref(), other.influencers.as_ref()), readers }
    }
}

#[inline]
fn unite(ours: Option<&Parties>, theirs: Option<&Parties>) -> Option<Parties> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => Some(ours.join(theirs)),
        _ => ours.or(theirs).cloned(),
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

/// A label as journals keep it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Stored {
    #[serde(rename = "a", deserialize_with = "parties::deserialize", skip_serializing_if = "Option::is_none")]
    authors: Option<Parties>,
    #[serde(rename = "i", deserialize_with = "parties::deserialize", skip_serializing_if = "Option::is_none")]
    influencers: Option<Parties>,
    #[serde(rename = "r", skip_serializing_if = "Option::is_none")]
    readers: Option<Readers>,
}

impl From<Option<Stored>> for Label {
    fn from(stored: Option<Stored>) -> Self {
        let Stored { authors, influencers, readers } = stored.unwrap_or_default();
        let influencers = unite(influencers.as_ref(), authors.as_ref());
        Self::new(authors, influencers, readers)
    }
}

impl From<Label> for Option<Stored> {
    fn from(Label { authors, influence, .. }: Label) -> Self {
        influence.map(|it| Stored { authors, influencers: it.influencers.clone(), readers: it.readers.clone() })
    }
}
