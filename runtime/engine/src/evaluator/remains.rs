//! What a plan leaves for the next one, wherever it stopped, and the labels that go with it.

use std::collections::{BTreeSet, HashSet};

use bactrian_planner::{Step, StepId, Var, Variable};
use bactrian_policy::Label;

use super::{Machine, Task};
use crate::value::Value;

pub struct Remains {
    /// The variables that the plan could have bound by the statement at which it stopped. Nothing else about the data
    /// decides which these are, so one may have no value.
    pub variables: Vec<(Variable, Option<Value>)>,
    /// What decided where and how the plan stopped.
    pub ending: Label,
    /// What decided which of its effects were sent.
    pub effects: Label,
    /// What decided which of its prints ran.
    pub prints: Label,
    /// The lines that have a call with an effect.
    pub effect_lines: BTreeSet<u32>,
    /// Those of them that could have run, or run again, had the plan gone on.
    pub lines_ahead: BTreeSet<u32>,
}

impl Remains {
    /// What decided all that the planner is told of a plan that left something undone.
    pub fn progress(&self) -> Label {
        self.ending.join(&self.effects)
    }
}

impl Machine {
    pub fn end(&self) -> Remains {
        self.remains(&self.decided_ending)
    }

    /// `cause` is what decided that the plan stops here, beyond its control and the request that it waits on.
    pub fn remains(&self, cause: &Label) -> Remains {
        let mut ending = self.control.label().join(&cause.influence());
        if let Some(Task::Reply(_, operands)) = self.tasks.last() {
            ending.absorb_influence(&Value::deep_of(operands));
        }
        let (whole, mut variables) = (self.plan.footprint(self.plan.root()), Vec::new());
        let reached = self.reached_variables();
        for (variable, var) in self.plan.exports().iter().filter(|(_, var)| reached.contains(var)) {
            let mut value = self.store.get(*var).cloned();
            // In `to = "ann"; int(page); to = "bob"`, whoever wrote the page chose the value of `to`.
            if let Some(value) = value.as_mut().filter(|_| whole.changes(*var)) {
                value.pick(&ending);
            }
            variables.push((variable.clone(), value));
        }
        Remains {
            variables,
            ending,
            effects: self.decided_effects.clone(),
            prints: self.decided_prints.clone(),
            effect_lines: self.effect_lines(vec![self.plan.root()]),
            lines_ahead: self.effect_lines(self.steps_ahead()),
        }
    }

    /// The variables that the plan was given, and those that a top-level statement up to the current one could bind.
    fn reached_variables(&self) -> HashSet<Var> {
        let plan = &self.plan;
        let top = if let Step::Scope { body, .. } = plan.step(plan.root()) { *body } else { plan.root() };
        let mut statements = plan.step(top).children();
        for task in &self.tasks {
            match task {
                Task::Block(block, begun) if *block == top => statements.truncate(*begun),
                // A plan that stops inside `x = …` has not bound `x` there.
                Task::Operands(step, _)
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
        reached
    }

    fn steps_ahead(&self) -> Vec<StepId> {
        let mut ahead = Vec::new();
        for task in &self.tasks {
            match task {
                Task::Block(block, begun) => ahead.extend(self.plan.step(*block).children().into_iter().skip(*begun)),
                Task::Region(region) => ahead.extend(region.repeats()),
                Task::Reply(step, _) => ahead.push(*step),
                Task::Operands(..) => {}
            }
        }
        ahead
    }

    /// The lines of the calls with an effect in these steps, and in the functions that they call.
    fn effect_lines(&self, mut pending: Vec<StepId>) -> BTreeSet<u32> {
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
