//! The modules `datetime`, `zoneinfo` and `calendar`.

mod delta;
mod iso;
mod moment;
pub(super) mod month;
mod strftime;
mod strptime;
mod zone;

pub(super) use delta::Delta;
pub(super) use moment::{Moment, MomentKind};
pub(super) use strptime::pattern_of as strptime_pattern;
pub(super) use zone::Zone;

/// Microseconds, which is the unit of everything here.
pub(super) const SECOND: i128 = 1_000_000;
const DAY: i128 = 86_400 * SECOND;

pub(super) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
