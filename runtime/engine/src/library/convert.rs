//! The conversions that pydantic 2 makes in its default mode. They differ from Python's own: `"3.0"` is an `int`,
//! `"no"` is `False`, and 3 is no `str`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use regex::{Captures, Regex};

use super::calendar::{Delta, Moment, MomentKind, Zone};
use super::decimal::Decimal;
use super::error::unsupported;
use super::exact;
use super::float::float_repr;
use super::number::to_int;
use crate::Data;
use crate::fault::Fault;

const CACHED_PATTERNS: usize = 32;
const DAY: &str = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
const CLOCK: &str = "[0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?([Zz]|[-+−][0-9]{2}:?[0-5][0-9])?";
/// A timestamp past this is in milliseconds.
const LAST_SECOND: f64 = 2e10;

/// A value of another class as one of `class`, or `None` if pydantic refuses it.
pub fn convert(class: &str, data: &Data) -> Result<Option<Data>, Fault> {
    Ok(match class {
        "int" => return int(data),
        "float" => float(data).map(Data::Float),
        "Decimal" => decimal(data).map(Decimal::into_data).transpose()?,
        "bool" => boolean(data).map(Data::Bool),
        "date" => datetime(data)
            .filter(|it| it.civil.time() == jiff::civil::Time::MIN)
            .map(|it| it.part(MomentKind::Date).into()),
        "datetime" => datetime(data).map(Data::from),
        "time" => time(data).map(Data::from),
        "timedelta" => duration(data).and_then(|micros| Delta::new(micros).ok()).map(Data::from),
        _ => None,
    })
}

/// The `pattern` of a `Field`, which is in the engine's own syntax and may match anywhere.
pub fn field_pattern(source: &str) -> Result<Rc<Regex>, Fault> {
    thread_local! {
        static CACHE: RefCell<VecDeque<Rc<Regex>>> = RefCell::default();
    }
    CACHE.with_borrow_mut(|cache| {
        if let Some(regex) = cache.iter().find(|regex| regex.as_str() == source) {
            return Ok(regex.clone());
        }
        let refused =
            |_| unsupported("this `pattern` in a field", "as in pydantic, use no lookaround or backreference");
        let regex = Rc::new(Regex::new(source).map_err(refused)?);
        cache.push_front(regex.clone());
        cache.truncate(CACHED_PATTERNS);
        Ok(regex)
    })
}

fn whole<'t>(pattern: &str, text: &'t str) -> Option<Captures<'t>> {
    field_pattern(&format!(r"\A(?:{pattern})\z")).ok()?.captures(text)
}

fn int(data: &Data) -> Result<Option<Data>, Fault> {
    Ok(match data {
        Data::Bool(truth) => Some(Data::Int((*truth).into())),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
            Some(Data::Int(*number as i64))
        }
        Data::Str(text) => {
            match whole(r"([-+]?[0-9]+(?:_[0-9]+)*)(?:\.0+)?", text.trim()).and_then(|found| found.get(1)) {
                Some(digits) => Some(to_int(&Data::text(digits.as_str()), &Data::None)?),
                None => None,
            }
        }
        _ if exact::ratio(data).is_some_and(|ratio| ratio.reduced().is_integer()) && data.as_object().is_some() => {
            Some(to_int(data, &Data::None)?)
        }
        _ => None,
    })
}

fn float(data: &Data) -> Option<f64> {
    match data {
        Data::Float(number) => Some(*number),
        Data::Str(text) if text.starts_with('_') || text.ends_with('_') || text.contains("__") => None,
        Data::Str(text) => text.trim().parse().or_else(|_| text.replace('_', "").parse()).ok(),
        _ => exact::approximate(data),
    }
}

fn decimal(data: &Data) -> Option<Decimal> {
    let number = match data {
        Data::Bool(_) => None,
        Data::Str(text) => Decimal::parse(text).ok(),
        Data::Float(number) => Decimal::parse(&float_repr(*number)).ok(),
        _ => Decimal::operand(data),
    };
    number.filter(|number| number.ratio().is_some())
}

fn boolean(data: &Data) -> Option<bool> {
    match data {
        Data::Str(text) => match text.to_ascii_lowercase().as_str() {
            "1" | "t" | "y" | "on" | "yes" | "true" => Some(true),
            "0" | "f" | "n" | "off" | "no" | "false" => Some(false),
            _ => None,
        },
        _ => float(data).filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0),
    }
}

