//! Telling when a plan repeats a call that an unfinished plan has made.
//!
//! The planner is told what was sent, but it can be wrong, and it does not know which turns of a loop ran. So each effect
//! of an unfinished plan leaves *marks*: one for the very call, and one for its tool with each recipient and each
//! argument. A later effect that meets a mark asks.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use bactrian_policy::{Call, Decision};
use serde_json::Value as Json;

use super::ledger::{Logged, digest_in, same_marks, sorted};
use super::{Key, Recorded};
use crate::ActionStatus;
use crate::digest::digest;

/// How a public call's audience is recorded. It names no recipient.
const ANYONE: &str = "anyone";

#[derive(Clone, Default)]
pub(crate) struct Repeats {
    /// The mark of a very call comes with its result, if it succeeded.
    marks: HashMap<String, Option<Arc<Recorded>>>,
    /// The results that no effect has come after, by their calls' digests: the latest effect's, and approved reads'.
    fresh: Vec<(String, Arc<Recorded>)>,
    /// Those of them that an earlier plan got. Each can stand in once for the same call, which is then not sent.
    stand_ins: HashMap<String, VecDeque<Arc<Recorded>>>,
}

pub(crate) enum Repeat {
    Same,
    /// The same call, which got an error or no answer.
    Retry,
    /// It has the same tool, and shares a recipient or a sensitive argument.
    Similar,
}

impl Repeats {
    /// An effect has been sent, so any earlier result may be out of date: tests that passed before an edit may fail now.
    /// A plan that does not go on, but starts afresh, makes all the earlier plan's calls again, and keeps its stand-ins.
    pub fn outdate(&mut self, goes_on: bool) {
        self.fresh.clear();
        if goes_on {
            self.stand_ins.clear();
        }
    }

    pub fn note_fresh(&mut self, digest: &str, result: &Arc<Recorded>) {
        if is_success(result) {
            self.fresh.push((digest.into(), result.clone()));
        }
    }

    /// A plan has failed after sending these effects.
    pub fn end_unfinished_plan<'a>(&mut self, effects: impl IntoIterator<Item = (&'a Key, &'a Logged)>) {
        self.remember(effects);
        for (digest, result) in self.fresh.drain(..) {
            self.stand_ins.entry(digest).or_default().push_back(result);
        }
    }

    /// For a plan that starts afresh, the results of all these effects stand in.
    pub fn offer_all<'a>(&mut self, effects: impl IntoIterator<Item = (&'a Key, &'a Logged)>) {
        self.outdate(true);
        for (key, logged) in effects {
            self.stand_ins.entry(digest_in(key).into()).or_default().extend(logged.result.clone());
        }
    }

    /// Anything may happen before the next request, so no result stands in there. The user stages another file and says
    /// "commit it": the call is the same as before, and its old result would report a commit that was never made.
    pub fn end_unfinished_request<'a>(&mut self, actions: impl IntoIterator<Item = (&'a Key, &'a Logged)>) {
        self.remember(actions);
        self.outdate(true);
    }

    /// The user has seen these effects through, so to ask for them again is a new order.
    pub fn end_done_request<'a>(&mut self, actions: impl IntoIterator<Item = (&'a Key, &'a Logged)>) {
        self.outdate(true);
        if self.marks.is_empty() {
            return;
        }
        for (key, logged) in actions {
            for mark in
                same_marks(key, &logged.action.tool, &logged.action.args).into_iter().chain(similar_marks(logged))
            {
                self.marks.remove(&mark);
            }
        }
    }

    /// Has every later effect that is like one of these ask.
    pub fn remember<'a>(&mut self, actions: impl IntoIterator<Item = (&'a Key, &'a Logged)>) {
        for (key, logged) in actions.into_iter().filter(|(_, logged)| logged.action.status != ActionStatus::Skipped) {
            for mark in same_marks(key, &logged.action.tool, &logged.action.args) {
                self.marks.insert(mark, logged.result.clone().filter(is_success));
            }
            self.marks.extend(similar_marks(logged).into_iter().map(|mark| (mark, None)));
        }
    }

    pub fn has_stand_in(&self, digest: &str) -> bool {
        self.stand_ins.get(digest).is_some_and(|results| !results.is_empty())
    }

    pub fn take_stand_in(&mut self, digest: &str) -> Option<Arc<Recorded>> {
        self.stand_ins.get_mut(digest)?.pop_front()
    }

    /// What the same call returned, for when the user says that it is done already.
    pub fn result_of(&self, digest: &str) -> Option<Arc<Recorded>> {
        self.marks.get(digest)?.clone()
    }

    /// Whether an effect repeats an earlier one. Its audience is in the policy's decision about it.
    pub fn find(&self, key: &Key, call: &Call, decision: &Decision) -> Option<Repeat> {
        if self.marks.is_empty() {
            return None;
        }
        let tool = call.tool();
        if let Some(result) = same_marks(key, tool, call.args()).iter().find_map(|mark| self.marks.get(mark)) {
            return Some(if result.is_some() { Repeat::Same } else { Repeat::Retry });
        }
        // To stage `b.md` after `a.md` shares the repository, and even an overlap would do nothing twice.
        if call.is_idempotent() {
            return None;
        }
        let audience = match decision {
            Decision::Allow(permit) => permit.audience(),
            Decision::Ask(pending) => pending.audience(),
            Decision::Deny(_) => return None,
        };
        let mut marks = part_marks(tool, call.sensitive_args(), &audience);
        // Nothing tells `log(text="Paid")` from `log(text="I have paid")`, so the tool alone must.
        if marks.is_empty() {
            marks.push(digest(&tool));
        }
        marks.iter().any(|mark| self.marks.contains_key(mark)).then_some(Repeat::Similar)
    }
}

fn is_success(result: &Arc<Recorded>) -> bool {
    matches!(**result, Recorded::Tool { output: Ok(_), .. })
}

fn similar_marks(Logged { action, audience, .. }: &Logged) -> Vec<String> {
    let mut marks = part_marks(&action.tool, action.args.iter(), audience);
    marks.push(digest(&action.tool));
    marks
}

fn part_marks<'a>(tool: &str, args: impl Iterator<Item = (&'a String, &'a Json)>, audience: &[String]) -> Vec<String> {
    let recipients = audience.iter().filter(|who| *who != ANYONE).map(|who| digest(&(tool, who)));
    args.map(|(name, value)| digest(&(tool, name, sorted(value.clone())))).chain(recipients).collect()
}
