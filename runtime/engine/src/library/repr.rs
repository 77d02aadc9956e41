//! `str` and `repr`.

use bactrian_graph::{Class, Exception, Family};

use super::binary::bytes;
use super::buffer::Buffer;
use super::error::unsupported;
use super::float::float_repr;
use super::instance::Member;
use super::operand::{optional, string};
use super::quote::quote;
use super::{Inner, Object, inner, integer, sort};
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
        _ if let Some(class) = data.mark() => write_marked(data, class, false, out),
        (_, Some(Inner::Member(member))) => write_member(member, false, out),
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
        _ if let Some(class) = data.mark() => write_marked(data, class, true, out),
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
        Data::Error(class, message) => {
            out.push(&format!("{}({})", class.name(), message.args_in_words(*class, out.room)?))
        }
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
        Inner::Member(member) => return write_member(member, true, out),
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
        Inner::Comparison(_) | Inner::Digest(_) | Inner::Element(_) | Inner::Message(_) | Inner::Template(_) => {
            return Err(unsupported(&format!("printing a `{}`", object.class()), "print what its methods give"));
        }
    })
}

pub(super) fn write_all<T>(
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

fn write_member(member: &Member, is_repr: bool, out: &mut Buffer) -> Result<(), Fault> {
    if member.prints_itself {
        return Err(own_text(&member.class));
    }
    if !is_repr {
        return if member.shows_value() {
            write_text(&member.value, out)
        } else {
            out.push(&format!("{}.{}", &*member.class, &*member.name))
        };
    }
    out.push(&format!("<{}.{}: ", &*member.class, &*member.name))?;
    write_repr(&member.value, out)?;
    out.push(">")
}

fn own_text(class: &str) -> Fault {
    unsupported(
        &format!("printing a `{class}` here, since it has its own `__str__` or `__repr__`"),
        "call `str` on each one",
    )
}

/// `str` or `repr` of a marked container.
fn write_marked(instance: &Data, class: &Class, is_repr: bool, out: &mut Buffer) -> Result<(), Fault> {
    let (name, traits) = (&class.name, &class.traits);
    let twin = if let Data::Dict(fields) = instance { fields.find(&Data::None) } else { None };
    match (traits.family, twin) {
        _ if traits.has_str && !is_repr => return Err(own_text(name)),
        (Family::Exception, Some(twin)) if !is_repr => return write_text(twin, out),
        _ if traits.has_repr => return Err(own_text(name)),
        (Family::Exception, Some(twin @ Data::Error(base, _))) => {
            let written = repr(twin, out.room)?;
            return out.push(&format!("{name}{}", written.strip_prefix(&base.name()).unwrap_or("()")));
        }
        _ => {}
    }
    let entry = |(key, value): (&Data, &Data), out: &mut Buffer| {
        write_repr(key, out)?;
        out.push(": ")?;
        write_repr(value, out)
    };
    let fields: Vec<(&str, &Data)> = match (instance, traits.family, &traits.setting) {
        (Data::Tuple(items), ..) => traits.shown.iter().map(String::as_str).zip(items.data()).collect(),
        (Data::Dict(all), Family::SimpleNamespace, _) => {
            all.data().filter_map(|(key, value)| Some((string(key).ok()?, value))).collect()
        }
        (Data::Dict(all), Family::Model | Family::Dataclass, _) => {
            traits.shown.iter().filter_map(|name| Some((name.as_str(), all.find(&Data::text(name))?))).collect()
        }
        (Data::Dict(all) | Data::Set(all), Family::Counter | Family::OrderedDict | Family::FrozenSet, _)
            if all.len() == 0 =>
        {
            return out.push(&format!("{name}()"));
        }
        (Data::Dict(counts), Family::Counter, _) => {
            let all: Vec<_> = counts.data().collect();
            let order = sort::sorted_positions(all.iter().map(|(_, count)| *count).collect(), true)
                .unwrap_or_else(|_| (0..all.len()).collect());
            return write_all(["Counter({", "})"], order.into_iter().filter_map(|at| all.get(at).copied()), out, entry);
        }
        (Data::Dict(all), Family::OrderedDict, _) => {
            return write_all(["OrderedDict([", "])"], all.data(), out, |(key, value), out| {
                write_all(["(", ")"], [key, value].into_iter(), out, write_repr)
            });
        }
        (Data::Dict(all), Family::DefaultDict, Some(factory)) => {
            return write_all([&format!("defaultdict({factory}, {{"), "})"], all.data(), out, entry);
        }
        (Data::Set(all), ..) => return write_all(["frozenset({", "})"], all.keys(), out, write_repr),
        (Data::List(all), Family::Deque, Some(bound)) => {
            return write_all(["deque([", &format!("]{bound})")], all.data(), out, write_repr);
        }
        // CPython prints an address for most of these.
        _ => {
            return Err(unsupported(
                &format!("printing this `{name}`"),
                "print its fields, or a `dict` or a `list` of it",
            ));
        }
    };
    let (is_bare, name) = (
        traits.family == Family::Model && !is_repr,
        if traits.family == Family::SimpleNamespace { "namespace" } else { name },
    );
    out.push(&if is_bare { String::new() } else { format!("{name}(") })?;
    for (position, (name, value)) in fields.into_iter().enumerate() {
        out.push(if position == 0 {
            ""
        } else if is_bare {
            " "
        } else {
            ", "
        })?;
        out.push(&format!("{name}="))?;
        write_repr(value, out)?;
    }
    out.push(if is_bare { "" } else { ")" })
}
