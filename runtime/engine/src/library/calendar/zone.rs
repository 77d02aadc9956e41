//! `timezone` and `ZoneInfo`.

use std::hash::{Hash, Hasher};

use bactrian_graph::Exception;
use jiff::tz::TimeZone;

use super::{DAY, Delta, SECOND};
use crate::Data;
use crate::fault::Fault;
use crate::library::error::{expected, raise, unsupported};
use crate::library::operand::{optional, string};
use crate::library::quote::{quote, quoted};
use crate::library::{Inner, inner};

#[derive(Clone)]
pub(in crate::library) enum Zone {
    /// Seconds east of UTC, and perhaps a name.
    Fixed(i32, Option<String>),
    Named(TimeZone),
}

impl Zone {
    pub const UTC: Self = Self::Fixed(0, None);

    /// `timezone(offset, name)`
    pub fn of_delta(offset: &Data, name: &Data) -> Result<Self, Fault> {
        let offset = Delta::of(offset).ok_or_else(|| expected("timedelta", offset))?;
        Self::fixed(offset.micros(), optional(name, string)?)
    }

    pub fn fixed(micros: i128, name: Option<&str>) -> Result<Self, Fault> {
        if micros.abs() >= DAY {
            Err(Fault::value_error("offset must be a timedelta strictly between -24 and 24 hours"))
        } else if micros % SECOND != 0 {
            Err(unsupported("an offset with a fraction of a second", "round it"))
        } else {
            Ok(Self::Fixed((micros / SECOND) as i32, name.map(str::to_owned)))
        }
    }

    /// `ZoneInfo(key)`
    pub fn named(key: &str) -> Result<Self, Fault> {
        let missing = || raise(Exception::ZoneInfoNotFoundError, quoted(&format!("No time zone found with key {key}")));
        TimeZone::get(key).ok().filter(|zone| zone.iana_name() == Some(key)).map(Self::Named).ok_or_else(missing)
    }

    /// A `tzinfo` operand.
    pub fn of(data: &Data) -> Result<Option<Self>, Fault> {
        optional(data, |data| match inner(data) {
            Some(Inner::Zone(zone)) => Ok(zone.clone()),
            _ => Err(expected("None or a tzinfo", data)),
        })
    }

    pub fn size(&self) -> usize {
        if let Self::Fixed(_, Some(name)) = self { name.len() } else { 0 }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Fixed(_, Some(name)) => name.clone(),
            Self::Fixed(0, None) => "UTC".into(),
            Self::Fixed(offset, None) => format!("UTC{}", offset_text(*offset, ":")),
            Self::Named(zone) => zone.iana_name().unwrap_or_default().into(),
        }
    }

    pub fn repr(&self) -> String {
        match self {
            Self::Fixed(0, None) => "datetime.timezone.utc".into(),
            Self::Fixed(offset, name) => {
                let name = name.as_ref().map(|name| format!(", {}", String::from_iter(quote(name))));
                format!("datetime.timezone({}{})", Delta::of_seconds(*offset).repr(), name.unwrap_or_default())
            }
            Self::Named(_) => format!("zoneinfo.ZoneInfo(key={})", quoted(&self.text())),
        }
    }

    fn identity(&self) -> Result<i32, Option<&str>> {
        match self {
            Self::Fixed(offset, _) => Ok(*offset),
            Self::Named(zone) => Err(zone.iana_name()),
        }
    }
}

/// `+HH:MM`, and the seconds if there are any.
pub(super) fn offset_text(offset: i32, colon: &str) -> String {
    let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
    let seconds = if size % 60 == 0 { String::new() } else { format!("{colon}{:02}", size % 60) };
    format!("{sign}{:02}{colon}{:02}{seconds}", size / 3600, size / 60 % 60)
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl From<Zone> for Data {
    fn from(zone: Zone) -> Self {
        Inner::Zone(zone).into()
    }
}
