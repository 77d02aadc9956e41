//! The module `calendar`, with weeks that begin on Monday.

use bactrian_graph::module::Calendar as F;
use jiff::civil::Date;

use super::{MONTHS, Moment, MomentKind, WEEKDAYS};
use crate::Data;
use crate::fault::Fault;
use crate::library::operand::{int, items, operands};
use crate::library::scan::cut;

pub(in crate::library) fn call(function: F, args: &[&Data]) -> Result<Data, Fault> {
    let [a, b] = operands(args, 0);
    let months = || [""].into_iter().chain(MONTHS);
    Ok(match function {
        F::MonthName => Data::list(months().map(Data::text)),
        F::MonthAbbr => Data::list(months().map(|name| Data::text(cut(name, 3).0))),
        F::DayName => Data::list(WEEKDAYS.map(Data::text)),
        F::DayAbbr => Data::list(WEEKDAYS.map(|name| Data::text(cut(name, 3).0))),
        F::Isleap => Data::Bool(leap_years_to(int(a)?.into()) > leap_years_to(i128::from(int(a)?) - 1)),
        F::Leapdays => {
            Data::Int((leap_years_to(i128::from(int(b)?) - 1) - leap_years_to(i128::from(int(a)?) - 1)) as i64)
        }
        F::Weekday => Data::Int(weekday(Moment::new(MomentKind::Date, args)?.civil.date())),
        F::Monthrange => {
            let first = first_day(a, b)?;
            Data::tuple([weekday(first), first.days_in_month().into()].map(Data::Int))
        }
        F::Monthcalendar => Data::list(weeks(first_day(a, b)?).map(|week| Data::list(week.map(Data::Int)))),
        F::Month => {
            let first = first_day(a, b)?;
            let title = format!("{} {}", months().nth(first.month() as usize).unwrap_or_default(), first.year());
            let cell = |day: i64| if day == 0 { "  ".into() } else { format!("{day:2}") };
            let head = [format!("{title:^20}"), WEEKDAYS.map(|name| cut(name, 2).0).join(" ")];
            let lines = head.into_iter().chain(weeks(first).map(|week| week.map(cell).join(" ")));
            Data::text(String::from_iter(lines.map(|line| format!("{}\n", line.trim_end()))))
        }
        F::Timegm => {
            let fields = Vec::from_iter(items(a)?.take(6));
            let mut moment = Moment::new(MomentKind::Datetime, &Vec::from_iter(&fields))?;
            moment.zone = Some(super::Zone::UTC);
            Data::Int(moment.timestamp()? as i64)
        }
    })
}

fn leap_years_to(year: i128) -> i128 {
    year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400)
}

fn weekday(day: Date) -> i64 {
    day.weekday().to_monday_zero_offset().into()
}

fn first_day(year: &Data, month: &Data) -> Result<Date, Fault> {
    if !(1..=12).contains(&int(month)?) {
        return Err(Fault::value_error(format!("bad month number {}; must be 1-12", int(month)?)));
    }
    Ok(Moment::new(MomentKind::Date, &[year, month, &Data::Int(1)])?.civil.date())
}

/// Each week's days, with zero for those of other months.
fn weeks(first: Date) -> impl Iterator<Item = [i64; 7]> {
    let days = 1..=i64::from(first.days_in_month());
    let mondays = (1 - weekday(first)..=*days.end()).step_by(7);
    mondays.map(move |monday| {
        std::array::from_fn(|at| Some(monday + at as i64).filter(|day| days.contains(day)).unwrap_or(0))
    })
}
