//! Operands as Rust values.

use super::buffer::gather;
use super::error::{expected, not_an_integer, not_iterable, unsupported};
use super::{Inner, exact, inner, integer};
use crate::Data;
use crate::fault::{Fault, Room};

/// An operator with two operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    Or,
    And,
    Xor,
    ShiftLeft,
    ShiftRight,
}

/// The operands from `first` on, with `None` for any that are not there.
#[inline]
pub(super) fn operands<'a, const N: usize>(args: &[&'a Data], first: usize) -> [&'a Data; N] {
    std::array::from_fn(|at| args.get(first + at).copied().unwrap_or(&Data::None))
}

/// A count, a position or a field of a date.
pub(super) fn int(data: &Data) -> Result<i64, Fault> {
    data.as_int().ok_or_else(|| match integer::large(data) {
        Some(_) => unsupported("an integer beyond 64 bits as a count or a position", "use a smaller one"),
        None => not_an_integer(data),
    })
}

/// An integer as a length, where a negative one is as good as zero.
pub(super) fn length(data: &Data) -> Result<usize, Fault> {
    Ok(usize::try_from(int(data)?.max(0)).unwrap_or(usize::MAX))
}

/// A number of any class, as a float.
pub(super) fn real(data: &Data) -> Result<f64, Fault> {
    match (data, data.as_int()) {
        (Data::Float(number), _) => Ok(*number),
        (_, Some(number)) => Ok(number as f64),
        _ if let Some(number) = integer::large(data) => integer::to_float(number),
        _ => exact::approximate(data).ok_or_else(|| expected("real number", data)),
    }
}

pub(super) fn string(data: &Data) -> Result<&str, Fault> {
    if let Data::Str(text) = super::instance::unmixed(data) { Ok(text) } else { Err(expected("str", data)) }
}

pub(super) fn bytes(data: &Data) -> Result<&[u8], Fault> {
    match inner(data) {
        Some(Inner::Bytes(bytes)) => Ok(bytes),
        _ => Err(Fault::type_error(format!("a bytes-like object is required, not '{}'", data.class()))),
    }
}

/// A string of one character.
pub(super) fn character(data: &Data) -> Result<char, Fault> {
    string(data)?.parse().map_err(|_| Fault::type_error("expected a string of exactly one character"))
}

/// Reads an operand that may be `None`.
pub(super) fn optional<'a, T>(
    data: &'a Data,
    read: impl FnOnce(&'a Data) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    if matches!(data, Data::None) { Ok(None) } else { read(data).map(Some) }
}

/// What a loop over the value would give.
pub(super) fn items(data: &Data) -> Result<Box<dyn Iterator<Item = Data> + '_>, Fault> {
    Ok(match data {
        Data::List(list) | Data::Tuple(list) => Box::new(list.data().cloned()),
        Data::Set(table) | Data::Dict(table) => Box::new(table.data().map(|(key, _)| key.clone())),
        Data::Str(text) => Box::new(text.chars().map(Data::text)),
        _ => data.as_object().and_then(super::Object::items).ok_or_else(|| not_iterable(data))?,
    })
}

/// The same, all at once.
pub fn all_items(data: &Data, room: Room) -> Result<Vec<Data>, Fault> {
    gather(items(data)?.map(Ok), room)
}

/// Exactly `N` items, as an assignment to `N` names takes them.
pub(super) fn unpack<const N: usize>(data: &Data) -> Result<[Data; N], Fault> {
    let found = Vec::from_iter(items(data)?.take(N + 1));
    super::error::check_unpack(found.len(), N, false)?;
    let mut found = found.into_iter();
    Ok(std::array::from_fn(|_| found.next().unwrap_or(Data::None)))
}
