//! Functions that can neither share an object nor change one, such as most properties and `__repr__`s.
//!
//! What such a function does is the same at every call, so the analysis follows it only once. Otherwise a few that call
//! each other from loops would use up its allowance.

use std::collections::HashSet;

use bactrian_graph::{Step, StepId, Var};

use crate::compile::draft::Draft;
use crate::compile::infer::Types;

/// The scopes that give nothing mutable, raise nothing, and use nothing mutable but their arguments, which they only read.
pub(super) fn scopes(draft: &Draft, types: &Types) -> HashSet<StepId> {
    let invoked: HashSet<_> = draft.nodes.iter().filter_map(|node| node.step.invoked()).collect();
    let mut inert = HashSet::new();
    // A scope comes after all that it invokes.
    for scope in draft.ids().filter(|id| invoked.contains(id)) {
        if types.of(scope).height() == 0 && only_reads(draft, types, scope, &inert) {
            inert.insert(scope);
        }
    }
    inert
}

fn only_reads(draft: &Draft, types: &Types, scope: StepId, inert: &HashSet<StepId>) -> bool {
    let (mut pending, mut locals, mut filled) = (vec![scope], HashSet::<Var>::new(), HashSet::new());
    let is_immutable = |var: Var| types.variable(var).height() == 0;
    while let Some(id) = pending.pop() {
        let step = &draft[id].step;
        let is_harmless = match step {
            Step::Scope { locals: own, .. } => {
                locals.extend(own);
                true
            }
            Step::Load(var) => locals.contains(var) || is_immutable(*var),
            // What a comprehension fills has no other name until it is full.
            Step::Assign(var, value) if draft.starts_a_list(*var, *value) => {
                filled.insert(*var);
                locals.contains(var)
            }
            Step::Assign(var, _) => locals.contains(var) && (is_immutable(*var) || !draft[id].in_place),
            Step::Update { var, path, .. } => {
                locals.contains(var) && (is_immutable(*var) || (filled.contains(var) && path.is_empty()))
            }
            Step::Invoke { scope, .. } => inert.contains(scope),
            Step::Raise { .. } => false,
            _ => true,
        };
        if !is_harmless {
            return false;
        }
        pending.extend(step.children().into_iter().rev());
    }
    true
}
