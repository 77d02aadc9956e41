//! What a run's journal says so far.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use bactrian_model::Usage;
use bactrian_policy::{Approved, Call, Grant};
use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::{Map, Value as Json};

use super::{Addition, Choice, Cost, Ending, Entry, Inputs, Key, Question, Recorded, UNKNOWN_OUTCOME};
use crate::digest::{call_id, digest};
use crate::hash::QuickMap;
use crate::terms::Terms;
use crate::{Action, ActionStatus};

/// The key of a run's first plan, which alone is written before any data has arrived.
pub(crate) const FIRST_PLAN: &str = "0/0";

#[derive(Default)]
pub(crate) struct Ledger {
    /// When the run began, which tells it from a deleted one of the same name.
    pub began: Option<Timestamp>,
    /// How many records it has been told of.
    pub records: u64,
    pub turns: Vec<Turn>,
    pub fingerprint: Option<String>,
    pub folder: Option<String>,
    pub config: Option<String>,
    pub results: QuickMap<Key, Arc<Recorded>>,
    /// The questions of the last pause that are not yet answered, by id.
    pub open: HashMap<String, Question>,
    /// The calls whose results are on record as withheld, in part or whole.
    pub withheld: HashSet<Key>,
    /// How often each effect was sent.
    attempts: QuickMap<Key, u32>,
    /// The user's answers, each with the id of its question.
    pub decisions: HashMap<(Key, u32), (Choice, String)>,
    /// What the user approved, by the id of its question.
    pub approved: HashMap<String, Approved>,
    /// The digest of a file when a call's diff was first shown, by the call, how often it had been sent, and the path.
    pub old_files: HashMap<(Key, u32, String), String>,
    /// The marks of the calls that the user skipped or rejected.
    refused: HashSet<String>,
}

#[derive(Default)]
pub(crate) struct Turn {
    pub began: Timestamp,
    /// How many records come before it.
    position: u64,
    pub request: Option<String>,
    pub opening: Option<String>,
    pub inputs: Inputs,
    pub terms: Terms,
    /// The effects that were sent and that the evaluator has not yet come to, in order.
    pub effects: VecDeque<Key>,
    /// Every effect that was sent, and every call that was skipped.
    pub actions: IndexMap<Key, Logged>,
    pub tokens: u64,
    /// The same, by model.
    pub spent: IndexMap<String, Usage>,
    /// The tool of a call that the user rejected.
    pub rejected: Option<String>,
    /// The user's grants, each with the id of its question.
    pub grants: Vec<(String, Grant)>,
    /// The calls that count against each grant, by its id.
    pub granted: HashMap<String, HashSet<Key>>,
    /// For each edited call, the question that the user saw and the arguments that they retyped.
    pub edits: HashMap<Key, (Question, Map<String, Json>)>,
    /// What the user wants done instead of each call that they rejected with words.
    pub words: HashMap<Key, String>,
    /// Set once nothing more can happen in the turn.
    pub ending: Option<Ending>,
}

pub(crate) struct Logged {
    pub action: Action,
    pub audience: Vec<String>,
    pub result: Option<Arc<Recorded>>,
}

impl Turn {
    fn add(&mut self, question: &Question, addition: Option<Addition>) {
        let (id, key) = (question.id.clone(), question.key.clone());
        match addition {
            Some(Addition::Grant(grant)) => {
                self.granted.entry(id.clone()).or_default().insert(key);
                self.grants.push((id, grant));
            }
            Some(Addition::Edit(retyped)) => _ = self.edits.insert(key, (question.clone(), retyped)),
            Some(Addition::Words(words)) => _ = self.words.insert(key, words),
            None => {}
        }
    }

    fn spend(&mut self, cost: Option<Cost>) {
        let Some(Cost { model, usage }) = cost else { return };
        self.tokens = self.tokens.saturating_add(usage.total());
        *self.spent.entry(model).or_default() += usage;
    }
}

impl Ledger {
    pub fn note(&mut self, at: Timestamp, entry: Entry) {
        self.began.get_or_insert(at);
        if matches!(entry, Entry::Turn { .. }) {
            self.turns.push(Turn { began: at, position: self.records, ..Turn::default() });
            self.open.clear();
        }
        self.records += 1;
        let number = self.turns.len().saturating_sub(1);
        let Some(turn) = self.turns.last_mut() else { return };
        if let Entry::Sent { key, grant: Some(id), .. } = &entry {
            turn.granted.entry(id.clone()).or_default().insert(key.clone());
        }
        match entry {
            Entry::Turn { request, plan, inputs, opening, cost, terms } => {
                (turn.request, turn.inputs, turn.opening, turn.terms) = (request, inputs, opening, *terms);
                turn.spend(cost);
                if let Some(plan) = plan {
                    self.results.insert(format!("{number}/0"), Arc::new(Recorded::Plan(plan)));
                }
            }
            Entry::Limited(limits) => turn.terms.limits = limits,
            Entry::Checked { fingerprint, folder, config } => {
                (self.fingerprint, self.folder, self.config) = (Some(fingerprint), folder, config);
            }
            Entry::Sent { key, effect: true, line, tool, args, audience, .. } => {
                let attempts = self.attempts.entry(key.clone()).or_default();
                *attempts += 1;
                if *attempts == 1 {
                    turn.effects.push_back(key.clone());
                    let action = Action { status: ActionStatus::Unknown, tool, line: Some(line), args: args.into() };
                    turn.actions.insert(key, Logged { action, audience, result: None });
                }
            }
            Entry::Sent { .. } | Entry::Encoded { .. } => {}
            Entry::Withheld { key, .. } => _ = self.withheld.insert(key),
            Entry::Answered { key, result, cost } => {
                turn.spend(cost);
                self.note_result(key, result);
            }
            Entry::Spent { cost } => turn.spend(Some(cost)),
            Entry::Paused { questions, withdrawn } => {
                for id in withdrawn.unwrap_or_else(|| self.open.keys().cloned().collect()) {
                    self.open.remove(&id);
                }
                for Question { key, attempts, about, .. } in &questions {
                    if let Some((path, text)) = about.as_ref().and_then(|about| about.old_file.clone()) {
                        self.old_files.entry((key.clone(), *attempts, path)).or_insert(text);
                    }
                }
                self.open.extend(questions.into_iter().map(|question| (question.id.clone(), question)));
            }
            Entry::Decided { id, choice, with } => {
                if let Some(question) = self.open.remove(&id) {
                    turn.add(&question, with);
                    self.note_decision(question, choice);
                }
            }
            Entry::Ended(ending) if ending.resumable => {}
            Entry::Ended(ending) => {
                turn.ending = Some(ending);
                self.open.clear();
            }
        }
    }

