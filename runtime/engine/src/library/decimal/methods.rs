//! The constructor and the methods of `Decimal`.

use bactrian_graph::module::Decimal as F;
use num_bigint::BigInt;

use super::{Decimal, PRECISION, Rounding, Special, invalid_operation};
use crate::Data;
use crate::fault::Fault;
use crate::library::error::{no_method, unsupported};
use crate::library::named::{Class, NamedTuple};
use crate::library::operand::{int, operands, optional, string};

pub(in crate::library) fn call(function: F, args: &[&Data]) -> Result<Data, Fault> {
    let [a, b, c] = operands(args, 0);
    let this = || Decimal::of(a).ok_or_else(|| no_method(a, function));
    let finite = || match this()? {
        Decimal { special: Some(_), .. } => {
            Err(unsupported("this method of a NaN or an infinity", "test `is_finite()`"))
        }
        finite => Ok(finite),
    };
    let result = match function {
        F::New => return Decimal::convert(a)?.into_data(),
        F::Quantize => match (this()?, operand(b)?) {
            (_, unit) if unit.special.is_some() => return Err(invalid_operation()),
            (number, unit) => number.quantized(unit.exponent, rounding(c)?)?,
        },
        F::ToIntegralValue => this()?.rescaled(this()?.exponent.max(0), rounding(b)?),
        F::Normalize if this()?.digits == BigInt::ZERO => Decimal { exponent: 0, ..this()?.clone() },
        F::Normalize => this()?.clone().shortened(PRECISION).trimmed(i64::MAX),
        F::Scaleb => {
            let exponent = finite()?.exponent + int(b)?.clamp(i32::MIN.into(), i32::MAX.into());
            Decimal { exponent, ..finite()?.clone() }.shortened(PRECISION)
        }
        F::CopyAbs => Decimal { is_negative: false, ..this()?.clone() },
        F::CopyNegate => Decimal { is_negative: !this()?.is_negative, ..this()?.clone() },
        F::CopySign => Decimal { is_negative: operand(b)?.is_negative, ..this()?.clone() },
        F::Sqrt => finite()?.square_root()?,
        F::Ln => finite()?.ln()?.shortened(PRECISION),
        F::Exp => finite()?.exp()?,
        F::IsZero => return Ok(Data::Bool(this()?.is_zero())),
        F::IsSigned => return Ok(Data::Bool(this()?.is_negative)),
        F::IsNan => return Ok(Data::Bool(this()?.is_nan())),
        F::IsFinite => return Ok(Data::Bool(this()?.special.is_none())),
        F::IsInfinite => return Ok(Data::Bool(this()?.special == Some(Special::Infinity))),
        F::Adjusted => return Ok(Data::Int(this()?.exponent + this()?.length() - 1)),
        F::AsTuple => {
            let Decimal { is_negative, digits, exponent, .. } = finite()?;
            let digits = digits.to_radix_be(10).1.into_iter().map(|digit| Data::Int(digit.into()));
            let parts = [Data::Int((*is_negative).into()), Data::tuple(digits), Data::Int(*exponent)];
            return Ok(NamedTuple::new(Class::DecimalTuple, parts).into());
        }
    };
    result.into_data()
}

impl Decimal {
    /// `Decimal(value)`
    fn convert(value: &Data) -> Result<Self, Fault> {
        match value {
            Data::Str(text) => Self::parse(text),
            Data::Float(number) => Ok(Self::of_float(*number)),
            Data::Tuple(_) | Data::List(_) => Err(unsupported("a `Decimal` made from a tuple", "give it a string")),
            _ => operand(value),
        }
    }
}

fn operand(value: &Data) -> Result<Decimal, Fault> {
    let refused = || Fault::type_error(format!("conversion from {} to Decimal is not supported", value.class()));
    Decimal::operand(value).ok_or_else(refused)
}

fn rounding(name: &Data) -> Result<Rounding, Fault> {
    Ok(match optional(name, string)? {
        None | Some("ROUND_HALF_EVEN") => Rounding::HalfEven,
        Some("ROUND_HALF_UP") => Rounding::HalfUp,
        Some("ROUND_HALF_DOWN") => Rounding::HalfDown,
        Some("ROUND_UP") => Rounding::Up,
        Some("ROUND_DOWN") => Rounding::Down,
        Some("ROUND_CEILING") => Rounding::Ceiling,
        Some("ROUND_FLOOR") => Rounding::Floor,
        Some("ROUND_05UP") => Rounding::ZeroFiveUp,
        Some(_) => return Err(Fault::type_error("valid values for rounding are the `ROUND_` constants")),
    })
}
