//! Under any mix of passing faults, resuming until the end gives the effects and the answer of a run with no fault.

use std::collections::{BTreeSet, HashMap};
use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use bactrian::model::{self, Model, Request, Usage};
use bactrian::{
    ActionStatus, Agent, Decision, Error, Handler, Journal, Limits, Outcome, Output, Permit, ToolError, async_trait,
};

use crate::dice::Dice;
use crate::office::{Backend, State, builder, forget, is_effect, limits};
use crate::planner::{Planner, Script};
use crate::property::{Pass, Property, refused};
use crate::world::World;

const RUN: &str = "run";
const CASES: u64 = 60;
/// A run that takes more starts than this never ends.
const MOST_STARTS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    ReadUnavailable,
    EffectUnavailable,
    NoAnswer,
    TimeOut,
    ModelDown,
    Cut,
    Empty,
    Invalid,
    Limit,
    Dropped,
    /// The future was dropped with an effect in flight, which did or did not arrive.
    DroppedAfterArrival,
    DroppedBeforeArrival,
}

const KINDS: usize = Fault::DroppedBeforeArrival as usize + 1;

#[test]
fn resuming_after_passing_faults_gives_the_run_with_no_fault() {
    let grammars = &["flows", "timing", "script", "faults"];
    let property = Property { name: "faults", grammars, cases: CASES, telling: 60 };
    let (bench, mut seen, mut cases) = (Bench::new(), BTreeSet::new(), 0);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    property.holds(|source, seed| {
        let run = |faults| runtime.block_on(bench.run(source, World::new(seed), faults));
        let (expected, found) = match (run(None), run(Some(seed))) {
            (Err(error), _) => return refused(&error),
            (_, Err(error)) => return Err(format!("with faults, the run cannot go on: {error}")),
            (Ok(expected), Ok(found)) => (expected, found),
        };
        if (&expected.effects, &expected.ending) != (&found.effects, &found.ending) {
            return Err(format!("with no fault: {expected:#?}\n\nWith faults: {found:#?}"));
        }
        seen.extend(found.faults);
        cases += 1;
        Ok(match (found.stops > expected.stops, found.effects.is_empty()) {
            (false, _) => Pass::Idle("no fault stopped the run".into()),
            (_, true) => Pass::Idle("the run had no effect".into()),
            _ => Pass::Telling,
        })
    });
    assert!(cases < CASES / 2 || seen.len() == KINDS, "only these faults came up: {seen:?}");
}

#[derive(Debug, Default)]
struct Report {
    effects: Vec<String>,
    /// The status, the error and the answer.
    ending: String,
    faults: Vec<Fault>,
    /// How often the run had to be resumed with no question to answer.
    stops: usize,
}

/// The faults of one run.
#[derive(Default)]
struct Faults {
    seed: Option<u64>,
    /// Whether the plan may catch an error, so that a fault which raises one must pass within the retries.
    must_pass_soon: bool,
    /// How often each call has been tried.
    tries: HashMap<String, usize>,
    met: Vec<Fault>,
}

impl Faults {
    /// One call in three meets one of `kinds`, for its first few tries.
    fn of(&mut self, call: &str, kinds: &[Fault]) -> Option<Fault> {
        let mut dice = Dice::of(self.seed?, call);
        let fault = Some(dice.pick(kinds)).filter(|_| dice.one_in(3))?;
        let never_raises = matches!(fault, Fault::ReadUnavailable | Fault::EffectUnavailable | Fault::ModelDown);
        let lasts = 1 + dice.below(if self.must_pass_soon && !never_raises { 2 } else { 5 });
        let tries = self.tries.entry(call.into()).or_default();
        *tries += 1;
        if *tries > lasts {
            return None;
        }
        self.met.push(fault);
        Some(fault)
    }
}

/// A tool or a model that fails now and then, and that takes a while.
#[derive(Clone)]
struct Faulty<T> {
    inner: T,
    faults: Arc<Mutex<Faults>>,
    /// The faults that it has as a model.
    kinds: &'static [Fault],
}

/// Gives other calls a turn, and the caller a chance to drop the run.
async fn take_a_while(call: &str) {
    for _ in 0..=Dice::of(0, call).below(3) {
        tokio::task::yield_now().await;
    }
}

#[async_trait]
impl Handler for Faulty<Backend> {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let call = format!("{} {:?}", permit.tool(), permit.args());
        let kinds: &[_] = match is_effect(permit.tool()) {
            true => &[Fault::EffectUnavailable],
            false => &[Fault::ReadUnavailable, Fault::NoAnswer, Fault::TimeOut],
        };
        take_a_while(&call).await;
        let fault = self.faults.lock().unwrap().of(&call, kinds);
        let result = match fault {
            None => self.inner.call(permit).await,
            Some(Fault::NoAnswer) => Err(ToolError::unknown_outcome("the connection broke")),
            Some(Fault::TimeOut) => pending().await,
            Some(_) => Err(ToolError::unavailable("the server is down")),
        };
        take_a_while(&call).await;
        result
    }
}

#[async_trait]
impl<T: Model> Model for Faulty<T> {
    fn name(&self) -> &str {
        self.inner.name()
    }

