//! Numbers of any class as exact ratios, by which they compare with one another.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::float::FloatCore;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Inner, inner};
use crate::Data;

/// A finite number's value. It may not be in lowest terms.
pub(super) fn ratio(number: &Data) -> Option<BigRational> {
    match (number, inner(number)) {
        (Data::Float(number), _) => of_float(*number),
        (_, Some(Inner::LargeInt(number))) => Some(number.clone().into()),
        (_, Some(Inner::Decimal(number))) => number.ratio(),
        (_, Some(Inner::Fraction(number))) => Some(number.clone()),
        _ => number.as_int().map(|number| BigInt::from(number).into()),
    }
}

pub(super) fn of_float(number: f64) -> Option<BigRational> {
    if number == 0.0 || !number.is_finite() {
        return number.is_finite().then(BigRational::zero);
    }
    let (mantissa, exponent, sign) = number.integer_decode();
    let (mantissa, places) = (BigInt::from(mantissa) * sign, exponent.unsigned_abs());
    Some(if exponent < 0 {
        BigRational::new_raw(mantissa, BigInt::one() << places)
    } else {
        (mantissa << places).into()
    })
}

/// The nearest float, which may be infinite.
pub(super) fn to_float(ratio: &BigRational) -> f64 {
    ratio.to_f64().unwrap_or(f64::NAN)
}

/// The float nearest to a number of any class.
pub(super) fn approximate(number: &Data) -> Option<f64> {
    match (number, inner(number)) {
        (Data::Float(number), _) => Some(*number),
        (_, Some(Inner::Decimal(number))) => Some(number.to_float()),
        _ => ratio(number).as_ref().map(to_float),
    }
}

/// How two numbers compare, if both are numbers. A NaN has no order.
pub(super) fn order(a: &Data, b: &Data) -> Option<Option<Ordering>> {
    Some(match (ratio(a), ratio(b)) {
        (Some(a), Some(b)) => Some((a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))),
        // Beside what is not finite, any finite number is as good as zero.
        (Some(_), None) => 0.0.partial_cmp(&approximate(b)?),
        (None, Some(_)) => approximate(a)?.partial_cmp(&0.0),
        (None, None) => approximate(a)?.partial_cmp(&approximate(b)?),
    })
}

/// The nearest integer, and the even one from halfway.
pub(super) fn nearest(ratio: &BigRational) -> BigInt {
    let (floor, remainder) = ratio.numer().div_mod_floor(ratio.denom());
    match (remainder * 2_u8).cmp(ratio.denom()) {
        Ordering::Less => floor,
        Ordering::Equal if floor.is_even() => floor,
        _ => floor + 1,
    }
}

/// The square root of a ratio that is not negative, rounded only once.
pub(super) fn square_root(ratio: &BigRational) -> f64 {
    // The root gets more than 64 bits, and its lowest records whether anything was left over.
    let places = 70 + ratio.denom().bits().saturating_sub(ratio.numer().bits()) / 2;
    let scaled = ratio.numer().abs() << (2 * places);
    let root = (&scaled / ratio.denom()).sqrt();
    let is_inexact = &root * &root * ratio.denom() != scaled;
    to_float(&BigRational::new_raw(root | BigInt::from(is_inexact), BigInt::one() << places))
}

/// Hashes a number as the `int` or the `float` that equals it, if one does.
pub(super) fn hash<H: Hasher>(number: &Data, state: &mut H) {
    let (exact, float) = (ratio(number).map(|ratio| ratio.reduced()), approximate(number).unwrap_or_default());
    match exact {
        Some(exact)
            if exact.is_integer()
                && let Some(small) = exact.numer().to_i64() =>
        {
            Data::Int(small).hash(state)
        }
        Some(exact) if of_float(float).as_ref() != Some(&exact) => exact.into_raw().hash(state),
        _ => Data::Float(float).hash(state),
    }
}
