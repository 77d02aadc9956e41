//! How a stretch of work ends: what the journal is told, and what the caller is.

use bactrian_policy::Shown;

use super::{Asked, Halt, Run};
use crate::journal::{Aside, Ending, Entry};
use crate::{Answer, Error, Outcome, Paused, Status, Stopped, monitor};

const SKIPPED: &str =
    "a call was skipped, with the rest of its loop turn or its plan, so the answer may claim more than was done";

impl Run<'_> {
    pub(super) fn finish(&mut self, halt: Option<Halt>) -> Result<Outcome, Error> {
        let halt = match (halt, self.turn().and_then(|turn| turn.rejected.as_deref())) {
            (Some(Halt::Error(error)), _) => return Err(error),
            (Some(_), _) if !self.is_live() => Some(Halt::diverged()),
            // Ending the run for good would bury the effects that the replay has not come to.
            (None | Some(Halt::Failed(_) | Halt::GaveUp(_) | Halt::Exhausted { .. }), _)
                if self.has_effects_ahead() =>
            {
                Some(Halt::diverged())
            }
            // The user has rejected a later call, so there is no point in asking about an earlier one.
            (Some(Halt::Ask(_)), Some(tool)) => Some(Halt::rejected(tool)),
            (halt, _) => halt,
        };
        let answer = if self.is_live() {
            self.now.printed.shown(&self.agent.policy, &self.past.links)
        } else {
            Shown::default()
        };
        let (mut aside, mut rules) = (None, Vec::new());
        let (has_gone_wrong, resumable) =
            (halt.is_some(), matches!(halt, Some(Halt::Exhausted { .. } | Halt::Interrupted(_))));
        let (status, error) = match halt {
            None if self.now.has_skipped => (Status::Incomplete, Some(SKIPPED.into())),
            None => (Status::Done, None),
            Some(Halt::Error(error)) => return Err(error),
            Some(Halt::Ask(asked)) => return self.pause(asked, answer),
            Some(Halt::Denied { denial, error, rules: denying }) => {
                monitor::denied(&denial.tool, &denying);
                (aside, rules) = (Some(Aside::Denied(denial)), denying);
                (Status::Denied, Some(error))
            }
            Some(Halt::Rejected(tool)) => (Status::Denied, Some(format!("the user rejected {tool}"))),
            Some(Halt::GaveUp(why)) => (Status::Incomplete, Some(why)),
            Some(Halt::Exhausted { limit, error }) => {
                monitor::exhausted(limit);
                (Status::Failed, Some(error))
            }
            Some(Halt::Failed(error) | Halt::Interrupted(error)) => (Status::Failed, Some(error)),
        };
        monitor::ended(status);
        if has_gone_wrong {
            self.discard_plan()?;
        }
        let ending = Ending { status, answer, error, rules, resumable };
        self.write_with(Entry::Ended(ending.clone()), aside)?;
        Ok(self.outcome(ending))
    }

    fn pause(&mut self, asked: Vec<Asked>, answer: Shown) -> Result<Outcome, Error> {
        for Asked { approval, .. } in &asked {
            if self.ledger.open.iter().all(|open| open.id != approval.id) {
                monitor::asked(&approval.tool, &approval.rules());
            }
        }
        monitor::ended(Status::NeedsApproval);
        let (questions, trails) = asked.iter().map(|asked| (asked.to_question(), (*asked.trail).clone())).unzip();
        self.write_with(Entry::Paused { questions }, Some(Aside::Asked(trails)))?;
        let approvals = asked.into_iter().map(|asked| asked.approval).collect();
        Ok(Outcome::NeedsApproval(Paused { answer: self.answer(answer), approvals, actions: self.ledger.actions() }))
    }

    pub(super) fn outcome(&mut self, Ending { status, answer, error, resumable, .. }: Ending) -> Outcome {
        let answer = self.answer(answer);
        let stopped =
            |answer| Stopped { answer, error: error.unwrap_or_default(), resumable, actions: self.ledger.actions() };
        match status {
            Status::Done => Outcome::Done(answer),
            Status::Incomplete => Outcome::Incomplete(stopped(answer)),
            Status::Denied => Outcome::Denied(stopped(answer)),
            Status::Failed | Status::NeedsApproval | Status::Unfinished | Status::Damaged => {
                Outcome::Failed(stopped(answer))
            }
        }
    }

    fn answer(&mut self, text: Shown) -> Answer {
        Answer::new(self.name, text, std::mem::take(&mut self.notices))
    }
}
