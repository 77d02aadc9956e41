//! `str` and `repr`.

use bactrian_graph::Exception;

use super::binary::bytes;
use super::buffer::Buffer;
use super::error::unsupported;
use super::float::float_repr;
use super::operand::{optional, string};
use super::quote::quote;
use super::{Inner, Object, inner, integer};
use crate::Data;
use crate::fault::{Fault, Room};

/// Python's `str`.
pub fn text(data: &Data, room: Room) -> Result<String, Fault> {
    let mut out = Buffer::new(room);
    write_text(data, &mut out).map(|()| out.finish())
}

/// Python's `repr`.
pub fn repr(data: &Data, room: Room) -> Result<String, Fault> {
    let mut out = Buffer::new(room);
    write_repr(data, &mut out).map(|()| out.finish())
}

/// What `print` writes.
pub(super) fn write_line(separator: &Data, end: &Data, values: &[&Data], out: &mut Buffer) -> Result<(), Fault> {
    let (separator, end) = (optional(separator, string)?.unwrap_or(" "), optional(end, string)?.unwrap_or("\n"));
    for (position, value) in values.iter().enumerate() {
        out.push(if position == 0 { "" } else { separator })?;
        write_text(value, out)?;
    }
    out.push(end)
}

pub(super) fn write_text(data: &Data, out: &mut Buffer) -> Result<(), Fault> {
    match (data, inner(data)) {
        (Data::Str(text), _) => out.push(text),
        (Data::Error(_, text), _) => out.push(text),
        (_, Some(Inner::Moment(moment))) => out.push(&moment.iso(' ')),
        (_, Some(Inner::Delta(delta))) => out.push(&delta.text()),
        (_, Some(Inner::Zone(zone))) => out.push(&zone.text()),
        (_, Some(Inner::Address(address))) => out.push(&address.text()),
        (_, Some(Inner::Decimal(number))) => out.push(&number.text()),
        (_, Some(Inner::Fraction(number))) => out.push(&number.to_string()),
        (_, Some(Inner::Path(path))) => out.push(path.text()),
        _ => write_repr(data, out),
    }
}

pub(super) fn write_repr(data: &Data, out: &mut Buffer) -> Result<(), Fault> {
    let item = |item: &Data, out: &mut Buffer| write_repr(item, out);
    match data {
        Data::None | Data::Unknown => out.push("None"),
        Data::Bool(truth) => out.push(if *truth { "True" } else { "False" }),
        Data::Int(number) => out.push(&number.to_string()),
        Data::Float(number) => out.push(&float_repr(*number)),
        Data::Str(text) => quote(text).try_for_each(|c| out.push_char(c)),
        Data::List(list) => write_all(["[", "]"], list.data(), out, item),
        Data::Tuple(list) => write_all(["(", if list.len() == 1 { ",)" } else { ")" }], list.data(), out, item),
        Data::Set(set) if set.len() == 0 => out.push("set()"),
        Data::Set(set) => write_all(["{", "}"], set.data().map(|(key, _)| key), out, item),
        Data::Dict(dict) => write_all(["{", "}"], dict.data(), out, |(key, value), out| {
            write_repr(key, out)?;
            out.push(": ")?;
            write_repr(value, out)
        }),
        // A `KeyError`'s message is its key's `repr` already.
        Data::Error(class, message) if class.is_a(Exception::KeyError) || message.is_empty() => {
            out.push(&format!("{}({message})", class.name()))
        }
        Data::Error(class, message) => out.push(&format!("{}({})", class.name(), String::from_iter(quote(message)))),
        Data::Object(object) => write_object(object, out),
    }
}

fn write_object(object: &Object, out: &mut Buffer) -> Result<(), Fault> {
    out.push(&match &object.0 {
        Inner::Address(address) => format!("{}('{}')", address.class(), address.text()),
        Inner::Bytes(all) => return bytes::repr(all).try_for_each(|c| out.push_char(c)),
        Inner::Decimal(number) => format!("Decimal('{}')", number.text()),
        Inner::Delta(delta) => delta.repr(),
        Inner::Fraction(number) => format!("Fraction({}, {})", number.numer(), number.denom()),
        Inner::LargeInt(number) => integer::text(number)?,
        Inner::Match(found) => found.repr(),
        Inner::Moment(moment) => moment.repr(),
        Inner::Named(named) => {
            out.push(named.class.layout().0)?;
            return write_all(["(", ")"], named.fields(), out, |(name, value), out| {
                out.push(&format!("{name}="))?;
                write_repr(value, out)
            });
        }
        Inner::Path(path) => path.repr(),
        Inner::Pattern(pattern) => pattern.repr(),
        Inner::Zone(zone) => zone.repr(),
        Inner::Comparison(_) | Inner::Digest(_) | Inner::Message(_) | Inner::Template(_) => {
            return Err(unsupported(&format!("printing a `{}`", object.class()), "print what its methods give"));
        }
    })
}

fn write_all<T>(
    [open, close]: [&str; 2],
    items: impl Iterator<Item = T>,
    out: &mut Buffer,
    write: impl Fn(T, &mut Buffer) -> Result<(), Fault>,
) -> Result<(), Fault> {
    out.push(open)?;
    for (position, item) in items.enumerate() {
        out.push(if position == 0 { "" } else { ", " })?;
        write(item, out)?;
    }
    out.push(close)
}

pub fn missing_key(key: &Data, room: Room) -> Fault {
    repr(key, room).map_or_else(|fault| fault, |key| Fault::Raise(Exception::KeyError, key))
}

/// An exception, as its constructor makes it.
pub fn exception(kind: Exception, message: Option<&Data>, room: Room) -> Result<Data, Fault> {
    let render = if kind.is_a(Exception::KeyError) { repr } else { text };
    let message = message.map(|message| render(message, room)).transpose()?;
    Ok(Data::Error(kind, message.unwrap_or_default().into()))
}
