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
    Indirect,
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
            Form::Indirect => DEEPEST,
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
