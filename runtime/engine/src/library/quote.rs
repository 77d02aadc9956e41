//! A string's `repr`.

use super::unicode::is_printable;

/// The start of a string's `repr`, for a message.
pub(super) fn quoted(text: &str) -> String {
    quote(text).take(200).collect()
}

pub(super) fn quote(text: &str) -> impl Iterator<Item = char> {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let inside = text.chars().flat_map(move |c| {
        let escape = match c {
            '\n' => "\\n".into(),
            '\r' => "\\r".into(),
            '\t' => "\\t".into(),
            _ if c == mark || c == '\\' => format!("\\{c}"),
            _ if is_printable(c) => String::new(),
            _ => escaped(c),
        };
        escape.is_empty().then_some(c).into_iter().chain(escape.into_bytes().into_iter().map(char::from))
    });
    [mark].into_iter().chain(inside).chain([mark])
}

pub(super) fn escaped(c: char) -> String {
    match u32::from(c) {
        code @ ..=0xFF => format!("\\x{code:02x}"),
        code @ ..=0xFFFF => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}
