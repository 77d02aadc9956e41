//! The variables and operands of a running plan, and the count of their bytes.

use std::vec::Drain;

use bactrian_planner::Var;

use crate::Limits;
use crate::fault::{Fault, Room};
use crate::value::{Data, Value};

/// The scout gives up on changing a value larger than this, which it would first have to copy.
const WORTH_COPYING: usize = 64 << 10;

#[derive(Clone)]
pub(super) struct Store {
    variables: Vec<Option<Value>>,
    operands: Vec<Value>,
    room: Room,
    frugal: bool,
}

impl Store {
    pub fn new(variables: usize, limits: &Limits) -> Self {
        Self { variables: vec![None; variables], operands: Vec::new(), room: Room::new(limits), frugal: false }
    }

    pub fn be_frugal(&mut self) {
        self.frugal = true;
    }

    pub fn room(&self) -> Room {
        self.room
    }

    /// Checks a new value against the bounds.
    pub fn admit(&self, value: &Value) -> Result<(), Fault> {
        self.room.for_depth(value.data.depth())?;
        self.room.for_bytes(value.data.size())
    }

    pub fn get(&self, var: Var) -> Option<&Value> {
        self.variables.get(var.index())?.as_ref()
    }

    /// Binds or unbinds a variable, and gives what it held.
    pub fn set(&mut self, var: Var, value: Option<Value>) -> Option<Value> {
        let slot = self.variables.get_mut(var.index())?;
        let old = std::mem::replace(slot, value);
        self.room.held =
            self.room.held.saturating_add(slot.iter().map(size).sum()).saturating_sub(old.iter().map(size).sum());
        old
    }

    /// Takes a variable's value out, to be changed in place.
    pub fn take(&mut self, var: Var) -> Option<Value> {
        let value = self.set(var, None)?;
        Some(if self.frugal && size(&value) > WORTH_COPYING { Value::plain(Data::Unknown) } else { value })
    }

    /// A variable's value, for a change of label alone.
    pub fn relabel(&mut self, var: Var) -> Option<&mut Value> {
        self.variables.get_mut(var.index())?.as_mut()
    }

    pub fn push(&mut self, value: Value) {
        self.room.held = self.room.held.saturating_add(size(&value));
        self.operands.push(value);
    }

    /// The last `count` operands, in order.
    pub fn pop(&mut self, count: usize) -> Drain<'_, Value> {
        let operands = self.operands.drain(self.operands.len().saturating_sub(count)..);
        self.room.held = self.room.held.saturating_sub(operands.as_slice().iter().map(size).sum());
        operands
    }
}

fn size(value: &Value) -> usize {
    value.data.size()
}
