//! The module `math`.

use bactrian_graph::Exception;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::error::{raise, unsupported};
use super::number::by_zero;
use super::operand::{Operator, items, optional, real};
use super::operator::apply;
use super::{exact, integer};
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
    if integer::large(x).is_some() && real(x).is_err() {
        return Err(unsupported("the logarithm of an integer past 1e308", "use `bit_length()`"));
    }
    let x = real(x)?;
    if x <= 0.0 { Err(domain_error()) } else { Ok(x) }
}

pub(super) fn log(x: &Data, base: &Data) -> Result<Data, Fault> {
    let (log, unit) = (positive(x)?.ln(), optional(base, positive)?.map_or(1.0, f64::ln));
    if unit == 0.0 { Err(by_zero("float division")) } else { Ok(Data::Float(log / unit)) }
}

pub(super) fn remainder(x: f64, y: f64) -> Result<Data, Fault> {
    verified(x % y, &[x, y])
}

/// `gcd` or `lcm`, from its value for no numbers.
pub(super) fn common(numbers: &[&Data], start: i64, join: fn(&BigInt, &BigInt) -> BigInt) -> Result<Data, Fault> {
    let step = |all: Data, number: &&Data| integer::new(join(&integer::operand(&all)?, &integer::operand(number)?));
    numbers.iter().try_fold(Data::Int(start), step)
}

fn natural(number: &Data, complaint: &str) -> Result<BigInt, Fault> {
    Some(integer::operand(number)?).filter(|it| !it.is_negative()).ok_or_else(|| Fault::value_error(complaint))
}

pub(super) fn whole_root(number: &Data) -> Result<Data, Fault> {
    integer::new(natural(number, "isqrt() argument must be nonnegative")?.sqrt())
}

/// The ways to take `k` of `n` things, in order or not. With no `k`, it is all of them.
pub(super) fn ways(n: &Data, k: &Data, in_order: bool) -> Result<Data, Fault> {
    let is_factorial = matches!(k, Data::None) && in_order;
    let n = natural(
        n,
        if is_factorial { "factorial() not defined for negative values" } else { "n must be a non-negative integer" },
    )?;
    let k = if is_factorial { n.clone() } else { natural(k, "k must be a non-negative integer")? };
    if k > n {
        return Ok(Data::Int(0));
    }
    let k = if in_order { k } else { (&n - &k).min(k) };
    let (mut ways, mut taken) = (BigInt::one(), BigInt::zero());
    while taken < k && ways.bits() <= integer::MAX_BITS {
        ways *= &n - &taken;
        taken.inc();
        if !in_order {
            ways /= &taken;
        }
    }
    integer::new(ways)
}

/// The sum, rounded only once.
pub(super) fn exact_sum(terms: impl Iterator<Item = f64>) -> Result<f64, Fault> {
    // Every float is a whole number of the least one.
    const PLACES: u64 = 1074;
    let (mut sum, mut special, mut has_nan) = (BigInt::zero(), 0.0, false);
    for term in terms {
        match exact::of_float(term) {
            Some(ratio) => sum += (ratio.numer() << (PLACES + 2)) >> ratio.denom().bits(),
            None => (special, has_nan) = (special + term, has_nan || term.is_nan()),
        }
    }
    let sum = exact::to_float(&BigRational::new_raw(sum, BigInt::one() << (PLACES + 1)));
    match special {
        0.0 if sum.is_infinite() => Err(raise(Exception::OverflowError, "intermediate overflow in fsum")),
        0.0 => Ok(sum),
        _ if special.is_nan() && !has_nan => Err(Fault::value_error("-inf + inf in fsum")),
        _ => Ok(special),
    }
}

pub(super) fn float_sum(terms: &Data) -> Result<f64, Fault> {
    exact_sum(items(terms)?.map(|term| real(&term)).collect::<Result<Vec<_>, _>>()?.into_iter())
}

/// `modf`
pub(super) fn fraction_and_whole(x: f64) -> Data {
    Data::tuple([if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), x.trunc()].map(Data::Float))
}

/// `hypot`: the length of a vector.
pub(super) fn norm(parts: impl Iterator<Item = Result<f64, Fault>>) -> Result<Data, Fault> {
    let parts = parts.collect::<Result<Vec<_>, _>>()?;
    let squares =
        parts.iter().map(|&part| exact::of_float(part).map(|part| &part * &part)).sum::<Option<BigRational>>();
    let special = if parts.iter().any(|part| part.is_infinite()) { f64::INFINITY } else { f64::NAN };
    Ok(Data::Float(squares.as_ref().map_or(special, exact::square_root)))
}

pub(super) fn distance(p: &Data, q: &Data) -> Result<Data, Fault> {
    if items(p)?.count() != items(q)?.count() {
        return Err(Fault::value_error("both points must have the same number of dimensions"));
    }
    norm(items(p)?.zip(items(q)?).map(|(p, q)| Ok(real(&p)? - real(&q)?)))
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
