//! Evaluating a direct step at once. It goes to the same rules as any other, with its variables borrowed.

use std::borrow::Cow;

use bactrian_graph::{Step, StepId};
use smallvec::SmallVec;

use super::code::{Code, Form};
use super::value::Value;
use super::{Machine, Next};

/// A step's value, or what happens in its place.
type Evaluated<'a> = Result<Cow<'a, Value>, Next>;

impl Machine {
    /// The value of a direct step.
    #[inline]
    pub(super) fn evaluate(&mut self, code: &Code, id: StepId) -> Result<Value, Next> {
        let (held, variables) = (self.memory.held(), self.memory.lend_variables());
        let value = self.operand(code, &variables, id).map(Cow::into_owned);
        self.memory.give_back_variables(variables);
        self.memory.release_to(held);
        value
    }

    #[inline]
    fn operand<'a>(&mut self, code: &'a Code, variables: &'a [Option<Value>], id: StepId) -> Evaluated<'a> {
        self.steps += 1;
        match code.form(id) {
            Form::Literal(value) => Ok(Cow::Borrowed(value)),
            Form::Variable(var) => match variables.get(var.index()) {
                Some(Some(value)) => Ok(Cow::Borrowed(value)),
                _ => Err(self.unbound(id, *var)),
            },
            Form::Operation(_) | Form::Indirect => {
                let held = self.memory.held();
                let next = self.operation(code, variables, id).unwrap_or_else(|next| next);
                self.memory.release_to(held);
                let Next::Give(Ok(value)) = next else { return Err(next) };
                // It is held until the operation that it is for has ended.
                self.memory.hold(value.data.size());
                Ok(Cow::Owned(value))
            }
        }
    }

    fn operation(&mut self, code: &Code, variables: &[Option<Value>], id: StepId) -> Result<Next, Next> {
        self.check_steps(id)?;
        let Step::Apply(op, operands) = code.plan.step(id) else { return Ok(Next::Enter(id)) };
        Ok(match *operands.as_slice() {
            [only] => {
                let only = self.operand(code, variables, only)?;
                self.apply(id, op, &[&only])
            }
            [first, second] => {
                let first = self.operand(code, variables, first)?;
                let second = self.operand(code, variables, second)?;
                self.apply(id, op, &[&first, &second])
            }
            _ => {
                let mut values = SmallVec::<[_; 4]>::new();
                for &operand in operands {
                    values.push(self.operand(code, variables, operand)?);
                }
                self.apply(id, op, &values.iter().map(Cow::as_ref).collect::<SmallVec<[_; 4]>>())
            }
        })
    }
}
