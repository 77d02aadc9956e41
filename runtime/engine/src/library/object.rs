//! The values that are neither plain numbers, strings nor containers.

use super::calendar::{Moment, MomentKind, Zone};
use super::error::no_attribute;
use super::{Inner, Object, inner};
use crate::Data;
use crate::fault::Fault;

impl Object {
    /// The current `datetime`, aware of its zone.
    pub fn now(now: &jiff::ZonedDateTime) -> Self {
        Self(Inner::Moment(Moment::now(now)))
    }

    /// Reads a string in one of the JSON Schema formats `date`, `date-time` and `time`.
    pub fn from_iso(format: &str, text: &str) -> Option<Self> {
        let kind = match format {
            "date" => MomentKind::Date,
            "time" => MomentKind::Time,
            "date-time" => MomentKind::Datetime,
            _ => return None,
        };
        // JSON Schema allows a small `t` and `z`.
        Moment::from_iso(kind, &text.to_ascii_uppercase()).ok().map(|moment| Self(Inner::Moment(moment)))
    }

    /// An integer that is too large for `Data::Int`.
    pub fn large_int(number: u64) -> Self {
        Self(Inner::LargeInt(number))
    }

    /// Its form as a tool's argument.
    pub fn to_json(&self) -> Option<serde_json::Value> {
        if let Inner::LargeInt(number) = self.0 { Some(number.into()) } else { self.iso().map(Into::into) }
    }

    /// Its form in ISO 8601, if it is a date or a time.
    pub fn iso(&self) -> Option<String> {
        if let Inner::Moment(moment) = &self.0 { Some(moment.iso('T')) } else { None }
    }

    pub fn class(&self) -> &'static str {
        match &self.0 {
            Inner::Moment(moment) => moment.kind.class(),
            Inner::Delta(_) => "timedelta",
            Inner::Zone(Zone::Fixed(..)) => "timezone",
            Inner::Zone(Zone::Named(_)) => "ZoneInfo",
            Inner::Pattern(_) => "Pattern",
            Inner::Match(_) => "Match",
            Inner::LargeInt(_) => "int",
        }
    }

    /// Roughly its bytes.
    pub fn size(&self) -> usize {
        size_of::<Self>()
            + match &self.0 {
                Inner::Moment(Moment { zone: Some(zone), .. }) | Inner::Zone(zone) => zone.size(),
                Inner::Moment(_) | Inner::Delta(_) | Inner::LargeInt(_) => 0,
                Inner::Pattern(pattern) => pattern.source.len(),
                Inner::Match(found) => found.size(),
            }
    }

    pub fn is_true(&self) -> bool {
        !matches!(self.0, Inner::Delta(delta) if delta.micros() == 0)
    }
}

/// `value.name`, for what is not a record.
pub fn attribute(value: &Data, name: &str) -> Result<Data, Fault> {
    let found = match inner(value) {
        Some(Inner::Moment(moment)) => moment.attribute(name),
        Some(Inner::Delta(delta)) => delta.attribute(name),
        Some(Inner::Pattern(pattern)) if name == "pattern" => Some(Data::text(&pattern.source)),
        _ => None,
    };
    found.ok_or_else(|| no_attribute(value, name))
}
