//! `str` and `repr`.

use bactrian_planner::Exception;

use super::buffer::Buffer;
use super::format::float_repr;
use super::object::{Inner, inner};
use super::operand::{optional, string};
use super::unicode::is_printable;
use crate::fault::{Fault, Room};
use crate::value::Data;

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
        (Data::Str(text) | Data::Error(_, text), _) => out.push(text),
        (_, Some(Inner::Moment(moment))) => out.push(&moment.iso(' ')),
        (_, Some(Inner::Delta(delta))) => out.push(&delta.text()),
        (_, Some(Inner::Zone(zone))) => out.push(&zone.text()),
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
        Data::Error(class, message) if *class == Exception::KeyError || message.is_empty() => {
            out.push(&format!("{class}({message})"))
        }
        Data::Error(class, message) => out.push(&format!("{class}({})", String::from_iter(quote(message)))),
        Data::Object(object) => out.push(&match &object.0 {
            Inner::Moment(moment) => moment.repr(),
            Inner::Delta(delta) => delta.repr(),
            Inner::Zone(zone) => zone.repr(),
            Inner::Pattern(pattern) => pattern.repr(),
            Inner::Match(found) => found.repr(),
            Inner::LargeInt(number) => number.to_string(),
        }),
    }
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

/// The start of a string's `repr`, for a message.
pub(super) fn quoted(text: &str) -> String {
    quote(text).take(200).collect()
}

pub(super) fn quote(text: &str) -> impl Iterator<Item = char> {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let inside = text.chars().flat_map(move |c| {
        let escape = match c {
            '\n' => "\\n".into(),
            '\r' => "\\r".into(),
            '\t' => "\\t".into(),
            _ if c == mark || c == '\\' => format!("\\{c}"),
            _ if is_printable(c) => String::new(),
            _ => escaped(c),
        };
        escape.is_empty().then_some(c).into_iter().chain(escape.into_bytes().into_iter().map(char::from))
    });
    [mark].into_iter().chain(inside).chain([mark])
}

pub(super) fn escaped(c: char) -> String {
    match u32::from(c) {
        code @ ..=0xFF => format!("\\x{code:02x}"),
        code @ ..=0xFFFF => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}
