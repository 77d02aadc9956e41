//! The module `fractions`.

use bactrian_graph::Exception;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::decimal::Decimal;
use super::error::raise;
use super::operand::Operator;
use super::quote::quoted;
use super::unicode::in_ascii;
use super::{Inner, exact, inner, integer};
use crate::Data;
use crate::fault::Fault;

/// A `Fraction`, in lowest terms.
pub(super) fn new(ratio: BigRational) -> Result<Data, Fault> {
    let ratio = ratio.reduced();
    if ratio.numer().bits().max(ratio.denom().bits()) > integer::MAX_BITS {
        return Err(integer::too_large());
    }
    Ok(Inner::Fraction(ratio).into())
}

pub(super) fn of(data: &Data) -> Option<&BigRational> {
    if let Some(Inner::Fraction(ratio)) = inner(data) { Some(ratio) } else { None }
}

/// A `Fraction`, or an integer as one.
pub(super) fn operand(data: &Data) -> Option<BigRational> {
    of(data).cloned().or_else(|| integer::of(data).map(BigRational::from))
}

/// `Fraction(numerator, denominator)`
pub(super) fn construct(top: &Data, bottom: &Data) -> Result<Data, Fault> {
    new(match (top, bottom) {
        (Data::Str(text), Data::None) => parse(text)?,
        (_, Data::None) => finite(top)?,
        _ => {
            let both = operand(top).zip(operand(bottom));
            let (top, bottom) = both.ok_or_else(|| Fault::type_error("both arguments should be Rational instances"))?;
            divide(&top, &bottom)?
        }
    })
}

/// A number's exact value.
pub(super) fn finite(number: &Data) -> Result<BigRational, Fault> {
    exact::ratio(number).ok_or_else(|| match exact::approximate(number) {
        Some(float) if float.is_nan() => Fault::value_error("cannot convert NaN to integer ratio"),
        Some(_) => raise(Exception::OverflowError, "cannot convert Infinity to integer ratio"),
        None => Fault::type_error("argument should be a string or a Rational instance"),
    })
}

fn parse(text: &str) -> Result<BigRational, Fault> {
    let plain = in_ascii(text);
    let is_digit = |c: char| c.is_ascii_digit();
    let number = |part: &str| {
        let mut sides = part.split('_').zip(part.split('_').skip(1));
        let is_clean = sides.all(|(before, after)| before.ends_with(is_digit) && after.starts_with(is_digit));
        Decimal::parse(part).ok().filter(|_| is_clean && !part.contains(char::is_whitespace))
    };
    let (top, bottom) = plain.split_once('/').unwrap_or((&plain, "1"));
    let is_plain = !plain.contains('/') || (!plain.contains(['.', 'e']) && bottom.starts_with(is_digit));
    let (Some(top), Some(bottom), true) = (number(top), number(bottom), is_plain) else {
        return Err(Fault::value_error(format!("Invalid literal for Fraction: {}", quoted(text))));
    };
    match exact::ratio(&top.into_data()?).zip(bottom.ratio()) {
        Some((top, bottom)) => divide(&top, &bottom),
        None => Err(Fault::value_error(format!("Invalid literal for Fraction: {}", quoted(text)))),
    }
}

fn divide(a: &BigRational, b: &BigRational) -> Result<BigRational, Fault> {
    if b.is_zero() {
        Err(raise(Exception::ZeroDivisionError, format!("Fraction({}, 0)", a.numer().signum())))
    } else {
        Ok(a / b)
    }
}

/// An operator whose result is exact. A fractional power is not.
pub(super) fn apply(operator: Operator, a: &BigRational, b: &BigRational) -> Result<Option<Data>, Fault> {
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => divide(a, b)?,
        Operator::FloorDivide => return integer::new(divide(a, b)?.floor().to_integer()).map(Some),
        Operator::Modulo => a - divide(a, b)?.floor() * b,
        Operator::Power if b.is_integer() => {
            let [top, bottom] = [a.numer(), a.denom()].map(|part| integer::power(part, &b.numer().abs()));
            let (top, bottom) = (top?.into(), bottom?.into());
            if b.is_negative() { divide(&bottom, &top)? } else { divide(&top, &bottom)? }
        }
        _ => return Ok(None),
    };
    new(result).map(Some)
}

/// The nearest fraction whose denominator is at most `most`, by continued fractions.
pub(super) fn limit_denominator(ratio: &BigRational, most: &BigInt) -> Result<Data, Fault> {
    if !most.is_positive() {
        return Err(Fault::value_error("max_denominator should be at least 1"));
    }
    if ratio.denom() <= most {
        return new(ratio.clone());
    }
    // The last two convergents, each as its numerator and denominator.
    let (mut older, mut newer) = ((BigInt::zero(), BigInt::one()), (BigInt::one(), BigInt::zero()));
    let (mut top, mut bottom) = (ratio.numer().clone(), ratio.denom().clone());
    loop {
        let (term, rest) = top.div_mod_floor(&bottom);
        let next = (&older.0 + &term * &newer.0, &older.1 + &term * &newer.1);
        if next.1 > *most {
            break;
        }
        (older, newer, top, bottom) = (newer, next, bottom, rest);
    }
    let term = (most - &older.1) / &newer.1;
    let between = BigRational::new(older.0 + &term * &newer.0, older.1 + term * &newer.1);
    let convergent = BigRational::new(newer.0, newer.1);
    new(if (&convergent - ratio).abs() <= (&between - ratio).abs() { convergent } else { between })
}
