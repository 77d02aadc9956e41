//! One request: its plan, and a new plan if that fails.

use std::sync::Arc;

use bactrian_planner::{Exception, Plan, PlanError, Sketch, Task};
use bactrian_policy::Label;
use futures::FutureExt;
use futures::future::BoxFuture;

use super::scout::Scouting;
use super::{Halt, Run};
use crate::critic::Background;
use crate::engine::{Failure, Machine, Stop};
use crate::fault::Fault;
use crate::journal::{Aside, Cost, Draft, Entry, Key, Recorded};
use crate::plan::Origin;
use crate::{Error, Event, input};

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
}

/// A plan that failed in a way that a new plan could mend.
struct Setback {
    plan: Plan,
    kind: Exception,
    failure: Box<Failure>,
}

impl Run<'_> {
    /// Plans a request, unless the journal has its plan, and runs it. Gives the machine of the plan that got done.
    pub(super) fn carry_out<'a>(
        &'a mut self,
        request: Option<&'a str>,
        depth: usize,
    ) -> BoxFuture<'a, Result<Machine, Halt>> {
        async move {
            let (printed, mut cause, mut setback) = (self.now.printed.len(), Label::default(), None);
            let mut new_plans = self.agent.limits.new_plans;
            self.now.repeats.begin_request();
            loop {
                let mut frame = self.start_plan(request, depth, setback.as_ref(), &cause).await?;
                // The new plan prints the whole answer again.
                self.now.printed.truncate(printed);
                let Some(failure) = self.evaluate(&mut frame).await? else {
                    self.now.repeats.end_request();
                    return Ok(frame.machine);
                };
                let kind = failure.kind.filter(|_| request.is_some() && !failure.deliberate && new_plans > 0);
                let Some(kind) = kind else { return Err(self.failed(&failure)) };
                new_plans -= 1;
                if depth == 0 {
                    self.discard_plan()?;
                }
                cause.absorb(&failure.cause);
                self.now.repeats.give_up_plan();
                setback = Some(Setback { plan: frame.machine.plan().clone(), kind, failure });
            }
        }
        .boxed()
    }

    async fn start_plan(
        &mut self,
        request: Option<&str>,
        depth: usize,
        setback: Option<&Setback>,
        cause: &Label,
    ) -> Result<Frame, Halt> {
        let key = format!("{}/{}", self.now.turn, self.now.plans);
        self.now.plans += 1;
        // A followed text is a request of its own, and may not reach into the conversation.
        let (earlier, variables) =
            if depth == 0 { (self.earlier.clone(), self.variables.clone()) } else { Default::default() };
        let declared: Vec<_> = variables.iter().map(|(variable, _)| variable.clone()).collect();

        let is_new = !self.ledger.results.contains_key(&key);
        let is_reused = is_new && self.reuse_plan(&key, request.unwrap_or_default())?;
        if is_new && !is_reused {
            let failure = setback.map(|Setback { plan, kind, failure }| bactrian_planner::Failure {
                plan,
                line: failure.line,
                kind: *kind,
            });
            let task = Task { request: request.unwrap_or_default(), earlier: &earlier, variables: &declared, failure };
            self.ask_planner(&key, &task, depth).await?;
        }
        let Some(Recorded::Plan(Draft { source, small })) = self.ledger.results.get(&key).map(Arc::as_ref) else {
            return Err(match setback {
                Some(setback) => self.failed(&setback.failure),
                None => Halt::Failed("the planner wrote no plan for the followed text that compiles".into()),
            });
        };
        let plan = Plan::compile(source, self.agent.policy.catalogue(), &declared, &self.agent.limits.source())
            .map_err(|error| Error::plan(error, source))?;
        if is_new {
            let origin = request.filter(|_| is_reused).map(|request| Origin { request: request.into(), cost: None });
            self.agent.report(&Event::Planned(&crate::Plan::new(plan.clone(), &self.agent.policy, *small, origin)));
        }
        let mut machine = Machine::new(plan.clone(), &self.agent.limits, cause);
        for (name, var) in plan.imports() {
            if let Some((_, Some(value))) = variables.iter().find(|(variable, _)| variable.name == *name) {
                machine.bind(*var, value.clone());
            }
        }
        for declared in plan.inputs() {
            let value = self.turn().and_then(|turn| input::value(declared, &turn.inputs, &self.agent.policy));
            machine.bind(declared.var, value.ok_or_else(Halt::diverged)?);
        }
        let background = self.agent.critic.as_ref().map(|_| Background::new(&earlier, request, &plan));
        Ok(Frame { key, machine, small: *small, depth, background, scouting: Scouting::default() })
    }

    async fn ask_planner(&mut self, key: &Key, task: &Task<'_>, depth: usize) -> Result<(), Halt> {
        let is_first = depth == 0 && task.failure.is_none();
        // Calls in flight would time out, unattended, while the planner thinks.
        self.land_all().await?;
        self.writer.save()?;
        self.check_live()?;
        if self.has_effects_ahead() {
            return Err(Halt::diverged());
        }
        self.check_tokens()?;
        let planner = match self.agent.planner() {
            Err(error) if !is_first => return Err(Halt::Interrupted(error.to_string())),
            planner => planner?,
        };
        self.agent.report(&Event::Planning { again: task.failure.is_some() });
        let began = Some(jiff::Timestamp::now());
        let (plan, usage) = planner.plan(task).await;
        let aside = plan.as_ref().ok().map(|plan| Aside::Plan { sketch: Sketch::new(plan, &self.agent.policy), began });
        let cost = Cost { model: planner.model_name().into(), usage };
        if let (Ok(plan), Some(slot)) = (&plan, self.slot(key, task.request)) {
            slot.keep(plan)?;
        }
        let result = match plan {
            Ok(plan) => Recorded::Plan(Draft { source: plan.source().into(), small: planner.is_small() }),
            Err(PlanError::Invalid { .. }) if !is_first => Recorded::NoPlan,
            Err(error) => {
                self.write(Entry::Spent { cost })?;
                let error = Error::from(error);
                return Err(if is_first { error.into() } else { Halt::Interrupted(error.to_string()) });
            }
        };
        Ok(self.write_with(Entry::Answered { key: key.clone(), result: Arc::new(result), cost: Some(cost) }, aside)?)
    }

    /// Runs a plan in program order, and gives its failure if it has one.
    async fn evaluate(&mut self, frame: &mut Frame) -> Result<Option<Box<Failure>>, Halt> {
        let mut fuel = STEPS_AT_A_TIME;
        loop {
            match frame.machine.run(&mut fuel) {
                Stop::Wants(wanted) => match self.serve(frame, wanted).await {
                    Ok(reply) => {
                        fuel = fuel.saturating_sub(STEPS_PER_REQUEST);
                        frame.machine.reply(reply);
                    }
                    Err(Halt::Ask(mut asked)) => {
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
                Stop::Done => return Ok(None),
                Stop::Skipped => {
                    let notice = "The skipped call is in no loop, so the rest of its plan did not run.";
                    self.notices.extend(self.check_live().is_ok().then(|| notice.into()));
                    return Ok(None);
                }
                Stop::Failed(failure) => return Ok(Some(failure)),
            }
        }
    }

    fn failed(&self, Failure { line, kind, limit, message, .. }: &Failure) -> Halt {
        let mut text: String = message.chars().take(MESSAGE_CHARACTERS).collect();
        if text.len() < message.len() {
            text.push('…');
        }
        let parts = [
            Some(format!("line {line}")),
            kind.map(|kind| kind.to_string()),
            Some(text).filter(|text| !text.is_empty()),
        ];
        let error = self.agent.policy.inert(&parts.into_iter().flatten().collect::<Vec<_>>().join(": ")).into();
        match limit {
            Some(limit) => Halt::Exhausted { limit, error },
            None => Halt::Failed(error),
        }
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Bound(limit, error) => Self::Exhausted { limit, error },
            Fault::Raise(_, message) | Fault::Fatal(message) => Self::Failed(bactrian_policy::inert(&message).into()),
        }
    }
}
