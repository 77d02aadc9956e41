//! `json.loads`

use bactrian_graph::Exception;

use super::ESCAPES;
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::decimal::Decimal;
use crate::library::error::raise;
use crate::library::integer;
use crate::library::scan::{cut, span};
use crate::library::unicode::from_code;

/// `float_class` is what a number with a fraction becomes: `float`, `Decimal` or `str`.
pub(in crate::library) fn loads(text: &str, float_class: &str, is_strict: bool, room: Room) -> Result<Data, Fault> {
    let mut reader = Reader { text, rest: text, float_class, is_strict, room, bytes: 0 };
    if text.starts_with('\u{feff}') {
        return Err(reader.error("Unexpected UTF-8 BOM (decode using utf-8-sig)"));
    }
    let value = reader.value(0, None)?;
    reader.skip_space();
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.error("Extra data")) }
}

/// An attribute of a `JSONDecodeError`, from its message.
pub(in crate::library) fn error_attribute(message: &str, name: &str) -> Option<Data> {
    let (what, place) = message.rsplit_once(": line ")?;
    let mut numbers = place.split([' ', ')']).filter_map(|word| word.parse().ok()).map(Data::Int);
    if name == "msg" {
        Some(Data::text(what))
    } else {
        numbers.nth(["lineno", "colno", "pos"].iter().position(|it| *it == name)?)
    }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    float_class: &'a str,
    /// Whether a control character in a string is refused.
    is_strict: bool,
    room: Room,
    /// Those of all that has been read.
    bytes: usize,
}

impl<'a> Reader<'a> {
    fn error(&self, what: &str) -> Fault {
        let read = self.text.strip_suffix(self.rest).unwrap_or_default();
        let (line, at) = (read.matches('\n').count() + 1, read.chars().count());
        let column = read.chars().rev().take_while(|&c| c != '\n').count() + 1;
        raise(Exception::JSONDecodeError, format!("{what}: line {line} column {column} (char {at})"))
    }

    fn error_at(&mut self, rest: &'a str, what: &str) -> Fault {
        self.rest = rest;
        self.error(what)
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
    }

    fn take(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str, what: &str) -> Result<(), Fault> {
        if self.take(token) { Ok(()) } else { Err(self.error(&format!("Expecting {what}"))) }
    }

    /// A record shares its keys with `previous`, its neighbour in a list.
    fn value(&mut self, depth: usize, previous: Option<&Data>) -> Result<Data, Fault> {
        let (before, value) = (self.bytes, self.unmeasured(depth, previous)?);
        self.bytes = before.saturating_add(value.size());
        self.room.for_bytes(self.bytes).map(|()| value)
    }

    fn unmeasured(&mut self, depth: usize, previous: Option<&Data>) -> Result<Data, Fault> {
        if self.take("\"") {
            return self.string();
        }
        if self.take("[") {
            let mut previous = None;
            let items = self.until("]", depth, |reader| {
                let item = reader.value(depth + 1, previous.as_ref())?;
                Ok(previous.insert(item).clone())
            });
            return items.map(Data::list);
        }
        if self.take("{") {
            return Data::dict_beside(
                previous,
                self.until("}", depth, |reader| {
                    reader.expect("\"", "property name enclosed in double quotes")?;
                    let key = reader.string()?;
                    reader.expect(":", "':' delimiter")?;
                    Ok((key, reader.value(depth + 1, None)?))
                })?,
            );
        }
        let words = [
            ("null", Data::None),
            ("true", Data::Bool(true)),
            ("false", Data::Bool(false)),
            ("NaN", Data::Float(f64::NAN)),
            ("Infinity", Data::Float(f64::INFINITY)),
            ("-Infinity", Data::Float(f64::NEG_INFINITY)),
        ];
        words.into_iter().find(|(word, _)| self.take(word)).map_or_else(|| self.number(), |(_, value)| Ok(value))
    }

    fn until<T>(
        &mut self,
        end: &str,
        depth: usize,
        mut item: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        self.room.for_depth(depth + 1)?;
        let mut items = Vec::new();
        while !self.take(end) {
            if !items.is_empty() {
                self.expect(",", "',' delimiter")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn number(&mut self) -> Result<Data, Fault> {
        fn digits(text: &str) -> Option<&str> {
            Some(text.trim_start_matches(|c: char| c.is_ascii_digit())).filter(|rest| rest.len() < text.len())
        }
        let unsigned = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let whole = unsigned.strip_prefix('0').or_else(|| digits(unsigned));
        let after_whole = whole.ok_or_else(|| self.error("Expecting value"))?;
        let rest = after_whole.strip_prefix('.').and_then(digits).unwrap_or(after_whole);
        let exponent = rest.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
        let rest = exponent.and_then(digits).unwrap_or(rest);
        let number = self.rest.get(..self.rest.len() - rest.len()).unwrap_or_default();
        self.rest = rest;
        match self.float_class {
            _ if rest.len() == after_whole.len() => {
                integer::parse(number.trim_start_matches('-'), 10, number.starts_with('-'))
            }
            "Decimal" => Decimal::parse(number)?.into_data(),
            "str" => Ok(Data::text(number)),
            _ => number.parse().map(Data::Float).map_err(|_| self.error("Expecting value")),
        }
    }

    /// A string, from after its opening quote.
    fn string(&mut self) -> Result<Data, Fault> {
        let (mut text, start) =
            (String::new(), self.text.get(self.text.len() - self.rest.len() - 1..).unwrap_or_default());
        loop {
            let (plain, rest) = span(self.rest, |c| (c >= ' ' || !self.is_strict) && c != '"' && c != '\\');
            let mark;
            (mark, self.rest) = cut(rest, 1);
            match mark {
                "\"" if text.is_empty() => return Ok(Data::text(plain)),
                "\"" => return Ok(Data::text(text + plain)),
                "\\" if !self.rest.is_empty() => text.extend([plain, self.escape(rest)?.encode_utf8(&mut [0; 4])]),
                "\\" | "" => return Err(self.error_at(start, "Unterminated string starting at")),
                _ => return Err(self.error_at(rest, "Invalid control character at")),
            }
        }
    }

    /// What follows a backslash. `start` is the text from that on.
    fn escape(&mut self, start: &'a str) -> Result<char, Fault> {
        let known =
            ESCAPES.into_iter().chain([('/', '/')]).find_map(|(c, letter)| Some((c, self.rest.strip_prefix(letter)?)));
        if let Some((c, rest)) = known {
            self.rest = rest;
            return Ok(c);
        }
        if !self.rest.starts_with('u') {
            return Err(self.error_at(start, "Invalid \\escape"));
        }
        let unit = |text, prefix: &str| {
            let (digits, rest) = cut(str::strip_prefix(text, prefix)?, 4);
            let is_hex = !rest.is_empty() && digits.chars().all(|c| c.is_ascii_hexdigit());
            Some((i64::from_str_radix(digits, 16).ok().filter(|_| is_hex)?, rest))
        };
        let (code, rest) = unit(self.rest, "u").ok_or_else(|| self.error("Invalid \\uXXXX escape"))?;
        let (code, rest) = match (code, unit(rest, "\\u")) {
            (0xD800..=0xDBFF, Some((low @ 0xDC00..=0xDFFF, rest))) => {
                (0x10000 + (code - 0xD800) * 0x400 + low - 0xDC00, rest)
            }
            _ => (code, rest),
        };
        self.rest = rest;
        from_code(code)
    }
}
