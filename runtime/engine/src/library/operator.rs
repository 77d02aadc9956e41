//! The binary operators, by the classes of their operands.

use bactrian_graph::Op;
use num_traits::Signed;

use super::buffer::written;
use super::calendar::Delta;
use super::decimal::Decimal;
use super::named::plain;
use super::operand::{Operator, bytes, items, length, real};
use super::path::PurePath;
use super::{Inner, format, fraction, inner, integer, number};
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
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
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

    let (a, b, shown) = (super::instance::unmixed(a), super::instance::unmixed(b), b);
    let result = match (operator, a, b) {
        (_, Data::Int(a), Data::Int(b)) => return number::on_ints(operator, (*a).into(), (*b).into()),
        (Add, Data::Tuple(_) | Data::Object(_), _)
            if matches!((plain(a), plain(b)), (Data::Tuple(_), Data::Tuple(_))) =>
        {
            Some(Data::tuple(items(a)?.chain(items(b)?)))
        }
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
        (Modulo, Data::Str(template), _) => Some(written(room, |out| format::percent(template, shown, out))?),
        (_, Data::Object(_), _) | (_, _, Data::Object(_)) => on_objects(operator, a, b, room)?,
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

fn on_objects(operator: Operator, a: &Data, b: &Data, room: Room) -> Result<Option<Data>, Fault> {
    use Inner::{Address, Bytes, Delta, Moment, Path};
    use Operator::{Add, Divide, Multiply, Subtract};

    Ok(match (operator, inner(a), inner(b)) {
        (Add, Some(Moment(moment)), Some(Delta(delta))) | (Add, Some(Delta(delta)), Some(Moment(moment))) => {
            moment.shifted(*delta, 1)?.map(Data::from)
        }
        (Subtract, Some(Moment(moment)), Some(Delta(delta))) => moment.shifted(*delta, -1)?.map(Data::from),
        (Subtract, Some(Moment(a)), Some(Moment(b))) => a.minus(b)?.map(Data::from),
        (_, Some(Delta(a)), Some(Delta(b))) => a.with_delta(operator, *b)?,
        (_, Some(Delta(delta)), None) => delta.with_number(operator, b)?.map(Data::from),
        (Multiply, None, Some(Delta(delta))) => delta.with_number(operator, a)?.map(Data::from),
        (Divide, Some(Path(path)), _) | (Divide, _, Some(Path(path))) => {
            let are_parts = [a, b].iter().all(|part| PurePath::text_of(part).is_ok());
            are_parts.then(|| PurePath::new(path.class, &[a, b], room).map(Data::from)).transpose()?
        }
        (Add, Some(Bytes(a)), Some(Bytes(b))) => {
            room.for_bytes(a.len() + b.len())?;
            Some(Data::bytes([a.as_slice(), b].concat()))
        }
        (Multiply, Some(Bytes(_)), _) | (Multiply, _, Some(Bytes(_))) => {
            let (bytes, times) = if let Ok(bytes) = bytes(a) { (bytes, length(b)?) } else { (bytes(b)?, length(a)?) };
            room.for_bytes(bytes.len().saturating_mul(times))?;
            Some(Data::bytes(bytes.repeat(times)))
        }
        (Add | Subtract, Some(Address(address)), _) => match integer::of(b) {
            Some(step) => Some(address.moved(if operator == Add { step } else { -step })?.into()),
            None => None,
        },
        _ => on_numbers(operator, a, b)?,
    })
}

/// Where one is a large integer, a `Fraction` or a `Decimal`.
fn on_numbers(operator: Operator, a: &Data, b: &Data) -> Result<Option<Data>, Fault> {
    if let (Some(a), Some(b)) = (integer::of(a), integer::of(b)) {
        return number::on_large_ints(operator, a, b).map(Some);
    }
    if Decimal::of(a).or(Decimal::of(b)).is_some() {
        let Some((a, b)) = Decimal::operand(a).zip(Decimal::operand(b)) else { return Ok(None) };
        return a.apply(operator, &b)?.map(Decimal::into_data).transpose();
    }
    if let (Some(top), Some(bottom)) = (fraction::operand(a), fraction::operand(b))
        && let Some(result) = fraction::apply(operator, &top, &bottom)?
    {
        // An integer to a whole power stays one.
        let is_whole = operator == Operator::Power && fraction::of(a).is_none() && *bottom.numer() >= 0.into();
        return if is_whole { number::whole(&result, number::Towards::Zero).map(Some) } else { Ok(Some(result)) };
    }
    if [a, b].iter().all(|number| matches!(number.class(), "bool" | "int" | "float" | "Fraction")) {
        return Ok(number::on_floats(operator, real(a)?, real(b)?)?.map(Data::Float));
    }
    Ok(None)
}

/// `-a`, `+a` and `abs(a)`. `flips` says whether the sign changes, given whether it is a minus.
pub(super) fn signed(a: &Data, name: &str, flips: fn(bool) -> bool) -> Result<Data, Fault> {
    let on_int = |number: i128| if flips(number < 0) { -number } else { number };
    match (a, a.as_int(), inner(a)) {
        (Data::Float(number), ..) => Ok(Data::Float(if flips(number.is_sign_negative()) { -number } else { *number })),
        (_, Some(number), _) => number::narrow(on_int(number.into())),
        (.., Some(Inner::Delta(delta))) => Delta::new(on_int(delta.micros())).map(Data::from),
        (.., Some(Inner::Decimal(number))) => {
            number.with_sign(number.is_negative != flips(number.is_negative)).into_data()
        }
        (.., Some(Inner::LargeInt(number))) if flips(number.is_negative()) => integer::new(-number),
        (.., Some(Inner::Fraction(number))) if flips(number.is_negative()) => fraction::new(-number),
        (.., Some(Inner::LargeInt(_) | Inner::Fraction(_))) => Ok(a.clone()),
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