fn datetime(data: &Data) -> Option<Moment> {
    let stamp = match data {
        Data::Str(text) if whole(&format!("{DAY}([Tt_ ]{CLOCK})?"), text).is_some() => {
            return iso(MomentKind::Datetime, text);
        }
        Data::Str(text) => whole(r"[-+]?[0-9]+|[-+]?[0-9]*\.[0-9]*([eE][-+]?[0-9]+)?", text).and(text.parse().ok())?,
        Data::Int(_) | Data::Float(_) => float(data)?,
        _ => {
            let mut moment = Moment::of(data, &[MomentKind::Date, MomentKind::Datetime])?.clone();
            moment.kind = MomentKind::Datetime;
            return Some(moment);
        }
    };
    in_utc(if f64::abs(stamp) > LAST_SECOND { stamp / 1000.0 } else { stamp })
}

fn time(data: &Data) -> Option<Moment> {
    match data {
        Data::Str(text) => whole(CLOCK, text).and_then(|_| iso(MomentKind::Time, text)),
        Data::Int(_) | Data::Float(_) => {
            let mut time =
                in_utc(float(data).filter(|seconds| (0.0..86_400.0).contains(seconds))?)?.part(MomentKind::Time);
            time.zone = Some(Zone::UTC);
            Some(time)
        }
        _ => None,
    }
}

fn iso(kind: MomentKind, text: &str) -> Option<Moment> {
    Moment::from_iso(kind, &text.to_ascii_uppercase().replace('−', "-")).ok()
}

fn in_utc(seconds: f64) -> Option<Moment> {
    Moment::from_timestamp(&Data::Float(seconds), &Zone::UTC.into()).ok()
}

/// In microseconds, from seconds, from `P1DT2H`, or from `1 day, 02:00:00`.
fn duration(data: &Data) -> Option<i128> {
    let micros = |count: f64, unit: i32| {
        let unit = f64::from(unit) * 1e6;
        (count.abs() < 1e15).then(|| count.trunc() as i128 * unit as i128 + (count.fract() * unit).round() as i128)
    };
    let Data::Str(text) = data else { return micros(float(data)?, 1) };
    let rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (found, units): (_, &[i32]) = if rest.starts_with('P') {
        // Only the last count may have a fraction.
        whole(r"[^.,]*(?:[.,][0-9]+[A-Z])?", rest)?;
        let counts = |letters: &str| String::from_iter(letters.chars().map(|it| format!("(?:([0-9][0-9.,]*){it})?")));
        let found = whole(&format!("P{}(?:T{})?", counts("YMWD"), counts("HMS")), rest)?;
        (found, &[365 * 86_400, 30 * 86_400, 7 * 86_400, 86_400, 3600, 60, 1])
    } else {
        let pattern = "(?:([0-9]+) ?(?i:days?|d),? ?)?(?:([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?)?";
        (whole(pattern, rest)?, &[86_400, 3600, 60, 1])
    };
    let mut total = None;
    for (count, unit) in found.iter().skip(1).zip(units) {
        if let Some(count) = count {
            total = Some(total.unwrap_or(0) + micros(count.as_str().replace(',', ".").parse().ok()?, *unit)?);
        }
    }
    total.map(|total| if text.starts_with('-') { -total } else { total })
}

/// `EmailStr`: the bare address, with its domain in small letters.
pub fn email(text: &str) -> Option<String> {
    const RESERVED: [&str; 6] = ["arpa", "invalid", "local", "localhost", "onion", "test"];
    const ROLES: &str =
        "info marketing sales support abuse noc security postmaster hostmaster usenet news webmaster www uucp ftp";
    if text.len() > 2048 {
        return None;
    }
    let named = whole(r#"\s*(?:[\w\s!#$%&'*+\-/=?^`{|}~.]*|"[^"]+"\s*)<(.+)>\s*"#, text).and_then(|found| found.get(1));
    let address = named.map_or(text, |address| address.as_str()).trim();
    let (local, domain) = address.split_once('@').filter(|_| address.len() <= 254)?;
    let domain = domain.to_lowercase();

    let is_atom = |atom: &str| whole(r"[\w!#$%&'*+\-/=?^`{|}~]+", atom).is_some();
    let is_label = |label: &str| {
        let is_reserved = label.get(2..4) == Some("--") && !label.starts_with("xn");
        label.len() <= 63 && !is_reserved && whole(r"[\pL\pN](?:[\pL\pM\pN-]*[\pL\pM\pN])?", label).is_some()
    };
    let (_, top) = domain.rsplit_once('.')?;
    let is_reachable = top.ends_with(char::is_alphabetic) && !RESERVED.contains(&top);
    if !is_reachable || !local.split('.').all(is_atom) || !domain.split('.').all(is_label) {
        return None;
    }
    let local = ROLES.split(' ').find(|role| role.eq_ignore_ascii_case(local)).unwrap_or(local);
    Some(format!("{local}@{domain}"))
}
