//! `strptime`. As in CPython, the format becomes a regular expression, which decides how digits are shared out.

use super::moment::BLANK;
use super::{MONTHS, Moment, MomentKind, SECOND, WEEKDAYS, Zone};
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::error::unsupported;
use crate::library::number::in_ascii;
use crate::library::quote::quoted;
use crate::library::re::{Anchor, IGNORECASE, Pattern, escape};
use crate::library::scan::cut;
use crate::library::unicode::is_space;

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
        Self::of_fields(MomentKind::Datetime, [year, month, day, hour, minute, second, micros], zone)
    }
}

/// A pattern with one group for each directive, and those directives.
pub(in crate::library) fn pattern_of(format: &str) -> Result<(Pattern, Vec<char>), Fault> {
    let (mut source, mut codes, mut rest) = (String::new(), Vec::new(), format.chars().peekable());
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
        'Y' => r"\d{4}".into(),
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
        'c' | 'x' | 'X' | 'j' | 'U' | 'W' | 'G' | 'V' | 'u' | 'w' => {
            return Err(unsupported(&format!("`%{code}` in `strptime`"), "spell out the year, the month and the day"));
        }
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
