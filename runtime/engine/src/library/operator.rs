//! The binary operators, by the classes of their operands.

use bactrian_planner::Op;

use super::buffer::written;
use super::object::{Inner, inner, refuse_large_int};
use super::operand::{length, real};
use super::{format, number};
use crate::fault::{Fault, Room};
use crate::value::Data;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    Or,
    And,
    Xor,
}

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
