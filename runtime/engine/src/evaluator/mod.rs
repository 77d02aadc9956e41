//! The evaluator. It does no I/O and reads no clock: it stops with a request, and goes on when given the reply.
//!
//! Its whole state is plain data, so that nothing recurses and a copy of it can run ahead as the scout. The label
//! rules for control are in `control.rs` and `region.rs`, and those for data in `operate.rs` and `mutate.rs`.

mod arrange;
mod construct;
mod control;
mod mutate;
mod operate;
mod order;
mod printed;
mod region;
mod remains;
mod request;
mod store;

use std::collections::BTreeSet;
use std::sync::Arc;

use bactrian_planner::{Exception, Plan, Step, StepId, Var};
use bactrian_policy::Label;

use self::control::Control;
pub use self::operate::{apply, apply_to_literals};
pub use self::printed::Printed;
use self::region::Region;
pub use self::remains::Remains;
pub use self::request::{EngineReply, EngineRequest, FollowedText, Invocation, Query, Wanted};
use self::store::Store;
use crate::fault::{Bounds, Fault};
use crate::value::{Data, Value};

/// The bytes that an operation may work through for the price of one step.
const BYTES_PER_STEP: usize = 1024;

#[derive(Clone)]
pub struct Machine {
    plan: Plan,
    /// Whether the constructor of a model converts and checks. Only a plan from an old journal has it off.
    pub converts: bool,
    store: Store,
    control: Control,
    /// The tools of the plan that can have an effect.
    effectful: Arc<BTreeSet<String>>,
    /// What has decided, so far, whether a call with an effect is made.
    decided_effects: Label,
    /// What has decided, so far, whether something is printed.
    decided_prints: Label,
    /// What has decided where the plan stops, beyond its control: its failure, and how far its followed texts got.
    decided_ending: Label,
    /// What waits for the value of the current step, innermost last.
    tasks: Vec<Task>,
    next: Option<Next>,
    /// The turn of each loop and the site of each function call around the current step.
    path: Vec<u32>,
    steps: u64,
    step_limit: u64,
    /// The steps that the scout passed over, unable to tell whether they run.
    passed_over: Vec<StepId>,
}

/// Why the machine stopped.
pub enum Stop {
    /// It needs [`Machine::reply`] to go on.
    Wants(Wanted),
    /// It added to the answer.
    Printed(Arc<String>, Label),
    /// It took all the steps that it was allowed for now.
    Tired,
    Done,
    /// The user skipped a call outside any loop, which ends the plan.
    Skipped,
    Failed(Box<PlanFailure>),
}

/// An exception, or something that no plan can catch.
#[derive(Clone)]
pub struct PlanFailure {
    pub line: u32,
    /// The exception's class, if it is one.
    pub kind: Option<Exception>,
    /// The limit that was reached, if that is what happened.
    pub limit: Option<&'static str>,
    /// Whether the plan itself raised it.
    pub deliberate: bool,
    /// Whether it is a variable with no value.
    pub unbound: bool,
    /// It may quote data.
    pub message: Arc<String>,
    /// What the message was made from.
    pub label: Label,
    /// What decided that it happened.
    pub cause: Label,
}

/// How a step ends.
type Flow = Result<Value, Jump>;

#[derive(Clone)]
enum Jump {
    Break,
    Continue,
    Return(Value),
    Raise(Box<PlanFailure>),
    /// The user skipped a call that ran under this control.
    Skip(Label),
    /// The scout cannot tell which way control goes.
    Lost,
}

#[derive(Clone)]
enum Next {
    Enter(StepId),
    Give(Flow),
    Print(Arc<String>, Label),
    Request(Box<Wanted>),
}

#[derive(Clone)]
enum Task {
    /// A step with this many of its operands on the stack.
    Operands(StepId, usize),
    /// A block, and how many of its steps have run.
    Block(StepId, usize),
    /// A request, and its operands.
    Reply(StepId, Vec<Value>),
    Region(Region),
}

