//! `s = s + x`, `xs = xs + page` and `seen |= {x}`, with no copy of what was there.
//! The value and its labels are the same as with one.

use std::sync::Arc;

use bactrian_graph::{Mutation, Op, Plan, Step, StepId};
use smallvec::SmallVec;

use super::value::Value;
use super::{Continuation, Machine, Next, cost, rules, take};
use crate::text::Text;
use crate::{Data, library};

/// Copying a shorter text costs less than setting it aside.
const LONG_TEXT: usize = 64;

impl Machine {
    /// Performs a sum whose operands are the last `count` on the stack.
    pub(super) fn add(&mut self, plan: &Plan, id: StepId, op: &Op, count: usize) -> Next {
        let (mut stack, first) = self.memory.lend(count);
        let mut operands: SmallVec<[_; 2]> = stack.drain(first..).collect();
        self.memory.give_back(stack, first);
        match operands.as_mut_slice() {
            [Value { data: Data::Str(head), .. }, ..] if head.len() >= LONG_TEXT => self.set_aside(plan, id, head),
            [old, more] if rules::can_grow(op, old, more) && self.has_room_to_grow(old, more) => {
                return self.grow(plan, id, take(old), more);
            }
            _ => {}
        }
        let mut next = self.apply_to(id, op, &operands);
        if let Next::Give(Ok(Value { data: Data::List(sum), .. })) = &mut next {
            Arc::make_mut(sum).note_sum();
        }
        next
    }

    /// In `s = s + a + b`, `s` must stay as it is until `b` is known, since that can fail. So the sums are made with an
    /// empty text that has the label of `s`. No label and no exception of theirs depends on what a text says.
    fn set_aside(&mut self, plan: &Plan, id: StepId, head: &mut Text) {
        let is_outer_sum = |waiting: &&Continuation| matches!(waiting, Continuation::Operands(step, 0) if matches!(plan.step(*step), Step::Apply(Op::Add, _)));
        let outermost = self.continuations.len() - self.continuations.iter().rev().take_while(is_outer_sum).count();
        if !matches!(self.continuations.get(outermost.wrapping_sub(1)), Some(Continuation::Head(..))) {
            self.continuations.insert(outermost, Continuation::Head(id, std::mem::replace(head, Text::EMPTY)));
        }
    }

    /// Puts the text that was set aside in front of what its sums gave.
    pub(super) fn prepend(&mut self, plan: &Plan, id: StepId, head: Text, mut sum: Value) -> Next {
        if let Data::Str(tail) = &sum.data {
            if let Err(fault) = self.memory.room().for_bytes(head.size().saturating_add(sum.data.size())) {
                return self.fail(id, fault, &sum.label);
            }
            let mut whole = Data::Str(head);
            if self.memory.is_too_costly(&whole) {
                return self.unknown();
            }
            self.vacate(plan, &whole);
            self.charge_copy(cost::of_change(&whole));
            if let Data::Str(head) = &mut whole {
                head.push_str(tail);
            }
            sum.data = whole;
        }
        Next::Give(Ok(sum))
    }

    fn has_room_to_grow(&self, old: &Value, more: &Value) -> bool {
        let bytes = old.data.size().saturating_add(more.data.size());
        self.memory.room().for_bytes(bytes).is_ok() && !self.memory.is_too_costly(&old.data)
    }

    fn grow(&mut self, plan: &Plan, id: StepId, old: Value, more: &Value) -> Next {
        self.vacate(plan, &old.data);
        self.charge_copy(cost::of_change(&old.data));
        let risk = Value::deep_of([&old, more]);
        let (sum, relabelled) = rules::grow(old, more, self.memory.room());
        self.charge(cost::of_copies(relabelled).saturating_add(cost::of_copy(&more.data)));
        self.conclude(id, sum, || risk, &[])
    }

    /// If the next step stores a value in place of `old`, this empties that place.
    fn vacate(&mut self, plan: &Plan, old: &Data) {
        let Some(&Continuation::Operands(store, done)) = self.continuations.last() else { return };
        let var = match plan.step(store) {
            Step::Assign(var, _) => *var,
            Step::Update { var, path, mutation: Mutation::SetItem, .. } if done == path.len() + 1 => *var,
            _ => return,
        };
        if self.memory.get(var).is_some_and(|target| !self.memory.is_too_costly(&target.data)) {
            let path = self.memory.last_operands(done).to_vec();
            self.memory.change(var, |target, _| vacate(target, &path, old));
        }
    }
}

fn vacate(target: &mut Value, path: &[Value], old: &Data) {
    let [key, rest @ ..] = path else {
        let is_old = match (&target.data, old) {
            (Data::Str(ours), Data::Str(old)) => ours.is(old),
            (Data::List(ours), Data::List(old)) => Arc::ptr_eq(ours, old),
            (Data::Set(ours), Data::Set(old)) => Arc::ptr_eq(ours, old),
            _ => false,
        };
        if is_old {
            target.data = Data::None;
        }
        return;
    };
    let inside = |part: &mut Value| vacate(part, rest, old);
    _ = match &mut target.data {
        Data::Dict(dict) => Arc::make_mut(dict).change(&key.data, inside),
        Data::List(list) => {
            let position = library::position("list", list.len(), &key.data).ok();
            position.and_then(|position| Arc::make_mut(list).change(position, inside))
        }
        _ => None,
    };
}
