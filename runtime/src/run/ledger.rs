//! What a run's journal says so far.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;

use crate::Status;
use crate::approval::Choice;
use crate::input::Inputs;
use crate::journal::{Cost, Ending, Entry, Key, Question, Recorded};

#[derive(Default)]
pub(super) struct Ledger {
    /// When the run began, which tells it from a deleted one of the same name.
    pub began: Option<Timestamp>,
    pub turns: Vec<Turn>,
    pub fingerprint: Option<String>,
    pub results: HashMap<Key, Arc<Recorded>>,
    /// The questions of the last pause that are not yet answered.
    pub open: Vec<Question>,
    /// The calls whose results are on record as withheld, in part or whole.
    pub withheld: HashSet<Key>,
    /// How often each effect was sent.
    attempts: HashMap<Key, u32>,
    /// The user's answers, each with the id of its question.
    decisions: HashMap<(Key, u32), (Choice, String)>,
}

#[derive(Default)]
pub(super) struct Turn {
    pub request: Option<String>,
    pub inputs: Inputs,
    /// The effects that were sent and that the evaluator has not yet come to, in order.
    pub effects: VecDeque<Key>,
    pub tokens: u64,
    /// The tool of a call that the user rejected.
    pub rejected: Option<String>,
    /// Set once nothing more can happen in the turn.
    pub ending: Option<Ending>,
}

impl Turn {
    pub fn is_done(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.status == Status::Done)
    }

    fn spend(&mut self, cost: Option<Cost>) {
        self.tokens = self.tokens.saturating_add(cost.map_or(0, |cost| cost.usage.total()));
    }
}

impl Ledger {
    pub fn note(&mut self, at: Timestamp, entry: Entry) {
        self.began.get_or_insert(at);
        if matches!(entry, Entry::Turn { .. }) {
            self.turns.push(Turn::default());
            self.open.clear();
        }
        let number = self.turns.len().saturating_sub(1);
        let Some(turn) = self.turns.last_mut() else { return };
        match entry {
            Entry::Turn { request, plan, inputs, cost } => {
                (turn.request, turn.inputs) = (request, inputs);
                turn.spend(cost);
                self.results.extend(plan.map(|plan| (format!("{number}/0"), Arc::new(Recorded::Plan(plan)))));
            }
            Entry::Checked { fingerprint } => self.fingerprint = Some(fingerprint),
            Entry::Sent { key, effect: true, .. } => {
                let attempts = self.attempts.entry(key.clone()).or_default();
                *attempts += 1;
                if *attempts == 1 {
                    turn.effects.push_back(key);
                }
            }
            Entry::Sent { .. } | Entry::Encoded { .. } => {}
            Entry::Withheld { key, .. } => _ = self.withheld.insert(key),
            Entry::Answered { key, result, cost } => {
                turn.spend(cost);
                self.results.insert(key, result);
            }
            Entry::Spent { cost } => turn.spend(Some(cost)),
            Entry::Paused { questions } => self.open = questions,
            Entry::Decided { id, choice } => {
                for question in self.open.extract_if(.., |question| question.id == id) {
                    if choice == Choice::Reject {
                        turn.rejected = Some(question.tool);
                    }
                    self.decisions.insert((question.key, question.attempts), (choice, question.id));
                }
            }
            Entry::Ended(ending) if ending.resumable => {}
            Entry::Ended(ending) => {
                turn.ending = Some(ending);
                self.open.clear();
            }
        }
    }

    pub fn began_with(&self, source: &str, inputs: &Inputs) -> bool {
        matches!(self.results.get(super::kept::FIRST_PLAN).map(Arc::as_ref), Some(Recorded::Plan(draft)) if draft.source == source)
            && self.turns.first().is_some_and(|turn| turn.inputs == *inputs)
    }

    pub fn attempts(&self, key: &Key) -> u32 {
        self.attempts.get(key).copied().unwrap_or(0)
    }

    /// The user's answer about a call, and the id of the question. Sending an effect uses its answer up.
    pub fn decision(&self, key: &Key) -> Option<(Choice, &str)> {
        if self.decisions.is_empty() {
            return None;
        }
        self.decisions.get(&(key.clone(), self.attempts(key))).map(|(choice, id)| (*choice, id.as_str()))
    }
}
