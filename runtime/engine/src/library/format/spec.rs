//! The format spec: `[[fill]align][sign][z][#][0][width][grouping][.precision][type]`.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{take, take_number};
use crate::fault::Fault;
use crate::library::buffer::Buffer;
use crate::library::decimal::Decimal;
use crate::library::error::unsupported;
use crate::library::scan::{cut, span};
use crate::library::unicode::from_code;
use crate::library::{float, integer};

/// The most digits that a number can be asked for.
const MAX_PRECISION: usize = 1000;

#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    pub no_negative_zero: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub style: Option<char>,
}

impl Spec {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let (first, mut rest) = cut(text, 1);
        let (fill, align) = match take(&mut rest, "<>=^") {
            Some(align) => (first.chars().next(), Some(align)),
            None => {
                rest = text;
                (None, take(&mut rest, "<>=^"))
            }
        };
        let rest = &mut rest;
        let no_precision = || Fault::value_error("Format specifier missing precision");
        Ok(Self {
            fill,
            align,
            sign: take(rest, "+- "),
            no_negative_zero: take(rest, "z").is_some(),
            alternate: take(rest, "#").is_some(),
            zero: fill.is_none() && take(rest, "0").is_some(),
            width: take_number(rest)?.unwrap_or(0),
            grouping: take(rest, ",_"),
            precision: take(rest, ".").map(|_| take_number(rest)?.ok_or_else(no_precision)).transpose()?,
            style: (!rest.is_empty())
                .then(|| rest.parse().map_err(|_| Fault::value_error(format!("Invalid format specifier '{text}'"))))
                .transpose()?,
        })
    }

    pub fn text(self, text: &str, out: &mut Buffer) -> Result<(), Fault> {
        self.check("str", "s", "")?;
        if self.sign.or(self.grouping).is_some() || self.no_negative_zero || self.alternate || self.align == Some('=') {
            return Err(Fault::value_error("Sign, 'z', '#', ',' and '=' are not allowed in string format specifier"));
        }
        self.pad("", self.precision.map_or(text, |count| cut(text, count).0), '<', out)
    }

    pub fn int(self, number: &BigInt, out: &mut Buffer) -> Result<(), Fault> {
        if self.style.is_some_and(|style| "eEfFgG%".contains(style)) {
            return self.float(integer::to_float(number)?, out);
        }
        self.check("int", "bcdnoxX", if self.grouping == Some('_') { "bdoxX" } else { "d" })?;
        if self.precision.is_some() || self.no_negative_zero {
            return Err(Fault::value_error("Precision not allowed in integer format specifier"));
        }
        if self.style != Some('c') {
            self.whole(number, out)
        } else if self.sign.is_some() || self.alternate {
            Err(Fault::value_error("Sign not allowed with integer format specifier 'c'"))
        } else {
            self.number(false, "", "", &code_point(number.to_i64().unwrap_or(-1))?.to_string(), out)
        }
    }

    /// An integer, with at least as many digits as the precision.
    pub fn whole(self, number: &BigInt, out: &mut Buffer) -> Result<(), Fault> {
        let (size, least) = (number.magnitude(), self.bounded_precision()?.unwrap_or(0));
        let (prefix, digits) = match self.style {
            Some('b') => ("0b", format!("{size:0least$b}")),
            Some('o') => ("0o", format!("{size:0least$o}")),
            Some('x') => ("0x", format!("{size:0least$x}")),
            Some('X') => ("0X", format!("{size:0least$X}")),
            _ => ("", format!("{:0>least$}", integer::text(&number.abs())?)),
        };
        self.number(number.is_negative(), if self.alternate { prefix } else { "" }, &digits, "", out)
    }

    pub fn float(self, number: f64, out: &mut Buffer) -> Result<(), Fault> {
        self.check("float", "eEfFgGn%", "eEfFgG%")?;
        let (size, style, unit) = match self.style {
            Some('%') => (number.abs() * 100.0, Some('f'), "%"),
            Some('n') => (number.abs(), Some('g'), ""),
            style => (number.abs(), style.map(|style| style.to_ascii_lowercase()), ""),
        };
        let mut text = float::digits(size, style, self.bounded_precision()?, self.alternate);
        let vanishes = self.no_negative_zero && text.parse() == Ok(0.0);
        if self.style.is_some_and(char::is_uppercase) {
            text.make_ascii_uppercase();
        }
        text.push_str(unit);
        let (digits, rest) = span(&text, |c| c.is_ascii_digit());
        self.number(number.is_sign_negative() && !number.is_nan() && !vanishes, "", digits, rest, out)
    }

    pub fn decimal(mut self, number: &Decimal, out: &mut Buffer) -> Result<(), Fault> {
        let is_refused = self.alternate || self.grouping == Some('_') || (self.zero && self.align.is_some());
        if is_refused || self.check("Decimal", "eEfFgGn%", "eEfFgG%").is_err() {
            return Err(Fault::value_error("invalid format string"));
        }
        let style = self.style.map_or('G', |style| if style == 'n' { 'g' } else { style });
        let text = number.unsigned(style, self.bounded_precision()?);
        let (digits, rest) = span(&text, |c| c.is_ascii_digit());
        self.zero &= !digits.is_empty();
        let vanishes = self.no_negative_zero && text.trim_end_matches('%').parse() == Ok(0.0);
        self.number(number.is_negative && !vanishes, "", digits, rest, out)
    }

    fn bounded_precision(self) -> Result<Option<usize>, Fault> {
        if self.precision > Some(MAX_PRECISION) {
            return Err(unsupported(&format!("a precision above {MAX_PRECISION}"), "ask for fewer digits"));
        }
        Ok(self.precision)
    }

    /// Refuses a style that the class lacks, or whose digits cannot be grouped.
    fn check(self, class: &str, styles: &str, grouped: &str) -> Result<(), Fault> {
        match (self.style, self.grouping) {
            (Some(style), _) if !styles.contains(style) => {
                Err(Fault::value_error(format!("Unknown format code '{style}' for object of type '{class}'")))
            }
            (Some(style), Some(mark)) if !grouped.contains(style) => {
                Err(Fault::value_error(format!("Cannot specify '{mark}' with '{style}'.")))
            }
            _ => Ok(()),
        }
    }

    fn number(self, negative: bool, prefix: &str, digits: &str, rest: &str, out: &mut Buffer) -> Result<(), Fault> {
        let sign = if negative { Some('-') } else { self.sign.filter(|&sign| sign != '-') };
        let lead: String = sign.into_iter().chain(prefix.chars()).collect();
        let align = self.align.unwrap_or(if self.zero { '=' } else { '>' });
        let Some(mark) = self.grouping.filter(|_| !digits.is_empty()) else {
            return self.pad(&lead, &[digits, rest].concat(), align, out);
        };
        // Zeros that fill the width are grouped like any other digit.
        let filled = if align == '=' && self.filler() == '0' { self.width } else { 0 };
        out.room.for_bytes(filled)?;
        let least = filled.saturating_sub(lead.len() + rest.len());
        let size = if self.style.is_some_and(|style| "boxX".contains(style)) { 4 } else { 3 };
        let mut backwards = String::new();
        for (place, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
            if place >= digits.len() && backwards.len() >= least {
                break;
            }
            backwards.extend((place > 0 && place % size == 0).then_some(mark));
            backwards.push(digit);
        }
        self.pad(&lead, &String::from_iter(backwards.chars().rev().chain(rest.chars())), align, out)
    }

    fn filler(self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    fn pad(self, lead: &str, body: &str, default_align: char, out: &mut Buffer) -> Result<(), Fault> {
        let missing = self.width.saturating_sub(lead.len() + body.chars().count());
        let (before, between) = match self.align.unwrap_or(default_align) {
            '<' => (0, 0),
            '^' => (missing / 2, 0),
            '=' => (0, missing),
            _ => (missing, 0),
        };
        let fill = self.filler().to_string();
        out.repeat(&fill, before)?;
        out.push(lead)?;
        out.repeat(&fill, between)?;
        out.push(body)?;
        out.repeat(&fill, missing - before - between)
    }
}

/// The character that the style `c` writes.
pub(super) fn code_point(code: i64) -> Result<char, Fault> {
    from_code(code).map_err(|fault| match fault {
        Fault::Raise(..) => {
            Fault::Raise(bactrian_graph::Exception::OverflowError, "%c arg not in range(0x110000)".into())
        }
        fatal => fatal,
    })
}
