//! One request: its first plan, and the next one if that fails.

use std::collections::BTreeSet;
use std::sync::Arc;

use bactrian_check::Diagram;
use bactrian_planner::{Exception, Plan, PlanError, StopReason, Task};
use bactrian_policy::Label;
use futures::FutureExt;
use futures::future::BoxFuture;

use super::chain::Chain;
use super::scout::Scouting;
use super::{Halt, Run};
use crate::critic::Background;
use crate::engine::{Failure, Machine, Stop};
use crate::fault::Fault;
use crate::journal::{Aside, Cost, Draft, Entry, Key, Recorded};
use crate::plan::Origin;
use crate::{Error, Event, Status, input};

/// The steps that the evaluator takes before it lets other tasks run.
const STEPS_AT_A_TIME: u64 = 50_000;
/// A request counts for this many of those, since a tool or a replay may answer it with no wait.
const STEPS_PER_REQUEST: u64 = 200;
/// The characters of an exception's message that an error keeps.
const MESSAGE_CHARACTERS: usize = 2000;

/// One plan that is being run.
pub(super) struct Frame {
    pub key: Key,
    pub machine: Machine,
    /// Whether the plan's author is too small to be trusted.
    pub small: bool,
    /// How many `follow`s led to it.
    pub depth: usize,
    /// What the critic knows of it, if there is one.
    pub background: Option<Background>,
    pub scouting: Scouting,
    /// Whether it was written to go on from the plans before it, if there are any.
    pub goes_on: bool,
    /// The line of its latest request.
    pub line: u32,
    /// The lines with an effect that was not sent from here, because it had happened already or was a followed text's.
    pub done_lines: BTreeSet<u32>,
    pub has_skipped: bool,
    /// What decided how far its followed texts got.
    pub followed: Label,
}

/// How a plan ends, unless the run halts in it.
enum End {
    Done,
    /// The user skipped a call that is in no loop.
    Skipped,
    Failed(Box<Failure>),
}

