//! Lengths of time, as people write them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// Reads `500ms`, `60s`, `1h 30m` or `30d`. A day has 24 hours.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let length = text.trim().parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let length = length.ok().and_then(|length| Duration::try_from(length).ok());
    length.ok_or_else(|| r#"this is not a length of time; write one like "500ms", "60s", "5m", "2h" or "30d""#.into())
}

/// A time limit, such as `"60s"`.
#[derive(Clone, Copy)]
pub struct Timeout(pub Duration);

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        match parse_duration(value.as_str().unwrap_or_default()).map_err(D::Error::custom)? {
            Duration::ZERO => Err(D::Error::custom("nothing can be done in no time; write a longer limit")),
            length => Ok(Self(length)),
        }
    }
}
