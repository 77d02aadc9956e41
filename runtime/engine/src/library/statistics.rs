//! The module `statistics`. As in CPython, sums are exact, and a result is rounded once to the class of the data.

use std::collections::HashMap;

use bactrian_graph::Exception;
use bactrian_graph::module::Statistics as F;
use indexmap::IndexMap;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

use super::buffer::gather;
use super::data::Key;
use super::decimal::Decimal;
use super::error::{raise, unsupported};
use super::named::{Class, NamedTuple};
use super::operand::{Operator, all_items, int, operands, real, string};
use super::operator::apply;
use super::sort::sorted_positions;
use super::{exact, fraction, integer, math};
use crate::Data;
use crate::fault::{Fault, Room};

pub(super) fn call(function: F, args: &[&Data], room: Room) -> Result<Data, Fault> {
    let [a, b, c] = operands(args, 0);
    let data = all_items(a, room)?;
    let (least, too_few) = match function {
        F::Mean => (1, "mean requires at least one data point"),
        F::Fmean => (1, "fmean requires at least one data point"),
        F::GeometricMean => (1, NOT_POSITIVE),
        F::HarmonicMean => (1, "harmonic_mean requires at least one data point"),
        F::Median | F::MedianLow | F::MedianHigh => (1, "no median for empty data"),
        F::Mode => (1, "no mode for empty data"),
        F::Multimode => (0, ""),
        F::Variance => (2, "variance requires at least two data points"),
        F::Stdev => (2, "stdev requires at least two data points"),
        F::Pvariance => (1, "pvariance requires at least one data point"),
        F::Pstdev => (1, "pstdev requires at least one data point"),
        F::Quantiles => (2, "must have at least two data points"),
        F::Covariance => (2, "covariance requires at least two data points"),
        F::Correlation => (2, "correlation requires at least two data points"),
        F::LinearRegression => (2, "linear regression requires at least two data points"),
    };
    if data.len() < least {
        return Err(error(too_few));
    }
    let (count, middle) = (data.len(), data.len() / 2);
    match function {
        F::Mean => mean(&data, room),
        F::Fmean if matches!(b, Data::None) => Ok(Data::Float(float_mean(&floats(&data)?)?)),
        F::Fmean => weighted_mean(&floats(&data)?, &floats(&all_items(b, room)?)?),
        F::GeometricMean => {
            let logarithms = floats(&data)?.into_iter().map(|x| (x > 0.0).then(|| x.ln())).collect::<Option<Vec<_>>>();
            Ok(Data::Float(float_mean(&logarithms.ok_or_else(|| error(NOT_POSITIVE))?)?.exp()))
        }
        F::HarmonicMean => harmonic_mean(&data, room),
        F::Median if count % 2 == 0 => {
            let sorted = sorted(&data)?;
            let sum = apply(Operator::Add, at(&sorted, middle - 1), at(&sorted, middle), room)?;
            apply(Operator::Divide, &sum, &Data::Int(2), room)
        }
        F::Median | F::MedianHigh => Ok(at(&sorted(&data)?, middle).clone()),
        F::MedianLow => Ok(at(&sorted(&data)?, (count - 1) / 2).clone()),
        F::Mode => Ok(modes(&data)?.into_iter().next().unwrap_or(Data::None)),
        F::Multimode => modes(&data).map(Data::list),
        F::Variance | F::Stdev | F::Pvariance | F::Pstdev => {
            let (class, squares) = squared_deviations(&data, b, room)?;
            let variance = squares / BigInt::from(count + 1 - least);
            match (function, class) {
                (F::Variance | F::Pvariance, _) => convert(variance, class, room),
                (_, "Decimal") => Decimal::root_of(&variance, 0).into_data(),
                _ => Ok(Data::Float(exact::square_root(&variance))),
            }
        }
        F::Quantiles => quantiles(&sorted(&data)?, int(b)?, string(c)?, room),
        F::Covariance | F::Correlation | F::LinearRegression => {
            related(function, &floats(&data)?, &floats(&all_items(b, room)?)?)
        }
    }
}

