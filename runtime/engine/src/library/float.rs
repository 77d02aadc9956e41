//! A float's digits.

use super::scan::cut;

pub(super) fn float_repr(number: f64) -> String {
    let sign = if number.is_sign_negative() && !number.is_nan() { "-" } else { "" };
    format!("{sign}{}", digits(number.abs(), None, None, false))
}

/// A float with no sign, in the style `e`, `f` or `g`, or else as `str` has it. `alternate` keeps the point.
pub(super) fn digits(size: f64, style: Option<char>, precision: Option<usize>, alternate: bool) -> String {
    if !size.is_finite() {
        return if size.is_nan() { "nan" } else { "inf" }.into();
    }
    let places = precision.unwrap_or(6);
    let point = |whole: &str, fraction: &str| {
        if fraction.is_empty() && !alternate { whole.to_owned() } else { format!("{whole}.{fraction}") }
    };
    let (mut digits, exponent, fixed_below) = match (style, precision) {
        (Some('f'), _) => return format!("{size:.places$}{}", if alternate && places == 0 { "." } else { "" }),
        (Some('e'), _) => with_limit(rounded(size, places), None),
        (None, None) => with_limit(shortest(size), Some(16)),
        _ => with_limit(rounded(size, places.max(1) - 1), Some(places.max(1) - usize::from(style.is_none()))),
    };
    if fixed_below.is_some() && !alternate {
        digits.truncate(digits.trim_end_matches('0').len().max(1));
    }
    match (fixed_below, usize::try_from(exponent)) {
        (Some(_), Err(_)) if exponent >= -4 => format!("0.{}{digits}", "0".repeat(!exponent as usize)),
        (Some(limit), Ok(exponent)) if exponent < limit => {
            let (whole, fraction) = cut(&digits, exponent + 1);
            let fraction = if fraction.is_empty() && style.is_none() { "0" } else { fraction };
            point(&format!("{whole:0<0$}", exponent + 1), fraction)
        }
        _ => {
            let (whole, fraction) = cut(&digits, 1);
            format!("{}e{exponent:+03}", point(whole, fraction))
        }
    }
}

/// Significant digits, their exponent, and the exponent below which they are written without one.
fn with_limit(scientific: String, fixed_below: Option<usize>) -> (String, i32, Option<usize>) {
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    (digits.replace('.', ""), exponent.parse().unwrap_or(0), fixed_below)
}

fn rounded(size: f64, places: usize) -> String {
    format!("{size:.places$e}")
}

/// The fewest digits that read back as the same float. Where two are as near, Rust rounds up and CPython to even.
fn shortest(size: f64) -> String {
    let short = format!("{size:e}");
    let even = rounded(size, short.find('e').unwrap_or(0).saturating_sub(2));
    if even.parse() == Ok(size) { even } else { short }
}
