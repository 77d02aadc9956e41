//! Reading and writing a `Decimal`.

use num_bigint::BigInt;

use super::{Decimal, LARGEST, Rounding, Special, invalid, out_of_range};
use crate::fault::Fault;
use crate::library::scan::cut;
use crate::library::unicode::in_ascii;

impl Decimal {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let text = in_ascii(text).replace('_', "");
        let (is_negative, unsigned) = (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(&text));
        let special = match unsigned {
            "inf" | "infinity" => Some(Special::Infinity),
            "nan" => Some(Special::Nan),
            _ => None,
        };
        if special.is_some() {
            return Ok(Self { is_negative, special, ..Self::default() });
        }
        let (number, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = [whole, fraction].concat();
        let are_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !are_digits(&digits) || !are_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)) {
            return Err(invalid("ConversionSyntax"));
        }
        let exponent: i32 =
            exponent.parse().ok().filter(|_| digits.len() as i64 <= LARGEST).ok_or_else(out_of_range)?;
        let digits = BigInt::parse_bytes(digits.as_bytes(), 10).unwrap_or_default();
        Ok(Self::new(is_negative, digits, i64::from(exponent) - fraction.len() as i64))
    }

    /// `str(x)`
    pub fn text(&self) -> String {
        format!("{}{}", if self.is_negative { "-" } else { "" }, self.unsigned('G', None))
    }

    /// Without its sign, in one of the styles `eEfFgG%`.
    pub fn unsigned(&self, style: char, precision: Option<usize>) -> String {
        let unit = if style == '%' { "%" } else { "" };
        match self.special {
            Some(Special::Infinity) => return format!("Infinity{unit}"),
            Some(Special::Nan) => return format!("NaN{unit}"),
            None => {}
        }
        let number = Self { exponent: self.exponent + 2 * unit.len() as i64, ..self.clone() };
        let (number, point) = number.placed(style, precision.map(|precision| precision as i64));
        let (digits, zeros) = (number.digits.to_string(), |count: i64| "0".repeat(count.max(0) as usize));
        let padded = format!("{}{digits}{}", zeros(1 - point), zeros(point - digits.len() as i64));
        let (whole, fraction) = cut(&padded, point.max(1) as usize);
        let mut text = if fraction.is_empty() { whole.to_owned() } else { format!("{whole}.{fraction}") };
        let exponent = number.exponent + number.length() - point;
        if exponent != 0 || matches!(style, 'e' | 'E') {
            text += &format!("{}{exponent:+}", if style.is_uppercase() { 'E' } else { 'e' });
        }
        text + unit
    }

    /// The number as a style rounds it, and how many of its digits stand before the point.
    fn placed(self, style: char, precision: Option<i64>) -> (Self, i64) {
        match (style.to_ascii_lowercase(), precision) {
            ('e', None) => (self, 1),
            ('e', Some(places)) if self.is_zero() => (self, 1 - places),
            ('e', Some(places)) => {
                let short = self.shortened(places + 1);
                (short.rescaled(short.exponent + short.length() - places - 1, Rounding::Down), 1)
            }
            ('g', _) => {
                let number = self.shortened(precision.map_or(i64::MAX, |length| length.max(1)));
                let point = number.exponent + number.length();
                let is_plain = number.exponent <= 0 && point > -6;
                (number, if is_plain { point } else { 1 })
            }
            _ => {
                let exponent = precision.map_or(self.exponent.min(0), |places| -places);
                let number = self.rescaled(exponent, Rounding::HalfEven);
                let point = number.exponent + number.length();
                (number, point)
            }
        }
    }
}
