//! Who affected a value and who may read it: a label with no authors.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Circle, DataOrigin, Parties, ResultItem};

/// What a decision depended on. It is all that picking adds to a value, and all that a condition adds to a call.
///
/// In `to = "ann" if page.urgent else "bob"`, the page's author chose `to` but wrote neither name. So control and
/// presence have this type, which has no place for authors.
///
/// ```
/// let page = bactrian_label::Influence::of(&bactrian_label::Label::untrusted("a page"));
/// assert!(page.influencers().is_some());
/// ```
///
/// ```compile_fail,E0599
/// let page = bactrian_label::Influence::of(&bactrian_label::Label::untrusted("a page"));
/// assert!(page.authors().is_some());
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Influence(Option<Arc<Parts>>);

/// It has influencers, or readers, or both.
struct Parts {
    influencers: Option<Parties>,
    /// `None` is anyone.
    readers: Option<Readers>,
    /// The item that all of this comes from, if it is known to be one. It is neither stored nor compared.
    item: Option<Arc<ResultItem>>,
}

impl PartialEq for Parts {
    fn eq(&self, other: &Self) -> bool {
        self.influencers == other.influencers && self.readers == other.readers
    }
}

impl Eq for Parts {}

/// Who may read besides the user, and one value that made it so.
#[derive(Clone, Eq, Serialize, Deserialize)]
pub struct Readers(pub Circle, pub DataOrigin);

impl PartialEq for Readers {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Influence {
    /// Nobody untrusted had a say, and nothing private did.
    pub const NONE: Self = Self(None);

    pub(crate) fn new(influencers: Option<Parties>, readers: Option<Readers>) -> Self {
        if influencers.is_none() && readers.is_none() {
            return Self::NONE;
        }
        Self(Some(Arc::new(Parts { influencers, readers, item: None })))
    }

    /// The same influence, all of which comes from `item`.
    #[must_use]
    pub fn of_item(&self, item: &Arc<ResultItem>) -> Self {
        let Some(parts) = &self.0 else { return Self::NONE };
        let (influencers, readers) = (parts.influencers.clone(), parts.readers.clone());
        Self(Some(Arc::new(Parts { influencers, readers, item: Some(item.clone()) })))
    }

    /// The one item that had a say, unless anything else that is untrusted or private had one too.
    pub fn item(&self) -> Option<&Arc<ResultItem>> {
        self.0.as_ref()?.item.as_ref()
    }

    /// The influence in a label: the same influencers and readers, and no authors.
    #[inline]
    pub fn of(label: &impl AsRef<Self>) -> Self {
        label.as_ref().clone()
    }

    /// Unites the influencers and intersects the readers. Of a label, it takes the influence.
    #[must_use]
    #[inline]
    pub fn join(&self, other: &impl AsRef<Self>) -> Self {
        let mut joined = self.clone();
        joined.absorb(other);
        joined
    }

    /// Joins in place.
    #[inline]
    pub fn absorb(&mut self, other: &impl AsRef<Self>) {
        let Some(theirs) = &other.as_ref().0 else { return };
        match &mut self.0 {
            Some(ours) if Arc::ptr_eq(ours, theirs) => {}
            Some(ours) => Parts::absorb(ours, theirs),
            None => self.0 = Some(theirs.clone()),
        }
    }

    /// Gives it, and leaves [`NONE`](Self::NONE).
    #[inline]
    pub fn take(&mut self) -> Self {
        Self(self.0.take())
    }

    /// Whether it is [`NONE`](Self::NONE).
    #[inline]
    pub fn is_none(&self) -> bool {
        self.0.is_none()
    }

    /// Whether one is a clone of the other. A join that changes nothing gives a clone.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// The untrusted parties who had a say.
    #[inline]
    pub fn influencers(&self) -> Option<&Parties> {
        self.0.as_ref()?.influencers.as_ref()
    }

    /// Who may read it besides the user. `None` is anyone.
    #[inline]
    pub fn readers(&self) -> Option<&Readers> {
        self.0.as_ref()?.readers.as_ref()
    }
}

impl AsRef<Self> for Influence {
    #[inline]
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Parts {
    /// One of the two is reused where it can be, so that a join in a loop allocates nothing.
    #[inline(never)]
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
            && (self.item.is_none() || self.has_item_of(other))
    }

    #[inline]
    fn has_item_of(&self, other: &Self) -> bool {
        matches!((&self.item, &other.item), (Some(ours), Some(theirs)) if Arc::ptr_eq(ours, theirs))
    }

    fn join(&self, other: &Self) -> Self {
        let readers = match (&self.readers, &other.readers) {
            (Some(ours), Some(theirs)) if ours.0.is_within(&theirs.0) => Some(ours.clone()),
            (Some(ours), Some(theirs)) => Some(Readers(ours.0.intersect(&theirs.0), theirs.1.clone())),
            (ours, theirs) => ours.clone().or_else(|| theirs.clone()),
        };
        let item = if self.has_item_of(other) { self.item.clone() } else { None };
        Self { influencers: unite(self.influencers.as_ref(), other.influencers.as_ref()), readers, item }
    }
}

#[inline]
pub(crate) fn unite(ours: Option<&Parties>, theirs: Option<&Parties>) -> Option<Parties> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => Some(ours.join(theirs)),
        _ => ours.or(theirs).cloned(),
    }
}
