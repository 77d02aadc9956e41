//! The rules that the run adds to the policy's, from what it alone knows. None can be switched off.

use bactrian_policy::{Call, Decision, Reason, inert};

use super::Run;
use super::frame::Frame;
use super::repeats::Repeat;
use crate::approval::{REPEATED_EFFECT, UNKNOWN_OUTCOME};
use crate::journal::Key;

const AFTER_SKIP: &str = "after-skip";
const SKIPPED_CALL: &str = "skipped-call";

/// Whether a rule asks only because of the user's own answers. Such a rule is no part of a question's id, so that one
/// call can be skipped and the next approved at the same time.
pub(super) fn follows_from_answers(rule: &str) -> bool {
    [AFTER_SKIP, SKIPPED_CALL].contains(&rule)
}

impl Run<'_> {
    pub(super) fn tighten(&self, frame: &Frame, key: &Key, call: &Call, decision: Decision) -> Decision {
        let mut reasons = Vec::new();
        let mut ask = |rule: &str, why: &str| reasons.push(Reason::new(rule, inert(why)));
        if self.ledger.attempts(key) > 0 {
            let trouble = self.now.flights.trouble(key).unwrap_or("the run was cut short");
            ask(UNKNOWN_OUTCOME, &format!("this call was sent, and may have happened: {trouble}"));
        }
        if call.is_effect() {
            let audience = || match &decision {
                Decision::Allow(permit) => permit.audience(),
                Decision::Ask(question) => question.audience(),
                Decision::Deny(_) => Vec::new(),
            };
            match self.now.repeats.find(key, call, audience) {
                Some(Repeat::Same) => ask(REPEATED_EFFECT, "an earlier plan has sent this very call already"),
                Some(Repeat::Similar) => ask(REPEATED_EFFECT, "an earlier plan has sent a call like this one already"),
                None => {}
            }
            if frame.small {
                ask("small-planner", "a small model wrote the plan, and may have misread the request");
            }
        }
        // The user skips `copy(file)`, and the plan goes on to `delete(file)` as if there were a copy.
        if self.now.has_skipped && call.is_critical() {
            ask(AFTER_SKIP, "you skipped an earlier call, which this one may count on");
        }
        // A later plan could write in literals what the user turned down, and no label would then ask.
        if self.ledger.was_refused(key, call) {
            ask(SKIPPED_CALL, "you skipped or rejected this very call before");
        }
        reasons.into_iter().fold(decision, Decision::tighten)
    }
}
