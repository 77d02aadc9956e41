//! The module `math`.

use bactrian_graph::Exception;

use super::error::{raise, unsupported};
use super::number::{Operator, by_zero, narrow};
use super::operand::{int, items, optional, real};
use super::operator::apply;
use crate::Data;
use crate::fault::{Fault, Room};

fn domain_error() -> Fault {
    Fault::value_error("math domain error")
}

/// A result, unless it is less of a number than the inputs were.
fn verified(result: f64, inputs: &[f64]) -> Result<Data, Fault> {
    if result.is_nan() && !inputs.iter().any(|input| input.is_nan()) {
        Err(domain_error())
    } else if result.is_infinite() && inputs.iter().all(|input| input.is_finite()) {
        Err(raise(Exception::OverflowError, "math range error"))
    } else {
        Ok(Data::Float(result))
    }
}

pub(super) fn checked(x: &Data, function: fn(f64) -> f64) -> Result<Data, Fault> {
    let x = real(x)?;
    verified(function(x), &[x])
}

pub(super) fn pow(x: f64, y: f64) -> Result<Data, Fault> {
    if x == 0.0 && y < 0.0 && y.is_finite() { Err(domain_error()) } else { verified(x.powf(y), &[x, y]) }
}

/// A number that has a logarithm.
pub(super) fn positive(x: &Data) -> Result<f64, Fault> {
    let x = real(x)?;
    if x <= 0.0 { Err(domain_error()) } else { Ok(x) }
}

pub(super) fn log(x: &Data, base: &Data) -> Result<Data, Fault> {
    let (log, unit) = (positive(x)?.ln(), optional(base, positive)?.map_or(1.0, f64::ln));
    if unit == 0.0 { Err(by_zero("float division")) } else { Ok(Data::Float(log / unit)) }
}

pub(super) fn gcd(numbers: &[&Data]) -> Result<Data, Fault> {
    let mut divisor = 0;
    for number in numbers {
        let mut other = int(number)?.unsigned_abs();
        while other != 0 {
            (divisor, other) = (other, divisor % other);
        }
    }
    narrow(divisor.into())
}

pub(super) fn product(factors: &Data, start: &Data, room: Room) -> Result<Data, Fault> {
    items(factors)?.try_fold(start.clone(), |product, factor| match (&product, &factor) {
        (Data::Str(_) | Data::List(_) | Data::Tuple(_), _) | (_, Data::Str(_) | Data::List(_) | Data::Tuple(_)) => {
            Err(unsupported("`math.prod` of strings or lists", "convert them to numbers first"))
        }
        _ => apply(Operator::Multiply, &product, &factor, room),
    })
}

pub(super) fn is_close(a: f64, b: f64, relative: f64, absolute: f64) -> Result<bool, Fault> {
    if relative < 0.0 || absolute < 0.0 {
        return Err(Fault::value_error("tolerances must be non-negative"));
    }
    let tolerance = (relative * a.abs().max(b.abs())).max(absolute);
    Ok(a == b || (a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance))
}
