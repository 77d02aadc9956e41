//! `date`, `time` and `datetime`.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use bactrian_graph::Exception;
use jiff::civil::{self, DateTime, ISOWeekDate, Weekday};
use jiff::tz::AmbiguousOffset;
use jiff::{SignedDuration, Timestamp};

use super::{DAY, Delta, SECOND, Zone};
use crate::Data;
use crate::fault::Fault;
use crate::library::error::{expected, raise, unsupported};
use crate::library::named::{Class, NamedTuple};
use crate::library::number::{ratio, truncate};
use crate::library::operand::{int, optional, real};
use crate::library::{Inner, inner};

/// Each field's name and range, from the largest unit.
const FIELDS: [(&str, i64, i64); 7] = [
    ("year", 1, 9999),
    ("month", 1, 12),
    ("day", 1, 31),
    ("hour", 0, 23),
    ("minute", 0, 59),
    ("second", 0, 59),
    ("microsecond", 0, 999_999),
];

/// The fields of a value that lacks them.
pub(super) const BLANK: [i64; 7] = [1900, 1, 1, 0, 0, 0, 0];

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Copy, PartialEq)]
pub(in crate::library) enum MomentKind {
    Date,
    Time,
    Datetime,
}

impl MomentKind {
    pub const ALL: [Self; 3] = [Self::Date, Self::Time, Self::Datetime];
    /// Those that can have a zone.
    pub const CLOCKS: [Self; 2] = [Self::Time, Self::Datetime];

    pub fn class(self) -> &'static str {
        match self {
            Self::Date => "date",
            Self::Time => "time",
            Self::Datetime => "datetime",
        }
    }

    /// Which of `FIELDS` it has.
    fn fields(self) -> Range<usize> {
        match self {
            Self::Date => 0..3,
            Self::Time => 3..7,
            Self::Datetime => 0..7,
        }
    }
}

/// A date, a time or both. The fields that its kind lacks are `BLANK`.
#[derive(Clone)]
pub(in crate::library) struct Moment {
    pub kind: MomentKind,
    pub civil: DateTime,
    pub zone: Option<Zone>,
    /// Whether it is the second time that the clock has shown this, after being put back.
    fold: bool,
}

impl Moment {
    pub const MIN: Self = Self::naive(MomentKind::Datetime, civil::datetime(1, 1, 1, 0, 0, 0, 0));
    pub const MAX: Self = Self::naive(MomentKind::Datetime, civil::datetime(9999, 12, 31, 23, 59, 59, 999_999_000));

    const fn naive(kind: MomentKind, civil: DateTime) -> Self {
        Self { kind, civil, zone: None, fold: false }
    }

