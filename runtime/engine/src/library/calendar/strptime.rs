//! `strptime`. As in CPython, the format becomes a regular expression, which decides how digits are shared out.

use super::moment::BLANK;
use super::{DAY, Delta, MONTHS, Moment, MomentKind, SECOND, WEEKDAYS, Zone};
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::error::unsupported;
use crate::library::quote::quoted;
use crate::library::re::{Anchor, IGNORECASE, Pattern, escape};
use crate::library::scan::cut;
use crate::library::unicode::{in_ascii, is_space};

impl Moment {
    pub fn strptime(text: &str, format: &str, room: Room) -> Result<Self, Fault> {
        let (pattern, codes) = pattern_of(format)?;
        let mismatch = || format!("time data {} does not match format {}", quoted(text), quoted(format));
        let found = pattern.first(text, Anchor::Start, room)?.ok_or_else(|| Fault::value_error(mismatch()))?;
        let mut parts = found.texts();
        if let Some(rest) = text.strip_prefix(parts.next().unwrap_or_default()).filter(|rest| !rest.is_empty()) {
            return Err(Fault::value_error(format!("unconverted data remains: {rest}")));
        }
        let parts: Vec<_> = codes.into_iter().zip(parts).collect();
        let part = |wanted: char| parts.iter().find(|part| part.0 == wanted).map(|part| part.1);
        let [mut year, mut month, mut day, mut hour, mut minute, mut second, mut micros] = BLANK;
        for &(code, text) in &parts {
            let number = in_ascii(text).parse().unwrap_or(0);
            match code {
                'Y' => year = number,
                'y' => year = number + if number < 69 { 2000 } else { 1900 },
                'm' => month = number,
                'B' | 'b' => month = month_named(text),
                'd' => day = number,
                'H' => hour = number,
                'I' => {
                    hour = number % 12 + if part('p').is_some_and(|half| half.starts_with(['p', 'P'])) { 12 } else { 0 }
                }
                'M' => minute = number,
                'S' => second = number,
                'f' => micros = number * 10_i64.pow(6 - text.len() as u32),
                _ => {}
            }
        }
        let zone = part('z').map(|offset| Zone::fixed(read_offset(offset)?, part('Z'))).transpose()?;
        if let Some(counted) = counted_day(year, &parts)? {
            [year, month, day] = counted;
        }
        Self::of_fields(MomentKind::Datetime, [year, month, day, hour, minute, second, micros], zone)
    }
}

/// The year, month and day, where the text gives a day of the year or a day of a week.
fn counted_day(year: i64, parts: &[(char, &str)]) -> Result<Option<[i64; 3]>, Fault> {
    let number =
        |wanted: char| parts.iter().find(|part| part.0 == wanted).and_then(|part| in_ascii(part.1).parse::<i64>().ok());
    let since_monday = parts.iter().rev().find_map(|&(code, text)| match code {
        'A' | 'a' => {
            WEEKDAYS.iter().position(|name| cut(name, 3).0.eq_ignore_ascii_case(cut(text, 3).0)).map(|day| day as i64)
        }
        'u' | 'w' => Some((number(code)? + 6) % 7),
        _ => None,
    });
    let january = |year, day| Moment::of_fields(MomentKind::Date, [year, 1, day, 0, 0, 0, 0], None);
    let weekday = |moment: &Moment| i64::from(moment.civil.weekday().to_monday_zero_offset());
    let (start, days) = match (number('G'), number('V'), number('j'), since_monday) {
        (Some(year), Some(week), None, Some(day)) => {
            (january(year, 4)?, 7 * (week - 1) + day - weekday(&january(year, 4)?))
        }
        (Some(_), ..) | (_, Some(_), None, _) => {
            return Err(Fault::value_error("'%G' and '%V' must be used together, with a weekday directive"));
        }
        (_, _, Some(day), _) => (january(year, 1)?, day - 1),
        (.., Some(day)) if let Some(week) = number('W').or(number('U')) => {
            // The days before the first Monday, or the first Sunday, are week 0.
            let [first, day] =
                [weekday(&january(year, 1)?), day].map(|day| (day + i64::from(number('W').is_none())) % 7);
            (january(year, 1)?, day + if week == 0 { -first } else { (7 - first) % 7 + 7 * (week - 1) })
        }
        _ => return Ok(None),
    };
    let shifted = start.shifted(Delta::new(i128::from(days) * DAY)?, 1)?;
    Ok(shifted.map(|moment| moment.fields()).map(|[year, month, day, ..]| [year, month, day]))
}

