//! A test for an empty list has no say in the turns of a loop over that list.
//!
//! ```python
//! if mails:                                    # every sender has a say in this
//!     for mail in mails:
//!         send(to=mail.sender, body="Thanks")  # and still, each of these is a reply
//! ```
//!
//! A turn runs only if its item is there, and then the list is not empty. So the turn runs in just the same cases as it
//! would with no test, and nobody gains a say or learns anything. With `if len(mails) > 3`, each reply asks.

use bactrian_graph::{Function, Literal, Op, Plan, Step, StepId, Var};
use bactrian_label::Influence;

use crate::evaluator::{Continuation, Machine, Region};

impl Machine {
    /// The conditions around the branch that holds the loop `step`, if that branch only tests whether it has items.
    pub(super) fn branch_without_test(&self, step: StepId) -> Option<&Influence> {
        let innermost = self.continuations.iter().rev().find(|waiting| matches!(waiting, Continuation::Region(_)))?;
        let Continuation::Region(Region::Branch { arms, branch, .. }) = innermost else { return None };
        let plan = &self.plan;
        let Step::For { items, .. } = plan.step(step) else { return None };
        let var = common_variable(plan, tested_for_emptiness(plan, condition_of(plan, *arms)?), *items)?;
        // After `if mails: mails = others`, the loop is over another list.
        if arms.iter().any(|arm| may_change(plan, *arm, var)) { None } else { Some(branch) }
    }
}

/// The condition of the `if` with these arms, which follows them in the plan. A handler has one step for both arms.
fn condition_of(plan: &Plan, arms @ [first, second]: [StepId; 2]) -> Option<StepId> {
    if first == second {
        return None;
    }
    let later = plan.as_unverified().steps.get(first.max(second).index()..)?;
    later.iter().find_map(|(step, _)| match step {
        Step::If { condition, then, otherwise } if [*then, *otherwise] == arms => Some(*condition),
        _ => None,
    })
}

/// The `x` of `x`, `not x`, `len(x) > 0` and the like.
fn tested_for_emptiness(plan: &Plan, mut step: StepId) -> StepId {
    loop {
        let Step::Apply(op, operands) = plan.step(step) else { return step };
        step = match (op, operands.as_slice()) {
            (Op::Not | Op::Truth | Op::Len, [only]) => *only,
            (Op::Compute(Function::Equal | Function::NotEqual | Function::Greater), [left, right])
                if matches!(plan.step(*right), Step::Literal(Literal::Int(0))) =>
            {
                *left
            }
            _ => return step,
        };
    }
}

/// The variable, if both steps load the same one, or the same field of it.
fn common_variable(plan: &Plan, mut one: StepId, mut other: StepId) -> Option<Var> {
    loop {
        match (plan.step(one), plan.step(other)) {
            (Step::Load(a), Step::Load(b)) if a == b => return Some(*a),
            (Step::Apply(Op::Field(a), of_a), Step::Apply(Op::Field(b), of_b)) if a == b => {
                (one, other) = (*of_a.first()?, *of_b.first()?);
            }
            _ => return None,
        }
    }
}

fn may_change(plan: &Plan, step: StepId, var: Var) -> bool {
    let code = plan.footprint(step);
    code.assigns.contains(&var) || code.appends.contains(&var)
}
