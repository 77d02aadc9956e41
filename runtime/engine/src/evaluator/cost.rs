//! What an operation counts for against the limit on steps.

use bactrian_graph::{Mutation, Op};

use super::Machine;
use super::value::Value;
use crate::Data;
use crate::fault::CELL;

/// The bytes that an operation may work through for the price of one step.
const BYTES_PER_STEP: usize = 1024;
const VARIABLES_PER_STEP: usize = 16;

impl Machine {
    pub(super) fn charge(&mut self, bytes: usize) {
        self.steps = self.steps.saturating_add((bytes / BYTES_PER_STEP) as u64);
    }

    /// Pays for unbinding or relabelling this many variables.
    pub(super) fn charge_variables(&mut self, count: usize) {
        self.steps += (count / VARIABLES_PER_STEP) as u64;
    }
}

pub(super) fn bytes(values: &[Value]) -> usize {
    values.iter().map(|value| value.data.size()).fold(0, usize::saturating_add)
}

/// The bytes that an operation worked through.
pub(super) fn of_operation(op: &Op, args: &[Value], result: Option<&Value>) -> usize {
    match (op, args) {
        (Op::List | Op::Tuple | Op::Copy | Op::Truth | Op::Not | Op::IsNone | Op::Field(_), _) => 0,
        (Op::Len | Op::Index | Op::Slice, [Value { data: Data::Str(text), .. }, ..]) => text.len() / 16,
        (Op::Len | Op::Index | Op::Get, [_, keys @ ..]) => keys.first().map_or(0, |key| key.data.size()),
        (Op::In, [key, Value { data: Data::Set(_) | Data::Dict(_), .. }]) => key.data.size(),
        (Op::Slice, _) => result.map_or(0, |result| result.data.size()),
        _ => bytes(args).saturating_add(result.map_or(0, |result| result.data.size())),
    }
}

/// The bytes that a change works through.
pub(super) fn of_mutation(mutation: Mutation, target: &Value, operands: &[Value]) -> usize {
    match (mutation, operands) {
        (Mutation::Append | Mutation::SetItem | Mutation::SetDefault, [keys @ .., _]) => bytes(keys),
        (Mutation::Pop, []) => 0,
        (Mutation::Insert | Mutation::Pop | Mutation::Discard, _) => target.data.size() / CELL,
        (Mutation::Remove, _) => target.data.size(),
        _ => bytes(operands),
    }
}

/// The bytes that listing a value's items works through.
pub(super) fn of_items(value: &Value) -> usize {
    match &value.data {
        Data::Set(table) | Data::Dict(table) => table.len().saturating_mul(CELL),
        Data::Str(text) => text.len().saturating_mul(CELL),
        _ => 0,
    }
}