const NOT_POSITIVE: &str = "geometric mean requires a non-empty dataset containing positive numbers";

fn error(message: &str) -> Fault {
    raise(Exception::StatisticsError, message)
}

fn floats(data: &[Data]) -> Result<Vec<f64>, Fault> {
    data.iter().map(real).collect()
}

fn sorted(data: &[Data]) -> Result<Vec<&Data>, Fault> {
    Ok(sorted_positions(data.iter().collect(), false)?.into_iter().filter_map(|at| data.get(at)).collect())
}

fn at<'a>(sorted: &[&'a Data], position: usize) -> &'a Data {
    sorted.get(position).copied().unwrap_or(&Data::None)
}

/// The class that holds all the data.
fn common_class(data: &[Data]) -> Result<&'static str, Fault> {
    data.iter().try_fold("int", |all, item| match (all, item.class()) {
        (all, "int" | "bool") => Ok(all),
        ("int", class @ ("float" | "Decimal" | "Fraction")) => Ok(class),
        ("float", "Fraction") | ("Fraction", "float") => Ok("float"),
        (all, class) if all == class => Ok(all),
        (all, class @ ("float" | "Decimal" | "Fraction")) => {
            Err(Fault::type_error(format!("don't know how to coerce {all} and {class}")))
        }
        (_, class) => Err(Fault::type_error(format!("can't convert type '{class}' to numerator/denominator"))),
    })
}

/// The exact sum of this power of each number. Those of one denominator are added first, which is much quicker.
fn sum_of_powers(data: &[Data], power: u32) -> Result<BigRational, Fault> {
    let mut tops = HashMap::<BigInt, BigInt>::new();
    for item in data {
        let not_finite =
            || unsupported("this statistic of a NaN or an infinity", "leave those out with `math.isfinite`");
        let (top, bottom) = exact::ratio(item).ok_or_else(not_finite)?.into_raw();
        *tops.entry(bottom).or_default() += top.pow(power);
    }
    tops.into_iter().try_fold(BigRational::zero(), |sum, (bottom, top)| {
        let sum = sum + BigRational::new(top, bottom.pow(power));
        if sum.denom().bits() > integer::MAX_BITS { Err(integer::too_large()) } else { Ok(sum) }
    })
}

fn convert(ratio: BigRational, class: &str, room: Room) -> Result<Data, Fault> {
    match class {
        "int" if ratio.is_integer() => integer::new(ratio.to_integer()),
        "Fraction" => fraction::new(ratio),
        "Decimal" => {
            let [top, bottom] = <[_; 2]>::from(ratio.into_raw()).map(|part| Decimal::from(part).into_data());
            apply(Operator::Divide, &top?, &bottom?, room)
        }
        _ => Ok(Data::Float(exact::to_float(&ratio))),
    }
}

fn mean(data: &[Data], room: Room) -> Result<Data, Fault> {
    let class = common_class(data)?;
    let not_finite = data.iter().filter_map(|item| if let Data::Float(x) = item { Some(*x) } else { None });
    match not_finite.filter(|x| !x.is_finite()).reduce(|a, b| a + b) {
        Some(sum) => Ok(Data::Float(sum)),
        None => convert(sum_of_powers(data, 1)? / BigInt::from(data.len()), class, room),
    }
}

fn float_mean(data: &[f64]) -> Result<f64, Fault> {
    Ok(math::exact_sum(data.iter().copied())? / data.len() as f64)
}

fn sum_of_products(a: &[f64], b: &[f64]) -> Result<f64, Fault> {
    math::exact_sum(a.iter().zip(b).map(|(a, b)| a * b))
}

fn weighted_mean(data: &[f64], weights: &[f64]) -> Result<Data, Fault> {
    let total = math::exact_sum(weights.iter().copied())?;
    if data.len() != weights.len() {
        Err(error("data and weights must be the same length"))
    } else if total == 0.0 {
        Err(error("sum of weights must be non-zero"))
    } else {
        Ok(Data::Float(sum_of_products(data, weights)? / total))
    }
}

