//! `isoformat` and `fromisoformat`.

use jiff::civil::{ISOWeekDate, Weekday};

use super::zone::offset_text;
use super::{Moment, MomentKind, SECOND, Zone};
use crate::Data;
use crate::fault::Fault;
use crate::library::operand::{character, optional, string};
use crate::library::quote::quoted;
use crate::library::scan::{cut, span};

impl Moment {
    pub fn iso(&self, separator: char) -> String {
        self.iso_with(separator, self.usual_clock())
    }

    /// How much of `HH:MM:SS.ffffff` is shown unless the plan says.
    fn usual_clock(&self) -> usize {
        if self.civil.subsec_nanosecond() == 0 { 8 } else { 15 }
    }

    fn iso_with(&self, separator: char, shown: usize) -> String {
        let [year, month, day, hour, minute, second, micros] = self.fields();
        let date = format!("{year:04}-{month:02}-{day:02}");
        let clock = format!("{hour:02}:{minute:02}:{second:02}.{micros:06}");
        let offset = self.offset().map(|offset| offset_text(offset, ":")).unwrap_or_default();
        match self.kind {
            MomentKind::Date => date,
            MomentKind::Time => format!("{clock:.shown$}{offset}"),
            MomentKind::Datetime => format!("{date}{separator}{clock:.shown$}{offset}"),
        }
    }

    pub fn isoformat(&self, first: &Data, second: &Data) -> Result<String, Fault> {
        let (separator, timespec) = match (self.kind, first, second) {
            (MomentKind::Datetime, ..) | (_, Data::None, Data::None) => (first, second),
            (MomentKind::Time, timespec, Data::None) | (MomentKind::Time, Data::None, timespec) => {
                (&Data::None, timespec)
            }
            _ => return Err(Fault::type_error("isoformat() got too many arguments")),
        };
        let shown = match optional(timespec, string)? {
            None | Some("auto") => self.usual_clock(),
            Some("hours") => 2,
            Some("minutes") => 5,
            Some("seconds") => 8,
            Some("milliseconds") => 12,
            Some("microseconds") => 15,
            Some(_) => return Err(Fault::value_error("Unknown timespec value")),
        };
        Ok(self.iso_with(optional(separator, character)?.unwrap_or('T'), shown))
    }

    pub fn from_iso(kind: MomentKind, text: &str) -> Result<Self, Fault> {
        let parts = match kind {
            MomentKind::Time => read_time(text.strip_prefix('T').unwrap_or(text)).map(|time| ([1900, 1, 1], time)),
            _ => read_date(text).and_then(|(date, rest)| match (kind, rest) {
                (_, "") => Some((date, ([0; 4], None))),
                (MomentKind::Datetime, _) => Some((date, read_time(cut(rest, 1).1)?)),
                _ => None,
            }),
        };
        let ([year, month, day], ([hour, minute, second, micros], offset)) =
            parts.ok_or_else(|| Fault::value_error(format!("Invalid isoformat string: {}", quoted(text))))?;
        let zone = offset.map(|offset| Zone::fixed(offset, None)).transpose()?;
        Self::of_fields(kind, [year, month, day, hour, minute, second, micros], zone)
    }
}

/// Takes exactly `count` digits.
fn take_digits(rest: &mut &str, count: usize) -> Option<i64> {
    let (digits, after) =
        rest.split_at_checked(count).filter(|(digits, _)| digits.bytes().all(|b| b.is_ascii_digit()))?;
    *rest = after;
    digits.parse().ok()
}

fn read_date(mut rest: &str) -> Option<([i64; 3], &str)> {
    let year = take_digits(&mut rest, 4)?;
    let dash = if rest.starts_with('-') { "-" } else { "" };
    rest = rest.strip_prefix(dash)?;
    let Some(mut rest) = rest.strip_prefix('W') else {
        let month = take_digits(&mut rest, 2)?;
        rest = rest.strip_prefix(dash)?;
        return Some(([year, month, take_digits(&mut rest, 2)?], rest));
    };
    let week = take_digits(&mut rest, 2)?;
    let day = rest.strip_prefix(dash).and_then(|mut rest| Some((take_digits(&mut rest, 1)?, rest)));
    // Before two digits, a dash parts the week from the time.
    let day = day.filter(|(_, after)| dash.is_empty() || !after.starts_with(|c: char| c.is_ascii_digit()));
    let (day, rest) = day.unwrap_or((1, rest));
    let date = ISOWeekDate::new(year as i16, week as i8, Weekday::from_monday_one_offset(day as i8).ok()?).ok()?.date();
    Some(([date.year().into(), date.month().into(), date.day().into()], rest))
}

/// The clock's fields, and the offset in microseconds.
fn read_time(text: &str) -> Option<([i64; 4], Option<i128>)> {
    let (clock, zone) = span(text, |c| !matches!(c, 'Z' | '+' | '-'));
    let (fields, rest) = read_clock(clock)?;
    let offset = match cut(zone, 1) {
        ("", _) => return rest.is_empty().then_some((fields, None)),
        ("Z", "") => 0,
        ("Z", _) => return None,
        (sign, size) => {
            let ([hours, minutes, seconds, micros], _) = read_clock(size).filter(|(_, rest)| rest.is_empty())?;
            let size = i128::from(hours * 3600 + minutes * 60 + seconds) * SECOND + i128::from(micros);
            if sign == "-" { -size } else { size }
        }
    };
    Some((fields, Some(offset)))
}

/// A clock, and what follows it. CPython 3.11 overlooks that before an offset, which admits `09:00 +01:00`.
fn read_clock(mut rest: &str) -> Option<([i64; 4], &str)> {
    let has_colons = rest.as_bytes().get(2) == Some(&b':');
    let mut fields = [0; 4];
    let [whole @ .., micros] = &mut fields;
    for field in whole {
        *field = take_digits(&mut rest, 2)?;
        if rest.len() <= 1 {
            return Some((fields, rest));
        }
        if let Some(fraction) = rest.strip_prefix(['.', ',']) {
            rest = fraction;
            break;
        }
        rest = if has_colons { rest.strip_prefix(':')? } else { rest };
    }
    let count = rest.len().min(6);
    *micros = take_digits(&mut rest, count)? * 10_i64.pow(6 - count as u32);
    Some((fields, span(rest, |c| c.is_ascii_digit()).1))
}
