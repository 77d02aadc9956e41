//! Integers that do not fit in 64 bits.

use bactrian_graph::Exception;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use super::error::{not_an_integer, raise, unsupported};
use super::{Inner, inner};
use crate::Data;
use crate::fault::Fault;

/// The size of the largest integer. One operation on it takes about as long as on a text of its digits.
pub(super) const MAX_BITS: u64 = 16_384;
/// CPython reads and writes no more decimal digits than this.
pub(super) const MAX_DIGITS: usize = 4300;

pub(super) fn too_large() -> Fault {
    unsupported(&format!("integers beyond {MAX_BITS} bits"), "use a float, or keep the digits as a string")
}

/// An `int`, which is large only if it must be.
pub(super) fn new(number: impl Into<BigInt>) -> Result<Data, Fault> {
    let number = number.into();
    match number.to_i64() {
        Some(small) => Ok(Data::Int(small)),
        None if number.bits() > MAX_BITS => Err(too_large()),
        None => Ok(Inner::LargeInt(number).into()),
    }
}

pub(super) fn large(data: &Data) -> Option<&BigInt> {
    if let Some(Inner::LargeInt(number)) = inner(data) { Some(number) } else { None }
}

/// An `int` of any size, or a `bool` as one.
pub(super) fn of(data: &Data) -> Option<BigInt> {
    data.as_int().map(BigInt::from).or_else(|| large(data).cloned())
}

pub(super) fn operand(data: &Data) -> Result<BigInt, Fault> {
    of(data).ok_or_else(|| not_an_integer(data))
}

pub(super) fn power_of_ten(exponent: u64) -> BigInt {
    num_traits::pow(BigInt::from(10), exponent as usize)
}

pub(super) fn to_float(number: &BigInt) -> Result<f64, Fault> {
    let float = BigRational::from(number.clone()).to_f64().filter(|float| float.is_finite());
    float.ok_or_else(|| raise(Exception::OverflowError, "int too large to convert to float"))
}

/// Its decimal digits, with its sign.
pub(super) fn text(number: &BigInt) -> Result<String, Fault> {
    let text = number.to_string();
    if text.trim_start_matches('-').len() > MAX_DIGITS { Err(too_many_digits()) } else { Ok(text) }
}

/// From digits that are valid in this radix.
pub(super) fn parse(digits: &str, radix: u32, is_negative: bool) -> Result<Data, Fault> {
    if let Ok(size) = i64::from_str_radix(digits, radix) {
        return Ok(Data::Int(if is_negative { -size } else { size }));
    }
    if !radix.is_power_of_two() && digits.len() > MAX_DIGITS {
        return Err(too_many_digits());
    }
    let digits = digits.trim_start_matches('0');
    if digits.len() as u64 > MAX_BITS {
        return Err(too_large());
    }
    let size = BigInt::parse_bytes(digits.as_bytes(), radix).unwrap_or_default();
    new(if is_negative { -size } else { size })
}

fn too_many_digits() -> Fault {
    Fault::value_error(format!("Exceeds the limit ({MAX_DIGITS} digits) for integer string conversion"))
}

/// `base ** exponent`, for an exponent that is not negative.
pub(super) fn power(base: &BigInt, exponent: &BigInt) -> Result<BigInt, Fault> {
    if base.bits() <= 1 {
        // Of 0, 1 and -1, only the exponent's parity matters.
        return Ok(base.pow(if exponent.is_zero() { 0 } else { 2 + u32::from(exponent.bit(0)) }));
    }
    let fits = |exponent: &u32| (base.bits() - 1) * u64::from(*exponent) <= MAX_BITS;
    Ok(base.pow(exponent.to_u32().filter(fits).ok_or_else(too_large)?))
}

/// `pow(base, exponent, modulus)`
pub(super) fn modular_power(base: &Data, exponent: &Data, modulus: &Data) -> Result<Data, Fault> {
    let (mut base, exponent, modulus) = (operand(base)?, operand(exponent)?, operand(modulus)?);
    if modulus.is_zero() {
        return Err(Fault::value_error("pow() 3rd argument cannot be 0"));
    }
    if exponent.is_negative() {
        base =
            base.modinv(&modulus).ok_or_else(|| Fault::value_error("base is not invertible for the given modulus"))?;
    }
    new(base.modpow(&exponent.abs(), &modulus))
}

/// `number << count`, or `number >> count`.
pub(super) fn shift(number: BigInt, count: &BigInt, is_left: bool) -> Result<Data, Fault> {
    if count.is_negative() {
        return Err(Fault::value_error("negative shift count"));
    }
    let count = count.to_u64().unwrap_or(u64::MAX).min(MAX_BITS + 1);
    new(if is_left { number << count } else { number >> count })
}

/// `hex`, `oct` and `bin`
pub(super) fn with_prefix(number: &Data, prefix: &str, radix: u32) -> Result<Data, Fault> {
    let number = operand(number)?;
    let sign = if number.is_negative() { "-" } else { "" };
    Ok(Data::text(format!("{sign}{prefix}{}", number.magnitude().to_str_radix(radix))))
}
