//! Which values could, in CPython, be or hold the very same object.

use std::collections::{BTreeMap, BTreeSet};

use bactrian_graph::{StepId, Var};

/// How far down a value an object lies: 0 is the value itself, and 1 an item of it.
pub(super) type Depth = u8;

/// Stands for this depth and all below it.
pub(super) const DEEPEST: Depth = 6;

/// Something that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    Var(Var),
    /// The exception on its way to a handler.
    Raised,
    /// A step's result, until it is used. For a loop, the items that are still to come.
    Result(StepId),
    /// A container that a loop is going through. Only a change to the container itself matters to it.
    Iterated(StepId),
}

/// An object at one depth of a holder could be the object at some depth of another, or of the same by another path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub holder: Holder,
    pub depth: Depth,
    pub other: Holder,
    pub other_depth: Depth,
}

impl Link {
    fn reversed(self) -> Self {
        Self { holder: self.other, depth: self.other_depth, other: self.holder, other_depth: self.depth }
    }
}

/// What could be so at one point of a plan.
#[derive(Clone, Default)]
pub(super) struct Sharing {
    /// Each link is here in both directions. Links do not chain: every pair that could share has its own.
    links: BTreeSet<Link>,
    /// The holders that CPython would have changed, each with the step that changed the object by another name.
    pub outdated: BTreeMap<Holder, StepId>,
}

impl Sharing {
    pub fn size(&self) -> usize {
        self.links.len() + self.outdated.len()
    }

    pub fn links(&self, holder: Holder) -> impl Iterator<Item = Link> {
        let first = Link { holder, depth: 0, other: Holder::Var(Var(0)), other_depth: 0 };
        self.links.range(first..).copied().take_while(move |link| link.holder == holder)
    }

    fn knows(&self, holder: Holder) -> bool {
        self.links(holder).next().is_some() || self.outdated.contains_key(&holder)
    }

    pub fn link(&mut self, link: Link) {
        self.links.extend([link, link.reversed()]);
    }

    pub fn forget(&mut self, holder: Holder) {
        for link in self.links(holder).collect::<Vec<_>>() {
            self.links.remove(&link);
            self.links.remove(&link.reversed());
        }
        self.outdated.remove(&holder);
    }

    /// Adds what could be so on another path to this point, and says whether that is anything new.
    pub fn join(&mut self, other: &Self) -> bool {
        let before = self.size();
        self.links.extend(&other.links);
        for (&holder, &cause) in &other.outdated {
            self.outdated.entry(holder).or_insert(cause);
        }
        self.size() > before
    }

    /// Drops the results that were still in use when an exception left their steps.
    pub fn unwind_to(&mut self, start: &Self) {
        let lives = |holder| matches!(holder, Holder::Var(_) | Holder::Raised) || start.knows(holder);
        self.links.retain(|link| lives(link.holder) && lives(link.other));
        self.outdated.retain(|&holder, _| lives(holder));
    }
}
