//! The variables and operands of a running plan, and the count of their bytes.

use bactrian_graph::Var;

use super::value::Value;
use crate::Data;
use crate::fault::{Bounds, Room};

/// The lookahead gives up on changing a value larger than this, which it would first have to copy.
const WORTH_COPYING: usize = 128 << 10;

#[derive(Clone)]
pub(super) struct Memory {
    variables: Box<[Option<Value>]>,
    operands: Vec<Value>,
    room: Room,
    frugal: bool,
    /// The bytes that may be copied for nothing before a change.
    free_copies: usize,
}

impl Memory {
    pub fn new(variables: usize, bounds: Bounds) -> Self {
        let variables = vec![None; variables].into();
        Self { variables, operands: Vec::new(), room: Room::new(bounds), frugal: false, free_copies: 0 }
    }

    pub fn be_frugal(&mut self) {
        self.frugal = true;
    }

    /// While the plan waited, a lookahead may have come to share any value. The plan must not pay for that.
    pub fn allow_copies(&mut self) {
        self.free_copies = self.room.held.saturating_mul(2);
    }

    /// How many bytes of a copy the plan pays for.
    #[inline]
    pub fn paid_part(&mut self, bytes: usize) -> usize {
        let free = bytes.min(self.free_copies);
        self.free_copies -= free;
        bytes - free
    }

    #[inline]
    pub fn room(&self) -> Room {
        self.room
    }

    #[inline]
    pub fn get(&self, var: Var) -> Option<&Value> {
        self.variables.get(var.index())?.as_ref()
    }

    /// Binds or unbinds a variable.
    #[inline]
    pub fn set(&mut self, var: Var, value: Option<Value>) {
        if let Some(slot) = self.variables.get_mut(var.index()) {
            let (added, removed) = (value.as_ref().map_or(0, size), slot.as_ref().map_or(0, size));
            self.room.held = self.room.held.saturating_add(added).saturating_sub(removed);
            *slot = value;
        }
    }

    /// Changes a variable's value in place. The room that `change` is given is for the whole of the new value.
    #[inline]
    pub fn change<T>(&mut self, var: Var, change: impl FnOnce(&mut Value, Room) -> T) -> Option<T> {
        let value = self.variables.get_mut(var.index())?.as_mut()?;
        self.room.held = self.room.held.saturating_sub(size(value));
        let given = change(value, self.room);
        self.room.held = self.room.held.saturating_add(size(value));
        Some(given)
    }

    /// A variable's value, for a change of label alone.
    #[inline]
    pub fn relabel(&mut self, var: Var) -> Option<&mut Value> {
        self.variables.get_mut(var.index())?.as_mut()
    }

    /// Like [`relabel`](Self::relabel), for a change to a container, which is copied if it is shared.
    #[inline]
    pub fn change_labels(&mut self, var: Var) -> Option<&mut Value> {
        if self.is_too_costly(&self.get(var)?.data) {
            self.set(var, Some(Value::literal(Data::Unknown)));
        }
        self.relabel(var)
    }

    #[inline]
    pub fn is_too_costly(&self, data: &Data) -> bool {
        self.frugal && data.size() > WORTH_COPYING
    }

    /// The variables, for a direct step to borrow from. It cannot change any.
    #[inline]
    pub fn lend_variables(&mut self) -> Box<[Option<Value>]> {
        std::mem::take(&mut self.variables)
    }

    #[inline]
    pub fn give_back_variables(&mut self, variables: Box<[Option<Value>]>) {
        self.variables = variables;
    }

    #[inline]
    pub fn held(&self) -> usize {
        self.room.held
    }

    /// Goes back to a count of bytes that comes from [`held`](Self::held).
    #[inline]
    pub fn release_to(&mut self, held: usize) {
        self.room.held = held;
    }

    #[inline]
    pub fn hold(&mut self, bytes: usize) {
        self.room.held = self.room.held.saturating_add(bytes);
    }

    #[inline]
    pub fn release(&mut self, bytes: usize) {
        self.room.held = self.room.held.saturating_sub(bytes);
    }

    #[inline]
    pub fn push(&mut self, value: Value) {
        self.hold(size(&value));
        self.operands.push(value);
    }

    pub fn last_operands(&self, count: usize) -> &[Value] {
        self.operands.get(self.operands.len().saturating_sub(count)..).unwrap_or_default()
    }

    /// Drops the last `count` operands.
    pub fn pop(&mut self, count: usize) {
        let (stack, first) = self.lend(count);
        self.give_back(stack, first);
    }

    /// The stack, and where its last `count` operands start. Those no longer count as held. A step uses them where they
    /// lie, and [`give_back`](Self::give_back) then drops them.
    #[inline]
    pub fn lend(&mut self, count: usize) -> (Vec<Value>, usize) {
        let stack = std::mem::take(&mut self.operands);
        let first = stack.len().saturating_sub(count);
        for operand in stack.iter().skip(first) {
            self.release(size(operand));
        }
        (stack, first)
    }

    #[inline]
    pub fn give_back(&mut self, mut stack: Vec<Value>, first: usize) {
        stack.truncate(first);
        self.operands = stack;
    }
}

#[inline]
fn size(value: &Value) -> usize {
    value.data.size()
}
