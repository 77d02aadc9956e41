//! A run's turns: replaying the earlier ones for what they left, and working on the last.

use bactrian_policy::{Label, Objects, SeenLinks};

use super::chain::Chain;
use super::repeats::Repeats;
use super::{Current, Halt, Run};
use crate::{Error, Status};

/// What a run's earlier turns have left for the next.
#[derive(Default)]
pub(super) struct Past {
    /// How many turns that is.
    pub turns: usize,
    chain: Chain,
    repeats: Repeats,
    objects: Objects,
    /// The turn that is being worked on adds to this, and is forgotten again before it is replayed.
    pub links: SeenLinks,
}

impl Run<'_> {
    pub(super) async fn work_through_turns(&mut self) -> Result<(), Halt> {
        loop {
            let (turn, mut chain) = (self.past.turns, self.past.chain.clone());
            self.now = Current { turn, repeats: self.past.repeats.clone(), ..Current::default() };
            // Anything may have happened to an object since an earlier turn read it.
            self.objects = self.past.objects.clone();
            self.note_same_requests();
            self.note_given_links();
            let request = self.turn().and_then(|turn| turn.request.clone());
            let result = self.carry_out(request.as_deref(), &mut chain, 0).await;
            if self.is_live() {
                return result;
            }
            self.leave_turn(request.unwrap_or_default(), chain, result)?;
        }
    }

    fn note_given_links(&mut self) {
        self.past.links.rewind();
        if let Some(turn) = self.ledger.turns.get(self.now.turn) {
            turn.request.iter().chain(turn.inputs.values()).for_each(|text| self.past.links.note_given(text));
        }
    }

    /// A script that is run twice says the same words twice. What they sent the first time must not go again unasked.
    fn note_same_requests(&mut self) {
        let Some([earlier @ .., turn]) = self.ledger.turns.get(..=self.now.turn) else { return };
        for same in earlier.iter().filter(|it| it.request == turn.request && it.opening != turn.opening) {
            self.now.repeats.remember(&same.actions);
        }
    }

    /// Adds a turn that has been replayed to the past.
    fn leave_turn(&mut self, request: String, mut chain: Chain, result: Result<(), Halt>) -> Result<(), Halt> {
        let turn = self.ledger.turns.get(self.now.turn).ok_or_else(Halt::diverged)?;
        let is_done = turn.ending.as_ref().is_some_and(|ending| ending.status == Status::Done);
        match result {
            Ok(()) if is_done && self.has_effects_ahead() => return Err(Halt::diverged()),
            Ok(()) => chain.set_last_answer(self.now.printed.to_value().out_of(&self.now.unprinted)),
            Err(halt) if is_done || matches!(halt, Halt::Error(Error::Journal(_))) => return Err(halt),
            Err(_) => {}
        }
        if self.has_effects_ahead() {
            // A tool's silence is no more trusted than its error.
            chain.absorb(&Label::untrusted("a call that got no answer"));
        }
        chain.end_request(request, is_done);

        let mut repeats = std::mem::take(&mut self.now.repeats);
        if is_done {
            repeats.end_done_request(&turn.actions);
        } else {
            repeats.end_unfinished_request(&turn.actions, self.agent.policy.catalogue());
        }
        let mut links = std::mem::take(&mut self.past.links);
        links.settle();
        // This shares its ids with the turn's own table, which could not grow without a copy.
        self.past.objects = Objects::default();
        let objects = std::mem::take(&mut self.objects).for_next_request();
        self.past = Past { turns: self.now.turn + 1, chain, repeats, objects, links };
        Ok(())
    }
}
