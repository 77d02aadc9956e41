//! How far a plan got, as far as its steps tell.

use std::collections::{BTreeSet, HashSet};

use bactrian_graph::{Step, StepId, Var};

use super::{Continuation, Machine, Region};

impl Machine {
    /// The exported variables that the plan was given, or that a top-level statement up to the current one could bind.
    pub(super) fn reached_exports(&self) -> Vec<Var> {
        let plan = &self.plan;
        let top = if let Step::Scope { body, .. } = plan.step(plan.root()) { *body } else { plan.root() };
        let mut statements = plan.step(top).children();
        for waiting in &self.continuations {
            match waiting {
                Continuation::Block(block, begun) if *block == top => statements.truncate(*begun),
                // A plan that stops inside `x = …` has not bound `x` there.
                Continuation::Operands(step, _)
                    if let Step::Assign(_, value) = plan.step(*step)
                        && statements.last() == Some(step) =>
                {
                    statements.pop();
                    statements.push(*value);
                }
                _ => {}
            }
        }
        let mut reached: HashSet<_> = plan.imports().iter().map(|(_, var)| *var).collect();
        reached.extend(plan.inputs().iter().map(|input| input.var));
        reached.extend(statements.into_iter().flat_map(|statement| &plan.footprint(statement).assigns));
        plan.exports().iter().copied().filter(|var| reached.contains(var)).collect()
    }

    pub(super) fn steps_ahead(&self) -> Vec<StepId> {
        let mut ahead = Vec::new();
        for waiting in &self.continuations {
            match waiting {
                Continuation::Block(block, begun) => {
                    ahead.extend(self.plan.step(*block).children().into_iter().skip(*begun))
                }
                Continuation::Region(Region::Loop(state)) => ahead.push(state.body),
                Continuation::Reply(step, _) => ahead.push(*step),
                Continuation::Region(_) | Continuation::Operands(..) | Continuation::Head(..) => {}
            }
        }
        ahead
    }

    /// The lines of the calls with an effect in these steps, and in the functions that they call.
    pub(super) fn effect_lines(&self, mut pending: Vec<StepId>) -> BTreeSet<u32> {
        let (mut lines, mut functions) = (BTreeSet::new(), HashSet::new());
        while let Some(id) = pending.pop() {
            let step = self.plan.step(id);
            match step {
                Step::Call { tool, .. } if self.effectful.contains(tool) => _ = lines.insert(self.plan.line(id)),
                Step::Follow { .. } => _ = lines.insert(self.plan.line(id)),
                Step::Invoke { scope, .. } if functions.insert(*scope) => pending.push(*scope),
                _ => {}
            }
            pending.extend(step.children());
        }
        lines
    }
}
