//! Taking on what the caller asks of a run: a request, a plan, or answers to its questions.

use bactrian_check::Diagram;
use bactrian_policy::inert;

use super::Run;
use crate::agent::{Parts, new_name};
use crate::approval::{Choice, may_have_happened};
use crate::input::Inputs;
use crate::journal::{Aside, Draft, Entry};
use crate::{Decision, Error, Event, Plan, monitor};

pub(crate) enum Job<'a> {
    /// A run's first request.
    Request(&'a str),
    /// A run's first plan.
    Plan(&'a Plan, Inputs),
    /// A conversation's request, and which opening of the conversation it is from.
    NextRequest {
        request: &'a str,
        opening: Option<&'a str>,
    },
    Resume(Vec<Decision>),
}

/// The caller's name for a run if it is sound, or else a new one.
pub(crate) fn name(agent: &Parts, name: Option<&str>) -> Result<String, Error> {
    let name = match name {
        Some(name) => agent.journal.check_names_last().map(|()| name.to_owned())?,
        None => new_name(),
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if name.is_empty() || name.len() > 128 || !name.chars().all(is_plain) {
        return Err(Error::Unknown("a run's name is 1 to 128 letters, digits, `.`, `_` and `-`".into()));
    }
    Ok(name)
}

impl Run<'_> {
    pub(super) fn take_on(&mut self, job: Job<'_>) -> Result<(), Error> {
        match (job, self.ledger.turns.as_slice()) {
            (Job::Resume(_), []) => return Err(Error::unknown_run(self.name)),
            (Job::Resume(decisions), _) => self.take_decisions(decisions)?,
            (Job::Request(request), []) => self.add_request(request, None)?,
            (Job::Plan(plan, inputs), []) => return self.add_plan(plan, inputs),
            (Job::Request(request), [only]) if only.request.as_deref() == Some(request) => {}
            (Job::Plan(plan, inputs), [_]) if self.ledger.began_with(plan.source(), &inputs) => {}
            // Going on would report the old job's success for the new one, or give one customer another's answer.
            (Job::Request(_) | Job::Plan(..), _) => {
                return Err(Error::Input(format!(
                    "the run {} exists with another request, plan or input; use a new name, or resume that run",
                    self.name
                )));
            }
            // The user asks again for what was cut short, so it goes on in its own plan and repeats nothing.
            (Job::NextRequest { request, .. }, [.., last])
                if last.ending.is_none() && last.request.as_deref() == Some(request) => {}
            (Job::NextRequest { request, opening }, _) => self.add_request(request, opening)?,
        }
        self.agent.report(&Event::Started { run: self.name });
        Ok(())
    }

    fn add_request(&mut self, request: &str, opening: Option<&str>) -> Result<(), Error> {
        self.agent.planner()?;
        let (request, opening) = (Some(request.into()), opening.map(Into::into));
        Ok(self.write(Entry::Turn { request, plan: None, inputs: Inputs::new(), opening, cost: None })?)
    }

    fn add_plan(&mut self, plan: &Plan, inputs: Inputs) -> Result<(), Error> {
        let draft = Some(Draft::first(plan.source(), plan.small));
        let (request, cost) = plan.origin.clone().map(|origin| (origin.request, origin.cost)).unzip();
        let sketch = self.writer.keeps().then(|| Diagram::new(&plan.graph, &plan.policy));
        let aside = sketch.map(|sketch| Aside::Plan { sketch, began: None });
        self.write_with(Entry::Turn { request, plan: draft, inputs, opening: None, cost: cost.flatten() }, aside)?;
        if plan.is_reused() {
            self.notices.push(crate::reuse::NOTICE.into());
        }
        self.agent.report(&Event::Started { run: self.name });
        self.agent.report(&Event::Planned(plan));
        Ok(())
    }

    /// Takes all of the decisions, or none.
    fn take_decisions(&mut self, decisions: Vec<Decision>) -> Result<(), Error> {
        let mut open: Vec<_> = self.ledger.open.iter().collect();
        for Decision { id, choice } in &decisions {
            let complain = |fault| Err(Error::Unknown(format!("`{}` {fault}; nothing has changed", inert(id))));
            let Some(question) = open.extract_if(.., |question| question.id == *id).next() else {
                return complain(
                    "is not the whole id of an open question, or is answered twice; resume with no answer to see them",
                );
            };
            if *choice == Choice::Happened && !question.reasons.iter().any(|reason| may_have_happened(&reason.rule)) {
                return complain("was never sent, so it cannot have happened");
            }
        }
        for Decision { id, choice } in decisions {
            self.write(Entry::Decided { id, choice })?;
            monitor::decided(choice);
        }
        Ok(())
    }
}
