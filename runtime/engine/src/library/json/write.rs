//! `json.dumps`

use super::ESCAPES;
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::buffer::Buffer;
use crate::library::compare::order;
use crate::library::error::unsupported;
use crate::library::float::float_repr;
use crate::library::instance::{is_record, unmixed};
use crate::library::integer;
use crate::library::named::plain;
use crate::library::operand::{items, length, string};
use crate::library::repr::text;
use bactrian_graph::Family;

/// The operands after the value: `indent, separators, sort_keys, ensure_ascii, default, allow_nan`.
type Options<'a> = [&'a Data; 6];

/// `default` is `None`, or `True` for `str`, or else a list of what a function gave for each [`unserializable`] value.
pub(in crate::library) fn dumps(
    value: &Data,
    options @ [.., default, _]: Options,
    out: &mut Buffer,
) -> Result<(), Fault> {
    let (mut given, room) = (items(default).ok(), out.room);
    write(value, options, out, &mut |value| match &mut given {
        Some(given) => Ok(given.next().unwrap_or(Data::None)),
        None if default.is_true() => text(value, room).map(Data::text),
        None => Err(not_serializable(value)),
    })
}

/// The values that have no form in JSON, in the order of their writing.
pub(in crate::library) fn unserializable(value: &Data, options: Options, room: Room) -> Result<Data, Fault> {
    let mut found = vec![];
    write(value, options, &mut Buffer::new(room), &mut |value| {
        found.push(value.clone());
        Ok(Data::None)
    })?;
    Ok(Data::list(found))
}

/// What stands in for a value that has no form in JSON.
type Fallback<'a> = &'a mut dyn FnMut(&Data) -> Result<Data, Fault>;

fn not_serializable(value: &Data) -> Fault {
    Fault::type_error(format!(
        "Object of type {} is not JSON serializable",
        crate::library::instance::class_name(value)
    ))
}

fn write(
    value: &Data,
    [indent, separators, sorted, ascii, _, allows_nan]: Options,
    out: &mut Buffer,
    fallback: Fallback,
) -> Result<(), Fault> {
    let indent = match indent {
        Data::None => None,
        Data::Str(text) => Some((text.as_str(), 1)),
        spaces => Some((" ", length(spaces)?)),
    };
    let [comma, colon] = match separators {
        Data::None => [if indent.is_some() { "," } else { ", " }, ": "].map(Data::text),
        given => <[_; 2]>::try_from(Vec::from_iter(items(given)?.take(3)))
            .map_err(|_| Fault::value_error("separators must be two strings"))?,
    };
    let (comma, colon) = (string(&comma)?, string(&colon)?);
    let [sorted, ascii, allows_nan] = [sorted, ascii, allows_nan].map(Data::is_true);
    Writer { indent, comma, colon, sorted, ascii, allows_nan }.value(value, 0, out, fallback)
}

struct Writer<'a> {
    /// A text, and how many times it makes one level.
    indent: Option<(&'a str, usize)>,
    comma: &'a str,
    colon: &'a str,
    sorted: bool,
    ascii: bool,
    allows_nan: bool,
}

impl Writer<'_> {
    fn value(&self, value: &Data, depth: usize, out: &mut Buffer, fallback: Fallback) -> Result<(), Fault> {
        let nested =
            &mut |_: &Data| Err(unsupported("a `default` that gives what needs it again", "convert the values first"));
        if let Some(class) = value.mark().filter(|class| is_record(class) || class.traits.family == Family::Deque) {
            match fallback(value) {
                Ok(replacement) => return self.value(&replacement, depth, out, nested),
                // What the quarantine extracts is a plain dict, so a constructed instance is written as one too.
                Err(Fault::Raise(..)) if matches!(class.traits.family, Family::Model | Family::Dataclass) => {}
                Err(fault) => return Err(fault),
            }
        }
        match plain(unmixed(value)) {
            Data::Str(text) => self.string(text, out),
            Data::Float(number) if !number.is_finite() && !self.allows_nan => {
                Err(Fault::value_error("Out of range float values are not JSON compliant"))
            }
            Data::List(list) | Data::Tuple(list) => {
                self.container(["[", "]"], list.data().map(|item| (None, item)).collect(), depth, out, fallback)
            }
            Data::Dict(dict) => {
                let mut pairs: Vec<_> = dict.data().collect();
                if self.sorted {
                    sort(&mut pairs)?;
                }
                self.container(
                    ["{", "}"],
                    pairs.into_iter().map(|(key, item)| (Some(key), item)).collect(),
                    depth,
                    out,
                    fallback,
                )
            }
            Data::Set(_) | Data::Object(_) | Data::Error(..) if integer::large(value).is_none() => {
                self.value(&fallback(value)?, depth, out, nested)
            }
            value => out.push(&scalar(value)?),
        }
    }

    fn container(
        &self,
        [open, close]: [&str; 2],
        items: Vec<(Option<&Data>, &Data)>,
        depth: usize,
        out: &mut Buffer,
        fallback: Fallback,
    ) -> Result<(), Fault> {
        out.push(open)?;
        for (position, (key, item)) in items.iter().enumerate() {
            out.push(if position == 0 { "" } else { self.comma })?;
            self.new_line(depth + 1, out)?;
            if let Some(key) = key {
                match unmixed(key) {
                    Data::Str(key) => self.string(key, out)?,
                    key => self.string(&scalar(key)?, out)?,
                }
                out.push(self.colon)?;
            }
            self.value(item, depth + 1, out, fallback)?;
        }
        if !items.is_empty() {
            self.new_line(depth, out)?;
        }
        out.push(close)
    }

    fn new_line(&self, depth: usize, out: &mut Buffer) -> Result<(), Fault> {
        let Some((text, times)) = self.indent else { return Ok(()) };
        out.push("\n")?;
        out.repeat(text, times.saturating_mul(depth))
    }

    fn string(&self, text: &str, out: &mut Buffer) -> Result<(), Fault> {
        out.push("\"")?;
        for c in text.chars() {
            if let Some((_, letter)) = ESCAPES.iter().find(|(escaped, _)| *escaped == c) {
                out.push(&format!("\\{letter}"))?;
            } else if c < ' ' || (self.ascii && c > '~') {
                c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| out.push(&format!("\\u{unit:04x}")))?;
            } else {
                out.push_char(c)?;
            }
        }
        out.push("\"")
    }
}

fn sort(pairs: &mut [(&Data, &Data)]) -> Result<(), Fault> {
    // Keys that each have an order with the first have one among themselves, unless they are tuples.
    for (key, _) in pairs.iter().skip(1) {
        if matches!(key, Data::Tuple(_)) {
            return scalar(key).map(drop);
        }
        if pairs.first().map(|(first, _)| order(key, first, "<")).transpose()?.flatten().is_none() {
            return Err(unsupported("sorting keys that include a NaN", "leave `sort_keys` out"));
        }
    }
    pairs.sort_by(|(a, _), (b, _)| order(a, b, "<").ok().flatten().unwrap_or(std::cmp::Ordering::Equal));
    Ok(())
}

fn scalar(value: &Data) -> Result<String, Fault> {
    Ok(match value {
        Data::None => "null".into(),
        Data::Bool(truth) => truth.to_string(),
        Data::Int(number) => number.to_string(),
        Data::Float(number) => float_repr(*number).replace("nan", "NaN").replace("inf", "Infinity"),
        _ if let Some(number) = integer::large(value) => integer::text(number)?,
        _ => {
            return Err(Fault::type_error(format!(
                "keys must be str, int, float, bool or None, not {}",
                value.class()
            )));
        }
    })
}