fn harmonic_mean(data: &[Data], room: Room) -> Result<Data, Fault> {
    let mut inverses = vec![];
    for item in data {
        if real(item)? < 0.0 {
            return Err(error("harmonic mean does not support negative values"));
        } else if data.len() == 1 {
            return Ok(item.clone());
        } else if !item.is_true() {
            return Ok(Data::Int(0));
        }
        inverses.push(apply(Operator::Divide, &Data::Int(1), item, room)?);
    }
    let class = common_class(&inverses)?;
    match sum_of_powers(&inverses, 1)? {
        sum if sum.is_zero() => Err(error("Weighted sum must be positive")),
        sum => convert(sum.recip() * BigInt::from(data.len()), class, room),
    }
}

/// The commonest values, in the order in which they first come.
fn modes(data: &[Data]) -> Result<Vec<Data>, Fault> {
    let mut counts = IndexMap::<_, usize>::new();
    for item in data {
        item.check_hashable()?;
        *counts.entry(Key(item)).or_default() += 1;
    }
    let most = counts.values().max().copied();
    Ok(counts.into_iter().filter(|(_, count)| Some(*count) == most).map(|(key, _)| key.0.clone()).collect())
}

/// The sum of the squared distances from `centre`, or else from the mean.
fn squared_deviations(data: &[Data], centre: &Data, room: Room) -> Result<(&'static str, BigRational), Fault> {
    if matches!(centre, Data::None) {
        let (class, sum) = (common_class(data)?, sum_of_powers(data, 1)?);
        return Ok((class, sum_of_powers(data, 2)? - &sum * &sum / BigInt::from(data.len())));
    }
    let square =
        |item| apply(Operator::Subtract, item, centre, room).and_then(|d| apply(Operator::Multiply, &d, &d, room));
    let squares = gather(data.iter().map(square), room)?;
    Ok((common_class(&squares)?, sum_of_powers(&squares, 1)?))
}

fn quantiles(sorted: &[&Data], parts: i64, method: &str, room: Room) -> Result<Data, Fault> {
    if parts < 1 {
        return Err(error("n must be at least 1"));
    }
    room.for_items(usize::try_from(parts).unwrap_or(usize::MAX))?;
    if !matches!(method, "inclusive" | "exclusive") {
        return Err(Fault::value_error(format!("Unknown method: '{method}'")));
    }
    let count = sorted.len() as i64;
    let cut = |number: i64| {
        // Where the cut lies, in `parts` to each step from one point to the next.
        let place = if method == "inclusive" { number * (count - 1) } else { number * (count + 1) - parts };
        let below = place.div_euclid(parts).clamp(0, count - 2);
        let beyond = place - below * parts;
        let low = apply(Operator::Multiply, at(sorted, below as usize), &Data::Int(parts - beyond), room)?;
        let high = apply(Operator::Multiply, at(sorted, below as usize + 1), &Data::Int(beyond), room)?;
        apply(Operator::Divide, &apply(Operator::Add, &low, &high, room)?, &Data::Int(parts), room)
    };
    gather((1..parts).map(cut), room).map(Data::list)
}

/// A statistic of two series.
fn related(function: F, x: &[f64], y: &[f64]) -> Result<Data, Fault> {
    if x.len() != y.len() {
        return Err(error("both inputs must have the same number of data points"));
    }
    let (mean_x, mean_y) = (float_mean(x)?, float_mean(y)?);
    let (x, y) = (Vec::from_iter(x.iter().map(|x| x - mean_x)), Vec::from_iter(y.iter().map(|y| y - mean_y)));
    let (xy, xx, yy) = (sum_of_products(&x, &y)?, sum_of_products(&x, &x)?, sum_of_products(&y, &y)?);
    match function {
        F::Covariance => Ok(Data::Float(xy / (x.len() - 1) as f64)),
        F::Correlation if xx * yy == 0.0 => Err(error("at least one of the inputs is constant")),
        F::Correlation => Ok(Data::Float(xy / (xx * yy).sqrt())),
        _ if xx == 0.0 => Err(error("x is constant")),
        _ => Ok(NamedTuple::new(Class::LinearRegression, [xy / xx, mean_y - xy / xx * mean_x].map(Data::Float)).into()),
    }
}
