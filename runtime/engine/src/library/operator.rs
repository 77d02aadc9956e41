//! The binary operators, by the classes of their operands.

use bactrian_graph::Op;

use super::buffer::written;
use super::calendar::Delta;
use super::number::{self, Operator};
use super::operand::{items, length, real, refuse_large_int};
use super::{Inner, format, inner};
use crate::Data;
use crate::fault::{Fault, Room};

impl Operator {
    fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Modulo => "%",
            Self::Power => "** or pow()",
            Self::Or => "|",
            Self::And => "&",
            Self::Xor => "^",
        }
    }
}

/// One of the operators that also arrange containers, on operands that it does not arrange.
pub fn arithmetic(op: &Op, a: &Data, b: &Data, room: Room) -> Result<Data, Fault> {
    let operator = match op {
        Op::Add => Operator::Add,
        Op::Subtract => Operator::Subtract,
        Op::Multiply => Operator::Multiply,
        Op::Or => Operator::Or,
        Op::And => Operator::And,
        Op::Xor => Operator::Xor,
        _ => return Err(Fault::Fatal(format!("{op:?} is not arithmetic; this is a bug in Bactrian"))),
    };
    apply(operator, a, b, room)
}

pub(super) fn apply(operator: Operator, a: &Data, b: &Data, room: Room) -> Result<Data, Fault> {
    use Operator::{Add, And, Modulo, Multiply, Or, Xor};

    let result = match (operator, a, b) {
        (Or, Data::Bool(a), Data::Bool(b)) => Some(Data::Bool(a | b)),
        (And, Data::Bool(a), Data::Bool(b)) => Some(Data::Bool(a & b)),
        (Xor, Data::Bool(a), Data::Bool(b)) => Some(Data::Bool(a ^ b)),
        (Add, Data::Str(a), Data::Str(b)) => {
            room.for_bytes(a.len() + b.len())?;
            Some(Data::text([a.as_str(), b].concat()))
        }
        (Add, Data::Str(_) | Data::List(_) | Data::Tuple(_), _) => {
            let (a, b) = (a.class(), b.class());
            return Err(Fault::type_error(format!("can only concatenate {a} (not \"{b}\") to {a}")));
        }
        (Multiply, Data::Str(text), times) | (Multiply, times, Data::Str(text)) => {
            Some(written(room, |out| out.repeat(text, length(times)?))?)
        }
        (Modulo, Data::Str(template), _) => Some(written(room, |out| format::percent(template, b, out))?),
        (_, Data::Object(_), _) | (_, _, Data::Object(_)) => on_objects(operator, a, b)?,
        _ => match (a.as_int().zip(b.as_int()), real(a), real(b)) {
            (Some((a, b)), ..) => Some(number::on_ints(operator, a.into(), b.into())?),
            (_, Ok(a), Ok(b)) => number::on_floats(operator, a, b)?.map(Data::Float),
            _ => None,
        },
    };
    result.ok_or_else(|| {
        let (symbol, a, b) = (operator.symbol(), a.class(), b.class());
        Fault::type_error(format!("unsupported operand type(s) for {symbol}: '{a}' and '{b}'"))
    })
}

fn on_objects(operator: Operator, a: &Data, b: &Data) -> Result<Option<Data>, Fault> {
    use Inner::{Delta, Moment};
    use Operator::{Add, Multiply, Subtract};

    refuse_large_int(a).and(refuse_large_int(b))?;
    Ok(match (operator, inner(a), inner(b)) {
        (Add, Some(Moment(moment)), Some(Delta(delta))) | (Add, Some(Delta(delta)), Some(Moment(moment))) => {
            moment.shifted(*delta, 1)?.map(Data::from)
        }
        (Subtract, Some(Moment(moment)), Some(Delta(delta))) => moment.shifted(*delta, -1)?.map(Data::from),
        (Subtract, Some(Moment(a)), Some(Moment(b))) => a.minus(b)?.map(Data::from),
        (_, Some(Delta(a)), Some(Delta(b))) => a.with_delta(operator, *b)?,
        (_, Some(Delta(delta)), None) => delta.with_number(operator, b)?.map(Data::from),
        (Multiply, None, Some(Delta(delta))) => delta.with_number(operator, a)?.map(Data::from),
        _ => None,
    })
}

/// A function of one integer, float or duration.
pub(super) fn unary(a: &Data, name: &str, on_int: fn(i128) -> i128, on_float: fn(f64) -> f64) -> Result<Data, Fault> {
    match (a, a.as_int(), Delta::of(a)) {
        (Data::Float(number), ..) => Ok(Data::Float(on_float(*number))),
        (_, Some(number), _) => number::narrow(on_int(number.into())),
        (.., Some(delta)) => Delta::new(on_int(delta.micros())).map(Data::from),
        _ => Err(Fault::type_error(format!("bad operand type for {name}: '{}'", a.class()))),
    }
}

pub(super) fn sum(terms: &Data, start: &Data, room: Room) -> Result<Data, Fault> {
    let mut terms = items(terms)?;
    match start {
        Data::Str(_) => Err(Fault::type_error("sum() can't sum strings [use ''.join(seq) instead]")),
        Data::List(first) | Data::Tuple(first) => {
            let mut all: Vec<_> = first.data().cloned().collect();
            for term in terms {
                if term.class() != start.class() {
                    return apply(Operator::Add, start, &term, room);
                }
                all.extend(items(&term)?);
            }
            Ok(if matches!(start, Data::List(_)) { Data::list(all) } else { Data::tuple(all) })
        }
        _ => terms.try_fold(start.clone(), |total, term| apply(Operator::Add, &total, &term, room)),
    }
}
