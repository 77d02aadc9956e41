//! The literals that a plan itself writes into a call's arguments. A text has one label, which cannot tell them apart
//! from a stranger's words beside them.
//!
//! ```python
//! page = fetch(url="https://a.example")
//! body = f"About {page}: see https://help.example"
//! send(to="bob", body=body)    # "bob", "About " and ": see https://help.example", but not "https://a.example"
//! ```

use std::collections::HashMap;
use std::sync::Arc;

use bactrian_graph::{Function, Literal, Mutation, Op, Plan, Step, StepId, Var};

/// The literals that are joined into the arguments of `call`, at the call or by way of variables.
pub fn own_words(plan: &Plan, call: &Step) -> Vec<Arc<String>> {
    let (mut words, mut pending, mut assigned) = (Vec::new(), call.children(), assignments(plan));
    while let Some(step) = pending.pop() {
        match plan.step(step) {
            Step::Literal(Literal::Str(text)) => words.push(text.clone()),
            Step::Load(var) => pending.extend(assigned.remove(var).unwrap_or_default()),
            Step::Apply(op, parts) if keeps_its_operands(op) => pending.extend(parts),
            _ => {}
        }
    }
    words
}

fn keeps_its_operands(op: &Op) -> bool {
    use Function::{Concatenate, Format, FormatTemplate, Join};
    matches!(op, Op::Add | Op::List | Op::Dict | Op::Compute(Concatenate | Format | FormatTemplate | Join))
}

/// The steps whose values are assigned or added to each variable.
fn assignments(plan: &Plan) -> HashMap<Var, Vec<StepId>> {
    let mut assigned = HashMap::<_, Vec<_>>::new();
    for (step, _) in &plan.as_unverified().steps {
        match step {
            Step::Assign(var, value) => assigned.entry(*var).or_default().push(*value),
            Step::Update { var, mutation: Mutation::AddAssign { .. } | Mutation::Append, args, .. } => {
                assigned.entry(*var).or_default().extend(args);
            }
            _ => {}
        }
    }
    assigned
}
