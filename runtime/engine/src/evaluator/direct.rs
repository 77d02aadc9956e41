//! Evaluating a direct step at once. It goes to the same rules as any other, with its variables borrowed.

use bactrian_graph::{Step, StepId};
use smallvec::SmallVec;

use super::code::{Code, Form};
use super::value::Value;
use super::{Machine, Next};

/// The variables, which a direct step cannot change.
type Variables = [Option<Value>];

impl Machine {
    /// Gives the value of a direct step, or its failure.
    #[inline]
    pub(super) fn evaluate(&mut self, code: &Code, id: StepId) -> Next {
        self.steps += 1;
        match code.form(id) {
            Form::Literal(value) => Next::Give(Ok(value.clone())),
            Form::Variable(var) => match self.memory.get(*var) {
                Some(value) => Next::Give(Ok(value.clone())),
                None => self.unbound(id, *var),
            },
            _ => self.evaluate_operation(code, id),
        }
    }

    fn evaluate_operation(&mut self, code: &Code, id: StepId) -> Next {
        let (held, variables) = (self.memory.held(), self.memory.lend_variables());
        let next = self.operation(code, &variables, id);
        self.memory.give_back_variables(variables);
        self.memory.release_to(held);
        next
    }

    fn operation(&mut self, code: &Code, variables: &Variables, id: StepId) -> Next {
        let Step::Apply(op, operands) = code.plan.step(id) else { return Next::Enter(id) };
        if self.steps > self.step_limit {
            return self.out_of_steps(id);
        }
        match *operands.as_slice() {
            [] => self.apply(id, op, &[]),
            [only] => self.with(code, variables, only, |machine, only| machine.apply(id, op, &[only])),
            [first, second] => self.with(code, variables, first, |machine, first| {
                machine.with(code, variables, second, |machine, second| machine.apply(id, op, &[first, second]))
            }),
            _ => {
                let mut values = SmallVec::<[_; 4]>::new();
                for &operand in operands {
                    match self.with(code, variables, operand, |_, value| Next::Give(Ok(value.clone()))) {
                        Next::Give(Ok(value)) => values.push(value),
                        failure => return failure,
                    }
                }
                self.apply_to(id, op, &values)
            }
        }
    }

    /// Lends an operand's value to `then`, unless the operand fails.
    #[inline]
    fn with(
        &mut self,
        code: &Code,
        variables: &Variables,
        id: StepId,
        then: impl FnOnce(&mut Self, &Value) -> Next,
    ) -> Next {
        self.steps += 1;
        let computed;
        let value = match code.form(id) {
            Form::Literal(value) => value,
            Form::Variable(var) => match variables.get(var.index()) {
                Some(Some(value)) => value,
                _ => return self.unbound(id, *var),
            },
            _ => {
                let held = self.memory.held();
                computed = self.operation(code, variables, id);
                let Next::Give(Ok(value)) = &computed else { return computed };
                // Its own operands are gone, and it is held until the operation that it is for has ended.
                self.memory.release_to(held.saturating_add(value.data.size()));
                value
            }
        };
        then(self, value)
    }
}