/// A pattern with one group for each directive, and those directives.
pub(in crate::library) fn pattern_of(format: &str) -> Result<(Pattern, Vec<char>), Fault> {
    let spelled = |part: &str| part.replace("%c", "%a %b %d %X %Y").replace("%x", "%m/%d/%y").replace("%X", "%H:%M:%S");
    let spelled = Vec::from_iter(format.split("%%").map(spelled)).join("%%");
    let (mut source, mut codes, mut rest) = (String::new(), Vec::new(), spelled.chars().peekable());
    while let Some(c) = rest.next() {
        if is_space(c) {
            while rest.next_if(|&c| is_space(c)).is_some() {}
            source.push_str(r"\s+");
        } else if c != '%' || rest.next_if_eq(&'%').is_some() {
            source.push_str(&escape(&c.to_string()));
        } else {
            let code =
                rest.next().ok_or_else(|| Fault::value_error(format!("stray % in format {}", quoted(format))))?;
            if codes.contains(&code) {
                return Err(unsupported("a directive twice in one `strptime` format", "split the text first"));
            }
            source.push_str(&format!("({})", directive(code)?));
            codes.push(code);
        }
    }
    Ok((Pattern::new(&Data::text(source), IGNORECASE)?, codes))
}

fn directive(code: char) -> Result<String, Fault> {
    let names = |names: &[&str], length| Vec::from_iter(names.iter().map(|name| cut(name, length).0)).join("|");
    Ok(match code {
        'A' => names(&WEEKDAYS, usize::MAX),
        'a' => names(&WEEKDAYS, 3),
        'B' => names(&MONTHS, usize::MAX),
        'b' => names(&MONTHS, 3),
        'Y' | 'G' => r"\d{4}".into(),
        'y' => r"\d{2}".into(),
        'm' | 'I' => "1[012]|0?[1-9]".into(),
        'd' => r"3[01]|[12]\d|[0 ]?[1-9]".into(),
        'H' => r"2[0-3]|[01]?\d".into(),
        'M' => r"[0-5]?\d".into(),
        'S' => r"6[01]|[0-5]?\d".into(),
        'f' => "[0-9]{1,6}".into(),
        'p' => "[ap]m".into(),
        'z' => r"[-+]\d{2}:?[0-5]\d(?::?[0-5]\d(?:\.\d{1,6})?)?|(?-i:Z)".into(),
        'Z' => "utc|gmt".into(),
        'j' => r"36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]".into(),
        'U' | 'W' => r"5[0-3]|[0-4]?\d".into(),
        'V' => r"5[0-3]|0[1-9]|[1-4]?\d".into(),
        'u' => "[1-7]".into(),
        'w' => "[0-6]".into(),
        _ => return Err(Fault::value_error(format!("'{code}' is a bad directive in format"))),
    })
}

fn month_named(name: &str) -> i64 {
    let start = cut(name, 3).0;
    (1..).zip(MONTHS).find(|(_, month)| cut(month, 3).0.eq_ignore_ascii_case(start)).map_or(0, |(number, _)| number)
}

/// `Z` or `+HH:MM:SS.ffffff`, in microseconds.
fn read_offset(text: &str) -> Result<i128, Fault> {
    let text = in_ascii(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits = whole.replace(['z', '+', '-', ':'], "");
    if digits.len() == 6 && whole.matches(':').count() == 1 {
        return Err(Fault::value_error(format!("Inconsistent use of : in {text}")));
    }
    let [clock, micros] = [&digits, fraction].map(|digits| format!("{digits:0<6}").parse::<i128>().unwrap_or(0));
    let size = (clock / 10_000 * 3600 + clock / 100 % 100 * 60 + clock % 100) * SECOND + micros;
    Ok(if text.starts_with('-') { -size } else { size })
}