    pub fn of<'a>(data: &'a Data, kinds: &[MomentKind]) -> Option<&'a Self> {
        match inner(data) {
            Some(Inner::Moment(moment)) if kinds.contains(&moment.kind) => Some(moment),
            _ => None,
        }
    }

    /// The constructor, from the kind's fields and then its zone.
    pub fn new(kind: MomentKind, args: &[&Data]) -> Result<Self, Fault> {
        let mut fields = BLANK;
        for (field, arg) in fields.iter_mut().skip(kind.fields().start).zip(args) {
            *field = int(arg)?;
        }
        Self::of_fields(kind, fields, Zone::of(args.get(kind.fields().len()).unwrap_or(&&Data::None))?)
    }

    pub fn of_fields(kind: MomentKind, fields: [i64; 7], zone: Option<Zone>) -> Result<Self, Fault> {
        let no_such_day = || Fault::value_error("day is out of range for month");
        match fields.into_iter().zip(FIELDS).find(|(field, (_, least, most))| field < least || field > most) {
            Some((year, ("year", ..))) => return Err(Fault::value_error(format!("year {year} is out of range"))),
            Some((_, ("day", ..))) => return Err(no_such_day()),
            Some((_, (name, least, most))) => {
                return Err(Fault::value_error(format!("{name} must be in {least}..{most}")));
            }
            None => {}
        }
        let [year, small @ .., micros] = fields;
        let [month, day, hour, minute, second] = small.map(|field| field as i8);
        let civil = DateTime::new(year as i16, month, day, hour, minute, second, micros as i32 * 1000);
        Ok(Self { zone, ..Self::naive(kind, civil.map_err(|_| no_such_day())?) })
    }

    /// At midnight of the day with this number, where the first day of year 1 has 1.
    pub fn from_ordinal(kind: MomentKind, day: i64) -> Result<Self, Fault> {
        let refused = || Fault::value_error(if day < 1 { "ordinal must be >= 1" } else { "year is out of range" });
        Ok(Self::naive(kind, add(Self::MIN.civil, (i128::from(day) - 1) * DAY).ok_or_else(refused)?))
    }

    /// `fromisocalendar`
    pub fn from_week(kind: MomentKind, year: i64, week: i64, day: i64) -> Result<Self, Fault> {
        let invalid = |what: &str, number| Fault::value_error(format!("{what}: {number}"));
        let year = i16::try_from(year)
            .ok()
            .filter(|year| (1..=9999).contains(year))
            .ok_or_else(|| invalid("Year is out of range", year))?;
        let monday = i8::try_from(week).ok().and_then(|week| ISOWeekDate::new(year, week, Weekday::Monday).ok());
        let monday = monday.ok_or_else(|| invalid("Invalid week", week))?.date().at(0, 0, 0, 0);
        let civil = (1..=7).contains(&day).then(|| add(monday, i128::from(day - 1) * DAY)).flatten();
        Ok(Self::naive(kind, civil.ok_or_else(|| Fault::value_error(format!("Invalid day: {day} (range is [1, 7])")))?))
    }

    pub fn now(now: &jiff::ZonedDateTime) -> Self {
        let zone = match now.time_zone().iana_name() {
            Some(_) => Zone::Named(now.time_zone().clone()),
            None => Zone::Fixed(now.offset().seconds(), None),
        };
        let civil = now.datetime().saturating_sub(SignedDuration::from_nanos(now.nanosecond().into()));
        Self::showing(civil, zone, now.offset().seconds())
    }

    /// What the clock in `zone` shows, while its offset is `offset`.
    fn showing(civil: DateTime, zone: Zone, offset: i32) -> Self {
        let first = Self { zone: Some(zone), ..Self::naive(MomentKind::Datetime, civil) };
        Self { fold: first.offset() != Some(offset), ..first }
    }

    pub fn from_timestamp(seconds: &Data, zone: &Data) -> Result<Self, Fault> {
        let seconds = real(seconds)?;
        let micros = truncate(seconds)?.saturating_mul(SECOND);
        let micros = micros.saturating_add((seconds.fract() * 1e6).round_ties_even() as i128);
        let zone = Zone::of(zone)?.ok_or_else(no_local_zone)?;
        Self::at(micros, zone).ok_or_else(|| Fault::value_error("year is out of range"))
    }

    /// An instant, in microseconds since 1970.
    fn at(micros: i128, zone: Zone) -> Option<Self> {
        let offset = match &zone {
            Zone::Fixed(offset, _) => *offset,
            Zone::Named(zone) => zone.to_offset(instant(micros)).seconds(),
        };
        Some(Self::showing(add(EPOCH, micros.checked_add(i128::from(offset) * SECOND)?)?, zone, offset))
    }

    pub fn combine(date: &Data, time: &Data, zone: &Data) -> Result<Self, Fault> {
        let date =
            Self::of(date, &[MomentKind::Date, MomentKind::Datetime]).ok_or_else(|| expected("datetime.date", date))?;
        let time = Self::of(time, &[MomentKind::Time]).ok_or_else(|| expected("datetime.time", time))?;
        let civil = date.civil.date().to_datetime(time.civil.time());
        Ok(Self { kind: MomentKind::Datetime, civil, zone: time.zone_or(zone)?, fold: time.fold })
    }

    /// A `tzinfo` operand, where `True` keeps this value's zone.
    fn zone_or(&self, zone: &Data) -> Result<Option<Zone>, Fault> {
        if matches!(zone, Data::Bool(true)) { Ok(self.zone.clone()) } else { Zone::of(zone) }
    }

    pub fn replace(&self, by_position: &Data, [changes @ .., zone]: [&Data; 8]) -> Result<Self, Fault> {
        if !matches!(by_position, Data::None) {
            return Err(match by_position.as_int() {
                Some(_) => {
                    unsupported("replacing a date's fields by position", "name them, as in `replace(year=2030)`")
                }
                None => expected("int", by_position),
            });
        }
        let lacks = |name| Fault::type_error(format!("'{name}' is an invalid keyword argument for replace()"));
        let mut fields = self.fields();
        for (place, ((field, change), (name, ..))) in fields.iter_mut().zip(changes).zip(FIELDS).enumerate() {
            if let Some(change) = optional(change, int)? {
                *field = self.kind.fields().contains(&place).then_some(change).ok_or_else(|| lacks(name))?;
            }
        }
        if self.kind == MomentKind::Date && !matches!(zone, Data::Bool(true)) {
            return Err(lacks("tzinfo"));
        }
        Ok(Self { fold: self.fold, ..Self::of_fields(self.kind, fields, self.zone_or(zone)?)? })
    }

    /// Its date, its time or both, with no zone.
    pub fn part(&self, kind: MomentKind) -> Self {
        match kind {
            MomentKind::Date => Self::naive(kind, self.civil.start_of_day()),
            MomentKind::Time => Self { fold: self.fold, ..Self::naive(kind, self.civil.time().on(1900, 1, 1)) },
            MomentKind::Datetime => Self { zone: None, ..self.clone() },
        }
    }

    pub(super) fn fields(&self) -> [i64; 7] {
        let civil = self.civil;
        let [month, day, hour, minute, second] =
            [civil.month(), civil.day(), civil.hour(), civil.minute(), civil.second()].map(i64::from);
        [civil.year().into(), month, day, hour, minute, second, (civil.subsec_nanosecond() / 1000).into()]
    }

    fn own_fields(&self) -> impl Iterator<Item = (&'static str, i64)> {
        let own = self.kind.fields();
        FIELDS.map(|field| field.0).into_iter().zip(self.fields()).skip(own.start).take(own.len())
    }

    pub fn attribute(&self, name: &str) -> Option<Data> {
        if name == "tzinfo" && self.kind != MomentKind::Date {
            return Some(self.zone.clone().map_or(Data::None, Data::from));
        }
        if name == "fold" && self.kind != MomentKind::Date {
            return Some(Data::Int(self.fold.into()));
        }
        self.own_fields().find(|field| field.0 == name).map(|field| Data::Int(field.1))
    }

    /// Its offset the first time that the clock shows it, and the second.
    fn offsets(&self) -> Option<(i32, i32)> {
        match self.zone.as_ref()? {
            Zone::Fixed(offset, _) => Some((*offset, *offset)),
            Zone::Named(_) if self.kind == MomentKind::Time => None,
            Zone::Named(zone) => Some(match zone.to_ambiguous_timestamp(self.civil).offset() {
                AmbiguousOffset::Unambiguous { offset } => (offset.seconds(), offset.seconds()),
                AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => {
                    (before.seconds(), after.seconds())
                }
            }),
        }
    }

    /// Seconds east of UTC, unless it is naive.
    pub fn offset(&self) -> Option<i32> {
        self.offsets().map(|(first, second)| if self.fold { second } else { first })
    }

    /// When to look up its zone's rules. A time that the clock skips has those from before the jump.
    fn in_force_at(&self) -> Option<Timestamp> {
        let (first, second) = self.offsets()?;
        Some(instant(self.micros_at(if first < second && !self.fold { second } else { self.offset()? })))
    }

    pub fn zone_name(&self) -> Option<String> {
        match self.zone.as_ref()? {
            Zone::Named(zone) => Some(zone.to_offset_info(self.in_force_at()?).abbreviation().into()),
            fixed => Some(fixed.text()),
        }
    }

    /// The seconds by which summer time has moved its clock, if its zone has rules.
    pub fn summer_shift(&self) -> Option<i32> {
        let (Zone::Named(zone), at) = (self.zone.as_ref()?, self.in_force_at()?) else { return None };
        let now = zone.to_offset_info(at);
        let standard = zone.preceding(at).chain(zone.following(at).take(2)).filter(|change| !change.dst().is_dst());
        let shift =
            || { standard }.map(|change| now.offset().seconds() - change.offset().seconds()).find(|&shift| shift != 0);
        Some(if now.dst().is_dst() { shift().unwrap_or(3600) } else { 0 })
    }

    pub fn time_tuple(&self) -> NamedTuple {
        let [fields @ .., _] = self.fields();
        let is_summer = self.summer_shift().map_or(-1, |shift| (shift != 0).into());
        let more = [self.civil.weekday().to_monday_zero_offset().into(), self.civil.day_of_year().into(), is_summer];
        NamedTuple::new(Class::StructTime, fields.into_iter().chain(more).map(Data::Int))
    }

    fn micros_at(&self, offset: i32) -> i128 {
        self.civil.duration_since(EPOCH).as_micros() - i128::from(offset) * SECOND
    }

    fn utc_micros(&self) -> Result<i128, Fault> {
        self.offset().map(|offset| self.micros_at(offset)).ok_or_else(no_local_zone)
    }

    pub fn timestamp(&self) -> Result<f64, Fault> {
        ratio(self.utc_micros()?, SECOND)
    }

    /// Itself, or if it is naive, the same reading of the clock in `zone`.
    pub fn or_in(&self, zone: &Data) -> Result<Self, Fault> {
        Ok(Self { zone: self.zone.clone().or(Zone::of(zone)?), ..self.clone() })
    }

    /// With a zone that has only the offset and the name in force at this time.
    pub fn with_fixed_offset(&self) -> Self {
        Self { zone: self.offset().map(|offset| Zone::Fixed(offset, self.zone_name())), fold: false, ..self.clone() }
    }

    pub fn in_zone(&self, zone: &Data) -> Result<Self, Fault> {
        let zone = Zone::of(zone)?.ok_or_else(no_local_zone)?;
        if matches!(zone, Zone::Named(_)) && self.zone.as_ref() == Some(&zone) {
            return Ok(self.clone());
        }
        Self::at(self.utc_micros()?, zone).ok_or_else(out_of_range)
    }

    /// `self + sign * delta`, on the wall clock. A time cannot be shifted, and a date moves by whole days.
    pub fn shifted(&self, delta: Delta, sign: i128) -> Result<Option<Self>, Fault> {
        let micros = match self.kind {
            MomentKind::Time => return Ok(None),
            MomentKind::Date => delta.micros().div_euclid(DAY) * DAY,
            MomentKind::Datetime => delta.micros(),
        };
        Ok(Some(Self { civil: add(self.civil, sign * micros).ok_or_else(out_of_range)?, fold: false, ..self.clone() }))
    }

    pub fn minus(&self, other: &Self) -> Result<Option<Delta>, Fault> {
        let subtracts = self.kind == other.kind && self.kind != MomentKind::Time;
        subtracts.then(|| Delta::new(self.since(other, "subtract")?)).transpose()
    }

    /// Microseconds from `other` to this. Within one zone, CPython goes by the wall clock.
    pub fn since(&self, other: &Self, verb: &str) -> Result<i128, Fault> {
        match (self.offset(), other.offset()) {
            (Some(ours), Some(theirs)) if self.zone != other.zone => Ok(self.micros_at(ours) - other.micros_at(theirs)),
            (Some(_), Some(_)) | (None, None) => Ok(self.micros_at(0) - other.micros_at(0)),
            _ => Err(Fault::type_error(format!("can't {verb} offset-naive and offset-aware {}s", self.kind.class()))),
        }
    }

    pub fn repr(&self) -> String {
        let mut fields: Vec<_> = self.own_fields().collect();
        for name in ["microsecond", "second"] {
            fields.pop_if(|last| *last == (name, 0));
        }
        let mut parts: Vec<_> = fields.iter().map(|field| field.1.to_string()).collect();
        let mut named =
            [self.fold.then(|| "fold=1".into()), self.zone.as_ref().map(|zone| format!("tzinfo={}", zone.repr()))];
        if self.kind == MomentKind::Time {
            named.reverse();
        }
        parts.extend(named.into_iter().flatten());
        format!("datetime.{}({})", self.kind.class(), parts.join(", "))
    }
}