    fn note_result(&mut self, key: Key, result: Arc<Recorded>) {
        if let (Some(turn), Some(attempts)) = (self.turns.last_mut(), self.attempts.get_mut(&key)) {
            if matches!(*result, Recorded::Unsent(_)) {
                *attempts = attempts.saturating_sub(1);
                if *attempts == 0 {
                    turn.effects.retain(|effect| *effect != key);
                    turn.actions.shift_remove(&key);
                }
                return;
            }
            if let Some(logged) = turn.actions.get_mut(&key) {
                logged.result = Some(result.clone());
                logged.action.status = match *result {
                    Recorded::Tool { output: Ok(_), .. } => ActionStatus::Sent,
                    // The error is about the second try, and the first may still have happened.
                    _ if *attempts > 1 => ActionStatus::Unknown,
                    _ => ActionStatus::Failed,
                };
            }
        }
        self.results.insert(key, result);
    }

    fn note_decision(&mut self, Question { id, key, attempts, line, tool, args, .. }: Question, choice: Choice) {
        let Some(turn) = self.turns.last_mut() else { return };
        if matches!(choice, Choice::Skip | Choice::Reject | Choice::Instead) {
            self.refused.extend(same_marks(&key, &tool, &args));
        }
        match (choice, turn.actions.get_mut(&key)) {
            (Choice::Approve, _) => _ = self.approved.insert(id.clone(), Approved { tool, args }),
            (Choice::Reject, _) => turn.rejected = Some(tool),
            (Choice::Happened, Some(logged)) => logged.action.status = ActionStatus::Sent,
            (Choice::Skip, None) => {
                let action = Action { status: ActionStatus::Skipped, tool, line, args: args.into() };
                turn.actions.insert(key.clone(), Logged { action, audience: Vec::new(), result: None });
            }
            _ => {}
        }
        self.decisions.insert((key, attempts), (choice, id));
    }

    /// Forgets the last turn, so that its records can be noted again, and all that only a replay of an earlier one
    /// would need. Gives the time at which that last turn began.
    pub fn rewind(&mut self) -> Option<Timestamp> {
        let last = self.turns.pop()?;
        self.records = last.position;
        // What a model said is kept under no turn's key, since any turn may use it.
        self.results.retain(|key, _| !key.contains('/'));
        (self.open, self.withheld, self.attempts, self.decisions, self.approved, self.old_files) = Default::default();
        Some(last.began)
    }

    /// What an open question says of the unknown outcome of a call's last attempt.
    pub fn why_unknown(&self, key: &Key) -> Option<&str> {
        let question = self.open.values().find(|it| it.key == *key && it.attempts == self.attempts(key))?;
        question.reasons.iter().find(|reason| reason.rule == UNKNOWN_OUTCOME).map(|reason| reason.why.for_terminal())
    }

    /// What the last turn has sent, skipped and left unknown.
    pub fn actions(&self) -> Vec<Action> {
        self.turns.last().into_iter().flat_map(|turn| turn.actions.values()).map(|it| it.action.clone()).collect()
    }

    /// Those of a turn's effects that have these keys.
    pub fn effects<'a>(
        &'a self,
        turn: usize,
        keys: impl Iterator<Item = &'a Key>,
    ) -> impl Iterator<Item = (&'a Key, &'a Logged)> {
        keys.filter_map(move |key| self.turns.get(turn)?.actions.get_key_value(key))
    }

    /// Whether the user has skipped or rejected the same call, anywhere in the run.
    pub fn was_refused(&self, key: &Key, call: &Call) -> bool {
        !self.refused.is_empty()
            && same_marks(key, call.tool(), call.args()).iter().any(|mark| self.refused.contains(mark))
    }

    pub fn began_with(&self, source: &str, inputs: &Inputs) -> bool {
        matches!(self.results.get(FIRST_PLAN).map(Arc::as_ref), Some(Recorded::Plan(draft)) if draft.source == source)
            && self.turns.first().is_some_and(|turn| turn.inputs == *inputs)
    }

    pub fn call_id(&self, run: &str, key: &Key) -> String {
        call_id(run, self.began, key)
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

pub(crate) fn digest_in(key: &Key) -> &str {
    key.rsplit_once('#').map_or(key, |(_, digest)| digest)
}

/// One mark for the arguments as the plan wrote them, and one for them as they are sent, with their paths resolved.
pub(crate) fn same_marks(key: &Key, tool: &str, args: &Map<String, Json>) -> [String; 2] {
    [digest_in(key).into(), digest(&(tool, sorted(args.clone().into())))]
}

pub(crate) fn sorted(mut value: Json) -> Json {
    value.sort_all_objects();
    value
}
