//! Powers, roots and logarithms of a `Decimal`.

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Decimal, LARGEST, PRECISION, Rounding, invalid_operation, out_of_range};
use crate::fault::Fault;
use crate::library::integer::power_of_ten;

/// Series are summed in whole numbers of 10 to the minus this.
const PLACES: u64 = 120;

impl Decimal {
    pub(super) fn power(&self, exponent: &Self) -> Result<Self, Fault> {
        let exact = exponent.ratio().unwrap_or_default().reduced();
        let is_negative = self.is_negative && exact.is_integer() && exact.numer().is_odd();
        if self.is_zero() {
            return match exact.numer().signum().to_i8() {
                Some(1) => Ok(Self::new(is_negative, BigInt::zero(), 0)),
                Some(-1) => Ok(Self { is_negative, ..Self::of_float(f64::INFINITY) }),
                _ => Err(invalid_operation()),
            };
        }
        if !exact.is_integer() {
            let logarithm = logarithm(&self.positive()?);
            return Self::exponential(logarithm * exact.numer() / exact.denom());
        }
        let count = exact.numer().abs().to_u32().ok_or_else(out_of_range)?;
        // CPython rounds each product to a few more digits than it keeps, which can show in the last one.
        let length = PRECISION + exponent.length() + exponent.exponent + 2 + i64::from(exact.is_negative());
        let one = Self::from(BigInt::one());
        let base = if exact.is_negative() { one.over(self, length) } else { self.clone() };
        let Some(top) = count.checked_ilog2() else { return Ok(one) };
        let mut result = base.clone();
        for bit in (0..top).rev() {
            result = result.times(&result).shortened(length);
            if count >> bit & 1 == 1 {
                result = result.times(&base).shortened(length);
            }
        }
        Ok(result)
    }

    fn positive(&self) -> Result<BigRational, Fault> {
        self.ratio().filter(Signed::is_positive).ok_or_else(invalid_operation)
    }

    pub(super) fn square_root(&self) -> Result<Self, Fault> {
        if self.is_zero() {
            return Ok(Self { exponent: self.exponent.div_euclid(2), ..self.clone() });
        }
        Ok(Self::root_of(&self.positive()?, self.exponent.div_euclid(2)))
    }

    /// The square root of a positive ratio, rounded once. If it is exact, its exponent is as near `ideal` as can be.
    pub fn root_of(ratio: &BigRational, ideal: i64) -> Self {
        let places = PRECISION.unsigned_abs() + 2 + ratio.denom().bits() / 6;
        let scaled = ratio.numer() * power_of_ten(2 * places);
        let root = (&scaled / ratio.denom()).sqrt();
        let is_inexact = &root * &root * ratio.denom() != scaled;
        Self::new(false, root * 10_u8 + u8::from(is_inexact), -(places as i64) - 1).trimmed(ideal).shortened(PRECISION)
    }

    pub(super) fn ln(&self) -> Result<Self, Fault> {
        if self.is_zero() {
            return Ok(Self::of_float(f64::NEG_INFINITY));
        }
        let logarithm = Self::from(logarithm(&self.positive()?));
        Ok(if logarithm.is_zero() { logarithm } else { Self { exponent: -(PLACES as i64), ..logarithm } })
    }

    pub(super) fn exp(&self) -> Result<Self, Fault> {
        if self.is_zero() {
            return Ok(BigInt::one().into());
        }
        Self::exponential(self.rescaled(-(PLACES as i64), Rounding::Down).signed())
    }

    fn exponential(power: BigInt) -> Result<Self, Fault> {
        let (tens, rest) = power.div_mod_floor(&logarithm(&BigInt::from(10).into()));
        let tens = tens.to_i64().filter(|tens| (-LARGEST..=LARGEST).contains(tens)).ok_or_else(out_of_range)?;
        let one = power_of_ten(PLACES);
        let (mut sum, mut term, mut turn) = (BigInt::zero(), one.clone(), 0_u32);
        while !term.is_zero() {
            sum += &term;
            turn += 1;
            term = term * &rest / &one / turn;
        }
        // The first rounding mends the series' own error, so that an exact tie is seen as one.
        Ok(Self::new(false, sum, tens - PLACES as i64).shortened(3 * PRECISION).shortened(PRECISION))
    }
}

/// The natural logarithm of a positive ratio, in units of the last of `PLACES`.
fn logarithm(ratio: &BigRational) -> BigInt {
    // `ln(a / b)` is twice the sum of the odd powers of `(a - b) / (a + b)`, each divided by its exponent.
    let near_one = |a: BigInt, b: BigInt| {
        let one = power_of_ten(PLACES);
        let mut power = (&a - &b) * &one / (a + b);
        let (square, mut sum, mut exponent) = (&power * &power / &one, BigInt::zero(), 1_u32);
        while !power.is_zero() {
            sum += &power / exponent;
            (power, exponent) = (power * &square / &one, exponent + 2);
        }
        sum * 2_u8
    };
    let (top, bottom) = (ratio.numer().bits(), ratio.denom().bits());
    near_one(ratio.numer() << bottom, ratio.denom() << top)
        + near_one(2.into(), 1.into()) * (top as i64 - bottom as i64)
}
