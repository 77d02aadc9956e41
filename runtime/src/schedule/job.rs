//! Taking on what the caller asks of a run: a request, a plan, or answers to its questions.

use bactrian_check::Diagram;

use super::Run;
use crate::journal::{Entry, Inputs, Save, StoredPlan};
use crate::report::Annotation;
use crate::{Decision, Error, Event, Plan};

pub(crate) enum Job<'a> {
    /// A run's first request.
    Request(&'a str),
    /// A run's first plan.
    Plan(&'a Plan, Inputs),
    /// A conversation's request, and which opening of the conversation it is from.
    NextRequest {
        request: &'a str,
        opening: Option<&'a str>,
        attached: Inputs,
    },
    Resume(Vec<Decision>),
}

impl Run<'_> {
    pub(super) fn take_on(&mut self, job: Job<'_>) -> Result<(), Error> {
        match (job, self.gate.ledger().turns.as_slice()) {
            (Job::Resume(_), []) => return Err(Error::unknown_run(self.name)),
            (Job::Resume(decisions), _) => self.take_decisions(decisions)?,
            (Job::Request(request), []) => self.add_request(request, None, Inputs::new())?,
            (Job::Plan(plan, inputs), []) => return self.add_plan(plan, inputs),
            (Job::Request(request), [only]) if only.request.as_deref() == Some(request) => {}
            (Job::Plan(plan, inputs), [_]) if self.gate.ledger().began_with(plan.source(), &inputs) => {}
            // Going on would report the old job's success for the new one, or give one customer another's answer.
            (Job::Request(_) | Job::Plan(..), _) => {
                return Err(Error::Input(format!(
                    "the run {} exists with another request, plan or input; use a new name, or resume that run",
                    self.name
                )));
            }
            // The user asks again for what was cut short, so it goes on in its own plan and repeats nothing.
            (Job::NextRequest { request, attached, .. }, [.., last])
                if last.ending.is_none() && last.request.as_deref() == Some(request) && last.inputs == attached => {}
            (Job::NextRequest { request, opening, attached }, _) => self.add_request(request, opening, attached)?,
        }
        self.agent.report(&Event::Started { run: self.name });
        Ok(())
    }

    fn add_request(&mut self, request: &str, opening: Option<&str>, inputs: Inputs) -> Result<(), Error> {
        self.agent.planner()?;
        let (request, opening) = (Some(request.into()), opening.map(Into::into));
        Ok(self.gate.log.write(Entry::Turn { request, plan: None, inputs, opening, cost: None })?)
    }

    fn add_plan(&mut self, plan: &Plan, inputs: Inputs) -> Result<(), Error> {
        let draft = Some(StoredPlan::first(plan.source(), plan.small));
        let (request, cost) = plan.origin.clone().map(|origin| (origin.request, origin.cost)).unzip();
        let diagram = self.gate.log.keeps().then(|| Diagram::new(&plan.graph, &plan.policy));
        let annotation = diagram.map(|diagram| Annotation::Plan { diagram, began: None, seen: Vec::new() });
        self.gate.log.write_with(
            Entry::Turn { request, plan: draft, inputs, opening: None, cost: cost.flatten() },
            annotation,
            Save::Now,
        )?;
        // Another agent may have compiled it for other tools.
        if plan.policy.catalogue().hash() == self.agent.policy.catalogue().hash() {
            self.given = Some(plan.graph.clone());
        }
        if plan.is_reused() {
            self.notices.push(crate::reuse::NOTICE.into());
        }
        self.agent.report(&Event::Started { run: self.name });
        self.agent.report(&Event::Planned(plan));
        Ok(())
    }
}
