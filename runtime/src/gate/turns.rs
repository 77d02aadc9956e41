//! What one turn of a conversation leaves for the next.

use bactrian_engine::Value;
use std::collections::BTreeSet;

use bactrian_policy::{Label, Objects, SeenLinks};

use super::repeats::Repeats;
use super::{Chain, Current, Gate};
use crate::halt::Halt;
use crate::terms::RESULT;
use crate::{Error, Status};

/// What a run's earlier turns have left.
pub(crate) struct Past {
    /// How many turns that is.
    pub turns: usize,
    chain: Chain,
    repeats: Repeats,
    objects: Objects,
    /// The turn that is being worked on adds to this, and is forgotten again before it is replayed.
    pub(super) links: SeenLinks,
    /// Each tool that has returned private data, and each input. A variable can carry those into any later turn.
    pub(super) sources: BTreeSet<String>,
}

impl Past {
    pub fn none() -> Self {
        let (repeats, objects, links) = Default::default();
        Self { turns: 0, chain: Chain::new(), repeats, objects, links, sources: BTreeSet::new() }
    }
}

impl Gate<'_> {
    /// Begins the turn after those of the past, and gives the chain that its first plan goes on from.
    pub fn begin_turn(&mut self) -> Chain {
        self.now =
            Current { repeats: self.past.repeats.clone(), objects: self.past.objects.clone(), ..Current::default() };
        self.past.links.rewind();
        let mut chain = self.past.chain.clone();
        if let Some([earlier @ .., turn]) = self.log.ledger.turns.get(..=self.past.turns) {
            for text in turn.request.iter().chain(turn.inputs.values()) {
                self.past.links.note_given(text);
            }
            if turn.terms.result.is_some() {
                chain.forget(RESULT);
            }
            // The user picked a request's input or file, but unless the caller vouches for it anyone may have
            // written it, so `pay(iban=extract("The account", attached_bill_txt))` asks.
            for (name, text) in turn.inputs.iter().filter(|_| turn.request.is_some()) {
                let label = self.parts.policy.label_input(name, None, turn.terms.trusts(name), false);
                chain.attach(name, Value::of_input(text, label));
            }
            self.past.sources.extend(turn.inputs.keys().map(|name| format!("input:{name}")));
            // A script that is run twice says the same words twice. What they sent then must not go again unasked.
            for same in earlier.iter().filter(|it| it.request == turn.request && it.opening != turn.opening) {
                self.now.repeats.remember(&same.actions);
            }
        }
        chain
    }

    /// Adds a turn that has been replayed to the past. `result` is how its replay ended.
    pub fn leave_turn(&mut self, mut chain: Chain, result: Result<(), Halt>) -> Result<(), Halt> {
        let turn = self.log.ledger.turns.get(self.past.turns).ok_or_else(Halt::diverged)?;
        let is_done = turn.ending.as_ref().is_some_and(|ending| ending.status == Status::Done);
        match result {
            Ok(()) if is_done && self.has_effects_ahead() => return Err(Halt::diverged()),
            Ok(()) => chain.set_last_answer(self.now.printed.last_answer()),
            Err(halt) if is_done || matches!(halt, Halt::Error(Error::Journal(_))) => return Err(halt),
            Err(_) => {}
        }
        if self.has_effects_ahead() {
            // A tool's silence is no more trusted than its error.
            chain.absorb(&Label::untrusted("a call that got no answer"));
        }
        chain.end_request(turn.request.clone().unwrap_or_default(), is_done);

        let Current { mut repeats, objects, .. } = std::mem::take(&mut self.now);
        if is_done {
            repeats.end_done_request(&turn.actions);
        } else {
            repeats.end_unfinished_request(&turn.actions);
        }
        self.past.links.settle();
        // This shares its ids with the turn's own table, which could not grow without a copy.
        self.past.objects = Objects::default();
        // Anything may happen to an object before the next turn.
        self.past.objects = objects.for_next_request();
        (self.past.turns, self.past.chain, self.past.repeats) = (self.past.turns + 1, chain, repeats);
        Ok(())
    }
}
