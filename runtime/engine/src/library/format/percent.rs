//! `template % values`

use bactrian_graph::Exception;

use super::spec::{Spec, code_point};
use super::{convert, take, take_number};
use crate::Data;
use crate::fault::Fault;
use crate::library::buffer::Buffer;
use crate::library::error::raise;
use crate::library::integer;
use crate::library::named::plain;
use crate::library::number::{Towards, whole};
use crate::library::operand::{character, int, real};
use crate::library::quote::quoted;
use crate::library::scan::{cut, span};

pub(in crate::library) fn percent(mut rest: &str, given: &Data, out: &mut Buffer) -> Result<(), Fault> {
    // The next value is the last.
    let mut values = if let Data::Tuple(values) = plain(given) { values.data().rev().collect() } else { vec![given] };
    while let Some((plain, after)) = rest.split_once('%') {
        out.push(plain)?;
        rest = after;
        if take(&mut rest, "%").is_some() {
            out.push("%")?;
            continue;
        }
        if take(&mut rest, "(").is_some() {
            let Data::Dict(dict) = given else { return Err(Fault::type_error("format requires a mapping")) };
            let (key, after) = rest.split_once(')').ok_or_else(|| Fault::value_error("incomplete format key"))?;
            let value = dict.find(&Data::text(key)).ok_or_else(|| raise(Exception::KeyError, quoted(key)))?;
            (values, rest) = (vec![value], after);
        }
        let mut next = || values.pop().ok_or_else(|| Fault::type_error("not enough arguments for format string"));
        let spec = read_spec(&mut rest, &mut next)?;
        write(spec, next()?, out)?;
    }
    // CPython lets whatever has keys or positions, other than a tuple or a string, go unused.
    if !values.is_empty() && !matches!(given, Data::Dict(_) | Data::List(_)) {
        return Err(Fault::type_error("not all arguments converted during string formatting"));
    }
    out.push(rest)
}

fn read_spec<'a>(rest: &mut &str, next: &mut impl FnMut() -> Result<&'a Data, Fault>) -> Result<Spec, Fault> {
    let (flags, after) = span(rest, |c| "-+ #0".contains(c));
    *rest = after;
    let mut number = |rest: &mut &str| match take(rest, "*") {
        Some(_) => int(next()?),
        None => Ok(take_number(rest)?.unwrap_or(0).try_into().unwrap_or(i64::MAX)),
    };
    let width = number(rest)?;
    let precision = take(rest, ".").map(|_| number(rest)).transpose()?;
    take(rest, "hlL");
    let (style, after) = cut(rest, 1);
    *rest = after;
    let left = flags.contains('-') || width < 0;
    Ok(Spec {
        align: left.then_some('<'),
        sign: ['+', ' '].into_iter().find(|&sign| flags.contains(sign)),
        alternate: flags.contains('#'),
        zero: flags.contains('0') && !left,
        width: width.unsigned_abs().try_into().unwrap_or(usize::MAX),
        precision: precision.map(|precision| precision.try_into().unwrap_or(0)),
        style: Some(style.parse().map_err(|_| Fault::value_error("incomplete format"))?),
        ..Spec::default()
    })
}

fn write(spec: Spec, value: &Data, out: &mut Buffer) -> Result<(), Fault> {
    let plain = Spec { align: spec.align.or(Some('>')), width: spec.width, ..Spec::default() };
    match spec.style.unwrap_or_default() {
        style @ ('s' | 'r' | 'a') => {
            Spec { precision: spec.precision, ..plain }.text(&convert(value, style, out)?, out)
        }
        'c' => plain.text(&value.as_int().map_or_else(|| character(value), code_point)?.to_string(), out),
        'd' | 'i' | 'u' => spec.whole(&integer::operand(&whole(value, Towards::Zero)?)?, out),
        'o' | 'x' | 'X' => spec.whole(&integer::operand(value)?, out),
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => spec.float(real(value)?, out),
        other => Err(Fault::value_error(format!("unsupported format character '{other}'"))),
    }
}
