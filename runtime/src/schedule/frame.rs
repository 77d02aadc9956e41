//! What the scheduler keeps for one plan that is being run.

use std::collections::HashMap;

use bactrian_engine::Machine;

use crate::gate::Running;
use crate::layers::critic::Background;

pub(super) struct Frame {
    pub running: Running,
    /// Whether the plan's author is too small to be trusted.
    pub small: bool,
    /// How many `follow`s led to it.
    pub depth: usize,
    /// What the critic knows of it, if there is one.
    pub background: Option<Background>,
    /// Whether none of it has run before, so that nothing is replayed.
    pub is_fresh: bool,
    /// Whether its tools have been got ready.
    pub is_prepared: bool,
    /// The line of its latest request.
    pub line: u32,
    /// It is dropped whenever the evaluator learns something that it did not know, so that the next starts afresh.
    pub lookahead: Option<Lookahead>,
    /// The steps that the lookahead may still take.
    pub credit: u64,
}

/// A copy of the evaluator that runs ahead, with *unknown* for each missing result.
pub(super) struct Lookahead {
    /// `None` once it has reached the end.
    pub machine: Option<Machine>,
    /// How many more requests it has passed than the evaluator.
    pub lead: usize,
    /// Whether it has passed a possible effect or question.
    pub wary: bool,
    /// Whether it has passed a call that can give objects.
    pub lacks_objects: bool,
    /// What it could not see, if it runs for a pause.
    pub unlisted: Option<Unlisted>,
}

/// What a pause knows of the calls that it cannot list.
#[derive(Default)]
pub(super) struct Unlisted {
    /// How often the lookahead passed over a step that could call each tool.
    pub passed: HashMap<String, u32>,
    /// Whether the lookahead came to the end of the plan.
    pub is_complete: bool,
    /// Whether it passed over a `look`, after which another plan may make any call.
    pub may_look: bool,
}

impl Frame {
    /// The place of a request with this address, which starts its key.
    pub fn place(&self, address: &str) -> String {
        [&self.running.key, "/", address].concat()
    }
}
