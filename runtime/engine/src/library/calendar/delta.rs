//! `timedelta`

use bactrian_graph::Exception;

use super::{DAY, SECOND};
use crate::Data;
use crate::fault::Fault;
use crate::library::error::{raise, unsupported};
use crate::library::number::{divide_nearest, floor_divide, narrow, ratio, truncate};
use crate::library::operand::{Operator, real};
use crate::library::{Inner, inner};

/// Microseconds, less than a billion days either way.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(in crate::library) struct Delta(i128);

fn overflow() -> Fault {
    raise(Exception::OverflowError, "days must have magnitude <= 999999999")
}

impl Delta {
    pub const MIN: Self = Self(-999_999_999 * DAY);
    pub const MAX: Self = Self(1_000_000_000 * DAY - 1);

    pub fn new(micros: i128) -> Result<Self, Fault> {
        if micros.div_euclid(DAY).abs() < 1_000_000_000 { Ok(Self(micros)) } else { Err(overflow()) }
    }

    pub fn of(data: &Data) -> Option<Self> {
        if let Some(Inner::Delta(delta)) = inner(data) { Some(*delta) } else { None }
    }

    pub fn of_seconds(seconds: i32) -> Self {
        Self(i128::from(seconds) * SECOND)
    }

    /// The constructor. Fractions of a microsecond add up from the smallest unit, and are rounded once.
    pub fn of_units([days, seconds, micros, millis, minutes, hours, weeks]: [&Data; 7]) -> Result<Self, Fault> {
        let small = [(micros, 1), (millis, 1000), (seconds, SECOND), (minutes, 60 * SECOND), (hours, 3600 * SECOND)];
        let (mut total, mut left_over) = (0_i128, 0.0);
        for (amount, unit) in small.into_iter().chain([(days, DAY), (weeks, 7 * DAY)]) {
            let whole = amount.as_int().map_or_else(|| truncate(real(amount)?), |whole| Ok(whole.into()))?;
            let part = real(amount)?.fract() * unit as f64;
            let added = whole.checked_mul(unit).and_then(|micros| micros.checked_add(part as i128));
            total = added.and_then(|added| total.checked_add(added)).ok_or_else(overflow)?;
            left_over += part.fract();
        }
        let is_tie = (left_over.round() - left_over).abs() == 0.5;
        let down = total.saturating_add(left_over.floor() as i128);
        Self::new(if is_tie { down.saturating_add(down & 1) } else { total.saturating_add(left_over.round() as i128) })
    }

    pub fn micros(self) -> i128 {
        self.0
    }

    pub fn total_seconds(self) -> f64 {
        ratio(self.0, SECOND).unwrap_or_default()
    }

    fn parts(self) -> [(&'static str, i64); 3] {
        let (days, rest) = (self.0.div_euclid(DAY), self.0.rem_euclid(DAY));
        [("days", days as i64), ("seconds", (rest / SECOND) as i64), ("microseconds", (rest % SECOND) as i64)]
    }

    pub fn attribute(self, name: &str) -> Option<Data> {
        self.parts().into_iter().find(|part| part.0 == name).map(|part| Data::Int(part.1))
    }

    pub fn with_delta(self, operator: Operator, other: Self) -> Result<Option<Data>, Fault> {
        Ok(Some(match operator {
            Operator::Add => Self::new(self.0 + other.0)?.into(),
            Operator::Subtract => Self::new(self.0 - other.0)?.into(),
            Operator::Divide => Data::Float(ratio(self.0, other.0)?),
            Operator::FloorDivide => narrow(floor_divide(self.0, other.0)?.0)?,
            Operator::Modulo => Self::new(floor_divide(self.0, other.0)?.1)?.into(),
            _ => return Ok(None),
        }))
    }

    pub fn with_number(self, operator: Operator, number: &Data) -> Result<Option<Self>, Fault> {
        let (top, bottom) = match (operator, number, number.as_int()) {
            (Operator::FloorDivide, _, Some(divisor)) => {
                return Self::new(floor_divide(self.0, divisor.into())?.0).map(Some);
            }
            (Operator::Multiply | Operator::Divide, _, Some(number)) => (number.into(), 1),
            (Operator::Multiply | Operator::Divide, Data::Float(number), _) => fraction(*number)?,
            _ => return Ok(None),
        };
        let (top, bottom) = if operator == Operator::Multiply { (top, bottom) } else { (bottom, top) };
        // A product past 126 bits is out of range even once it has been divided by a float's 53.
        let scaled = self.0.checked_mul(top).filter(|scaled| scaled.unsigned_abs() < 1 << 126).ok_or_else(overflow)?;
        Self::new(divide_nearest(scaled, bottom)?).map(Some)
    }

    pub fn text(self) -> String {
        let [(_, days), (_, seconds), (_, micros)] = self.parts();
        let days = match days {
            0 => String::new(),
            1 | -1 => format!("{days} day, "),
            _ => format!("{days} days, "),
        };
        let micros = if micros == 0 { String::new() } else { format!(".{micros:06}") };
        format!("{days}{}:{:02}:{:02}{micros}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }

    pub fn repr(self) -> String {
        let parts = self.parts().into_iter().filter(|part| part.1 != 0);
        let parts: Vec<_> = parts.map(|(name, amount)| format!("{name}={amount}")).collect();
        format!("datetime.timedelta({})", if parts.is_empty() { "0".into() } else { parts.join(", ") })
    }
}

/// A float as an exact fraction.
fn fraction(number: f64) -> Result<(i128, i128), Fault> {
    truncate(number)?;
    let scaled = (0..126).map(|bits| 1_i128 << bits).map(|bottom| (number * bottom as f64, bottom));
    let mut exact = scaled.filter(|(top, _)| top.fract() == 0.0 && top.abs() < 1e37);
    let (top, bottom) =
        exact.next().ok_or_else(|| unsupported("scaling a duration so far", "use `total_seconds()`"))?;
    Ok((top as i128, bottom))
}

impl From<Delta> for Data {
    fn from(delta: Delta) -> Self {
        Inner::Delta(delta).into()
    }
}
