//! Taking on what the caller asks of a run: a request, a plan, or answers to its questions.

use bactrian_check::Diagram;

use super::Run;
use crate::journal::{Entry, Inputs, Ledger, StoredPlan, Turn};
use crate::report::Annotation;
use crate::terms::Terms;
use crate::{Decision, Error, Event, Plan};

pub(crate) enum Job<'a> {
    /// A run's first request, with its inputs and files.
    Request(&'a str, Inputs),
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

impl Job<'_> {
    /// Whom the job is for. A run has one user, and a job for any other learns nothing of it but that its name is taken.
    pub(super) fn user(&self, run: &str, given: Option<String>, ledger: &Ledger) -> Result<Option<String>, Error> {
        let Some(own) = ledger.turns.last().map(|turn| &turn.terms.user) else { return Ok(given) };
        match self {
            _ if given == *own => Ok(given),
            Self::Resume(_) if given.is_none() => Ok(own.clone()),
            Self::Resume(_) => Err(Error::unknown_run(run)),
            _ => Err(Error::Input(format!("the run {run} is another user's; use a new name, or give that run's user"))),
        }
    }
}

impl Run<'_> {
    pub(super) async fn take_on(&mut self, job: Job<'_>, terms: Terms) -> Result<(), Error> {
        let is_same = |turn: &Turn, request: &str, inputs: &Inputs| {
            turn.request.as_deref() == Some(request) && turn.inputs == *inputs && turn.terms.has_job_of(&terms)
        };
        let limits = terms.limits;
        match (job, self.gate.ledger().turns.as_slice()) {
            (Job::Resume(_), []) => return Err(Error::unknown_run(self.name)),
            (Job::Resume(decisions), _) => self.take_decisions(decisions)?,
            (Job::Request(request, inputs), []) => self.add_request(request, None, inputs, terms)?,
            (Job::Plan(plan, inputs), []) => return self.add_plan(plan, inputs, terms).await,
            (Job::Request(request, inputs), [only]) if is_same(only, request, &inputs) => {}
            (Job::Plan(plan, inputs), [only])
                if self.gate.ledger().began_with(plan.source(), &inputs) && only.terms.has_job_of(&terms) => {}
            // Going on would report the old job's success for the new one, or give one customer another's answer.
            (Job::Request(..) | Job::Plan(..), _) => {
                return Err(Error::Input(format!(
                    "the run {} exists with another request, plan or input; use a new name, or resume that run",
                    self.name
                )));
            }
            // The user asks again for what was cut short, so it goes on in its own plan and repeats nothing.
            (Job::NextRequest { request, attached, .. }, [.., last])
                if last.ending.is_none() && is_same(last, request, &attached) => {}
            (Job::NextRequest { request, opening, attached }, _) => {
                self.add_request(request, opening, attached, terms)?;
            }
        }
        if let Some(turn) = self.gate.ledger().turns.last().filter(|turn| turn.ending.is_none())
            && limits.or(turn.terms.limits) != turn.terms.limits
        {
            self.gate.log.write(Entry::Limited(limits.or(turn.terms.limits)))?;
        }
        self.gate.log.save().await?;
        self.agent.report(&Event::Started { run: self.name });
        Ok(())
    }

    fn add_request(&mut self, request: &str, opening: Option<&str>, inputs: Inputs, terms: Terms) -> Result<(), Error> {
        self.agent.planner()?;
        let (request, opening) = (Some(request.into()), opening.map(Into::into));
        Ok(self.gate.log.write(Entry::Turn {
            request,
            plan: None,
            inputs,
            opening,
            cost: None,
            terms: terms.into(),
        })?)
    }

    async fn add_plan(&mut self, plan: &Plan, inputs: Inputs, terms: Terms) -> Result<(), Error> {
        let draft = Some(StoredPlan::first(plan.source(), plan.small));
        let (request, cost) = plan.origin.clone().map(|origin| (origin.request, origin.cost)).unzip();
        let diagram = self.gate.log.keeps().then(|| Diagram::new(&plan.graph, &plan.policy));
        let annotation = diagram.map(|diagram| Annotation::Plan { diagram, began: None, seen: Vec::new() });
        self.gate.log.write_with(
            Entry::Turn { request, plan: draft, inputs, opening: None, cost: cost.flatten(), terms: terms.into() },
            annotation,
        )?;
        self.gate.log.save().await?;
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