    async fn complete(&self, request: &Request) -> Result<model::Reply, model::Error> {
        let shown = &request.messages.last().unwrap().content;
        take_a_while(shown).await;
        let fault = self.faults.lock().unwrap().of(shown, self.kinds);
        let text = match fault {
            None => self.inner.complete(request).await?.text,
            Some(Fault::Empty) => String::new(),
            Some(Fault::Invalid) => r#"{"val"#.into(),
            Some(Fault::Cut) => return Err(model::Error::CutOff),
            Some(_) => return Err(model::Error::Unavailable("the model is down".into())),
        };
        Ok(model::Reply::new(text, Usage::new(5, 5)))
    }
}

/// Agents that share their tools, models and journal.
struct Bench {
    backend: Backend,
    faults: Arc<Mutex<Faults>>,
    agent: Agent,
    /// Each has one limit that most plans reach.
    limited: [Agent; 3],
}

impl Bench {
    fn new() -> Self {
        let (backend, faults, journal) = (Backend::default(), Arc::<Mutex<Faults>>::default(), Journal::in_memory());
        let kinds = &[Fault::ModelDown, Fault::Cut, Fault::Empty, Fault::Invalid];
        let faulty = Faulty { inner: backend.clone(), faults: faults.clone(), kinds };
        // A planner's empty or invalid reply is a draft that does not compile, which is no passing fault.
        let planner = Faulty { inner: Planner(backend.clone()), faults: faults.clone(), kinds: &kinds[..2] };
        let agent = |lower: fn(&mut Limits)| {
            let mut limits = limits(16);
            lower(&mut limits);
            let builder = builder(&faulty).quarantine(faulty.clone()).planner(planner.clone());
            builder.limits(limits).journal(journal.clone()).build().unwrap()
        };
        let limited = [agent(|it| it.calls = 8), agent(|it| it.steps = 200), agent(|it| it.tokens = 10)];
        Self { agent: agent(|_| {}), limited, backend, faults }
    }

    /// Runs a script's one request, with the faults of `seed` if there is one.
    async fn run(&self, source: &str, world: World, seed: Option<u64>) -> Result<Report, Error> {
        *self.backend.state() = State::new(world, None, Script::read(source));
        *self.faults.lock().unwrap() = Faults { seed, must_pass_soon: source.contains("try:"), ..Faults::default() };
        let mut report = Report::default();
        let ended = self.resume_until_the_end(seed, &mut report).await;
        forget(self.agent.journal(), RUN);
        let outcome = ended?;
        report.ending = format!("{} {:?}\n{}", outcome.status(), outcome.error(), outcome.answer());
        report.effects = self.effects();
        report.faults.append(&mut self.faults.lock().unwrap().met);
        Ok(report)
    }

    async fn resume_until_the_end(&self, seed: Option<u64>, report: &mut Report) -> Result<Outcome, Error> {
        let (request, mut dice) = (self.backend.state().script.requests().remove(0), Dice::new(seed.unwrap_or(0)));
        let mut limited = seed.and_then(|_| self.limited.get(dice.below(6)));
        let mut drops = seed.map_or(0, |_| dice.below(8));
        // `None` while the caller does not know that the run has begun.
        let mut answers: Option<Vec<Decision>> = None;
        for _ in 0..MOST_STARTS {
            let (agent, met) = (limited.unwrap_or(&self.agent), self.faults.lock().unwrap().met.len());
            let work = async {
                match answers.take() {
                    Some(answers) => agent.resume(RUN, answers).await,
                    None => agent.run_as(RUN, &request).await,
                }
            };
            let result = drop_after(if drops > 0 { dice.below(16) } else { usize::MAX }, work).await;
            let met_a_fault = self.faults.lock().unwrap().met.len() > met;
            match result {
                None => {
                    drops -= 1;
                    report.faults.push(Fault::Dropped);
                }
                Some(Ok(paused @ Outcome::NeedsApproval(_))) => {
                    answers = Some(self.answer(&paused, report));
                    continue;
                }
                Some(Ok(Outcome::Failed(stopped))) if stopped.can_resume() && (met_a_fault || limited.is_some()) => {
                    if limited.is_some() && (!met_a_fault || stopped.error().contains("limit")) {
                        limited = None;
                        report.faults.push(Fault::Limit);
                    }
                    answers = Some(Vec::new());
                }
                Some(Err(_)) if met_a_fault => {}
                Some(ended) => return ended,
            }
            report.stops += 1;
        }
        panic!("the run never ends");
    }

    /// The user approves every call, unless its outcome is unknown and they find that it has arrived.
    fn answer(&self, paused: &Outcome, report: &mut Report) -> Vec<Decision> {
        let answered = paused.actions().unwrap().iter().filter(|action| action.status() != ActionStatus::Unknown);
        let has_arrived = self.effects().len() > answered.count();
        let mut answers = Vec::new();
        for question in paused.approvals() {
            let is_unknown = question.rules().contains(&"unknown-outcome");
            if is_unknown && has_arrived {
                report.faults.push(Fault::DroppedAfterArrival);
                answers.push(Decision::happened(question.id()));
                continue;
            }
            if is_unknown {
                report.faults.push(Fault::DroppedBeforeArrival);
            }
            answers.push(Decision::approve(question.id()));
        }
        answers
    }

    fn effects(&self) -> Vec<String> {
        self.backend.state().calls.iter().filter(|call| call.is_effect()).map(|call| format!("{call:?}")).collect()
    }
}

/// The result of `work`, unless that takes more than so many polls.
async fn drop_after<T>(mut polls: usize, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    poll_fn(|context| {
        let poll = work.as_mut().poll(context).map(Some);
        if poll.is_pending() && polls == 0 {
            return Poll::Ready(None);
        }
        polls = polls.saturating_sub(1);
        poll
    })
    .await
}
