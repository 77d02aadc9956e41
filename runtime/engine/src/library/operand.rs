//! Operands as Rust values.

use super::error::{expected, not_an_integer, not_iterable, too_large};
use super::{Inner, inner};
use crate::Data;
use crate::fault::Fault;

pub(super) fn int(data: &Data) -> Result<i64, Fault> {
    refuse_large_int(data)?;
    data.as_int().ok_or_else(|| not_an_integer(data))
}

/// An integer as a length, where a negative one is as good as zero.
pub(super) fn length(data: &Data) -> Result<usize, Fault> {
    Ok(usize::try_from(int(data)?.max(0)).unwrap_or(usize::MAX))
}

pub(super) fn real(data: &Data) -> Result<f64, Fault> {
    match (data, data.as_int()) {
        (Data::Float(number), _) => Ok(*number),
        (_, Some(number)) => Ok(number as f64),
        _ => refuse_large_int(data).and(Err(expected("real number", data))),
    }
}

pub(super) fn string(data: &Data) -> Result<&str, Fault> {
    if let Data::Str(text) = data { Ok(text) } else { Err(expected("str", data)) }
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
        _ => return Err(not_iterable(data)),
    })
}

pub(super) fn large_int(data: &Data) -> Option<u64> {
    if let Some(Inner::LargeInt(number)) = inner(data) { Some(*number) } else { None }
}

/// Stops the run where CPython would compute with a large integer. A `TypeError` could be caught, and hide that.
pub(super) fn refuse_large_int(data: &Data) -> Result<(), Fault> {
    if large_int(data).is_some() { Err(too_large()) } else { Ok(()) }
}
