//! The operators of `Decimal`. Each works exactly, and rounds its result once.

use bactrian_graph::Exception;
use num_integer::Integer;
use num_traits::Zero;

use super::{Decimal, PRECISION, Rounding, invalid, invalid_operation};
use crate::fault::Fault;
use crate::library::error::{raise, unsupported};
use crate::library::integer::power_of_ten;
use crate::library::operand::Operator;

impl Decimal {
    pub fn apply(&self, operator: Operator, other: &Self) -> Result<Option<Self>, Fault> {
        let result = match operator {
            Operator::Or | Operator::And | Operator::Xor | Operator::ShiftLeft | Operator::ShiftRight => {
                return Ok(None);
            }
            _ if self.special.or(other.special).is_some() => self.with_special(operator, other)?,
            Operator::Add => self.plus(other),
            Operator::Subtract => self.plus(&Self { is_negative: !other.is_negative, ..other.clone() }),
            Operator::Multiply => self.times(other),
            Operator::Divide | Operator::FloorDivide if other.is_zero() && !self.is_zero() => {
                return Err(raise(Exception::DivisionByZero, "[<class 'decimal.DivisionByZero'>]"));
            }
            Operator::Modulo if other.is_zero() && !self.is_zero() => return Err(invalid_operation()),
            Operator::Divide | Operator::FloorDivide | Operator::Modulo if other.is_zero() => {
                return Err(invalid("DivisionUndefined"));
            }
            Operator::Divide => self.over(other, PRECISION),
            Operator::FloorDivide => self.divide_whole(other)?.0,
            Operator::Modulo => self.divide_whole(other)?.1,
            Operator::Power => self.power(other)?,
        };
        Ok(Some(result.shortened(PRECISION)))
    }

    /// `-x`, `+x` and `abs(x)`, by the sign that the result has unless it is zero.
    pub fn with_sign(&self, is_negative: bool) -> Self {
        let is_negative = if self.is_nan() { self.is_negative } else { is_negative && !self.is_zero() };
        Self { is_negative, ..self.clone() }.shortened(PRECISION)
    }

    /// Infinities and NaNs behave as those of floats do, but making a NaN raises.
    fn with_special(&self, operator: Operator, other: &Self) -> Result<Self, Fault> {
        if let Some(nan) = [self, other].into_iter().find(|it| it.is_nan()) {
            return Ok(nan.clone());
        }
        let [a, b] = [self, other].map(|it| {
            let size = if it.special.is_some() { f64::INFINITY } else { f64::from(!it.is_zero()) };
            if it.is_negative { -size } else { size }
        });
        let result = match operator {
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide if self.special.is_some() => a / b,
            _ => return Err(unsupported("this arithmetic on an infinite `Decimal`", "test `is_finite()` first")),
        };
        if result.is_nan() { Err(invalid_operation()) } else { Ok(Self::of_float(result)) }
    }

    /// Both, with the smaller exponent.
    fn aligned(&self, other: &Self) -> [Self; 2] {
        [self, other].map(|it| it.rescaled(self.exponent.min(other.exponent), Rounding::Down))
    }

    fn plus(&self, other: &Self) -> Self {
        let [a, b] = self.aligned(other);
        let sum = Self::from(a.signed() + b.signed());
        Self::new(sum.is_negative || (a.is_negative && b.is_negative), sum.digits, a.exponent)
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        Self::new(self.is_negative != other.is_negative, &self.digits * &other.digits, self.exponent + other.exponent)
    }

    /// The quotient to this many digits. `other` is not zero.
    pub(super) fn over(&self, other: &Self, length: i64) -> Self {
        let (is_negative, ideal) = (self.is_negative != other.is_negative, self.exponent - other.exponent);
        let places = (other.length() - self.length() + length + 1).max(0);
        let (quotient, remainder) = (&self.digits * power_of_ten(places.unsigned_abs())).div_rem(&other.digits);
        let result = if remainder.is_zero() {
            Self::new(is_negative, quotient, ideal - places).trimmed(ideal)
        } else {
            // One more digit records that something was left over, which breaks what would look like a tie.
            Self::new(is_negative, quotient * 10_u8 + 1_u8, ideal - places - 1)
        };
        result.shortened(length)
    }

    /// The quotient, cut towards zero, and the remainder.
    fn divide_whole(&self, other: &Self) -> Result<(Self, Self), Fault> {
        let [a, b] = self.aligned(other);
        let (quotient, remainder) = a.digits.div_rem(&b.digits);
        let quotient = Self::new(a.is_negative != b.is_negative, quotient, 0);
        if quotient.length() > PRECISION {
            return Err(invalid("DivisionImpossible"));
        }
        Ok((quotient, Self { digits: remainder, ..a }))
    }

    pub(super) fn quantized(&self, exponent: i64, rounding: Rounding) -> Result<Self, Fault> {
        if self.is_nan() {
            return Ok(self.clone());
        }
        if exponent.unsigned_abs() > super::LARGEST.unsigned_abs() {
            return Err(super::out_of_range());
        }
        let result = self.rescaled(exponent, rounding);
        if self.special.is_some() || result.length() > PRECISION { Err(invalid_operation()) } else { Ok(result) }
    }

    /// `round(x, places)`
    pub fn rounded(&self, places: i64) -> Result<Self, Fault> {
        self.quantized(places.saturating_neg(), Rounding::HalfEven)
    }
}
