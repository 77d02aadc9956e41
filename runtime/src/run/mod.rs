//! One stretch of work on a run: from a request or a resume, to an end or a pause.
//!
//! Resuming is running the plans again over the results in the journal. This module does all of a run's I/O, on behalf
//! of the engine, which does none.

mod call;
mod flights;
mod frame;
mod kept;
mod ledger;
mod paths;
mod printed;
mod question;
mod repeats;
mod result;
mod review;
mod scout;
mod serve;

use std::io;

use bactrian_planner::{Exchange, Sketch, Variable};
use bactrian_policy::{Objects, Reason, inert};

use self::flights::Flights;
use self::ledger::{Ledger, Turn};
use self::printed::Printed;
use self::question::Asked;
use self::repeats::Repeats;
use crate::agent::{Parts, new_name};
use crate::approval::{Choice, UNKNOWN_OUTCOME};
use crate::input::Inputs;
use crate::journal::{Aside, Denial, Draft, Ending, Entry, Stamped, Writer};
use crate::value::Value;
use crate::{Answer, Decision, Error, Event, Outcome, Paused, Plan, Status, Stopped, monitor};

/// The variable in which a conversation's next plan finds what the last one printed.
const LAST_ANSWER: &str = "last_answer";

pub(crate) enum Job<'a> {
    /// A run's first request.
    Request(&'a str),
    /// A run's first plan.
    Plan(&'a Plan, Inputs),
    NextRequest(&'a str),
    Resume(Vec<Decision>),
}

/// Why work on a turn stops before its plan is done.
enum Halt {
    Ask(Vec<Asked>),
    /// The policy forbids a call.
    Denied {
        denial: Box<Denial>,
        error: String,
        rules: Vec<String>,
    },
    /// The user has rejected a call to this tool.
    Rejected(String),
    Failed(String),
    /// The limit of this name was reached.
    Exhausted {
        limit: &'static str,
        error: String,
    },
    /// A failure that is not the plan's, so resuming tries again.
    Interrupted(String),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

impl Halt {
    /// `call` is inert.
    fn denied(denial: Box<Denial>, call: &str, reasons: &[Reason]) -> Self {
        let why: Vec<_> = reasons.iter().map(|reason| format!("{} [{}]", reason.why, reason.rule)).collect();
        let rules = crate::approval::rules(reasons).into_iter().map(Into::into).collect();
        Self::Denied { denial, error: format!("the policy forbids {call}: {}", why.join("; ")), rules }
    }

    fn rejected(tool: &str) -> Self {
        Self::Rejected(tool.into())
    }

    fn diverged() -> Self {
        Self::Interrupted(
            "the run no longer takes the course that it took before, so nothing more is sent; put the tools, contracts \
             and limits back as they were, or start a new run"
                .into(),
        )
    }
}

struct Run<'a> {
    agent: &'a Parts,
    name: &'a str,
    writer: Writer,
    ledger: Ledger,
    notices: Vec<String>,
    objects: Objects,
    /// The earlier turns, as the planner may know them.
    earlier: Vec<Exchange>,
    /// The variables of earlier turns. Which names there are depends on their plans alone, never on data.
    variables: Vec<(Variable, Option<Value>)>,
    now: Current,
}

/// The state of the turn that is being worked on or replayed.
#[derive(Default)]
struct Current {
    turn: usize,
    plans: usize,
    calls: u64,
    flights: Flights,
    printed: Printed,
    repeats: Repeats,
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

pub(crate) async fn work(agent: &Parts, name: &str, job: Job<'_>) -> Result<Outcome, Error> {
    let work = async {
        let mut ledger = Ledger::default();
        let writer = agent.journal.claim(name, |at, entry| ledger.note(at, entry)).await?;
        let (notices, objects, earlier, variables, now) = Default::default();
        let mut run = Run { agent, name, writer, ledger, notices, objects, earlier, variables, now };
        run.take_on(job)?;
        run.go().await
    };
    monitor::run(name, work).await
}

impl Run<'_> {
    /// Nothing counts as having happened until it is in the journal.
    fn write(&mut self, entry: Entry) -> io::Result<()> {
        self.write_with(entry, None)
    }

    fn write_with(&mut self, entry: Entry, aside: Option<Aside>) -> io::Result<()> {
        let Stamped { at, entry, .. } = self.writer.write(entry, aside)?;
        self.ledger.note(at, entry);
        Ok(())
    }

    fn turn(&self) -> Option<&Turn> {
        self.ledger.turns.get(self.now.turn)
    }

    /// Whether an effect was sent that the evaluator has yet to get the result of.
    fn has_effects_ahead(&self) -> bool {
        self.turn().is_some_and(|turn| !turn.effects.is_empty())
    }

    fn take_on(&mut self, job: Job<'_>) -> Result<(), Error> {
        let first = self.ledger.turns.first().map(|turn| turn.request.clone());
        match (job, first) {
            (Job::Resume(_), None) => return Err(Error::unknown_run(self.name)),
            (Job::Resume(decisions), Some(_)) => self.take_decisions(decisions)?,
            (Job::Request(request), Some(first)) if first.as_deref() == Some(request) => {}
            (Job::Plan(plan, inputs), Some(_)) if self.ledger.began_with(plan.source(), &inputs) => {}
            // Going on would give one customer of a service the answer that was meant for another.
            (Job::Plan(_, inputs), Some(_)) if !inputs.is_empty() => {
                let name = self.name;
                return Err(Error::Input(format!("the run {name} exists with another plan or input; use a new name")));
            }
            (Job::Request(_) | Job::Plan(..), Some(_)) => {
                self.notices
                    .push(format!("The run {} exists with another request or plan, and goes on with that.", self.name));
            }
            (Job::Request(request), None) | (Job::NextRequest(request), _) => {
                self.agent.planner()?;
                self.write(Entry::Turn {
                    request: Some(request.into()),
                    plan: None,
                    inputs: Inputs::new(),
                    cost: None,
                })?;
            }
            (Job::Plan(plan, inputs), None) => {
                let draft = Draft { source: plan.source().into(), small: plan.small };
                let (request, cost) = plan.origin.clone().map(|origin| (origin.request, origin.cost)).unzip();
                let sketch = self.writer.keeps().then(|| Sketch::new(&plan.graph, &plan.policy));
                let aside = sketch.map(|sketch| Aside::Plan { sketch, began: None });
                self.write_with(Entry::Turn { request, plan: Some(draft), inputs, cost: cost.flatten() }, aside)?;
                self.notices.extend(plan.is_reused().then(|| crate::reuse::NOTICE.into()));
                self.agent.report(&Event::Started { run: self.name });
                self.agent.report(&Event::Planned(plan));
                return Ok(());
            }
        }
        self.agent.report(&Event::Started { run: self.name });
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
            if *choice == Choice::Happened && !question.reasons.iter().any(|reason| reason.rule == UNKNOWN_OUTCOME) {
                return complain("was never sent, so it cannot have happened");
            }
        }
        for Decision { id, choice } in decisions {
            self.write(Entry::Decided { id, choice })?;
            monitor::decided(choice);
        }
        Ok(())
    }

    async fn go(&mut self) -> Result<Outcome, Error> {
        if let Some(ending) = self.ledger.turns.last().and_then(|turn| turn.ending.clone()) {
            return Ok(self.outcome(ending));
        }
        let fingerprint = self.agent.policy.fingerprint();
        if self.ledger.fingerprint.as_deref() != Some(fingerprint) {
            if self.ledger.fingerprint.is_some() {
                self.notices
                    .push("The tools or policies have changed since this run stopped, so it was checked again.".into());
            }
            self.write(Entry::Checked { fingerprint: fingerprint.into() })?;
        }
        let halt = self.work_through_turns().await.err();
        self.writer.save()?;
        self.finish(halt)
    }

    /// Replays the turns that were done, for their variables, and works on the last.
    async fn work_through_turns(&mut self) -> Result<(), Halt> {
        let turns: Vec<_> = self.ledger.turns.iter().map(|turn| (turn.request.clone(), turn.is_done())).collect();
        let count = turns.len();
        for (turn, (request, is_done)) in turns.into_iter().enumerate() {
            self.now = Current { turn, ..Current::default() };
            let mut source = None;
            if is_done || turn + 1 == count {
                let machine = self.carry_out(request.as_deref(), 0).await?;
                if self.has_effects_ahead() {
                    return Err(Halt::diverged());
                }
                let exports =
                    machine.plan().exports().iter().map(|(variable, var)| (variable.clone(), machine.export(*var)));
                let answer = self.now.printed.to_value().picked(&machine.control());
                for (variable, value) in exports.chain([(Variable::text(LAST_ANSWER), Some(answer))]) {
                    self.variables.retain(|(old, _)| old.name != variable.name);
                    self.variables.push((variable, value));
                }
                source = Some(machine.plan().source().to_owned());
            }
            self.earlier.push(Exchange { request: request.unwrap_or_default(), source });
        }
        Ok(())
    }

    fn finish(&mut self, halt: Option<Halt>) -> Result<Outcome, Error> {
        let is_last = self.now.turn + 1 == self.ledger.turns.len();
        let halt = match (halt, self.turn().and_then(|turn| turn.rejected.as_deref())) {
            (Some(Halt::Error(error)), _) => return Err(error),
            (Some(_), _) if !is_last => Some(Halt::diverged()),
            // Ending the run for good would bury the effects that the replay has not come to.
            (Some(Halt::Failed(_) | Halt::Exhausted { .. }), _) if self.has_effects_ahead() => Some(Halt::diverged()),
            // The user has rejected a later call, so there is no point in asking about an earlier one.
            (Some(Halt::Ask(_)), Some(tool)) => Some(Halt::rejected(tool)),
            (halt, _) => halt,
        };
        let answer = if is_last { self.now.printed.inert(&self.agent.policy) } else { String::new() };
        let mut aside = None;
        let (status, error, rules, resumable) = match halt {
            None => (Status::Done, None, Vec::new(), false),
            Some(Halt::Error(error)) => return Err(error),
            Some(Halt::Ask(asked)) => {
                let is_new = |asked: &&Asked| self.ledger.open.iter().all(|open| open.id != asked.approval.id);
                asked.iter().filter(is_new).for_each(|new| monitor::asked(&new.approval.tool, &new.approval.rules()));
                monitor::ended(Status::NeedsApproval);
                let (questions, trails) =
                    asked.iter().map(|asked| (asked.to_question(), (*asked.trail).clone())).unzip();
                self.write_with(Entry::Paused { questions }, Some(Aside::Asked(trails)))?;
                let approvals = asked.into_iter().map(|asked| asked.approval).collect();
                return Ok(Outcome::NeedsApproval(Paused { answer: self.answer(answer), approvals }));
            }
            Some(Halt::Denied { denial, error, rules }) => {
                monitor::denied(&denial.tool, &rules);
                aside = Some(Aside::Denied(denial));
                (Status::Denied, Some(error), rules, false)
            }
            Some(Halt::Rejected(tool)) => {
                (Status::Denied, Some(format!("the user rejected {tool}")), Vec::new(), false)
            }
            Some(Halt::Exhausted { limit, error }) => {
                monitor::exhausted(limit);
                (Status::Failed, Some(error), Vec::new(), false)
            }
            Some(Halt::Failed(error)) => (Status::Failed, Some(error), Vec::new(), false),
            Some(Halt::Interrupted(error)) => (Status::Failed, Some(error), Vec::new(), true),
        };
        monitor::ended(status);
        if status != Status::Done {
            self.discard_plan()?;
        }
        let ending = Ending { status, answer, error, rules, resumable };
        self.write_with(Entry::Ended(ending.clone()), aside)?;
        Ok(self.outcome(ending))
    }

    fn outcome(&mut self, Ending { status, answer, error, resumable, .. }: Ending) -> Outcome {
        let stopped = Stopped { answer: self.answer(answer), error: error.unwrap_or_default(), resumable };
        match status {
            Status::Done => Outcome::Done(stopped.answer),
            Status::Denied => Outcome::Denied(stopped),
            Status::Failed | Status::NeedsApproval | Status::Unfinished => Outcome::Failed(stopped),
        }
    }

    fn answer(&mut self, text: String) -> Answer {
        Answer { run: self.name.into(), text, notices: std::mem::take(&mut self.notices) }
    }
}
