//! What an operation counts for against the limit on steps, and the memory that it needs while it works.

use bactrian_graph::{Function, Mutation, Op};

use crate::fault::{CELL, LIST};
use crate::{Data, Text};

/// The bytes that an operation may work through for the price of one step.
pub(crate) const BYTES_PER_STEP: usize = 1024;
pub(crate) const VARIABLES_PER_STEP: usize = 16;

/// A value, as far as its cost goes. This keeps its label out of reach.
pub(crate) trait Measured {
    fn data(&self) -> &Data;
}

impl<V: Measured> Measured for &V {
    #[inline]
    fn data(&self) -> &Data {
        V::data(self)
    }
}

#[inline]
pub(crate) fn bytes(values: &[impl Measured]) -> usize {
    values.iter().map(|value| value.data().size()).fold(0, usize::saturating_add)
}

/// The bytes that an operation worked through. One that arranges items does not look into them.
#[inline]
pub(crate) fn of_operation<V: Measured>(op: &Op, args: &[V], result: Option<&Data>) -> usize {
    let [first, second] = [args.first(), args.get(1)].map(|arg| arg.map_or(&Data::None, V::data));
    let result = result.unwrap_or(&Data::None);
    match (op, first, second) {
        (Op::List | Op::Tuple | Op::Copy | Op::Truth | Op::Not | Op::IsNone | Op::Len | Op::Field(_), ..) => 0,
        (Op::Compute(Function::IsInstance | Function::ClassName), ..) => 0,
        (Op::Index | Op::Get, _, key) | (Op::In, key, Data::Set(_) | Data::Dict(_)) => key.size(),
        (Op::Slice, ..) if matches!(result, Data::Str(text) if text.is_part()) => 0,
        (Op::Slice, Data::Str(text), _) => stride(args).saturating_mul(result.size()).min(text.len()),
        (Op::Slice | Op::Chain | Op::ToTuple | Op::Keys | Op::Values | Op::Reversed, ..)
        | (Op::Add | Op::Multiply, Data::List(_) | Data::Tuple(_), _) => of_copy(result),
        (Op::Items | Op::Enumerate | Op::Zip, ..) => {
            args.iter().map(of_items).fold(of_copy(result).saturating_mul(4), usize::saturating_add)
        }
        (Op::Unpack { .. }, items, _) => of_copies(count(items)),
        (Op::Dict, ..) => args.iter().step_by(2).map(|key| key.data().size()).fold(0, usize::saturating_add),
        (Op::Compute(function), Data::Str(text), _) => of_text_function(*function, text, args, result),
        _ => bytes(args).saturating_add(result.size()),
    }
}

fn stride(args: &[impl Measured]) -> usize {
    let step = args.last().and_then(|step| step.data().as_int()).unwrap_or(1);
    usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX)
}

/// Some functions of a string read only a part of it.
fn of_text_function<V: Measured>(function: Function, text: &Text, args: &[V], result: &Data) -> usize {
    let operand = |at: usize| args.get(at).map_or(&Data::None, V::data);
    // As in a slice, a negative position counts from the end.
    let position = |data: &Data, default: usize| match data.as_int() {
        Some(at @ 0..) => usize::try_from(at).unwrap_or(usize::MAX).min(text.char_count()),
        Some(at) => text.char_count().saturating_sub(usize::try_from(at.unsigned_abs()).unwrap_or(usize::MAX)),
        None => default,
    };
    let window = || (position(operand(2), 0), position(operand(3), text.char_count()));
    let found = result.as_int().and_then(|found| usize::try_from(found).ok());
    let read = match function {
        Function::Format if matches!(operand(1), Data::Str(spec) if spec.is_empty()) => 0,
        Function::StartsWith | Function::EndsWith | Function::Equal | Function::NotEqual => 0,
        Function::Find | Function::IndexOf => found.unwrap_or(window().1).saturating_sub(window().0),
        Function::Rfind | Function::Rindex => window().1.saturating_sub(found.unwrap_or(window().0)),
        Function::Count => window().1.saturating_sub(window().0),
        _ => return bytes(args).saturating_add(result.size()),
    };
    read.saturating_add(operand(1).size())
}

/// The bytes that a change works through.
#[inline]
pub(crate) fn of_mutation<V: Measured>(mutation: Mutation, target: &V, operands: &[V]) -> usize {
    match (mutation, target.data(), operands) {
        (Mutation::Append | Mutation::SetItem | Mutation::SetDefault, _, [keys @ .., _]) => bytes(keys),
        (Mutation::Extend | Mutation::AddAssign { .. }, _, [keys @ .., more]) => {
            bytes(keys).saturating_add(of_copy(more.data()))
        }
        (Mutation::Pop, _, []) => 0,
        (Mutation::Pop | Mutation::Remove | Mutation::Discard, Data::Dict(_) | Data::Set(_), [_]) => bytes(operands),
        // Moving an item along costs far less than copying it.
        (Mutation::Insert, Data::List(list), [_, _]) | (Mutation::Pop, Data::List(list), [_]) => list.len(),
        (Mutation::Insert | Mutation::Pop, ..) => target.data().size() / CELL,
        (Mutation::Remove, ..) => target.data().size(),
        _ => bytes(operands),
    }
}

/// The bytes that listing a value's items works through.
pub(crate) fn of_items(value: &impl Measured) -> usize {
    match value.data() {
        Data::List(_) | Data::Tuple(_) => 0,
        other => count(other).saturating_mul(CELL),
    }
}

/// The bytes that a change to a value must copy first.
#[inline]
pub(crate) fn of_change(data: &Data) -> usize {
    if data.is_shared() { of_copy(data) } else { 0 }
}

/// The bytes that copying a value works through, when its items can be shared.
pub(crate) fn of_copy(data: &Data) -> usize {
    match data {
        Data::List(_) | Data::Tuple(_) | Data::Set(_) | Data::Dict(_) => of_copies(count(data)),
        other => other.size(),
    }
}

/// The same for this many items.
pub(crate) fn of_copies(count: usize) -> usize {
    count.saturating_mul(2 * CELL)
}

/// The memory that an operation takes while it works, if that can be much more than its operands do.
#[inline]
pub(crate) fn working_memory<V: Measured>(op: &Op, args: &[V]) -> usize {
    let each = match op {
        Op::Items | Op::Enumerate => LIST + 3 * CELL,
        Op::Sorted { .. } | Op::Extreme { .. } | Op::ToSet | Op::ToDict => 2 * CELL,
        _ => return 0,
    };
    args.iter().map(|arg| count(arg.data())).fold(0, usize::saturating_add).saturating_mul(each)
}

fn count(data: &Data) -> usize {
    match data {
        Data::List(list) | Data::Tuple(list) => list.len(),
        Data::Set(table) | Data::Dict(table) => table.len(),
        Data::Str(text) => text.char_count(),
        _ => 0,
    }
}
