//! The module `decimal`, in its default context: 28 digits, rounded half to even.

mod arithmetic;
mod methods;
mod power;
mod text;

use std::cmp::Ordering;

use bactrian_graph::Exception;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

pub(super) use self::methods::call;
use super::error::{raise, unsupported};
use super::integer::{self, power_of_ten};
use super::{Inner, inner};
use crate::Data;
use crate::fault::Fault;

const PRECISION: i64 = 28;
/// The most digits, and the largest exponent either way.
const LARGEST: i64 = 10_000;

/// `digits * 10 ** exponent`. Zeros at the end count, and so does the sign of zero.
#[derive(Clone, Default)]
pub(super) struct Decimal {
    pub is_negative: bool,
    /// Never negative.
    digits: BigInt,
    exponent: i64,
    special: Option<Special>,
}

#[derive(Clone, Copy, PartialEq)]
enum Special {
    Infinity,
    Nan,
}

/// Which way to go when digits are dropped.
#[derive(Clone, Copy)]
enum Rounding {
    HalfEven,
    HalfUp,
    HalfDown,
    Up,
    Down,
    Ceiling,
    Floor,
    ZeroFiveUp,
}

/// `InvalidOperation`, whose message lists the condition.
fn invalid(condition: &str) -> Fault {
    raise(Exception::InvalidOperation, format!("[<class 'decimal.{condition}'>]"))
}

pub(super) fn invalid_operation() -> Fault {
    invalid("InvalidOperation")
}

fn out_of_range() -> Fault {
    unsupported(&format!("a `Decimal` whose digits or exponent pass {LARGEST}"), "use a float")
}

impl Decimal {
    fn new(is_negative: bool, digits: BigInt, exponent: i64) -> Self {
        Self { is_negative, digits, exponent, special: None }
    }

    pub fn of(data: &Data) -> Option<&Self> {
        if let Some(Inner::Decimal(number)) = inner(data) { Some(number) } else { None }
    }

    /// A `Decimal`, or an integer as one.
    pub fn operand(data: &Data) -> Option<Self> {
        Self::of(data).cloned().or_else(|| integer::of(data).map(Self::from))
    }

    /// With every digit of the float.
    fn of_float(number: f64) -> Self {
        let is_negative = number.is_sign_negative() && !number.is_nan();
        let Some(ratio) = BigRational::from_float(number.abs()) else {
            let special = Some(if number.is_nan() { Special::Nan } else { Special::Infinity });
            return Self { is_negative, special, ..Self::default() };
        };
        let places = ratio.denom().bits() - 1;
        Self::new(is_negative, ratio.numer() * BigInt::from(5).pow(places as u32), -(places as i64))
    }

    pub fn into_data(self) -> Result<Data, Fault> {
        let is_long = self.digits.bits() > 3 * LARGEST.unsigned_abs() && self.length() > LARGEST;
        if is_long || self.exponent.abs() > LARGEST { Err(out_of_range()) } else { Ok(Inner::Decimal(self).into()) }
    }

    pub fn size(&self) -> usize {
        self.digits.bits() as usize / 8
    }

    pub fn is_zero(&self) -> bool {
        self.special.is_none() && self.digits.is_zero()
    }

    pub fn is_nan(&self) -> bool {
        self.special == Some(Special::Nan)
    }

    fn signed(&self) -> BigInt {
        if self.is_negative { -&self.digits } else { self.digits.clone() }
    }

    /// Its value, if it is finite.
    pub fn ratio(&self) -> Option<BigRational> {
        let unit = power_of_ten(self.exponent.unsigned_abs());
        self.special.is_none().then(|| {
            if self.exponent < 0 { BigRational::new_raw(self.signed(), unit) } else { (self.signed() * unit).into() }
        })
    }

    pub fn to_float(&self) -> f64 {
        self.text().parse().unwrap_or(f64::NAN)
    }

    /// How many digits it has.
    fn length(&self) -> i64 {
        match u128::try_from(&self.digits) {
            Ok(small) => small.checked_ilog10().map_or(1, |log| i64::from(log) + 1),
            Err(_) => self.digits.to_string().len() as i64,
        }
    }

    /// The same number with another exponent.
    fn rescaled(&self, exponent: i64, rounding: Rounding) -> Self {
        let unit = power_of_ten(exponent.abs_diff(self.exponent));
        if exponent <= self.exponent {
            return Self { digits: &self.digits * unit, exponent, ..*self };
        }
        let (kept, dropped) = self.digits.div_rem(&unit);
        let half = (&dropped * 2_u8).cmp(&unit);
        let goes_up = match rounding {
            _ if dropped.is_zero() => false,
            Rounding::HalfEven => half == Ordering::Greater || (half == Ordering::Equal && kept.is_odd()),
            Rounding::HalfUp => half != Ordering::Less,
            Rounding::HalfDown => half == Ordering::Greater,
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Ceiling => !self.is_negative,
            Rounding::Floor => self.is_negative,
            Rounding::ZeroFiveUp => (&kept % 5_u8).is_zero(),
        };
        Self { digits: kept + u8::from(goes_up), exponent, ..*self }
    }

    /// With at most this many digits.
    fn shortened(self, length: i64) -> Self {
        match self.length() - length {
            ..=0 => self,
            // Rounding up can add a digit, which is then a zero.
            excess => self.rescaled(self.exponent + excess, Rounding::HalfEven).shortened(length),
        }
    }

    /// Without the zeros at its end, as far as the exponent stays at or below `ideal`.
    fn trimmed(mut self, ideal: i64) -> Self {
        while self.exponent < ideal && (&self.digits % 10_u8).is_zero() {
            self.digits /= 10_u8;
            self.exponent += 1;
        }
        self
    }
}

impl From<BigInt> for Decimal {
    fn from(number: BigInt) -> Self {
        Self::new(number.is_negative(), number.abs(), 0)
    }
}
