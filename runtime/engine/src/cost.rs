//! What an operation counts for against the limit on steps.

use bactrian_graph::{Mutation, Op};

use crate::Data;
use crate::fault::CELL;

/// The bytes that an operation may work through for the price of one step.
pub(crate) const BYTES_PER_STEP: usize = 1024;
pub(crate) const VARIABLES_PER_STEP: usize = 16;

/// A value, as far as its cost goes. This keeps its label out of reach.
pub(crate) trait Measured {
    fn data(&self) -> &Data;
}

pub(crate) fn bytes(values: &[impl Measured]) -> usize {
    values.iter().map(|value| value.data().size()).fold(0, usize::saturating_add)
}

/// The bytes that an operation worked through.
pub(crate) fn of_operation<V: Measured>(op: &Op, args: &[V], result: Option<&V>) -> usize {
    let size = |value: Option<&V>| value.map_or(0, |value| value.data().size());
    match (op, args.first().map(V::data), args.get(1).map(V::data)) {
        (Op::List | Op::Tuple | Op::Copy | Op::Truth | Op::Not | Op::IsNone | Op::Field(_), ..) => 0,
        (Op::Len | Op::Index | Op::Slice, Some(Data::Str(text)), _) => text.len() / 16,
        (Op::Len | Op::Index | Op::Get, Some(_), key) => key.map_or(0, Data::size),
        (Op::In, Some(key), Some(Data::Set(_) | Data::Dict(_))) => key.size(),
        (Op::Slice, ..) => size(result),
        _ => bytes(args).saturating_add(size(result)),
    }
}

/// The bytes that a change works through.
pub(crate) fn of_mutation<V: Measured>(mutation: Mutation, target: &V, operands: &[V]) -> usize {
    match (mutation, operands) {
        (Mutation::Append | Mutation::SetItem | Mutation::SetDefault, [keys @ .., _]) => bytes(keys),
        (Mutation::Pop, []) => 0,
        (Mutation::Insert | Mutation::Pop | Mutation::Discard, _) => target.data().size() / CELL,
        (Mutation::Remove, _) => target.data().size(),
        _ => bytes(operands),
    }
}

/// The bytes that listing a value's items works through.
pub(crate) fn of_items(value: &impl Measured) -> usize {
    match value.data() {
        Data::Set(table) | Data::Dict(table) => table.len().saturating_mul(CELL),
        Data::Str(text) => text.len().saturating_mul(CELL),
        _ => 0,
    }
}
