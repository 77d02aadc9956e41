//! Arithmetic on integers and floats, and conversions between numbers.

use std::cmp::Ordering;

use bactrian_graph::Exception;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

use super::decimal::Decimal;
use super::error::{expected, raise, unsupported};
use super::operand::{Operator, bytes, int, optional, real};
use super::quote::quoted;
use super::unicode::in_ascii;
use super::{exact, fraction, integer};
use crate::Data;
use crate::fault::Fault;

#[inline]
pub(super) fn narrow(number: i128) -> Result<Data, Fault> {
    number.try_into().map(Data::Int).or_else(|_| integer::new(number))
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

/// Integers of 64 bits, whose results mostly fit in 128.
pub(super) fn on_ints(operator: Operator, a: i128, b: i128) -> Result<Data, Fault> {
    narrow(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => return ratio(a, b).map(Data::Float),
        Operator::FloorDivide if b != 0 => floor_divide(a, b)?.0,
        Operator::Modulo if b != 0 => floor_divide(a, b)?.1,
        _ => return on_large_ints(operator, a.into(), b.into()),
    })
}

pub(super) fn on_large_ints(operator: Operator, a: BigInt, b: BigInt) -> Result<Data, Fault> {
    integer::new(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide if b.is_zero() => return Err(by_zero("division")),
        Operator::FloorDivide if b.is_zero() => return Err(by_zero("integer division or modulo")),
        Operator::Modulo if b.is_zero() => return Err(by_zero("integer modulo")),
        Operator::Divide => {
            let size = exact::to_float(&BigRational::new_raw(a.abs(), b.abs()));
            if size.is_infinite() {
                return Err(raise(Exception::OverflowError, "integer division result too large for a float"));
            }
            return Ok(Data::Float(if a.is_negative() == b.is_negative() { size } else { -size }));
        }
        Operator::FloorDivide => a.div_floor(&b),
        Operator::Modulo => a.mod_floor(&b),
        Operator::Power if b.is_negative() => {
            return power(integer::to_float(&a)?, integer::to_float(&b)?).map(Data::Float);
        }
        Operator::Power => integer::power(&a, &b)?,
        Operator::Or => a | b,
        Operator::And => a & b,
        Operator::Xor => a ^ b,
        Operator::ShiftLeft | Operator::ShiftRight => return integer::shift(a, &b, operator == Operator::ShiftLeft),
    })
}

