//! Integers and floats. Integers are computed in 128 bits, and a result must fit in 64.

use std::cmp::Ordering;
use std::num::IntErrorKind;

use bactrian_graph::Exception;

use super::error::{raise, too_large, unsupported};
use super::operand::{int, optional, real};
use super::quote::quoted;
use super::unicode;
use crate::Data;
use crate::fault::Fault;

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
}

pub(super) fn narrow(number: i128) -> Result<Data, Fault> {
    number.try_into().map(Data::Int).map_err(|_| too_large())
}

pub(super) fn by_zero(what: &str) -> Fault {
    raise(Exception::ZeroDivisionError, format!("{what} by zero"))
}

/// The quotient rounded down, and the remainder.
pub(super) fn floor_divide(a: i128, b: i128) -> Result<(i128, i128), Fault> {
    let quotient = a.checked_div(b).ok_or_else(|| by_zero("integer division or modulo"))?;
    let quotient = quotient - i128::from(a % b != 0 && (a < 0) != (b < 0));
    Ok((quotient, a - quotient * b))
}

/// The quotient rounded to the nearest integer, and to the even one from halfway.
pub(super) fn divide_nearest(a: i128, b: i128) -> Result<i128, Fault> {
    let (quotient, remainder) = floor_divide(a, b)?;
    Ok(match remainder.abs().cmp(&(b - remainder).abs()) {
        Ordering::Less => quotient,
        Ordering::Equal => quotient + (quotient & 1),
        Ordering::Greater => quotient + 1,
    })
}

/// `a / b`, rounded only once, for operands of up to 70 bits.
pub(super) fn ratio(a: i128, b: i128) -> Result<f64, Fault> {
    if b == 0 {
        return Err(by_zero("division"));
    }
    let shift = a.unsigned_abs().leading_zeros().min(127);
    let (scaled, divisor) = (a.unsigned_abs() << shift, b.unsigned_abs());
    // The lowest bit records that something was left over, which breaks what would look like a tie.
    let size = ((scaled / divisor) | u128::from(scaled % divisor != 0)) as f64 / (1_u128 << shift) as f64;
    Ok(if (a < 0) == (b < 0) { size } else { -size })
}

pub(super) fn on_ints(operator: Operator, a: i128, b: i128) -> Result<Data, Fault> {
    narrow(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => return ratio(a, b).map(Data::Float),
        Operator::FloorDivide => floor_divide(a, b)?.0,
        Operator::Modulo => floor_divide(a, b).map_err(|_| by_zero("integer modulo"))?.1,
        Operator::Power if b < 0 => return power(a as f64, b as f64).map(Data::Float),
        // Past 128 only the exponent's parity can matter: any base but 0, 1 and -1 has overflowed.
        Operator::Power => a.checked_pow(b.min(128 + b % 2) as u32).ok_or_else(too_large)?,
        Operator::Or => a | b,
        Operator::And => a & b,
        Operator::Xor => a ^ b,
    })
}

pub(super) fn on_floats(operator: Operator, a: f64, b: f64) -> Result<Option<f64>, Fault> {
    Ok(Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide | Operator::FloorDivide | Operator::Modulo if b == 0.0 => {
            return Err(by_zero("float division"));
        }
        Operator::Divide => a / b,
        Operator::FloorDivide => float_divmod(a, b).0,
        Operator::Modulo => float_divmod(a, b).1,
        Operator::Power => power(a, b)?,
        Operator::Or | Operator::And | Operator::Xor => return Ok(None),
    }))
}

fn float_divmod(a: f64, b: f64) -> (f64, f64) {
    let remainder = a % b;
    let wraps = remainder != 0.0 && (remainder < 0.0) != (b < 0.0);
    let quotient = (a - remainder) / b - f64::from(wraps);
    let floor = quotient.floor() + f64::from(quotient - quotient.floor() > 0.5);
    let quotient = if quotient == 0.0 { 0_f64.copysign(a / b) } else { floor };
    (quotient, if wraps { remainder + b } else { remainder.copysign(b) })
}

fn power(base: f64, exponent: f64) -> Result<f64, Fault> {
    let result = base.powf(exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(result)
    } else if result.is_nan() {
        Err(unsupported("complex numbers", "raise only a positive number to a fractional power"))
    } else if base == 0.0 {
        Err(raise(Exception::ZeroDivisionError, "0.0 cannot be raised to a negative power"))
    } else {
        Err(raise(Exception::OverflowError, "(34, 'Numerical result out of range')"))
    }
}

pub(super) fn modular_power(base: i64, exponent: i64, modulus: i64) -> Result<Data, Fault> {
    if modulus == 0 {
        return Err(Fault::value_error("pow() 3rd argument cannot be 0"));
    }
    if exponent < 0 {
        return Err(unsupported("modular inverses", "use an exponent that is not negative"));
    }
    let (base, modulus) = (i128::from(base), i128::from(modulus));
    let step = |result: i128, bit: u32| result * result % modulus * if exponent >> bit & 1 == 1 { base } else { 1 };
    narrow(floor_divide((0..63).rev().fold(1, |result, bit| step(result, bit) % modulus), modulus)?.1)
}

