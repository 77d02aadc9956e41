//! The encoded words of RFC 2047, such as `=?utf-8?q?Zo=C3=AB?=`.

use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::binary::{base64, codec};
use crate::library::operand::{bytes, items, optional, string, unpack};
use crate::library::quote::escaped;
use crate::library::re::Pattern;
use crate::library::string::lines;

/// Text as one encoded word, in whichever form is shorter.
pub(super) fn encode_word(text: &str) -> String {
    let quoted = String::from_iter(text.bytes().map(|byte| match byte {
        b' ' => "_".into(),
        _ if byte.is_ascii_alphanumeric() || b"-!*+/".contains(&byte) => char::from(byte).into(),
        _ => format!("={byte:02X}"),
    }));
    let packed = base64::encode(text.as_bytes());
    if packed.len() < quoted.len() { format!("=?utf-8?b?{packed}?=") } else { format!("=?utf-8?q?{quoted}?=") }
}

/// Text as bytes, as CPython has it where no encoding is known: Latin-1, and escapes beyond that.
pub(super) fn raw_bytes(text: &str) -> Vec<u8> {
    text.chars().flat_map(|c| u8::try_from(c).map_or_else(|_| escaped(c).into_bytes(), |byte| vec![byte])).collect()
}

/// The byte that two hex digits at the start of a text spell.
pub(super) fn hex_byte(text: &[u8]) -> Option<u8> {
    hex::decode(text.get(..2)?).ok()?.pop()
}

fn decode_word(form: &str, text: &str) -> Result<Vec<u8>, Fault> {
    if form.eq_ignore_ascii_case("b") {
        return base64::decode(&raw_bytes(&format!("{text}===")));
    }
    let text = raw_bytes(&text.replace('_', " "));
    let (mut plain, mut rest) = (vec![], text.as_slice());
    while let [first, after @ ..] = rest {
        let escape = hex_byte(after).filter(|_| *first == b'=');
        plain.push(escape.unwrap_or(*first));
        rest = after.get(if escape.is_some() { 2 } else { 0 }..).unwrap_or_default();
    }
    Ok(plain)
}

/// `decode_header`: pairs of bytes and their encoding, if it is known.
pub(super) fn decode(header: &Data, room: Room) -> Result<Data, Fault> {
    let word = Pattern::new(&Data::text(r"=\?([^?]*)\?([bBqQ])\?(.*?)\?="), 0)?;
    if word.first(string(header)?, crate::library::re::Anchor::Nowhere, room)?.is_none() {
        return Ok(Data::list([Data::tuple([header.clone(), Data::None])]));
    }
    let mut words = Vec::<(Vec<u8>, Option<String>)>::new();
    for line in items(&lines(string(header)?, false, room)?)? {
        let pieces = Vec::from_iter(items(&word.split(string(&line)?.trim_start(), 0, room)?)?);
        for piece in pieces.chunks(4) {
            let piece = piece.iter().map(string).collect::<Result<Vec<_>, _>>()?;
            words.extend(piece.first().filter(|plain| !plain.is_empty()).map(|plain| (raw_bytes(plain), None)));
            if let [_, encoding, form, text] = *piece {
                // The space between two encoded words is no part of the text.
                if matches!(&*words, [.., (_, Some(_)), (gap, None)] if gap.trim_ascii().is_empty()) {
                    words.pop();
                }
                words.push((decode_word(form, text)?, Some(encoding.to_lowercase())));
            }
        }
    }
    let runs = words.chunk_by(|a, b| a.1 == b.1).map(|run| {
        let encoding = run.first().and_then(|(_, encoding)| encoding.as_deref());
        let parts = Vec::from_iter(run.iter().map(|(part, _)| part.as_slice()));
        let text = if encoding.is_some() { parts.concat() } else { parts.join(&b' ') };
        Data::tuple([Data::bytes(text), encoding.map_or(Data::None, Data::text)])
    });
    Ok(Data::list(runs))
}

/// `str(make_header(pairs))`
pub(super) fn join(pairs: &Data) -> Result<String, Fault> {
    let is_gap = |c: char| c.is_whitespace() || "()\\".contains(c);
    let (mut header, mut last) = (String::new(), None::<String>);
    for pair in items(pairs)? {
        let [text, encoding] = unpack(&pair)?;
        let encoding = optional(&encoding, string)?.unwrap_or("us-ascii").to_lowercase();
        let text =
            if let Ok(text) = string(&text) { text.into() } else { codec::decode(bytes(&text)?, &encoding, "strict")? };
        // An encoded word stands apart from plain text.
        let needs_space = match (last.as_deref(), encoding.as_str()) {
            (None, _) => false,
            (Some(last), encoding) if last == encoding => true,
            (Some("us-ascii"), _) => !header.ends_with(is_gap),
            (_, encoding) => encoding == "us-ascii" && !text.starts_with(is_gap),
        };
        header.extend([if needs_space { " " } else { "" }, &text]);
        last = Some(encoding);
    }
    Ok(header)
}
