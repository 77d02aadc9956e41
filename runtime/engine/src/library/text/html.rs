//! The module `html`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::fault::Fault;
use crate::library::binary::codec;
use crate::library::buffer::Buffer;
use crate::library::scan::{cut, span};

/// No entity has a longer name.
const LONGEST_NAME: usize = 32;

/// By the name after the `&`. Most names end with a semicolon.
static ENTITIES: LazyLock<HashMap<&str, &str>> =
    LazyLock::new(|| entities::ENTITIES.iter().map(|it| (cut(it.entity, 1).1, it.characters)).collect());

pub(super) fn escape(text: &str, with_quotes: bool, out: &mut Buffer) -> Result<(), Fault> {
    text.chars().try_for_each(|c| match c {
        '&' => out.push("&amp;"),
        '<' => out.push("&lt;"),
        '>' => out.push("&gt;"),
        '"' if with_quotes => out.push("&quot;"),
        '\'' if with_quotes => out.push("&#x27;"),
        _ => out.push_char(c),
    })
}

pub(super) fn unescape(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (meaning, rest) = numbered(piece).or_else(|| named(piece)).unwrap_or(("&".into(), piece));
        plain += &meaning;
        plain += rest;
    }
    plain
}

/// The longest entity that the text after an `&` begins with, and the rest.
fn named(text: &str) -> Option<(String, &str)> {
    let mut cuts = (2..=LONGEST_NAME).rev().filter_map(|length| text.split_at_checked(length));
    cuts.find_map(|(name, rest)| Some((ENTITIES.get(name)?.to_string(), rest)))
}

/// Likewise for `#233;` or `#xE9;`, with the repairs of the HTML standard.
fn numbered(text: &str) -> Option<(String, &str)> {
    let text = text.strip_prefix('#')?;
    let (radix, text) = text.strip_prefix(['x', 'X']).map_or((10, text), |text| (16, text));
    let (digits, rest) = Some(span(text, |c| c.is_digit(radix))).filter(|(digits, _)| !digits.is_empty())?;
    let meaning = match u32::from_str_radix(digits, radix).ok().and_then(char::from_u32) {
        None | Some('\0') => char::REPLACEMENT_CHARACTER.into(),
        Some(c @ '\u{80}'..='\u{9f}') => codec::decode(&[c as u8], "cp1252", "strict").unwrap_or_else(|_| c.into()),
        Some('\x01'..='\x08' | '\x0b' | '\x0e'..='\x1f' | '\x7f' | '\u{fdd0}'..='\u{fdef}') => String::new(),
        Some(c) if u32::from(c) & 0xFFFE == 0xFFFE => String::new(),
        Some(c) => c.into(),
    };
    Some((meaning, rest.strip_prefix(';').unwrap_or(rest)))
}
