//! The effects of plans that failed, which a new plan for the same request must not repeat.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use crate::journal::Recorded;

/// An effect that was sent.
#[derive(Clone)]
pub(super) struct Effect {
    pub tool: String,
    /// A digest of the tool and its arguments.
    pub digest: String,
    /// `None` if no result is known.
    pub result: Option<Arc<Recorded>>,
}

/// One level for each request that is being carried out: the user's, and each followed text within it.
#[derive(Default)]
pub(super) struct Repeats(Vec<Level>);

#[derive(Default)]
struct Level {
    /// Every effect so far, of all the request's plans.
    effects: Vec<Effect>,
    /// The results that the current plan may take in place of a call, each once.
    spare: HashMap<String, VecDeque<Arc<Recorded>>>,
    /// The tools that earlier plans had effects with.
    used: HashSet<String>,
}

impl Repeats {
    pub fn begin_request(&mut self) {
        self.0.push(Level::default());
    }

    pub fn end_request(&mut self) {
        self.0.pop().into_iter().flat_map(|level| level.effects).for_each(|effect| self.note(effect));
    }

    pub fn note(&mut self, effect: Effect) {
        if let Some(level) = self.0.last_mut() {
            level.effects.push(effect);
        }
    }

    pub fn give_up_plan(&mut self) {
        let Some(Level { effects, spare, used }) = self.0.last_mut() else { return };
        spare.clear();
        for Effect { tool, digest, result } in effects.iter().cloned() {
            used.insert(tool);
            spare.entry(digest).or_default().extend(result);
        }
    }

    pub fn has_spare(&self, digest: &str) -> bool {
        self.0.iter().any(|level| level.spare.get(digest).is_some_and(|results| !results.is_empty()))
    }

    /// The result of an equal call of an earlier plan.
    pub fn take_spare(&mut self, digest: &str) -> Option<Arc<Recorded>> {
        self.0.iter_mut().rev().find_map(|level| level.spare.get_mut(digest)?.pop_front())
    }

    pub fn was_used(&self, tool: &str) -> bool {
        self.0.iter().any(|level| level.used.contains(tool))
    }
}
