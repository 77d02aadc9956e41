//! How a stretch of work ends: what the journal is told, and what the caller is.

use bactrian_policy::Shown;

use super::Run;
use crate::halt::{Asked, Halt};
use crate::journal::{Choice, Ending, Entry, Key, rules};
use crate::report::Annotation;
use crate::{Answer, Approval, Error, EventKind, Outcome, RunUsage, Status, Stopped, TypedResult, monitor};

const SKIPPED: &str =
    "a call was skipped, with the rest of its loop turn or its plan, so the answer may claim more than was done";

impl Run<'_> {
    pub(super) async fn finish(&mut self, halt: Option<Halt>) -> Result<Outcome, Error> {
        let halt = match (halt, self.gate.turn().and_then(|turn| turn.rejected.as_deref())) {
            (Some(Halt::Error(error)), _) => return Err(error),
            (Some(Halt::Cancelled), _) => Some(Halt::Cancelled),
            (Some(_), _) if !self.gate.is_live() => Some(Halt::diverged()),
            // Ending the run for good would bury the effects that the replay has not come to.
            (None | Some(Halt::Failed(_) | Halt::GaveUp(_) | Halt::Exhausted { .. }), _)
                if self.gate.has_effects_ahead() =>
            {
                Some(Halt::diverged())
            }
            // The user has rejected a later call, so there is no point in asking about an earlier one.
            (Some(Halt::Ask(_)), Some(tool)) => Some(Halt::rejected(tool)),
            (halt, _) => halt,
        };
        let (answer, mut annotation, mut denying) = (self.gate.answer(), None, Vec::new());
        let has_gone_wrong = !matches!(halt, None | Some(Halt::Cancelled));
        let resumable = matches!(halt, Some(Halt::Exhausted { .. } | Halt::Interrupted(_) | Halt::Cancelled));
        let (status, error) = match halt {
            None if self.gate.has_skipped() => (Status::Incomplete, Some(SKIPPED.into())),
            None => (Status::Done, None),
            Some(Halt::Error(error)) => return Err(error),
            Some(Halt::Ask(asked)) => return self.pause(asked, answer).await,
            Some(Halt::Denied(denial)) => {
                let error = denial.error();
                denying = rules(&denial.reasons).into_iter().map(Into::into).collect();
                monitor::denied(&denial.tool, &denying);
                annotation = Some(Annotation::Denied(denial));
                (Status::Denied, Some(error))
            }
            Some(Halt::Rejected(tool)) => (Status::Denied, Some(format!("the user rejected {tool}"))),
            Some(Halt::Instead(_)) => (Status::Denied, Some("the user rejected a call".into())),
            Some(Halt::Cancelled) => (Status::Cancelled, Some("the run was cancelled".into())),
            Some(Halt::GaveUp(why)) => (Status::Incomplete, Some(why)),
            Some(Halt::Exhausted { limit, error }) => {
                monitor::exhausted(limit);
                (Status::Failed, Some(error))
            }
            Some(Halt::Failed(error) | Halt::Interrupted(error)) => (Status::Failed, Some(error)),
        };
        monitor::ended(status);
        if has_gone_wrong {
            self.discard_plan().await?;
        }
        // A run that goes on may yet finish its last line.
        if !resumable {
            self.tell_printed();
        }
        let result = self.result.take().filter(|_| status == Status::Done).map(Box::new);
        let ending = Ending { status, answer, error, rules: denying, resumable, result };
        self.gate.log.write_with(Entry::Ended(ending.clone()), annotation)?;
        self.gate.log.save().await?;
        Ok(self.outcome(ending, Vec::new()))
    }

    async fn pause(&mut self, asked: Vec<Asked>, answer: Shown) -> Result<Outcome, Error> {
        let approvals = self.note_pause(asked)?;
        self.gate.log.save().await?;
        monitor::ended(Status::NeedsApproval);
        let ending = Ending {
            status: Status::NeedsApproval,
            answer,
            error: None,
            rules: Vec::new(),
            resumable: true,
            result: None,
        };
        for approval in &approvals {
            let call = || Some(self.gate.ledger().call_id(self.name, &approval.0.key));
            self.agent.tell(|| EventKind::Question { call: call(), approval: approval.clone() });
        }
        Ok(self.outcome(ending, approvals))
    }

    /// How many calls of the request's last plan the user has approved, and the plan has not come to.
    fn unsent_approvals(&self) -> usize {
        let ledger = self.gate.ledger();
        let turn = ledger.turns.len().saturating_sub(1);
        let plans = (0_u32..).map(|plan| format!("{turn}/{plan}"));
        let Some(plan) = plans.take_while(|plan| ledger.results.contains_key(plan)).last() else { return 0 };
        let start = format!("{plan}/");
        let is_unsent =
            |key: &Key| key.starts_with(&start) && ledger.attempts(key) == 0 && !ledger.results.contains_key(key);
        let is_approval = |choice: Choice| matches!(choice, Choice::Approve | Choice::Edit);
        ledger.decisions.iter().filter(|((key, _), (choice, _))| is_approval(*choice) && is_unsent(key)).count()
    }

    pub(super) fn outcome(
        &mut self,
        Ending { status, answer, error, resumable, result, .. }: Ending,
        approvals: Vec<Approval>,
    ) -> Outcome {
        if status == Status::Failed && !resumable {
            match self.unsent_approvals() {
                0 => {}
                1 => self.notices.push("1 call that you approved was never sent, and will not be.".into()),
                count => {
                    self.notices.push(format!("{count} calls that you approved were never sent, and will not be."))
                }
            }
        }
        let mut answer = Answer::new(self.name, answer, std::mem::take(&mut self.notices));
        answer.result = result.map(|result| TypedResult(*result).into());
        let spent = self.gate.ledger().turns.last().into_iter().flat_map(|turn| &turn.spent);
        answer.usage = RunUsage::new(spent, &self.agent.prices);
        let actions = self.gate.ledger().actions();
        Outcome::new(status, Stopped { answer, error: error.unwrap_or_default(), resumable, actions }, approvals)
    }
}