/// A float's whole part. It saturates, so that any bound which the caller checks is passed.
pub(super) fn truncate(number: f64) -> Result<i128, Fault> {
    if number.is_nan() {
        Err(Fault::value_error("cannot convert float NaN to integer"))
    } else if number.is_infinite() {
        Err(raise(Exception::OverflowError, "cannot convert float infinity to integer"))
    } else {
        Ok(number as i128)
    }
}

/// A number as an integer, by one way of rounding.
pub(super) fn whole(number: &Data, round: fn(f64) -> f64) -> Result<Data, Fault> {
    number.as_int().map_or_else(|| narrow(truncate(round(real(number)?))?), |number| Ok(Data::Int(number)))
}

pub(super) fn round(number: &Data, digits: Option<i64>) -> Result<Data, Fault> {
    let Some(digits) = digits else { return whole(number, f64::round_ties_even) };
    let unit = 10_i128.pow(digits.clamp(-36, 0).unsigned_abs() as u32);
    if let Some(number) = number.as_int() {
        return narrow(divide_nearest(number.into(), unit)? * unit);
    }
    let number = real(number)?;
    Ok(Data::Float(match usize::try_from(digits) {
        _ if !number.is_finite() => number,
        // No float has a digit that matters past the 400th place.
        Ok(digits) => format!("{number:.*}", digits.min(400)).parse().unwrap_or(number),
        Err(_) if number.abs() < 1e35 => {
            // In halves, where any fraction counts as one half: that is enough to break a tie.
            let halves = 2 * number.abs() as i128 + i128::from(number.fract() != 0.0);
            ((divide_nearest(halves, 2 * unit)? * unit) as f64).copysign(number)
        }
        Err(_) => return Err(unsupported("rounding a float past 1e35 to tens or more", "format it with `e`")),
    }))
}

pub(super) fn to_int(value: &Data, base: &Data) -> Result<Data, Fault> {
    match (value, optional(base, int)?) {
        (_, Some(base)) if base != 0 && !(2..=36).contains(&base) => {
            Err(Fault::value_error("int() base must be >= 2 and <= 36, or 0"))
        }
        (Data::Str(text), base) => parse_int(text, base.unwrap_or(10)),
        (_, Some(_)) => Err(Fault::type_error("int() can't convert non-string with explicit base")),
        (Data::Bool(_) | Data::Int(_) | Data::Float(_), None) => whole(value, f64::trunc),
        _ => Err(Fault::type_error(format!(
            "int() argument must be a string, a bytes-like object or a real number, not '{}'",
            value.class()
        ))),
    }
}

fn parse_int(text: &str, base: i64) -> Result<Data, Fault> {
    let invalid = || Fault::value_error(format!("invalid literal for int() with base {base}: {}", quoted(text)));
    let plain = in_ascii(text);
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        let digits = unsigned.strip_prefix(prefix).filter(|_| base == 0 || base == radix)?;
        Some((digits.strip_prefix('_').unwrap_or(digits), radix))
    });
    let (digits, radix) = prefixed.unwrap_or((unsigned, if base == 0 { 10 } else { base }));
    let digits = without_underscores(digits, radix as u32).ok_or_else(invalid)?;
    let like_octal = base == 0 && prefixed.is_none() && digits.starts_with('0') && digits.contains(|c| c != '0');
    if like_octal || !digits.chars().all(|digit| digit.is_digit(radix as u32)) {
        return Err(invalid());
    }
    match i128::from_str_radix(&digits, radix as u32) {
        Ok(size) => narrow(if plain.starts_with('-') { -size } else { size }),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Err(too_large()),
        Err(_) => Err(invalid()),
    }
}

pub(super) fn to_float(value: &Data) -> Result<Data, Fault> {
    let number = match value {
        Data::Str(text) => without_underscores(&in_ascii(text), 10)
            .and_then(|text| text.parse().ok())
            .ok_or_else(|| Fault::value_error(format!("could not convert string to float: {}", quoted(text)))),
        _ => real(value).map_err(|_| {
            Fault::type_error(format!("float() argument must be a string or a real number, not '{}'", value.class()))
        }),
    };
    number.map(Data::Float)
}

/// A number's text, trimmed and in small letters, with the digits of any script as ASCII.
pub(super) fn in_ascii(text: &str) -> String {
    text.trim().chars().map(|c| unicode::ascii_digit(c).unwrap_or(c.to_ascii_lowercase())).collect()
}

/// Drops the underscores, if each stands between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let digit = |c: char| c.is_digit(radix);
    let mut pairs = text.split('_').zip(text.split('_').skip(1));
    pairs.all(|(before, after)| before.ends_with(digit) && after.starts_with(digit)).then(|| text.replace('_', ""))
}
