//! A mail that has been taken apart, as `email.message_from_string` gives it under its default policy.

use percent_encoding::percent_decode_str;

use super::header::{hex_byte, raw_bytes};
use crate::Data;
use crate::fault::{CELL, Fault, Room};
use crate::library::binary::{base64, codec};
use crate::library::buffer::gather;
use crate::library::error::unsupported;
use crate::library::operand::string;
use crate::library::scan::{cut, span};
use crate::library::sequence::position;
use crate::library::{Inner, inner};

/// A name and a value, as written.
type Header = (String, String);

pub(in crate::library) struct Message {
    pub headers: Vec<Header>,
    /// Its text, or a list of its parts.
    body: Data,
    /// Its type if no header gives one.
    default_type: &'static str,
    pub size: usize,
}

/// The first line with its end, and the rest.
fn first_line(text: &str) -> (&str, &str) {
    let end = span(text, |c| c != '\r' && c != '\n').1;
    let rest = end.strip_prefix("\r\n").unwrap_or(cut(end, 1).1);
    (text.strip_suffix(rest).unwrap_or_default(), rest)
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix(['\r', '\n'])).unwrap_or(text)
}

impl Message {
    pub fn parse(text: &str, room: Room) -> Result<Data, Fault> {
        Self::read(text, "text/plain", 0, room)
    }

    fn read(text: &str, default_type: &'static str, depth: usize, room: Room) -> Result<Data, Fault> {
        room.for_depth(depth)?;
        let (headers, body) = read_headers(text, room)?;
        let mut message = Self { headers, body: Data::None, default_type, size: 0 };
        let kind = message.content_type();
        let boundary =
            if kind.starts_with("multipart/") { message.parameter("content-type", "boundary")? } else { None };
        message.body = match boundary {
            _ if kind == "message/delivery-status" => {
                let blocks = body.replace("\r\n", "\n");
                Self::read_all(blocks.split("\n\n"), "text/plain", depth, room)?
            }
            _ if kind.starts_with("message/") => Self::read_all([body], "text/plain", depth, room)?,
            Some(boundary) if let parts @ [_, ..] = &*parts(body, boundary.trim_end(), depth == 0) => {
                let default_type = if kind == "multipart/digest" { "message/rfc822" } else { "text/plain" };
                Self::read_all(parts.iter().copied(), default_type, depth, room)?
            }
            _ => Data::text(body),
        };
        let headers = message.headers.iter().map(|(name, value)| 2 * CELL + name.len() + value.len());
        message.size = message.body.size() + headers.sum::<usize>();
        Ok(Inner::Message(Box::new(message)).into())
    }

    fn read_all<'t>(
        parts: impl IntoIterator<Item = &'t str>,
        default_type: &'static str,
        depth: usize,
        room: Room,
    ) -> Result<Data, Fault> {
        gather(parts.into_iter().map(|part| Self::read(part, default_type, depth + 1, room)), room).map(Data::list)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |header| header.0.eq_ignore_ascii_case(name)).map(|header| header.1.as_str())
    }

    pub fn get(&self, name: &Data, default: &Data) -> Result<Data, Fault> {
        Ok(self.all(string(name)?).next().map_or_else(|| default.clone(), Data::text))
    }

    /// A header's value before its parameters, in small letters.
    pub fn main_value(&self, header: &str) -> Option<String> {
        Some(span(self.all(header).next()?, |c| c != ';').0.trim().to_lowercase())
    }

    pub fn content_type(&self) -> String {
        match self.main_value("content-type") {
            Some(kind) if kind.matches('/').count() == 1 => kind,
            Some(_) => "text/plain".into(),
            None => self.default_type.into(),
        }
    }

    /// `name=value` in a header. By RFC 2231 it may come in numbered pieces, and a star marks one that is encoded.
    pub fn parameter(&self, header: &str, name: &str) -> Result<Option<String>, Fault> {
        let mut pieces = vec![];
        for (key, value) in parameters(self.all(header).next().unwrap_or_default()) {
            match key.to_lowercase().strip_prefix(name) {
                Some("") => return Ok(Some(value)),
                Some(mark) if mark.starts_with('*') => {
                    pieces.push((mark.trim_matches('*').parse().unwrap_or(0_usize), mark.ends_with('*'), value));
                }
                _ => {}
            }
        }
        pieces.sort();
        if !pieces.iter().any(|(_, is_encoded, _)| *is_encoded) {
            return Ok(pieces.into_iter().map(|(.., value)| value).reduce(|all, next| all + &next));
        }
        let text = String::from_iter(
            pieces.into_iter().map(|(_, is_encoded, value)| if is_encoded { value } else { value.replace('%', "%25") }),
        );
        let (encoding, text) = match *Vec::from_iter(text.splitn(3, '\'')) {
            [encoding, _language, text] => (if encoding.is_empty() { "ascii" } else { encoding }, text),
            _ => ("ascii", text.as_str()),
        };
        codec::decode(&Vec::from_iter(percent_decode_str(text)), encoding, "replace").map(Some)
    }

    pub fn filename(&self) -> Result<Option<String>, Fault> {
        let name = self.parameter("content-disposition", "filename")?.or(self.parameter("content-type", "name")?);
        Ok(name.map(|name| name.trim().into()))
    }

    pub fn is_multipart(&self) -> bool {
        matches!(self.body, Data::List(_))
    }

    /// `get_payload(i, decode)`
    pub fn payload(&self, index: &Data, decodes: bool) -> Result<Data, Fault> {
        let text = match (&self.body, index) {
            (Data::List(_), _) if decodes => return Ok(Data::None),
            (_, Data::None) if !decodes => return Ok(self.body.clone()),
            (Data::List(parts), _) => {
                let part = parts.at(position("list", parts.len(), index)?).cloned();
                return part.ok_or_else(|| crate::library::error::out_of_range("list"));
            }
            (text, Data::None) => raw_bytes(string(text)?),
            _ => return Err(Fault::type_error("Expected list, got <class 'str'>")),
        };
        Ok(Data::bytes(match self.all("content-transfer-encoding").next().map(str::to_lowercase).as_deref() {
            Some("quoted-printable") => decode_quoted(&text),
            Some("base64") => {
                let joined = Vec::from_iter(text.into_iter().filter(|byte| !b"\r\n".contains(byte)));
                base64::decode(&[&joined, b"==".as_slice()].concat()).unwrap_or(joined)
            }
            Some("uuencode" | "x-uuencode" | "uue" | "x-uue") => {
                return Err(unsupported("uuencoded parts", "skip them"));
            }
            _ => text,
        }))
    }

    /// A message, and all the parts inside it.
    pub fn walk(message: &Data) -> Vec<Data> {
        let parts = match inner(message) {
            Some(Inner::Message(it)) if let Data::List(parts) = &it.body => parts.data().flat_map(Self::walk).collect(),
            _ => vec![],
        };
        [message.clone()].into_iter().chain(parts).collect()
    }
}

