//! How a CSV text is laid out.

use super::error;
use crate::Data;
use crate::fault::Fault;
use crate::library::named::{Class, NamedTuple};
use crate::library::operand::{int, optional, string, unpack};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Minimal,
    All,
    NonNumeric,
    None,
}

pub(super) struct Dialect {
    pub delimiter: char,
    pub quote: Option<char>,
    pub escape: Option<char>,
    /// Whether a quote inside a field is written twice.
    pub doubles_quotes: bool,
    pub skips_spaces: bool,
    pub line_end: String,
    pub quoting: Quoting,
    pub is_strict: bool,
}

/// A dialect or its name, with some options changed. An option that was not given is -1.
pub(super) fn construct(base: &Data, changes: [&Data; 8]) -> Result<Data, Fault> {
    let named = |delimiter, line_end, quoting| {
        let (text, no) = (|text: &str| Data::text(text), Data::Bool(false));
        [text(delimiter), text("\""), Data::None, Data::Bool(true), no.clone(), text(line_end), Data::Int(quoting), no]
    };
    let mut options = match string(base) {
        Ok("excel") => named(",", "\r\n", 0),
        Ok("excel-tab") => named("\t", "\r\n", 0),
        Ok("unix") => named(",", "\n", 1),
        Ok(_) => return Err(error("unknown dialect")),
        Err(_) => unpack(base)?,
    };
    for (option, change) in options.iter_mut().zip(changes).filter(|(_, change)| !matches!(change, Data::Int(-1))) {
        *option = change.clone();
    }
    if options.iter().any(|option| option.depth() > 0 || option.as_object().is_some()) {
        return Err(Fault::type_error("an option of a dialect must be a string, a number or None"));
    }
    let dialect = NamedTuple::new(Class::Dialect, options).into();
    Dialect::of(&dialect).map(|_| dialect)
}

impl Dialect {
    pub fn of(dialect: &Data) -> Result<Self, Fault> {
        let [delimiter, quote, escape, doubles_quotes, skips_spaces, line_end, quoting, is_strict] = unpack(dialect)?;
        let one = |name: &str, value: &Data| {
            string(value)?.parse().map_err(|_| Fault::type_error(format!("\"{name}\" must be a 1-character string")))
        };
        let quote = optional(&quote, |quote| one("quotechar", quote))?;
        let quoting = match (int(&quoting)?, quote) {
            (3, _) | (0, None) => Quoting::None,
            (_, None) => return Err(Fault::type_error("quotechar must be set if quoting enabled")),
            (0, _) => Quoting::Minimal,
            (1, _) => Quoting::All,
            (2, _) => Quoting::NonNumeric,
            _ => return Err(Fault::type_error("bad \"quoting\" value")),
        };
        Ok(Self {
            delimiter: one("delimiter", &delimiter)?,
            quote,
            escape: optional(&escape, |escape| one("escapechar", escape))?,
            doubles_quotes: doubles_quotes.is_true(),
            skips_spaces: skips_spaces.is_true(),
            line_end: string(&line_end)?.into(),
            quoting,
            is_strict: is_strict.is_true(),
        })
    }
}
