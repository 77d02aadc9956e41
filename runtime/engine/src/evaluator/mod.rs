//! The evaluator. It does no I/O and reads no clock: it stops with a request, and goes on when given the reply.
//!
//! Its whole state is plain data, so that nothing recurses and a copy of it can run ahead. The label rules are in
//! `value.rs` and `rules/`. The other files store values, hand them on and count bytes, and decide nothing about labels.

mod code;
mod contents;
mod data;
mod direct;
mod dispatch;
mod grow;
mod list;
mod lookahead;
mod loops;
mod memory;
mod message;
mod packed;
mod printed;
mod progress;
mod request;
mod rules;
mod table;
mod transcript;
mod validate;
mod value;

use std::collections::BTreeSet;
use std::sync::Arc;

use bactrian_graph::{Plan, StepId, Var};
use bactrian_label::{Influence, Label};

use self::code::Code;
pub use self::dispatch::apply_to_literals;
pub use self::list::List;
use self::memory::Memory;
pub use self::message::{EngineReply, EngineRequest, Exploration, FollowedText, Invocation, Query, Wanted};
pub use self::printed::Printed;
use self::rules::{Control, Decided, Outer, Raised};
pub use self::rules::{Looked, Remains};
pub use self::table::Table;
pub use self::value::Value;
use crate::fault::{Bounds, PlanFailure};
use crate::{Data, Text, cost};

/// A plan that is being run.
#[derive(Clone)]
pub struct Machine {
    plan: Plan,
    code: Arc<Code>,
    /// Whether the constructor of a model converts and checks. Only a plan from an old journal has it off.
    pub converts: bool,
    memory: Memory,
    control: Control,
    /// The label of each of the plan's literals.
    literals: Label,
    /// The tools of the plan that can have an effect.
    effectful: Arc<BTreeSet<String>>,
    decided: Decided,
    /// The `look` at which the plan has stopped, and its values.
    looked: Option<(StepId, Vec<Value>)>,
    /// What waits for the value of the current step, innermost last.
    continuations: Vec<Continuation>,
    next: Option<Next>,
    /// The turn of each loop and the site of each function call around the current step.
    path: Vec<u32>,
    steps: u64,
    step_limit: u64,
    /// The steps that the lookahead passed over, unable to tell whether they run.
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
    /// The plan got to its end.
    Done,
    /// The user skipped a call outside any loop, which ends the plan.
    Skipped,
    /// The plan came to a `look` on this line, which ends it.
    Looked(u32),
    /// No handler caught this.
    Failed(Box<PlanFailure>),
}

/// How a step ends.
type Flow = Result<Value, Jump>;

#[derive(Clone)]
pub(crate) enum Jump {
    Break,
    Continue,
    Return(Value),
    Raise(Box<Raised>),
    /// The user skipped a call that ran under this control.
    Skip(Influence),
    /// The lookahead cannot tell which way control goes.
    Lost,
}

#[derive(Clone)]
pub(crate) enum Next {
    Enter(StepId),
    Give(Flow),
    Print(Arc<String>, Label),
    Request(Box<Wanted>),
    Look(StepId),
}

#[derive(Clone)]
enum Continuation {
    /// A step with this many of its operands on the stack.
    Operands(StepId, usize),
    /// A block, and how many of its steps have run.
    Block(StepId, usize),
    /// A request, and its operands.
    Reply(StepId, Vec<Value>),
    /// The sum at this step, and the text that goes in front of it.
    Head(StepId, Text),
    Region(Region),
}

/// A region that is being run, with the parts of the control around it that it has set aside.
#[derive(Clone)]
pub(crate) enum Region {
    Branch { arms: [StepId; 2], decider: Influence, branch: Influence },
    Loop(Box<Loop>),
    Scope { step: StepId, invoked: bool, outer: Outer, returned: Influence },
    Try { step: StepId, branch: Influence, raised: Influence, in_try: bool },
}

#[derive(Clone)]
pub(crate) struct Loop {
    step: StepId,
    body: StepId,
    /// The loop's variable, its items, and the label around them.
    over: Option<(Var, Arc<List>, Label)>,
    /// What decided the order of the items, and which are missing.
    missing: Influence,
    /// What decided that the loop runs.
    around: Influence,
    /// What decided that the current turn runs.
    turn: Influence,
    turns: usize,
    outer: Outer,
}

#[inline]
fn none() -> Value {
    Value::literal(Data::None)
}

#[inline]
fn take(value: &mut Value) -> Value {
    std::mem::replace(value, none())
}

impl Machine {
    /// A machine at the start of `plan`, all of which runs under `control`, and whose literals have this label.
    pub fn new(
        plan: Plan,
        bounds: impl Into<Bounds>,
        control: &Influence,
        literals: Label,
        effectful: BTreeSet<String>,
    ) -> Self {
        let bounds = bounds.into();
        Self {
            memory: Memory::new(plan.variable_count(), bounds),
            control: Control::under(control),
            effectful: Arc::new(effectful),
            code: Arc::new(Code::new(plan.clone(), &literals)),
            literals,
            decided: Decided::NOTHING,
            looked: None,
            continuations: Vec::new(),
            next: Some(Next::Enter(plan.root())),
            path: Vec::new(),
            steps: 0,
            step_limit: bounds.steps,
            passed_over: Vec::new(),
            converts: true,
            plan,
        }
    }

    /// The plan that it runs.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The steps that it has been charged so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Binds a variable that an earlier plan has left.
    pub fn bind(&mut self, var: Var, value: Value) {
        self.memory.set(var, Some(value));
    }

    #[inline]
    fn charge(&mut self, bytes: usize) {
        self.steps = self.steps.saturating_add((bytes / cost::BYTES_PER_STEP) as u64);
    }

    /// Pays for copying a value that had a second holder when it was changed.
    #[inline]
    fn charge_copy(&mut self, bytes: usize) {
        let bytes = self.memory.paid_part(bytes);
        self.charge(bytes);
    }

    /// Pays for unbinding or relabelling this many variables.
    fn charge_variables(&mut self, count: usize) {
        self.steps += (count / cost::VARIABLES_PER_STEP) as u64;
    }
}