/// The headers, which end at a blank line or at one that is no header, and the rest.
fn read_headers(mut text: &str, room: Room) -> Result<(Vec<Header>, &str), Fault> {
    let (mut headers, mut is_open) = (Vec::<Header>::new(), false);
    loop {
        let (line, rest) = first_line(text);
        let (name, value) = span(line, |c| c.is_ascii_graphic() && c != ':');
        if line.starts_with([' ', '\t']) {
            headers.last_mut().filter(|_| is_open).into_iter().for_each(|(_, value)| *value += line);
        } else if let Some(value) = value.strip_prefix(':').filter(|_| !name.is_empty()) {
            room.for_items(2 * headers.len())?;
            headers.push((name.into(), value.trim_start_matches([' ', '\t']).into()));
            is_open = true;
        } else if line.starts_with("From ") || line.starts_with(':') {
            is_open = false;
        } else {
            headers.iter_mut().for_each(|(_, value)| value.truncate(value.trim_end_matches(['\r', '\n']).len()));
            return Ok((headers, if line.starts_with(['\r', '\n']) { rest } else { text }));
        }
        text = rest;
    }
}

/// What stands between the lines `--boundary`, up to `--boundary--`. The last line end of a part belongs to the boundary
/// after it, so only a `text` that is the whole mail still has its own.
fn parts<'t>(mut text: &'t str, boundary: &str, is_whole: bool) -> Vec<&'t str> {
    let (mut parts, mut start) = (vec![], None::<&str>);
    loop {
        let (line, rest) = first_line(text);
        let mark = line.strip_prefix("--").and_then(|line| line.strip_prefix(boundary)).map(str::trim_ascii_end);
        if line.is_empty() || matches!(mark, Some("" | "--")) {
            let part = start.replace(rest).and_then(|start| start.strip_suffix(text));
            parts.extend(
                part.filter(|part| !part.is_empty() || line.is_empty())
                    .map(|part| if line.is_empty() && !is_whole { part } else { without_line_end(part) }),
            );
            if mark != Some("") {
                return parts;
            }
        }
        text = rest;
    }
}

/// Each `name=value` between the semicolons of a header, without quotes.
fn parameters(header: &str) -> impl Iterator<Item = (&str, String)> {
    let (mut is_quoted, mut before) = (false, ' ');
    let ends_one = move |c: char| {
        is_quoted ^= c == '"' && before != '\\';
        before = c;
        c == ';' && !is_quoted
    };
    header.split(ends_one).map(|parameter| {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let inside = value.trim().strip_prefix('"').and_then(|value| value.strip_suffix('"'));
        (name.trim(), inside.map_or_else(|| value.trim().into(), |it| it.replace("\\\\", "\\").replace("\\\"", "\"")))
    })
}

/// Quoted-printable text.
fn decode_quoted(mut rest: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(rest.len());
    loop {
        rest = match rest {
            [] | [b'='] => return plain,
            [b'=', b'\r', b'\n', after @ ..] | [b'=', b'\n' | b'\r', after @ ..] => after,
            [b'=', digits @ ..] if let (Some(byte), [_, _, after @ ..]) = (hex_byte(digits), digits) => {
                plain.push(byte);
                after
            }
            [b'=', byte @ b'=', after @ ..] | [byte, after @ ..] => {
                plain.push(*byte);
                after
            }
        };
    }
}
