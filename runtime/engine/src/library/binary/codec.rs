//! `str.encode` and `bytes.decode`.

use bactrian_graph::Exception;

use crate::fault::Fault;
use crate::library::error::{raise, unsupported};
use crate::library::quote::escaped;

/// What Windows-1252 has from 0x80 on, where Latin-1 has control characters. A space is a gap.
const WINDOWS: &str = "€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ";

#[derive(Clone, Copy, PartialEq)]
enum Codec {
    Utf8,
    /// UTF-8, after a byte order mark.
    Utf8Sig,
    /// Little-endian or not. With neither, a byte order mark says.
    Utf16(Option<bool>),
    Ascii,
    Latin1,
    Windows1252,
}

impl Codec {
    fn named(name: &str) -> Result<Self, Fault> {
        Ok(match name.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "utf8" => Self::Utf8,
            "utf8sig" => Self::Utf8Sig,
            "utf16" => Self::Utf16(None),
            "utf16le" => Self::Utf16(Some(true)),
            "utf16be" => Self::Utf16(Some(false)),
            "ascii" | "usascii" => Self::Ascii,
            "latin1" | "latin" | "iso88591" => Self::Latin1,
            "cp1252" | "windows1252" => Self::Windows1252,
            _ => return Err(unsupported("this encoding", "use UTF-8, UTF-16, ASCII, Latin-1 or Windows-1252")),
        })
    }

    /// In an encoding of single bytes.
    fn character(self, byte: u8) -> Option<char> {
        match (self, byte) {
            (Self::Ascii, 0x80..) => None,
            (Self::Windows1252, 0x80..0xA0) => WINDOWS.chars().nth(usize::from(byte - 0x80)).filter(|&c| c != ' '),
            _ => Some(byte.into()),
        }
    }

    fn byte(self, c: char) -> Option<u8> {
        u8::try_from(c).into_iter().chain(0x80..0xA0).find(|&byte| self.character(byte) == Some(c))
    }

    /// Its name in an error, and why it has no place for something.
    fn complaint(self) -> (&'static str, &'static str) {
        match self {
            Self::Ascii => ("ascii", "ordinal not in range(128)"),
            Self::Latin1 => ("latin-1", "ordinal not in range(256)"),
            _ => ("charmap", "character maps to <undefined>"),
        }
    }
}

fn check_handler(errors: &str) -> Result<(), Fault> {
    match errors {
        "strict" | "ignore" | "replace" | "backslashreplace" | "xmlcharrefreplace" => Ok(()),
        _ => Err(unsupported("this `errors`", "use `\"strict\"`, `\"ignore\"` or `\"replace\"`")),
    }
}

/// The place of what an error is about: one thing, or a run of several.
fn place(one: &str, several: &str, start: usize, count: usize) -> String {
    if count == 1 {
        format!("{one} in position {start}")
    } else {
        format!("{several} in position {start}-{}", start + count - 1)
    }
}

pub(in crate::library) fn encode(text: &str, encoding: &str, errors: &str) -> Result<Vec<u8>, Fault> {
    check_handler(errors)?;
    let codec = match Codec::named(encoding)? {
        Codec::Utf8 => return Ok(text.into()),
        Codec::Utf8Sig => return Ok(["\u{feff}", text].concat().into()),
        Codec::Utf16(order) => {
            let units = order.is_none().then_some(0xFEFF).into_iter().chain(text.encode_utf16());
            return Ok(units
                .flat_map(if order == Some(false) { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect());
        }
        codec => codec,
    };
    let mut bytes = Vec::with_capacity(text.len());
    for (position, c) in text.chars().enumerate() {
        match (codec.byte(c), errors) {
            (Some(byte), _) => bytes.push(byte),
            (None, "ignore") => {}
            (None, "replace") => bytes.push(b'?'),
            (None, "backslashreplace") => bytes.extend(escaped(c).bytes()),
            (None, "xmlcharrefreplace") => bytes.extend(format!("&#{};", u32::from(c)).bytes()),
            (None, _) => {
                let count = text.chars().skip(position).take_while(|&c| codec.byte(c).is_none()).count();
                let place = place(&format!("character '{}'", escaped(c)), "characters", position, count);
                let (name, why) = codec.complaint();
                return Err(raise(
                    Exception::UnicodeEncodeError,
                    format!("'{name}' codec can't encode {place}: {why}"),
                ));
            }
        }
    }
    Ok(bytes)
}

pub(in crate::library) fn decode(bytes: &[u8], encoding: &str, errors: &str) -> Result<String, Fault> {
    check_handler(errors)?;
    let mut decoder = Decoder { text: String::with_capacity(bytes.len()), errors };
    match Codec::named(encoding)? {
        Codec::Utf8 => decoder.utf8(bytes)?,
        Codec::Utf8Sig => decoder.utf8(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?,
        Codec::Utf16(order) => match (order, bytes) {
            (None, [0xFF, 0xFE, rest @ ..]) => decoder.utf16(rest, true)?,
            (None, [0xFE, 0xFF, rest @ ..]) => decoder.utf16(rest, false)?,
            _ => decoder.utf16(bytes, order.unwrap_or(true))?,
        },
        codec => {
            for (position, &byte) in bytes.iter().enumerate() {
                match codec.character(byte) {
                    Some(c) => decoder.text.push(c),
                    None => decoder.invalid(&[byte], position, codec.complaint())?,
                }
            }
        }
    }
    Ok(decoder.text)
}

struct Decoder<'a> {
    text: String,
    errors: &'a str,
}

impl Decoder<'_> {
    fn invalid(&mut self, bytes: &[u8], position: usize, (name, why): (&str, &str)) -> Result<(), Fault> {
        match self.errors {
            "ignore" => {}
            "replace" => self.text.push(char::REPLACEMENT_CHARACTER),
            "backslashreplace" => self.text.extend(bytes.iter().map(|&byte| escaped(byte.into()))),
            _ => {
                let place = place(&format!("byte 0x{}", hex::encode(bytes)), "bytes", position, bytes.len());
                return Err(raise(
                    Exception::UnicodeDecodeError,
                    format!("'{name}' codec can't decode {place}: {why}"),
                ));
            }
        }
        Ok(())
    }

    fn utf8(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let mut position = 0;
        for chunk in bytes.utf8_chunks() {
            self.text.push_str(chunk.valid());
            position += chunk.valid().len();
            let why = match chunk.invalid() {
                [] => continue,
                [0..0xC2 | 0xF5..=0xFF, ..] => "invalid start byte",
                invalid if position + invalid.len() == bytes.len() => "unexpected end of data",
                _ => "invalid continuation byte",
            };
            self.invalid(chunk.invalid(), position, ("utf-8", why))?;
            position += chunk.invalid().len();
        }
        Ok(())
    }

    fn utf16(&mut self, bytes: &[u8], is_little: bool) -> Result<(), Fault> {
        let (name, mut position) = (if is_little { "utf-16-le" } else { "utf-16-be" }, 0);
        let (pairs, odd) = bytes.as_chunks();
        let units = pairs.iter().copied().map(if is_little { u16::from_le_bytes } else { u16::from_be_bytes });
        for unit in char::decode_utf16(units) {
            match unit {
                Ok(c) => self.text.push(c),
                Err(_) => {
                    self.invalid(
                        bytes.get(position..position + 2).unwrap_or_default(),
                        position,
                        (name, "illegal encoding"),
                    )?;
                }
            }
            position += 2 * unit.map_or(1, char::len_utf16);
        }
        if odd.is_empty() { Ok(()) } else { self.invalid(odd, position, (name, "truncated data")) }
    }
}
