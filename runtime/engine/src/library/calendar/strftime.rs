//! `strftime`, as it is on Linux in the C locale.

use super::zone::offset_text;
use super::{MONTHS, Moment, WEEKDAYS};
use crate::fault::Fault;
use crate::library::buffer::Buffer;
use crate::library::error::unsupported;
use crate::library::scan::cut;

impl Moment {
    pub fn strftime(&self, mut rest: &str, out: &mut Buffer) -> Result<(), Fault> {
        while let Some((plain, directive)) = rest.split_once('%').filter(|(_, directive)| !directive.is_empty()) {
            out.push(plain)?;
            let unpadded = directive.strip_prefix('-');
            let (code, after) = cut(unpadded.unwrap_or(directive), 1);
            rest = after;
            match (self.number(code), unpadded) {
                (Some((number, _)), Some(_)) => out.push(&number.to_string())?,
                (Some((number, _)), None) if matches!(code, "e" | "k" | "l") => out.push(&format!("{number:2}"))?,
                (Some((number, width)), None) => out.push(&format!("{number:0width$}"))?,
                (None, Some(_)) => return Err(unknown()),
                (None, None) => self.words(code, out)?,
            }
        }
        out.push(rest)
    }

    /// A directive's number, and its width.
    fn number(&self, code: &str) -> Option<(i64, usize)> {
        let [year, month, day, hour, minute, second, _] = self.fields();
        let (week, day_of_year) = (self.civil.iso_week_date(), i64::from(self.civil.day_of_year()));
        let since_monday = i64::from(self.civil.weekday().to_monday_zero_offset());
        let since_sunday = (since_monday + 1) % 7;
        Some(match code {
            "Y" => (year, 1),
            "y" => (year % 100, 2),
            "C" => (year / 100, 1),
            "g" => (i64::from(week.year()) % 100, 2),
            "m" => (month, 2),
            "d" | "e" => (day, 2),
            "H" | "k" => (hour, 2),
            "I" | "l" => ((hour + 11) % 12 + 1, 2),
            "M" => (minute, 2),
            "S" => (second, 2),
            "j" => (day_of_year, 3),
            "u" => (since_monday + 1, 1),
            "w" => (since_sunday, 1),
            "U" => ((day_of_year + 6 - since_sunday) / 7, 2),
            "W" => ((day_of_year + 6 - since_monday) / 7, 2),
            "G" => (week.year().into(), 1),
            "V" => (week.week().into(), 2),
            _ => return None,
        })
    }

    fn words(&self, code: &str, out: &mut Buffer) -> Result<(), Fault> {
        let weekday = WEEKDAYS.get(self.civil.weekday().to_monday_zero_offset() as usize).unwrap_or(&"");
        let month = MONTHS.get(self.civil.month() as usize - 1).unwrap_or(&"");
        let half = if self.civil.hour() < 12 { "AM" } else { "PM" };
        match code {
            "A" => out.push(weekday),
            "a" => out.push(cut(weekday, 3).0),
            "B" => out.push(month),
            "b" | "h" => out.push(cut(month, 3).0),
            "p" => out.push(half),
            "P" => out.push(&half.to_lowercase()),
            "f" => out.push(&format!("{:06}", self.civil.subsec_nanosecond() / 1000)),
            "z" => out.push(&self.offset().map(|offset| offset_text(offset, "")).unwrap_or_default()),
            "Z" => out.push(&self.zone_name().unwrap_or_default()),
            "c" => self.strftime("%a %b %e %T %Y", out),
            "D" | "x" => self.strftime("%m/%d/%y", out),
            "F" => self.strftime("%Y-%m-%d", out),
            "R" => self.strftime("%H:%M", out),
            "r" => self.strftime("%I:%M:%S %p", out),
            "T" | "X" => self.strftime("%H:%M:%S", out),
            "n" => out.push("\n"),
            "t" => out.push("\t"),
            "%" => out.push("%"),
            _ => Err(unknown()),
        }
    }
}

fn unknown() -> Fault {
    unsupported("this directive of `strftime`", "use those that Python's manual lists, or `%-d` for no padding")
}