fn none() -> Value {
    Value::plain(Data::None)
}

fn take(value: &mut Value) -> Value {
    std::mem::replace(value, none())
}

impl Machine {
    /// A machine at the start of `plan`, all of which runs under `control`.
    pub fn new(plan: Plan, bounds: impl Into<Bounds>, control: &Label, effectful: BTreeSet<String>) -> Self {
        let bounds = bounds.into();
        Self {
            store: Store::new(plan.variable_count(), bounds),
            control: Control::under(control),
            effectful: Arc::new(effectful),
            decided_effects: Label::default(),
            decided_prints: Label::default(),
            decided_ending: Label::default(),
            tasks: Vec::new(),
            next: Some(Next::Enter(plan.root())),
            path: Vec::new(),
            steps: 0,
            step_limit: bounds.steps,
            passed_over: Vec::new(),
            converts: true,
            plan,
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn bind(&mut self, var: Var, value: Value) {
        self.store.set(var, Some(value));
    }

    /// Binds one of the plan's inputs, with the label that its declaration gives it.
    pub fn bind_input(&mut self, var: Var, text: &str, label: Label) {
        self.bind(var, Value::new(Data::text(text), label.of_one_text()));
    }

    /// Notes what decided how far a followed text got.
    pub fn note_followed(&mut self, decider: &Label) {
        self.decided_ending.absorb(decider);
    }

    pub fn scout(&self) -> Self {
        self.lookahead()
    }

    /// A copy that runs ahead, with nothing known of the reply that this machine waits for.
    pub fn lookahead(&self) -> Self {
        let mut scout = self.clone();
        scout.store.be_frugal();
        scout.reply(EngineReply::Unknown);
        scout
    }

    /// The steps that the scout has passed over since it was last asked.
    pub fn take_passed_over(&mut self) -> Vec<StepId> {
        std::mem::take(&mut self.passed_over)
    }

    /// Runs until something is needed from outside, taking its steps from `fuel`.
    pub fn run(&mut self, fuel: &mut u64) -> Stop {
        let (plan, start) = (self.plan.clone(), self.steps);
        let stop = loop {
            if self.steps - start >= *fuel {
                break Stop::Tired;
            }
            let next = match self.next.take() {
                Some(Next::Enter(step)) => self.enter(&plan, step),
                // A plan stops where it stands, so that `remains` can tell how far it got.
                Some(Next::Give(Err(Jump::Raise(failure)))) if !failure.kind.is_some_and(|kind| self.catches(kind)) => {
                    self.decided_ending.absorb(&failure.cause);
                    break Stop::Failed(failure);
                }
                Some(Next::Give(Err(Jump::Skip(_)))) if !self.is_in_loop() => break Stop::Skipped,
                Some(Next::Give(flow)) => match self.tasks.pop() {
                    Some(task) => self.resume(&plan, task, flow),
                    None => break Stop::Done,
                },
                Some(Next::Print(text, label)) => {
                    self.next = Some(Next::Give(Ok(none())));
                    break Stop::Printed(text, label);
                }
                Some(Next::Request(wanted)) => break Stop::Wants(*wanted),
                None => self.fatal(plan.root(), "the engine was run with no reply to its request"),
            };
            self.next = Some(next);
        };
        *fuel = fuel.saturating_sub(self.steps - start);
        stop
    }

    fn enter(&mut self, plan: &Plan, id: StepId) -> Next {
        self.steps += 1;
        if self.steps > self.step_limit {
            return self.fail(id, Fault::bound("steps", self.step_limit), &Label::default());
        }
        match plan.step(id) {
            step if let Some(value) = self.leaf(step) => Next::Give(Ok(value)),
            Step::Load(var) => self.unbound(id, *var),
            Step::Block(_) => self.resume(plan, Task::Block(id, 0), Ok(none())),
            _ => self.gather(plan, id, 0),
        }
    }

    /// The value of a literal, or of a bound variable.
    #[inline]
    fn leaf(&self, step: &Step) -> Option<Value> {
        match step {
            Step::Literal(literal) => Some(Value::plain(literal.into())),
            Step::Load(var) => self.store.get(*var).cloned(),
            _ => None,
        }
    }

    fn resume(&mut self, plan: &Plan, task: Task, flow: Flow) -> Next {
        match (task, flow) {
            (Task::Region(region), flow) => self.leave(plan, region, flow),
            (Task::Block(id, done), Ok(value)) => match plan.step(id) {
                Step::Block(steps) if let Some(&step) = steps.get(done) => {
                    // However its last step ends, so does the block.
                    self.tasks.extend((done + 1 < steps.len()).then(|| Task::Block(id, done + 1)));
                    Next::Enter(step)
                }
                _ => Next::Give(Ok(value)),
            },
            (Task::Operands(id, done), Ok(value)) => {
                self.store.push(value);
                self.gather(plan, id, done + 1)
            }
            (Task::Operands(_, done), jump) => {
                self.store.pop(done);
                Next::Give(jump)
            }
            (Task::Block(..) | Task::Reply(..), flow) => Next::Give(flow),
        }
    }

    /// Evaluates a step's next operand, or performs the step once it has them all.
    fn gather(&mut self, plan: &Plan, id: StepId, mut done: usize) -> Next {
        let step = plan.step(id);
        while let Some(operand) = operand(step, done) {
            // Most operands are leaves, which need no task.
            let Some(value) = self.leaf(plan.step(operand)).filter(|_| self.steps < self.step_limit) else {
                self.tasks.push(Task::Operands(id, done));
                return Next::Enter(operand);
            };
            self.store.push(value);
            (self.steps, done) = (self.steps + 1, done + 1);
        }
        let (mut stack, first) = self.store.lend(done);
        let next = self.perform(plan, id, stack.get_mut(first..).unwrap_or_default());
        self.store.give_back(stack, first);
        next
    }

    fn perform(&mut self, plan: &Plan, id: StepId, operands: &mut [Value]) -> Next {
        let mut only = || operands.first_mut().map_or_else(none, take);
        match plan.step(id) {
            Step::Assign(var, _) => {
                self.store.set(*var, Some(only()));
                Next::Give(Ok(none()))
            }
            Step::If { then, otherwise, .. } => self.branch(plan, &only(), *then, *otherwise),
            Step::For { var, body, .. } => self.start_loop(plan, id, *body, Some((*var, only()))),
            Step::Loop { body } => self.start_loop(plan, id, *body, None),
            Step::Scope { .. } => self.start_scope(plan, id, None, operands),
            Step::Invoke { site, scope, .. } => self.start_scope(plan, *scope, Some(*site), operands),
            Step::Try { body, .. } => self.start_try(id, *body),
            Step::Break => Next::Give(Err(Jump::Break)),
            Step::Continue => Next::Give(Err(Jump::Continue)),
            Step::Return(_) => Next::Give(Err(Jump::Return(only()))),
            Step::Raise { .. } => self.raise(id, only()),
            Step::Print(_) => match only() {
                Value { data: Data::Str(text), label } => {
                    Next::Print(text, label.join(&self.control.label()).computed())
                }
                _ => self.unknown(),
            },
            Step::Apply(op, _) => self.apply(id, op, operands),
            Step::Update { var, path, mutation, .. } => self.update(id, *var, path.len(), *mutation, operands),
            Step::Call { site, .. }
            | Step::Extract { site, .. }
            | Step::Choose { site, .. }
            | Step::Follow { site, .. }
            | Step::Now { site } => self.request(plan, id, *site, operands.iter_mut().map(take).collect()),
            Step::Literal(_) | Step::Load(_) | Step::Block(_) => Next::Enter(id),
        }
    }

    fn charge(&mut self, bytes: usize) {
        self.steps = self.steps.saturating_add((bytes / BYTES_PER_STEP) as u64);
    }

    /// Ends an operation. `risk` says what decided whether it failed, and `quoted` what its message could quote.
    fn conclude(
        &mut self,
        id: StepId,
        result: Result<Value, Fault>,
        risk: impl FnOnce() -> Label,
        quoted: impl FnOnce() -> Label,
    ) -> Next {
        match result.and_then(|value| self.store.admit(&value).map(|()| value)) {
            Ok(value) => {
                self.control.could_fail(risk);
                Next::Give(Ok(value))
            }
            Err(fault) => self.fail(id, fault, &risk().join(&quoted())),
        }
    }

    /// Fails because of what `label` covers.
    fn fail(&mut self, id: StepId, fault: Fault, label: &Label) -> Next {
        let (kind, limit, message) = match fault {
            Fault::Raise(kind, message) => (Some(kind), None, message),
            Fault::Fatal(message) => (None, None, message),
            Fault::Bound(limit, message) => (None, Some(limit), message),
        };
        self.throw(id, kind, limit, Arc::new(message), label.computed(), false)
    }

    fn raise(&mut self, id: StepId, value: Value) -> Next {
        match value.data {
            Data::Error(kind, message) => self.throw(id, Some(kind), None, message, value.label, true),
            Data::Unknown => Next::Give(Err(Jump::Lost)),
            _ => self.fail(id, Fault::type_error("exceptions must derive from BaseException"), &value.kind()),
        }
    }

    fn throw(
        &mut self,
        id: StepId,
        kind: Option<Exception>,
        limit: Option<&'static str>,
        message: Arc<String>,
        label: Label,
        deliberate: bool,
    ) -> Next {
        self.control.could_fail(|| label.clone());
        let cause = self.control.label().join(&label.influence());
        let failure =
            PlanFailure { line: self.plan.line(id), kind, limit, deliberate, unbound: false, message, label, cause };
        Next::Give(Err(Jump::Raise(Box::new(failure))))
    }

    fn fatal(&mut self, id: StepId, message: impl Into<String>) -> Next {
        self.fail(id, Fault::Fatal(message.into()), &Label::default())
    }

    /// An unbound variable has no label that says why it is unbound. So no plan may catch this, and anyone may have
    /// caused it.
    fn unbound(&mut self, id: StepId, var: Var) -> Next {
        let name = self.plan.variable_name(var);
        let cause = Label::untrusted(&format!("whatever left `{name}` with no value")).influence();
        Next::Give(Err(Jump::Raise(Box::new(PlanFailure {
            line: self.plan.line(id),
            kind: None,
            limit: None,
            deliberate: false,
            unbound: true,
            message: Arc::new(format!("`{name}` has no value here: the code that sets it did not run")),
            label: Label::default(),
            cause,
        }))))
    }
}

/// The `n`th step that is evaluated before `step` is performed.
fn operand(step: &Step, n: usize) -> Option<StepId> {
    let nth = |steps: &[StepId]| steps.get(n).copied();
    match step {
        Step::Assign(_, only)
        | Step::If { condition: only, .. }
        | Step::For { items: only, .. }
        | Step::Return(only)
        | Step::Raise { value: only, .. }
        | Step::Print(only)
        | Step::Follow { text: only, .. } => nth(&[*only]),
        Step::Apply(_, args) | Step::Invoke { args, .. } => nth(args),
        Step::Update { path, args, .. } => path.iter().chain(args).nth(n).copied(),
        Step::Call { args, .. } => args.get(n).map(|(_, arg)| *arg),
        Step::Extract { instruction, data, .. } => nth(&[*instruction, *data]),
        Step::Choose { instruction, options, data, .. } => nth(&[*instruction, *options, *data]),
        Step::Literal(_)
        | Step::Load(_)
        | Step::Block(_)
        | Step::Loop { .. }
        | Step::Break
        | Step::Continue
        | Step::Scope { .. }
        | Step::Try { .. }
        | Step::Now { .. } => None,
    }
}