fn add(civil: DateTime, micros: i128) -> Option<DateTime> {
    let sum = civil.checked_add(SignedDuration::from_micros(micros.try_into().ok()?));
    sum.ok().filter(|sum| sum.year() >= 1)
}

/// The instant at which to look up a zone's rules. jiff's instants end a day before Python's.
fn instant(micros: i128) -> Timestamp {
    micros.try_into().ok().and_then(|micros| Timestamp::from_microsecond(micros).ok()).unwrap_or(Timestamp::MAX)
}

fn out_of_range() -> Fault {
    raise(Exception::OverflowError, "date value out of range")
}

fn no_local_zone() -> Fault {
    unsupported("a time with no zone here", "name a zone, as in `tz=timezone.utc` or `replace(tzinfo=ZoneInfo(…))`")
}

impl PartialEq for Moment {
    fn eq(&self, other: &Self) -> bool {
        // In CPython, a time that its clock shows twice or never equals nothing in another zone.
        let is_plain = |moment: &Self| moment.offsets().is_none_or(|(first, second)| first == second);
        self.kind == other.kind
            && matches!(self.since(other, "compare"), Ok(0))
            && (self.zone == other.zone || (is_plain(self) && is_plain(other)))
    }
}

impl Hash for Moment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.micros_at(self.offsets().map_or(0, |(first, _)| first)).hash(state);
    }
}

impl From<Moment> for Data {
    fn from(moment: Moment) -> Self {
        Inner::Moment(moment).into()
    }
}
