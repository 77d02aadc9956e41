//! Dates and times, as Python's `fromisoformat` reads them.
//!
//! JSON Schema's `date-time` and `time` demand an offset, which a model would have to invent for "Monday at nine". So
//! both become patterns, which OpenAI and llguidance enforce alike.

use jiff::civil::Date;

const DATE: &str = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
const HOUR_MINUTE: &str = "([01][0-9]|2[0-3]):[0-5][0-9]";
const SECOND: &str = r":[0-5][0-9](\.[0-9]{1,9})?";

/// The other formats that OpenAI's strict mode knows. It refuses a schema that names any else.
pub(crate) const ON_THE_WIRE: [&str; 7] = ["date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// The one spelling that a model is asked for.
pub(crate) fn asked(format: &str) -> Option<String> {
    let time = format!("{HOUR_MINUTE}{SECOND}(Z|[+-]{HOUR_MINUTE})?");
    match format {
        "date-time" => Some(format!("^{DATE}T{time}$")),
        "time" => Some(format!("^{time}$")),
        _ => None,
    }
}

/// The spellings that are accepted, since not every server holds the model to the schema.
pub(crate) fn accepted(format: &str) -> Option<String> {
    let time = format!("{HOUR_MINUTE}({SECOND})?(Z|[+-]{HOUR_MINUTE})?");
    match format {
        "date" => Some(format!("^{DATE}$")),
        "date-time" => Some(format!("^{DATE}([T ]{time})?$")),
        "time" => Some(format!("^{time}$")),
        _ => None,
    }
}

/// What a pattern cannot tell: whether the calendar has that day. Python's has no year 0.
pub(crate) fn starts_with_real_day(text: &str) -> bool {
    text.get(..10).and_then(|day| day.parse::<Date>().ok()).is_some_and(|day| day.year() >= 1)
}
