//! The dates in a mail's headers.

use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::buffer::written;
use crate::library::calendar::{MONTHS, Moment, MomentKind, SECOND, WEEKDAYS, Zone};
use crate::library::error::expected;
use crate::library::scan::cut;

/// The zones that RFC 5322 names, and a few more, in hours east of UTC.
const ZONES: [(&str, i64); 7] =
    [("UT UTC GMT Z", 0), ("ADT", -3), ("AST EDT", -4), ("EST CDT", -5), ("CST MDT", -6), ("MST PDT", -7), ("PST", -8)];

/// `parsedate_to_datetime`
pub(super) fn parse(text: &str) -> Result<Data, Fault> {
    let (fields, offset) =
        read(text).ok_or_else(|| Fault::value_error(format!("Invalid date value or format \"{text}\"")))?;
    let zone = offset.map(|seconds| Zone::fixed(seconds * SECOND, None)).transpose()?;
    Moment::of_fields(MomentKind::Datetime, fields, zone).map(Data::from)
}

/// The day, month, year, clock and zone, in nearly that order.
fn words(text: &str) -> Option<[&str; 5]> {
    let mut words = Vec::from_iter(text.split_whitespace());
    let first = words.first_mut()?;
    if first.ends_with(',') || WEEKDAYS.iter().any(|day| cut(day, 3).0.eq_ignore_ascii_case(first)) {
        words.remove(0);
    } else {
        *first = first.rsplit(',').next()?;
    }
    if let [date, _, _] = *words
        && date.matches('-').count() == 2
    {
        words.splice(..1, date.split('-'));
    }
    if let [_, _, _, clock] = *words {
        let sign = clock.find('+').or(clock.find('-')).filter(|&at| at > 0);
        words.splice(3.., <[_; 2]>::from(clock.split_at_checked(sign.unwrap_or(clock.len()))?));
    }
    words.first_chunk().copied()
}

fn read(text: &str) -> Option<([i64; 7], Option<i128>)> {
    let [mut day, month, mut year, mut clock, mut zone] = words(text)?;
    let number_of = |word: &str| {
        let is_named = |name: &&str| name.eq_ignore_ascii_case(word) || cut(name, 3).0.eq_ignore_ascii_case(word);
        MONTHS.iter().position(is_named).map(|at| at as i64 + 1)
    };
    let month = number_of(month).or_else(|| number_of(std::mem::replace(&mut day, month)))?;
    if year.find(':') > Some(0) {
        (year, clock) = (clock, year);
    }
    let [day, mut year, clock] = [day, year, clock].map(|word| word.strip_suffix(',').unwrap_or(word));
    if !year.chars().next()?.is_ascii_digit() {
        (year, zone) = (zone, year);
    }
    let clock = clock.split(if clock.contains(':') { ':' } else { '.' }).map(|part| part.parse().ok());
    let (hour, minute, second) = match *clock.collect::<Option<Vec<i64>>>()? {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let year = match year.parse().ok()? {
        short @ ..=68 => short + 2000,
        short @ 69..100 => short + 1900,
        year => year,
    };
    // `-0000` says that the zone is unknown.
    let named = ZONES.iter().find(|(names, _)| names.split(' ').any(|name| name.eq_ignore_ascii_case(zone)));
    let offset =
        named.map(|(_, hours)| hours * 100).or(zone.parse().ok().filter(|&it| it != 0 || !zone.starts_with('-')));
    let offset = offset.map(i128::from).map(|offset| offset / 100 * 3600 + offset % 100 * 60);
    Some(([year, month, day.parse().ok()?, hour, minute, second, 0], offset))
}

/// `format_datetime`
pub(super) fn format(moment: &Data, says_gmt: bool, room: Room) -> Result<Data, Fault> {
    let moment = Moment::of(moment, &[MomentKind::Datetime]).ok_or_else(|| expected("datetime", moment))?;
    let zone = match &moment.zone {
        Some(zone) if says_gmt && *zone == Zone::UTC => "GMT",
        _ if says_gmt => return Err(Fault::value_error("usegmt option requires a UTC datetime")),
        Some(_) => "%z",
        None => "-0000",
    };
    written(room, |out| moment.strftime(&format!("%a, %d %b {:04} %T {zone}", moment.civil.year()), out))
}
