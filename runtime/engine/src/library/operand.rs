//! Operands as Rust values, and the faults that the whole library shares.

use bactrian_planner::Exception;

use super::object::refuse_large_int;
use crate::fault::Fault;
use crate::value::Data;

pub(super) fn int(data: &Data) -> Result<i64, Fault> {
    refuse_large_int(data)?;
    data.as_int()
        .ok_or_else(|| Fault::type_error(format!("'{}' object cannot be interpreted as an integer", data.class())))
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
        _ => return Err(Fault::type_error(format!("'{}' object is not iterable", data.class()))),
    })
}

pub(super) fn expected(class: &str, found: &Data) -> Fault {
    Fault::type_error(format!("must be {class}, not {}", found.class()))
}

pub(super) fn raise(class: Exception, message: impl Into<String>) -> Fault {
    Fault::Raise(class, message.into())
}

pub(super) fn no_attribute(value: &Data, name: &str) -> Fault {
    raise(Exception::AttributeError, format!("'{}' object has no attribute '{name}'", value.class()))
}

/// CPython has a meaning for this, and the plan language has none.
pub(super) fn unsupported(what: &str, instead: &str) -> Fault {
    Fault::Fatal(format!("the plan language does not support {what}; {instead}"))
}