impl Run<'_> {
    /// Runs a request's plans, each from the journal or else from the planner, until one gets to its end.
    pub(super) fn carry_out<'a>(
        &'a mut self,
        request: Option<&'a str>,
        chain: &'a mut Chain,
        depth: usize,
    ) -> BoxFuture<'a, Result<(), Halt>> {
        async move {
            let (printed, reached) = (self.now.printed.len(), self.now.reached.len());
            let (mut failure, mut new_plans) = (None::<Box<Failure>>, 0);
            loop {
                let mut frame = self.start_plan(request, chain, depth, failure.as_deref()).await?;
                if failure.is_some() && !frame.goes_on {
                    self.now.printed.truncate(printed);
                    self.now
                        .repeats
                        .offer_all(self.ledger.effects(self.now.turn, self.now.reached.iter().skip(reached)));
                }
                let end = self.evaluate(&mut frame).await;
                self.end_plan(&frame, chain, end.as_ref().ok());
                let End::Failed(failed) = end? else { return Ok(()) };

                let can_be_mended =
                    request.is_some() && !failed.deliberate && (failed.kind.is_some() || failed.unbound);
                // A plan that has run is replayed, even if the limit has been lowered since.
                let is_allowed =
                    new_plans < self.agent.limits.new_plans || self.ledger.results.contains_key(&self.next_key());
                if !can_be_mended || !is_allowed {
                    return Err(self.failed(&failed));
                }
                if depth == 0 && self.is_live() {
                    self.discard_plan()?;
                }
                self.now
                    .repeats
                    .end_unfinished_plan(self.ledger.effects(self.now.turn, self.now.reached.iter().skip(reached)));
                self.notice(format!("A plan failed, so another was to go on from there: {}", self.describe(&failed)));
                (failure, new_plans) = (Some(failed), new_plans + 1);
            }
        }
        .boxed()
    }

    fn next_key(&self) -> Key {
        format!("{}/{}", self.now.turn, self.now.plans)
    }

    /// `failure` is that of the plan before, in the same request.
    async fn start_plan(
        &mut self,
        request: Option<&str>,
        chain: &mut Chain,
        depth: usize,
        failure: Option<&Failure>,
    ) -> Result<Frame, Halt> {
        let (key, words) = (self.next_key(), request.unwrap_or_default());
        self.now.plans += 1;
        let is_new = !self.ledger.results.contains_key(&key);
        if is_new {
            self.check_live()?;
        }
        let is_reused = is_new && self.reuse_plan(&key, words)?;
        if is_new && !is_reused {
            if let Some(failure) = failure {
                self.agent.report(&Event::Failed { error: &self.describe(failure) });
            }
            self.ask_planner(&key, &chain.task(words), depth).await?;
        }
        let Some(Recorded::Plan(Draft { source, small, goes_on, converts })) =
            self.ledger.results.get(&key).map(Arc::as_ref)
        else {
            return Err(match failure {
                Some(failure) => self.failed(failure),
                None => Halt::Failed("the planner wrote no plan for the followed text that compiles".into()),
            });
        };
        if !goes_on {
            chain.start_afresh();
        }
        let (task, catalogue) = (chain.task(words), self.agent.policy.catalogue());
        let plan = Plan::compile(source, catalogue, task.variables, &self.agent.limits.source())
            .map_err(|error| Error::plan(error, source))?;
        if is_new {
            let origin = request.filter(|_| is_reused).map(|request| Origin { request: request.into(), cost: None });
            self.agent.report(&Event::Planned(&crate::Plan::new(plan.clone(), &self.agent.policy, *small, origin)));
        }

        plan.literals().for_each(|text| self.past.links.note_given(text));
        let mut effectful = plan.footprint(plan.root()).tools.clone();
        effectful.retain(|tool| catalogue.get(tool).is_none_or(|tool| tool.may_have_effect()));
        let mut machine = Machine::new(plan.clone(), &self.agent.limits, chain.label(), effectful);
        machine.converts = *converts;
        for (name, var) in plan.imports() {
            if let Some(value) = chain.value(name) {
                machine.bind(*var, value);
            }
        }
        for declared in plan.inputs() {
            let value = self.turn().and_then(|turn| input::value(declared, &turn.inputs, &self.agent.policy));
            machine.bind(declared.var, value.ok_or_else(Halt::diverged)?);
        }
        Ok(Frame {
            key,
            machine,
            small: *small,
            depth,
            background: self.agent.critic.as_ref().map(|_| Background::new(task.earlier, request, &plan)),
            scouting: Scouting::default(),
            goes_on: *goes_on,
            line: 1,
            done_lines: BTreeSet::new(),
            has_skipped: false,
            followed: Label::default(),
        })
    }

    /// Hands on what a plan has left. With no `end`, the run has halted in it.
    fn end_plan(&mut self, frame: &Frame, chain: &mut Chain, end: Option<&End>) {
        let is_refused = self.turn().is_some_and(|turn| {
            turn.rejected.is_some() || turn.ending.as_ref().is_some_and(|ending| ending.status == Status::Denied)
        });
        let mut cause = frame.followed.clone();
        let stop = match end {
            Some(End::Done) => None,
            Some(End::Skipped) => Some((StopReason::Skipped, frame.line)),
            Some(End::Failed(failure)) => {
                cause.absorb(&failure.cause);
                let other = if failure.unbound { StopReason::Unbound } else { StopReason::Interrupted };
                Some((failure.kind.map_or(other, StopReason::Raised), failure.line))
            }
            None if is_refused => Some((StopReason::Refused, frame.line)),
            None => Some((StopReason::Interrupted, frame.line)),
        };
        let remains = frame.machine.remains(&cause);
        self.now.unprinted.absorb(&remains.prints.computed().join(&remains.ending));
        let progress = (stop.is_some() || self.now.has_skipped).then(|| self.progress(frame, &remains, stop));
        chain.end_plan(frame.machine.plan(), frame.goes_on, remains, progress);
    }

    async fn ask_planner(&mut self, key: &Key, task: &Task<'_>, depth: usize) -> Result<(), Halt> {
        let is_first = depth == 0 && task.attempts.is_empty();
        // Calls in flight would time out, unattended, while the planner thinks.
        self.land_all().await?;
        self.writer.save()?;
        if self.has_effects_ahead() {
            return Err(Halt::diverged());
        }
        self.check_tokens()?;
        let planner = match self.agent.planner() {
            Err(error) if !is_first => return Err(Halt::Interrupted(error.to_string())),
            planner => planner?,
        };
        self.agent.report(&Event::Planning { again: !task.attempts.is_empty() });
        let began = Some(jiff::Timestamp::now());
        let (plan, usage) = planner.plan(task).await;
        let aside =
            plan.as_ref().ok().map(|plan| Aside::Plan { sketch: Diagram::new(plan, &self.agent.policy), began });
        let cost = Cost { model: planner.model_name().into(), usage };
        if let (Ok(plan), Some(slot)) = (&plan, self.slot(key, task.request)) {
            slot.keep(plan)?;
        }
        let result = match plan {
            Ok(plan) => Recorded::Plan(Draft { goes_on: true, ..Draft::first(plan.source(), planner.is_small()) }),
            Err(PlanError::Invalid { .. }) if !is_first => Recorded::NoPlan,
            Err(error) => {
                self.write(Entry::Spent { cost })?;
                let error = Error::from(error);
                return Err(if is_first { error.into() } else { Halt::Interrupted(error.to_string()) });
            }
        };
        Ok(self.write_with(Entry::Answered { key: key.clone(), result: Arc::new(result), cost: Some(cost) }, aside)?)
    }

    /// Runs a plan in program order.
    async fn evaluate(&mut self, frame: &mut Frame) -> Result<End, Halt> {
        let mut fuel = STEPS_AT_A_TIME;
        loop {
            match frame.machine.run(&mut fuel) {
                Stop::Wants(wanted) => match self.serve(frame, wanted).await {
                    Ok(reply) => {
                        fuel = fuel.saturating_sub(STEPS_PER_REQUEST);
                        frame.machine.reply(reply);
                    }
                    Err(Halt::Ask(mut asked)) if self.is_live() => {
                        self.land_all().await?;
                        asked.extend(self.survey(frame)?);
                        return Err(Halt::Ask(asked));
                    }
                    Err(halt) => return Err(halt),
                },
                Stop::Printed(text, label) => {
                    self.now.printed.push(text, label);
                    if self.now.printed.bytes > self.agent.limits.value_bytes {
                        return Err(Fault::bound("value_bytes", self.agent.limits.value_bytes).into());
                    }
                }
                Stop::Tired => {
                    fuel = STEPS_AT_A_TIME;
                    self.land_ready()?;
                    self.writer.save()?;
                    tokio::task::yield_now().await;
                }
                Stop::Done => return Ok(End::Done),
                Stop::Skipped => {
                    self.notice("The skipped call is in no loop, so the rest of its plan did not run.".into());
                    return Ok(End::Skipped);
                }
                Stop::Failed(failure) => return Ok(End::Failed(failure)),
            }
        }
    }

    fn failed(&self, failure: &Failure) -> Halt {
        let error = self.describe(failure);
        match failure.limit {
            Some(limit) => Halt::Exhausted { limit, error },
            None if failure.kind == Some(Exception::GiveUp) => Halt::GaveUp(error),
            None => Halt::Failed(error),
        }
    }

    /// A failure for the user, inert.
    fn describe(&self, Failure { line, kind, message, .. }: &Failure) -> String {
        let mut text: String = message.chars().take(MESSAGE_CHARACTERS).collect();
        if text.len() < message.len() {
            text.push('…');
        }
        let mut parts = match kind {
            Some(Exception::GiveUp) => vec!["the plan gave up".to_owned()],
            Some(kind) => vec![format!("line {line}"), kind.to_string()],
            None => vec![format!("line {line}")],
        };
        if !text.is_empty() {
            parts.push(text);
        }
        self.agent.policy.inert(&parts.join(": ")).into()
    }
}
