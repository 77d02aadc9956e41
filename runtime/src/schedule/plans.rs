//! One request: its first plan, and the next one if that fails, stops to look, or is rejected with words.

use std::sync::Arc;

use bactrian_check::Diagram;
use bactrian_engine::{EngineReply, Fault, PlanFailure, Stop};
use bactrian_graph::Exception;
use bactrian_planner::{CompiledPlan, PlanError, Seen, StopReason, Task};
use futures::FutureExt;
use futures::future::BoxFuture;

use super::Run;
use super::frame::Frame;
use super::lookahead::MOST_CREDIT;
use crate::gate::Chain;
use crate::halt::Halt;
use crate::journal::{Cost, Entry, Key, Recorded, StoredPlan};
use crate::layers::critic::Background;
use crate::plan::Planned;
use crate::report::Annotation;
use crate::{Error, Event, Plan, Probe, Status};

/// The steps that the evaluator takes before it lets other tasks run.
const STEPS_AT_A_TIME: u64 = 50_000;
/// A request counts for this many of those, since a tool or a replay may answer it with no wait.
const STEPS_PER_REQUEST: u64 = 200;
/// The characters of an exception's message that an error keeps.
const MESSAGE_CHARACTERS: usize = 2000;

/// How a plan ends, unless the run halts in it.
enum End {
    Done,
    /// The user skipped a call that is in no loop.
    Skipped,
    /// It came to the `look` on this line.
    Looked(u32),
    /// The user rejected a call, and said what to do instead.
    Rejected,
    Failed(Box<PlanFailure>),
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
            let (outset, mut failure, mut new_plans, mut looks) = (self.gate.outset(), None::<Box<PlanFailure>>, 0, 0);
            loop {
                let mut frame = self.start_plan(request, chain, depth, failure.as_deref()).await?;
                if failure.is_some() && !frame.running.goes_on {
                    self.gate.restart(outset);
                }
                let end = self.evaluate(&mut frame).await;
                self.gate.end_plan(&frame.running, chain, self.stop(&frame, end.as_ref().ok()));
                let failed = match end? {
                    End::Done if depth == 0 && !self.gate.has_skipped() => {
                        self.result = self.gate.result(&frame.running, chain)?;
                        return Ok(());
                    }
                    End::Done | End::Skipped => return Ok(()),
                    End::Looked(_) if looks >= self.agent.limits.looks && !self.is_started(&self.next_key()) => {
                        return Err(Fault::bound("looks", self.agent.limits.looks).into());
                    }
                    End::Looked(_) => {
                        (failure, looks) = (None, looks + 1);
                        continue;
                    }
                    // Each of these takes an answer from the user, so no limit counts them.
                    End::Rejected => {
                        if depth == 0 && self.gate.is_live() {
                            self.discard_plan().await?;
                        }
                        self.gate.note_failure(outset);
                        failure = None;
                        continue;
                    }
                    End::Failed(failed) => failed,
                };

                let can_be_mended =
                    request.is_some() && !failed.deliberate && (failed.kind.is_some() || failed.unbound);
                // A plan that has run is replayed, even if the limit has been lowered since.
                let is_allowed = new_plans < self.agent.limits.new_plans || self.is_started(&self.next_key());
                if !can_be_mended || !is_allowed {
                    return Err(self.failed(&failed));
                }
                if depth == 0 && self.gate.is_live() {
                    self.discard_plan().await?;
                }
                self.gate.note_failure(outset);
                self.notice(format!("A plan failed, so another was to go on from there: {}", self.describe(&failed)));
                (failure, new_plans) = (Some(failed), new_plans + 1);
            }
        }
        .boxed()
    }

    fn next_key(&self) -> Key {
        format!("{}/{}", self.gate.turn_number(), self.plans)
    }

    /// `failure` is that of the plan before, in the same request.
    async fn start_plan(
        &mut self,
        request: Option<&str>,
        chain: &mut Chain,
        depth: usize,
        failure: Option<&PlanFailure>,
    ) -> Result<Frame, Halt> {
        let (key, words) = (self.next_key(), request.unwrap_or_default());
        self.plans += 1;
        let (is_new, mut is_reused, mut compiled) = (!self.is_started(&key), false, self.given.take());
        if is_new {
            self.gate.check_live()?;
            compiled = self.reuse_plan(&key, &chain.task(words)).await?;
            is_reused = compiled.is_some();
        }
        if is_new && !is_reused {
            if let Some(failure) = failure {
                let error = self.describe(failure);
                if self.agent.planner.is_none() {
                    return Err(Halt::Interrupted(format!(
                        "{error}. To go on from there, resume with a planner model"
                    )));
                }
                self.agent.report(&Event::Failed { error: &error });
            }
            compiled = self.ask_planner(&key, &chain.task(words), depth).await?;
        }
        let recorded = self.gate.ledger().results.get(&key).cloned();
        let Some(Recorded::Plan(stored)) = recorded.as_deref() else {
            return Err(match failure {
                Some(failure) => self.failed(failure),
                None => Halt::Failed("the planner wrote no further plan that compiles".into()),
            });
        };
        if !stored.goes_on {
            chain.start_afresh();
        }
        let (task, policy) = (chain.task(words), &self.agent.policy);
        let compile =
            || CompiledPlan::compile(&stored.source, policy.catalogue(), task.variables, &self.agent.limits.source());
        let is_fresh = compiled.is_some();
        let plan = compiled.map_or_else(compile, Ok).map_err(|error| Halt::outdated(&error))?;
        if is_new {
            let origin = request.filter(|_| is_reused).map(|request| Planned { request: request.into(), cost: None });
            self.agent.report(&Event::Planned(&Plan::new(plan.clone(), policy, stored.small, origin)));
        }
        let background = self.agent.critic.as_ref().map(|_| Background::new(task.earlier, request, &plan));
        self.agent.probe(&Probe::Started { key: &key, plan: &plan, task: &task, label: chain.label() });
        let running = self.gate.start_plan(key, plan, stored, chain)?;
        Ok(Frame {
            running,
            small: stored.small,
            depth,
            background,
            is_fresh,
            is_prepared: false,
            line: 1,
            lookahead: None,
            credit: MOST_CREDIT,
        })
    }

    /// Why and where a plan stopped before its end. With no `end`, the run has halted in it.
    fn stop(&self, frame: &Frame, end: Option<&End>) -> Option<(StopReason, u32)> {
        let is_refused = self.gate.turn().is_some_and(|turn| {
            turn.rejected.is_some() || turn.ending.as_ref().is_some_and(|ending| ending.status == Status::Denied)
        });
        match end {
            Some(End::Done) => None,
            Some(End::Skipped) => Some((StopReason::Skipped, frame.line)),
            Some(End::Rejected) => Some((StopReason::Refused, frame.line)),
            Some(End::Looked(line)) => Some((StopReason::Looked, *line)),
            Some(End::Failed(failure)) => {
                let other = if failure.unbound { StopReason::Unbound } else { StopReason::Interrupted };
                Some((failure.kind.map_or(other, StopReason::Raised), failure.line))
            }
            None if is_refused => Some((StopReason::Refused, frame.line)),
            None => Some((StopReason::Interrupted, frame.line)),
        }
    }

    /// Records the planner's plan under `key`, and gives it if there is one.
    async fn ask_planner(&mut self, key: &Key, task: &Task<'_>, depth: usize) -> Result<Option<CompiledPlan>, Halt> {
        let is_first = depth == 0 && task.attempts.is_empty();
        // Calls in flight would time out, unattended, while the planner thinks.
        self.wait_for_all().await?;
        if self.gate.has_effects_ahead() {
            return Err(Halt::diverged());
        }
        self.check_tokens()?;
        // A followed text is a request of its own, which gives no result.
        let terms = self.gate.turn().filter(|_| depth == 0).map(|turn| turn.terms.clone());
        let planner = match self.agent.planner_for(&terms.unwrap_or_default()) {
            Err(error) if !is_first => return Err(Halt::Interrupted(error.to_string())),
            planner => planner?,
        };
        self.agent.report(&Event::Planning { again: !task.attempts.is_empty() });
        self.warm_up(task.request);
        let began = Some(jiff::Timestamp::now());
        let (plan, usage) = planner.plan(task).await;
        let cost = Cost { model: planner.model_name().into(), usage };
        let plan = match plan {
            Ok(plan) => Some(plan),
            Err(PlanError::Invalid { .. }) if !is_first => None,
            Err(error) => {
                self.gate.log.write(Entry::Spent { cost })?;
                let error = Error::from(error);
                return Err(if is_first { error.into() } else { Halt::Interrupted(error.to_string()) });
            }
        };
        let (mut result, mut annotation) = (Recorded::NoPlan, None);
        if let Some(plan) = &plan {
            if let Some(slot) = self.slot(key, task) {
                slot.keep(plan).await?;
            }
            result =
                Recorded::Plan(StoredPlan { goes_on: true, ..StoredPlan::first(plan.source(), planner.is_small()) });
            let progress = task.attempts.last().and_then(|attempt| attempt.progress.as_ref());
            let seen = progress.iter().flat_map(|progress| &progress.seen).map(Seen::to_string).collect();
            annotation = Some(Annotation::Plan { diagram: Diagram::new(plan, &self.agent.policy), began, seen });
        }
        let entry = Entry::Answered { key: key.clone(), result: Arc::new(result), cost: Some(cost) };
        self.gate.log.write_with(entry, annotation)?;
        Ok(plan)
    }

    /// Runs a plan in program order.
    async fn evaluate(&mut self, frame: &mut Frame) -> Result<End, Halt> {
        // A plan that is resumed waits until it has something to send. It may only end, or ask again.
        if frame.is_fresh {
            self.prepare_tools(frame).await?;
        }
        let mut fuel = STEPS_AT_A_TIME;
        loop {
            let stop = frame.running.machine.run(&mut fuel);
            self.agent.probe(&Probe::Stopped(&stop));
            match stop {
                Stop::Wants(wanted) => match self.serve(frame, wanted).await {
                    Ok(reply) => {
                        fuel = fuel.saturating_sub(STEPS_PER_REQUEST);
                        if matches!(reply, EngineReply::Skip) {
                            frame.lookahead = None;
                        }
                        self.agent.probe(&Probe::Replied(&reply));
                        self.gate.reply(&mut frame.running, reply);
                    }
                    Err(Halt::Ask(mut asked)) if self.gate.is_live() => {
                        self.wait_for_all().await?;
                        let unlisted = self.survey(frame, &mut asked).await?;
                        self.describe_questions(frame, &mut asked, &unlisted);
                        return Err(Halt::Ask(asked));
                    }
                    Err(Halt::Instead(key)) => {
                        frame.running.rejected = Some(key);
                        return Ok(End::Rejected);
                    }
                    Err(halt) => return Err(halt),
                },
                Stop::Printed(text, label) => {
                    let printed = self.gate.printed();
                    printed.push(text, label);
                    if printed.bytes() > self.agent.limits.value_bytes {
                        return Err(Fault::bound("value_bytes", self.agent.limits.value_bytes).into());
                    }
                    self.tell_piece();
                }
                Stop::Tired => {
                    fuel = STEPS_AT_A_TIME;
                    self.record_ready()?;
                    self.gate.log.save().await?;
                    tokio::task::yield_now().await;
                }
                Stop::Done => return Ok(End::Done),
                Stop::Skipped => {
                    self.notice("The skipped call is in no loop, so the rest of its plan did not run.".into());
                    return Ok(End::Skipped);
                }
                Stop::Looked(line) => return Ok(End::Looked(line)),
                Stop::Failed(failure) => return Ok(End::Failed(failure)),
            }
        }
    }

    fn failed(&self, failure: &PlanFailure) -> Halt {
        let error = self.describe(failure);
        match failure.limit {
            Some(limit) => Halt::Exhausted { limit, error },
            None if failure.kind == Some(Exception::GiveUp) => Halt::GaveUp(error),
            None => Halt::Failed(error),
        }
    }

    /// A failure for the user, inert.
    fn describe(&self, PlanFailure { line, kind, message, .. }: &PlanFailure) -> String {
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
