//! The gate: the only code that turns a permit into a send, a value into something that the planner sees, or printed
//! text and a variable into an answer and a result.
//!
//! It decides and records, and waits for nothing but the journal. The scheduler says *when* something is done, and can only make a call ask.

mod chain;
mod check;
mod grants;
mod plan;
mod result;
mod send;
mod turns;

use std::collections::HashSet;

use bactrian_engine::Printed;
use bactrian_policy::{Objects, Passage, Shown};

pub(crate) use self::chain::Chain;
pub(crate) use self::check::{Cleared, Doubts, Prepared, Ruling};
pub(crate) use self::plan::Running;
pub(crate) use self::send::{Received, Settled, Sources};
pub(crate) use self::turns::Past;
use crate::halt::Halt;
use crate::journal::repeats::{self, Repeats};
use crate::journal::{Key, Ledger, RunLog, Turn};
use crate::parts::Parts;

/// The gate of one run, for one stretch of work on it.
pub(crate) struct Gate<'a> {
    pub parts: &'a Parts,
    run: &'a str,
    pub log: RunLog,
    past: Past,
    now: Current,
}

/// The state of the turn that is being worked on or replayed.
#[derive(Default)]
struct Current {
    printed: Printed,
    objects: Objects,
    repeats: Repeats,
    /// The effects that were sent and that the evaluator has come to, in order.
    reached: Vec<Key>,
    has_skipped: bool,
    /// The line of the call that the running plan skipped last.
    skipped_line: Option<u32>,
    /// The calls that can give objects, that this stretch has sent, and whose results the evaluator has yet to get.
    awaited_objects: HashSet<Key>,
    /// The effect that is on record as sent, while it waits for that record to be stored.
    leaving: Option<Key>,
}

impl<'a> Gate<'a> {
    pub fn new(parts: &'a Parts, run: &'a str, log: RunLog, past: Past) -> Self {
        Self { parts, run, log, past, now: Current::default() }
    }

    /// What a later stretch can start from.
    pub fn close(self) -> (Ledger, Past) {
        (self.log.ledger, self.past)
    }

    pub fn ledger(&self) -> &Ledger {
        &self.log.ledger
    }

    /// The number of the current turn, from 0.
    pub fn turn_number(&self) -> usize {
        self.past.turns
    }

    pub fn turn(&self) -> Option<&Turn> {
        self.ledger().turns.get(self.past.turns)
    }

    /// Whether anything new can happen in this turn. An earlier one is only ever replayed.
    pub fn is_live(&self) -> bool {
        self.past.turns + 1 == self.ledger().turns.len()
    }

    /// A replay that needs something new has come to where the turn stopped, or has gone another way.
    pub fn check_live(&self) -> Result<(), Halt> {
        if self.is_live() { Ok(()) } else { Err(Halt::diverged()) }
    }

    /// Whether an effect was sent that the evaluator has yet to get the result of.
    pub fn has_effects_ahead(&self) -> bool {
        self.turn().is_some_and(|turn| !turn.effects.is_empty())
    }

    pub fn has_skipped(&self) -> bool {
        self.now.has_skipped
    }

    pub fn printed(&mut self) -> &mut Printed {
        &mut self.now.printed
    }

    /// The answer to the live turn.
    pub fn answer(&self) -> Shown {
        self.answer_from(0)
    }

    /// The same, without its first pieces.
    pub fn answer_from(&self, piece: usize) -> Shown {
        let pieces = self.now.printed.pieces().get(piece..).filter(|_| self.is_live()).unwrap_or_default();
        self.parts.policy.show(Passage::of_pieces(pieces), &self.past.links)
    }
}
