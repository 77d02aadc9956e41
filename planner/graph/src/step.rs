//! The steps that a plan is made of.
//!
//! The compiler lowers all of Python's sugar to these few, so the engine needs label rules for nothing else. A
//! comprehension is a loop that appends, `and` is an `If`, and `while` is a `Loop` that breaks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Exception, Literal, Mutation, Op};

/// A step's place in its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StepId(pub u32);

impl StepId {
    /// Its number, below the plan's count of steps.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A variable. Nothing recurses, so each variable of each function has one place for the whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Var(pub u32);

impl Var {
    /// Its number, below the plan's count of variables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a call in a run's addresses: its rank among all the call expressions in the source, by where each ends.
///
/// Journals store it, so it depends on the source alone and never on how the compiler lowers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site(pub u32);

/// One step. Each gives a value, which is `None` where nothing else is said. Operands are evaluated in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Step {
    /// Gives the literal.
    Literal(Literal),
    /// Gives the variable's value. If it is unbound the run fails, and no `Try` catches that.
    Load(Var),
    /// Binds the variable.
    Assign(Var, StepId),
    /// Runs the steps in order, and gives the value of the last.
    Block(Vec<StepId>),
    /// Gives the result of a pure operation.
    Apply(Op, Vec<StepId>),
    /// Rebinds `var` to a copy in which `var[path[0]][path[1]]…` has been changed, and gives what the mutation gives.
    Update { var: Var, path: Vec<StepId>, mutation: Mutation, args: Vec<StepId> },
    /// Gives the value of one arm, by the truth of the condition.
    If { condition: StepId, then: StepId, otherwise: StepId },
    /// Runs the body once for each item of a list, tuple, set, dict or string.
    For { var: Var, items: StepId, body: StepId },
    /// Runs the body until it breaks.
    Loop { body: StepId },
    /// Leaves the innermost loop. Never crosses a `Scope`.
    Break,
    /// Ends the innermost loop's turn. Never crosses a `Scope`.
    Continue,
    /// Unbinds `locals` other than `parameters`, runs the body, and gives what it returns or else the body's value.
    /// `locals` includes `parameters`. It stands inline, with no parameters, or is the target of an `Invoke`.
    Scope { parameters: Vec<Var>, locals: Vec<Var>, body: StepId },
    /// Binds a `Scope`'s parameters, one argument each, and runs it. The scope is not one of this step's children.
    Invoke { site: Site, scope: StepId, args: Vec<StepId> },
    /// Leaves the innermost `Scope` with a value.
    Return(StepId),
    /// Raises an exception value. `kind` is its class, where the compiler knows it.
    Raise { kind: Option<Exception>, value: StepId },
    /// Runs the body, and if that raises, the first handler that matches.
    Try { body: StepId, handlers: Vec<Handler> },
    /// Adds a string to the answer.
    Print(StepId),
    /// Calls a tool, by its name in the catalogue. `spelled_out`: every argument is written as a literal at the
    /// call, and the call can run only once. The verifier sets that, whatever it is given. An argument that is named
    /// in `optional` is left out if it is `None`. `on_menu`: it is an entry of an `explore`, and the plan fixes none of it.
    Call {
        site: Site,
        tool: String,
        args: Vec<(String, StepId)>,
        optional: Vec<String>,
        on_menu: bool,
        spelled_out: bool,
    },
    /// Has the quarantine read `data`, for a value under a JSON Schema that has no `$ref`. A string whose `format` is
    /// `date`, `date-time` or `time` becomes that type. Null raises `NotFound` unless `optional`.
    Extract { site: Site, instruction: StepId, data: StepId, schema: Arc<Json>, optional: bool },
    /// Has the quarantine pick one of `options`. `data` gives `None` where the plan has none.
    Choose { site: Site, instruction: StepId, options: StepId, data: StepId },
    /// One round of `explore`: has the quarantine say which calls on the `menu` to make next. The operands are the goal,
    /// the data, the most rounds, the calls of each round so far, and a pair of its number and outcome for each call.
    /// Gives the calls and the result, which is `None` until there are no calls, and then is as for `Extract`.
    Explore { site: Site, operands: [StepId; 5], menu: Arc<Json>, schema: Arc<Json>, optional: bool },
    /// Ends the plan, so that the next one can be written from what the planner may know of these values.
    Look { site: Site, values: Vec<(String, StepId)> },
    /// Asks the user to endorse a text, then plans and runs it.
    Follow { site: Site, text: StepId },
    /// Gives the current `datetime`, aware of the user's zone.
    Now { site: Site },
}

/// One `except` clause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handler {
    /// The classes that it catches, with their subclasses.
    pub kinds: Vec<Exception>,
    /// Where the exception goes.
    pub var: Var,
    /// What runs.
    pub body: StepId,
}

impl Handler {
    /// Whether it catches an exception of this class.
    pub fn catches(&self, kind: Exception) -> bool {
        self.kinds.iter().any(|&caught| kind.is_a(caught))
    }
}

impl Step {
    /// The scope that this step invokes.
    pub fn invoked(&self) -> Option<StepId> {
        if let Self::Invoke { scope, .. } = self { Some(*scope) } else { None }
    }

    /// The steps nested in this one, in the order in which they stand.
    pub fn children(&self) -> Vec<StepId> {
        match self {
            Self::Literal(_) | Self::Load(_) | Self::Break | Self::Continue | Self::Now { .. } => vec![],
            Self::Assign(_, only)
            | Self::Return(only)
            | Self::Print(only)
            | Self::Raise { value: only, .. }
            | Self::Loop { body: only }
            | Self::Scope { body: only, .. }
            | Self::Follow { text: only, .. } => vec![*only],
            Self::Block(steps) | Self::Apply(_, steps) | Self::Invoke { args: steps, .. } => steps.clone(),
            Self::Update { path, args, .. } => path.iter().chain(args).copied().collect(),
            Self::If { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            Self::For { items, body, .. } => vec![*items, *body],
            Self::Try { body, handlers } => [*body].into_iter().chain(handlers.iter().map(|h| h.body)).collect(),
            Self::Explore { operands, .. } => operands.to_vec(),
            Self::Call { args, .. } | Self::Look { values: args, .. } => args.iter().map(|(_, arg)| *arg).collect(),
            Self::Extract { instruction, data, .. } => vec![*instruction, *data],
            Self::Choose { instruction, options, data, .. } => vec![*instruction, *options, *data],
        }
    }
}
