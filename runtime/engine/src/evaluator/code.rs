//! What is worked out once about a plan's steps, so that running them is cheap.

use bactrian_graph::{Function, Mutation, Op, Plan, Step, StepId};
use bactrian_label::Label;

use super::value::Value;

/// How deeply the operations of one direct step may nest. Evaluating it takes stack in step with this.
const DEEPEST: u8 = 8;

/// A plan, with the form of each step.
pub(super) struct Code {
    pub plan: Plan,
    forms: Vec<Form>,
}

/// A step is *direct* if it is a literal, a variable, or an operation on direct steps. It cannot wait or change a
/// variable, so it needs no continuation, and can borrow its operands.
pub(super) enum Form {
    Literal(Value),
    Variable(bactrian_graph::Var),
    /// An operation, and how deeply it nests.
    Operation(u8),
    /// Any other step whose one or two operands are direct. It needs no stack for them.
    Simple(StepId, Option<StepId>),
    Indirect,
}

impl Form {
    #[inline]
    pub fn is_direct(&self) -> bool {
        !matches!(self, Self::Simple(..) | Self::Indirect)
    }
}

impl Code {
    /// `literals` is the label of each literal.
    pub fn new(plan: Plan, literals: &Label) -> Self {
        let mut code = Self { plan: plan.clone(), forms: Vec::with_capacity(plan.step_count()) };
        // A step comes after all those that it contains.
        for (step, _) in &plan.as_unverified().steps {
            let form = match step {
                Step::Literal(literal) => Form::Literal(Value::new(literal.into(), literals.clone())),
                Step::Load(var) => Form::Variable(*var),
                Step::Apply(_, operands) => match operands.iter().map(|&operand| code.depth(operand)).max() {
                    Some(DEEPEST) => Form::Indirect,
                    deepest => Form::Operation(deepest.unwrap_or(0) + 1),
                },
                _ => Form::Indirect,
            };
            code.forms.push(form);
            for id in growing_sums(&plan, step) {
                if let Some(form) = code.forms.get_mut(id.index()) {
                    *form = Form::Indirect;
                }
            }
            let is_direct = |id: StepId| code.form(id).is_direct();
            if let (Step::Apply(..), _) | (_, Some(_)) = (step, operand(step, 2)) {
                continue;
            }
            if let (Some(first), second) = (operand(step, 0), operand(step, 1))
                && is_direct(first)
                && second.is_none_or(is_direct)
                && let Some(form) = code.forms.last_mut()
            {
                *form = Form::Simple(first, second);
            }
        }
        code
    }

    #[inline]
    pub fn form(&self, id: StepId) -> &Form {
        self.forms.get(id.index()).unwrap_or(const { &Form::Indirect })
    }

    fn depth(&self, id: StepId) -> u8 {
        match self.form(id) {
            Form::Literal(_) | Form::Variable(_) => 0,
            Form::Operation(depth) => *depth,
            Form::Simple(..) | Form::Indirect => DEEPEST,
        }
    }
}

/// Whether an operation can add to its first operand.
pub(super) fn is_sum(op: &Op) -> bool {
    matches!(op, Op::Add | Op::Or | Op::Compute(Function::Concatenate))
}

/// The sums in `s = s + a + b` or in `d[k] = d[k] + a`. They own their operands, so that `grow.rs` can add in place.
fn growing_sums(plan: &Plan, store: &Step) -> Vec<StepId> {
    let mut first = match store {
        Step::Assign(_, value) => *value,
        Step::Update { mutation: Mutation::SetItem, args, .. } if let Some(value) = args.last() => *value,
        _ => return Vec::new(),
    };
    let mut sums = Vec::new();
    while let Step::Apply(op, operands) = plan.step(first)
        && let Some(&operand) = operands.first()
    {
        if is_sum(op) {
            sums.push(first);
        } else if !matches!(op, Op::Index | Op::Get | Op::Field(_) | Op::Compute(Function::Format)) {
            break;
        }
        first = operand;
    }
    match (store, plan.step(first)) {
        (Step::Assign(var, _) | Step::Update { var, .. }, Step::Load(loaded)) if var == loaded => sums,
        _ => Vec::new(),
    }
}

/// The `n`th step that is evaluated before `step` is performed.
#[inline]
pub(super) fn operand(step: &Step, n: usize) -> Option<StepId> {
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
        Step::Explore { operands, .. } => nth(operands),
        Step::Call { args, .. } | Step::Look { values: args, .. } => args.get(n).map(|(_, arg)| *arg),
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