pub(super) fn on_floats(operator: Operator, a: f64, b: f64) -> Result<Option<f64>, Fault> {
    Ok(Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide if b == 0.0 => return Err(by_zero("float division")),
        Operator::FloorDivide if b == 0.0 => return Err(by_zero("float floor division")),
        Operator::Modulo if b == 0.0 => return Err(raise(Exception::ZeroDivisionError, "float modulo")),
        Operator::Divide => a / b,
        Operator::FloorDivide => float_divmod(a, b).0,
        Operator::Modulo => float_divmod(a, b).1,
        Operator::Power => power(a, b)?,
        Operator::Or | Operator::And | Operator::Xor | Operator::ShiftLeft | Operator::ShiftRight => return Ok(None),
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

/// A way from a number to an integer.
#[derive(Clone, Copy)]
pub(super) enum Towards {
    Down,
    Up,
    Zero,
    Nearest,
}

/// A number as an integer.
pub(super) fn whole(number: &Data, towards: Towards) -> Result<Data, Fault> {
    if let Data::Float(number) = *number
        && number.abs() < 1e18
    {
        let rounded = match towards {
            Towards::Down => number.floor(),
            Towards::Up => number.ceil(),
            Towards::Zero => number,
            Towards::Nearest => number.round_ties_even(),
        };
        return Ok(Data::Int(rounded as i64));
    }
    let Some(ratio) = exact::ratio(number) else {
        return Err(truncate(real(number)?).err().unwrap_or_else(|| expected("real number", number)));
    };
    integer::new(match towards {
        Towards::Down => ratio.numer().div_floor(ratio.denom()),
        Towards::Up => Integer::div_ceil(ratio.numer(), ratio.denom()),
        Towards::Zero => ratio.numer() / ratio.denom(),
        Towards::Nearest => exact::nearest(&ratio),
    })
}

pub(super) fn round(number: &Data, places: Option<i64>) -> Result<Data, Fault> {
    if matches!(number, Data::None | Data::Str(_)) {
        return Err(Fault::type_error(format!("type {} doesn't define __round__ method", number.class())));
    }
    let Some(places) = places else { return whole(number, Towards::Nearest) };
    match (number, Decimal::of(number)) {
        (_, Some(number)) => return number.rounded(places)?.into_data(),
        (Data::Float(float), _) if !float.is_finite() => return Ok(number.clone()),
        // No float has a digit that matters past the 400th place.
        (Data::Float(float), _) if let Ok(places) = usize::try_from(places) => {
            return Ok(Data::Float(format!("{float:.*}", places.min(400)).parse().unwrap_or(*float)));
        }
        _ => {}
    }
    let ratio = exact::ratio(number).ok_or_else(|| expected("real number", number))?;
    let unit = BigRational::from(integer::power_of_ten(places.unsigned_abs().min(integer::MAX_BITS)));
    let unit = if places < 0 { unit } else { unit.recip() };
    let rounded = &unit * exact::nearest(&(ratio / &unit));
    match number {
        Data::Float(float) => Ok(Data::Float(integer::to_float(&rounded.to_integer())?.copysign(*float))),
        _ if fraction::of(number).is_some() => fraction::new(rounded),
        _ => integer::new(rounded.to_integer()),
    }
}

pub(super) fn to_int(value: &Data, base: &Data) -> Result<Data, Fault> {
    match (value, optional(base, int)?) {
        (_, Some(base)) if base != 0 && !(2..=36).contains(&base) => {
            Err(Fault::value_error("int() base must be >= 2 and <= 36, or 0"))
        }
        (Data::Str(text), base) => parse_int(text, base.unwrap_or(10)),
        (_, base) if let Ok(bytes) = bytes(value) => parse_int(&ascii_only(bytes), base.unwrap_or(10)),
        (_, Some(_)) => Err(Fault::type_error("int() can't convert non-string with explicit base")),
        _ if let Some(number) = value.as_int() => Ok(Data::Int(number)),
        _ if let Some(number) = value.as_object().and_then(super::Object::to_int) => integer::new(number),
        _ if exact::approximate(value).is_some() => whole(value, Towards::Zero),
        _ => Err(Fault::type_error(format!(
            "int() argument must be a string, a bytes-like object or a real number, not '{}'",
            value.class()
        ))),
    }
}

fn ascii_only(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { char::REPLACEMENT_CHARACTER }).collect()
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
    if like_octal || digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix as u32)) {
        return Err(invalid());
    }
    integer::parse(&digits, radix as u32, plain.starts_with('-'))
}

pub(super) fn to_float(value: &Data) -> Result<Data, Fault> {
    let number = match value {
        Data::Str(text) => without_underscores(&in_ascii(text), 10)
            .and_then(|text| text.parse().ok())
            .ok_or_else(|| Fault::value_error(format!("could not convert string to float: {}", quoted(text)))),
        _ if let Ok(bytes) = bytes(value) => return to_float(&Data::text(ascii_only(bytes))),
        _ if exact::approximate(value).is_some() => real(value),
        _ => Err(Fault::type_error(format!(
            "float() argument must be a string or a real number, not '{}'",
            value.class()
        ))),
    };
    number.map(Data::Float)
}

/// Drops the underscores, if each stands between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let digit = |c: char| c.is_digit(radix);
    let mut pairs = text.split('_').zip(text.split('_').skip(1));
    pairs.all(|(before, after)| before.ends_with(digit) && after.starts_with(digit)).then(|| text.replace('_', ""))
}
