//! The module `json`. Unlike `serde_json`, it has `NaN`, refuses an integer that it would round, and asks for room.

use bactrian_graph::Exception;

use super::buffer::Buffer;
use super::compare::order;
use super::error::{raise, too_large, unsupported};
use super::float::float_repr;
use super::operand::{items, large_int, length, string};
use super::scan::{cut, span};
use super::unicode::from_code;
use crate::Data;
use crate::fault::{CELL, Fault, Room};

/// Each character that has a short escape, and the letter after the backslash.
const ESCAPES: [(char, char); 7] =
    [('"', '"'), ('\\', '\\'), ('\x08', 'b'), ('\x0c', 'f'), ('\n', 'n'), ('\r', 'r'), ('\t', 't')];

pub(super) fn loads(text: &str, room: Room) -> Result<Data, Fault> {
    let mut reader = Reader { text, rest: text, room, values: 0 };
    let value = reader.value(0)?;
    reader.skip_space();
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.error("Extra data")) }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    room: Room,
    values: usize,
}

impl Reader<'_> {
    fn error(&self, what: &str) -> Fault {
        let read = self.text.strip_suffix(self.rest).unwrap_or_default();
        let (line, at) = (read.matches('\n').count() + 1, read.chars().count());
        let column = read.chars().rev().take_while(|&c| c != '\n').count() + 1;
        raise(Exception::JSONDecodeError, format!("{what}: line {line} column {column} (char {at})"))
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

    fn value(&mut self, depth: usize) -> Result<Data, Fault> {
        self.values += 1;
        self.room.for_bytes(self.values.saturating_mul(CELL))?;
        if self.take("\"") {
            return self.string();
        }
        if self.take("[") {
            return self.until("]", depth, |reader| reader.value(depth + 1)).map(Data::list);
        }
        if self.take("{") {
            return Data::dict(self.until("}", depth, |reader| {
                reader.expect("\"", "property name enclosed in double quotes")?;
                let key = reader.string()?;
                reader.expect(":", "':' delimiter")?;
                Ok((key, reader.value(depth + 1)?))
            })?);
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
        item: impl Fn(&mut Self) -> Result<T, Fault>,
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
        if rest.len() == after_whole.len() {
            number.parse().map(Data::Int).map_err(|_| too_large())
        } else {
            number.parse().map(Data::Float).map_err(|_| self.error("Expecting value"))
        }
    }

    /// A string, from after its opening quote.
    fn string(&mut self) -> Result<Data, Fault> {
        let mut text = String::new();
        loop {
            let (plain, rest) = span(self.rest, |c| c >= ' ' && c != '"' && c != '\\');
            text.push_str(plain);
            let (mark, after) = cut(rest, 1);
            self.rest = if matches!(mark, "\"" | "\\") { after } else { rest };
            match mark {
                "\"" => return Ok(Data::text(text)),
                "\\" => text.push(self.escape()?),
                "" => return Err(self.error("Unterminated string")),
                _ => return Err(self.error("Invalid control character at")),
            }
        }
    }

    fn escape(&mut self) -> Result<char, Fault> {
        let known =
            ESCAPES.into_iter().chain([('/', '/')]).find_map(|(c, letter)| Some((c, self.rest.strip_prefix(letter)?)));
        if let Some((c, rest)) = known {
            self.rest = rest;
            return Ok(c);
        }
        let unit = |text, prefix: &str| {
            let (digits, rest) = cut(str::strip_prefix(text, prefix)?, 4);
            let is_hex = digits.len() == 4 && digits.chars().all(|c| c.is_ascii_hexdigit());
            Some((i64::from_str_radix(digits, 16).ok().filter(|_| is_hex)?, rest))
        };
        let (code, rest) = unit(self.rest, "u").ok_or_else(|| self.error("Invalid \\escape"))?;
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

pub(super) fn dumps(
    value: &Data,
    [indent, separators, sorted, ascii, default]: [&Data; 5],
    out: &mut Buffer,
) -> Result<(), Fault> {
    let indent = match indent {
        Data::None => None,
        Data::Str(text) => Some((text.as_str(), 1)),
        spaces => Some((" ", length(spaces)?)),
    };
    let [comma, colon] = match separators {
        Data::None => [if indent.is_some() { "," } else { ", " }, ": "].map(Data::text),
        given => <[_; 2]>::try_from(Vec::from_iter(items(given)?.take(3)))
            .map_err(|_| Fault::value_error("separators must be two strings"))?,
    };
    let (comma, colon) = (string(&comma)?, string(&colon)?);
    Writer { indent, comma, colon, sorted: sorted.is_true(), ascii: ascii.is_true(), lenient: default.is_true() }
        .value(value, 0, out)
}

struct Writer<'a> {
    /// A text, and how many times it makes one level.
    indent: Option<(&'a str, usize)>,
    comma: &'a str,
    colon: &'a str,
    sorted: bool,
    ascii: bool,
    /// `default=str`
    lenient: bool,
}

impl Writer<'_> {
    fn value(&self, value: &Data, depth: usize, out: &mut Buffer) -> Result<(), Fault> {
        match value {
            Data::Str(text) => self.string(text, out),
            _ if large_int(value).is_some() => out.push(&scalar(value)?),
            Data::List(list) | Data::Tuple(list) => {
                self.container(["[", "]"], list.data().map(|item| (None, item)).collect(), depth, out)
            }
            Data::Dict(dict) => {
                let mut pairs: Vec<_> = dict.data().collect();
                if self.sorted {
                    sort(&mut pairs)?;
                }
                self.container(["{", "}"], pairs.into_iter().map(|(key, item)| (Some(key), item)).collect(), depth, out)
            }
            Data::Set(_) | Data::Object(_) | Data::Error(..) if self.lenient => {
                self.string(&super::text(value, out.room)?, out)
            }
            _ => out.push(&scalar(value)?),
        }
    }

    fn container(
        &self,
        [open, close]: [&str; 2],
        items: Vec<(Option<&Data>, &Data)>,
        depth: usize,
        out: &mut Buffer,
    ) -> Result<(), Fault> {
        out.push(open)?;
        for (position, (key, item)) in items.iter().enumerate() {
            out.push(if position == 0 { "" } else { self.comma })?;
            self.new_line(depth + 1, out)?;
            if let Some(key) = key {
                match key {
                    Data::Str(key) => self.string(key, out)?,
                    _ => self.string(&scalar(key)?, out)?,
                }
                out.push(self.colon)?;
            }
            self.value(item, depth + 1, out)?;
        }
        if !items.is_empty() {
            self.new_line(depth, out)?;
        }
        out.push(close)
    }

    fn new_line(&self, depth: usize, out: &mut Buffer) -> Result<(), Fault> {
        let Some((text, times)) = self.indent else { return Ok(()) };
        out.push("\n")?;
        out.repeat(text, times.saturating_mul(depth))
    }

    fn string(&self, text: &str, out: &mut Buffer) -> Result<(), Fault> {
        out.push("\"")?;
        for c in text.chars() {
            if let Some((_, letter)) = ESCAPES.iter().find(|(escaped, _)| *escaped == c) {
                out.push(&format!("\\{letter}"))?;
            } else if c < ' ' || (self.ascii && c > '~') {
                c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| out.push(&format!("\\u{unit:04x}")))?;
            } else {
                out.push_char(c)?;
            }
        }
        out.push("\"")
    }
}

fn sort(pairs: &mut [(&Data, &Data)]) -> Result<(), Fault> {
    // Keys that each have an order with the first have one among themselves, unless they are tuples.
    for (key, _) in pairs.iter().skip(1) {
        if matches!(key, Data::Tuple(_)) {
            return scalar(key).map(drop);
        }
        if pairs.first().map(|(first, _)| order(key, first, "<")).transpose()?.flatten().is_none() {
            return Err(unsupported("sorting keys that include a NaN", "leave `sort_keys` out"));
        }
    }
    pairs.sort_by(|(a, _), (b, _)| order(a, b, "<").ok().flatten().unwrap_or(std::cmp::Ordering::Equal));
    Ok(())
}

fn scalar(value: &Data) -> Result<String, Fault> {
    Ok(match value {
        Data::None => "null".into(),
        Data::Bool(truth) => truth.to_string(),
        Data::Int(number) => number.to_string(),
        Data::Float(number) => float_repr(*number).replace("nan", "NaN").replace("inf", "Infinity"),
        _ if let Some(number) = large_int(value) => number.to_string(),
        _ => return Err(Fault::type_error(format!("Object of type {} is not JSON serializable", value.class()))),
    })
}
