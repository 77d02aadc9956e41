//! A run's dealings with the plans that are kept for reuse. They concern only its first plan.

use std::io;
use std::sync::Arc;

use bactrian_check::Diagram;
use bactrian_planner::{CompiledPlan, Task};

use super::Run;
use crate::journal::{Entry, FIRST_PLAN, Recorded};
use crate::report::Annotation;
use crate::reuse::{NOTICE, Slot};

impl Run<'_> {
    /// Where the plan under `key` is kept, if it may be.
    pub(super) fn slot<'r>(&'r self, key: &str, task: &Task<'r>) -> Option<Slot<'r>> {
        let (planner, turn) = (self.agent.planner.as_ref()?, self.gate.turn().filter(|_| key == FIRST_PLAN)?);
        Slot::new(self.agent, planner, turn.request.as_deref()?, &turn.terms, task.variables)
    }

    /// Takes the kept plan as the one under `key`, if there is one.
    pub(super) async fn reuse_plan(&mut self, key: &str, task: &Task<'_>) -> io::Result<Option<CompiledPlan>> {
        let Some(slot) = self.slot(key, task) else { return Ok(None) };
        let Some((plan, draft)) = slot.recall().await? else { return Ok(None) };
        let annotation =
            Annotation::Plan { diagram: Diagram::new(&plan, &self.agent.policy), began: None, seen: Vec::new() };
        let result = Arc::new(Recorded::Plan(draft));
        self.gate.log.write_with(Entry::Answered { key: key.into(), result, cost: None }, Some(annotation))?;
        self.notices.push(NOTICE.into());
        Ok(Some(plan))
    }

    /// The first turn has gone wrong, so its plan is not served again. That holds whichever agent resumed the run.
    pub(super) async fn discard_plan(&mut self) -> io::Result<()> {
        let request = self.gate.turn().filter(|_| self.gate.turn_number() == 0).and_then(|turn| turn.request.clone());
        match (request, self.gate.ledger().results.get(FIRST_PLAN).map(Arc::as_ref)) {
            (Some(request), Some(Recorded::Plan(draft))) => {
                let (source, user) = (draft.source.clone(), self.agent.user.clone());
                self.agent
                    .journal
                    .off_thread(move |journal| journal.discard_plan(&request, user.as_deref(), &source))
                    .await
            }
            _ => Ok(()),
        }
    }
}
