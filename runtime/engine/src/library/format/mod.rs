//! Format specs, `str.format` and `%`.

mod percent;
mod spec;
mod template;

pub(super) use percent::percent;
pub(super) use template::template;

use super::buffer::Buffer;
use super::quote::escaped;
use super::repr::{repr, text, write_text};
use super::{Inner, inner};
use crate::Data;
use crate::fault::Fault;
use spec::Spec;

/// `format(value, spec)`
pub(super) fn value(value: &Data, spec: &str, out: &mut Buffer) -> Result<(), Fault> {
    match (value, value.as_int(), inner(value)) {
        _ if spec.is_empty() => write_text(value, out),
        (.., Some(Inner::Member(member))) if member.shows_value() => self::value(&member.value, spec, out),
        (.., Some(Inner::Member(_))) => Spec::parse(spec)?.text(&text(value, out.room)?, out),
        (Data::Str(text), ..) => Spec::parse(spec)?.text(text, out),
        (Data::Float(number), ..) => Spec::parse(spec)?.float(*number, out),
        (_, Some(number), _) => Spec::parse(spec)?.int(&number.into(), out),
        (.., Some(Inner::LargeInt(number))) => Spec::parse(spec)?.int(number, out),
        (.., Some(Inner::Decimal(number))) => Spec::parse(spec)?.decimal(number, out),
        (.., Some(Inner::Moment(moment))) => moment.strftime(spec, out),
        _ => Err(Fault::type_error(format!("unsupported format string passed to {}.__format__", value.class()))),
    }
}

/// A value as text, by `s`, `r` or `a`.
pub(super) fn convert(value: &Data, conversion: char, out: &mut Buffer) -> Result<String, Fault> {
    let ascii = |c: char| if c.is_ascii() { c.into() } else { escaped(c) };
    let converted = match conversion {
        's' => text(value, out.room)?,
        'r' => repr(value, out.room)?,
        'a' => repr(value, out.room)?.chars().map(ascii).collect(),
        _ => return Err(Fault::value_error(format!("Unknown conversion specifier {conversion}"))),
    };
    out.spend(converted.len())?;
    Ok(converted)
}

/// Takes the next character if it is one of these.
fn take(rest: &mut &str, choices: &str) -> Option<char> {
    let next = rest.chars().next().filter(|&next| choices.contains(next))?;
    *rest = rest.strip_prefix(next)?;
    Some(next)
}

/// Takes the leading digits, if there are any.
fn take_number(rest: &mut &str) -> Result<Option<usize>, Fault> {
    let (digits, after) = super::scan::span(rest, |c| c.is_ascii_digit());
    *rest = after;
    let number = (!digits.is_empty()).then(|| digits.parse()).transpose();
    number.map_err(|_| Fault::value_error("Too many decimal digits in format string"))
}
