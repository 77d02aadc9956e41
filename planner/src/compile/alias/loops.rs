//! Loops, and the containers that must not change under them.

use bactrian_graph::{Literal, Op, Step, StepId, Var};

use super::Analysis;
use super::sharing::Holder;
use crate::compile::error::Result;

/// The step's operation and operands, if CPython would read those only as its items are taken.
pub(crate) fn view(step: &Step) -> Option<(&Op, &[StepId])> {
    match step {
        Step::Apply(op @ (Op::Keys | Op::Values | Op::Items | Op::Enumerate | Op::Zip | Op::Reversed), operands) => {
            Some((op, operands))
        }
        _ => None,
    }
}

impl Analysis<'_> {
    pub(super) fn for_loop(&mut self, id: StepId, var: Var, items: StepId, body: StepId) -> Result<()> {
        let mut containers = vec![];
        self.watch(items, &mut containers)?;
        let (all, outer_loops) = (Holder::Result(items), self.keyed_loops.len());
        let to_come = Holder::Result(id);
        if self.types.of(items).height() > 1 && self.types.variable(var).height() > 0 {
            self.take((all, 1), (to_come, 1));
        }
        self.release(items)?;
        self.keyed_loops.extend(self.keys_looped_over(var, items, body));
        self.repeat(body, true, |analysis| {
            let watched = containers.iter().map(|&container| Holder::Iterated(container));
            watched.chain([to_come]).try_for_each(|holder| analysis.require_current(holder, items))?;
            analysis.now.forget(Holder::Var(var));
            analysis.take((to_come, 1), (Holder::Var(var), 0));
            Ok(())
        })?;
        self.keyed_loops.truncate(outer_loops);
        containers.into_iter().for_each(|container| self.now.forget(Holder::Iterated(container)));
        self.now.forget(to_come);
        if self.draft.name(var).is_none() {
            self.now.forget(Holder::Var(var));
        }
        Ok(())
    }

    /// Runs the step that gives a loop's items, and watches each container that CPython would read as the loop goes.
    pub(super) fn watch(&mut self, items: StepId, containers: &mut Vec<StepId>) -> Result<()> {
        let Some((op, operands)) = view(&self.draft[items].step) else {
            self.visit(items)?;
            self.now.forget(Holder::Iterated(items));
            self.flow((Holder::Result(items), 0), (Holder::Iterated(items), 0));
            containers.push(items);
            return Ok(());
        };
        self.now.forget(Holder::Result(items));
        operands.iter().try_for_each(|&operand| self.watch(operand, containers))?;
        self.operation(items, op, operands);
        operands.iter().try_for_each(|&operand| self.release(operand))
    }

    /// The step that gives the container and the variable that takes each key, if the loop is `for key in d`,
    /// `for key in d.keys()`, `for key, value in d.items()` or `for key, item in enumerate(a_list)`, and its body
    /// leaves `key` alone.
    fn keys_looped_over(&self, var: Var, items: StepId, body: StepId) -> Option<(StepId, Var)> {
        let untouched = |key, steps: &[StepId]| steps.iter().all(|&step| !self.draft[step].footprint.changes(key));
        let gives_keys = |op: &Op, operands: &[StepId]| match (op, operands) {
            (Op::Enumerate, &[list, start]) => {
                self.types.of(list).is("list") && self.draft.literal(start) == Some(&Literal::Int(0))
            }
            _ => *op == Op::Items,
        };
        match &self.draft[items].step {
            Step::Apply(op, dict) if gives_keys(op, dict) && self.draft.name(var).is_none() => {
                let [unpacking, rest] = *self.draft[body].step.children() else { return None };
                let [parts, first, second] = *self.draft[unpacking].step.children() else { return None };
                let (Step::Assign(_, parts), Step::Assign(key, _)) = (&self.draft[parts].step, &self.draft[first].step)
                else {
                    return None;
                };
                let Step::Apply(Op::Unpack { star: None, .. }, pair) = &self.draft[*parts].step else { return None };
                let of_item = self.draft[*pair.first()?].step == Step::Load(var);
                (of_item && untouched(*key, &[second, rest])).then_some((*dict.first()?, *key))
            }
            Step::Apply(Op::Keys, dict) => untouched(var, &[body]).then_some((*dict.first()?, var)),
            _ => (self.types.of(items).is("dict") && untouched(var, &[body])).then_some((items, var)),
        }
    }

    /// Whether the holder is a loop over the keys of `dict`, and `key` is its current key. To set that adds no key.
    pub(super) fn is_at_key(&self, holder: Holder, dict: Var, key: StepId) -> bool {
        self.keyed_loops.iter().any(|&(looped, current)| {
            holder == Holder::Iterated(looped)
                && self.draft[looped].step == Step::Load(dict)
                && self.variable_behind(key) == Some(current)
        })
    }

    /// The variable whose value the step gives, seen through temporaries and parameters.
    pub(super) fn variable_behind(&self, step: StepId) -> Option<Var> {
        let Step::Load(var) = self.draft[step].step else { return None };
        Some(self.copies.get(&var).copied().flatten().unwrap_or(var))
    }

    /// Runs a loop's body until nothing new could be so at its start.
    pub(super) fn repeat(
        &mut self,
        body: StepId,
        can_end: bool,
        begin: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(mut start) = self.fork() else { return Ok(()) };
        let outer = (self.exits.breaks.take(), self.exits.continues.take());
        loop {
            begin(self)?;
            self.visit(body)?;
            self.now.forget(Holder::Result(body));
            let continued = self.exits.continues.take();
            self.arrive(continued);
            self.spend(start.size() + self.now.size());
            if !self.leave().is_some_and(|end| start.join(&end)) {
                break;
            }
            self.arrive(Some(start.clone()));
        }
        let broken = self.exits.breaks.take();
        (self.exits.breaks, self.exits.continues) = outer;
        self.arrive(can_end.then_some(start));
        self.arrive(broken);
        Ok(())
    }
}
