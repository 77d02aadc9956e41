//! Lengths of time, as people write them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// Reads `500ms`, `60s`, `1h 30m` or `30d`. A day has 24 hours.
pub fn parse(text: &str) -> Result<Duration, String> {
    let length = text.trim().parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let length = length.ok().and_then(|length| Duration::try_from(length).ok());
    length.ok_or_else(|| r#"this is not a length of time; write one like "500ms", "60s", "5m", "2h" or "30d""#.into())
}
