//! Characters that a reader cannot see, or that a terminal obeys.

use std::fmt::Write;

use bactrian_label::is_invisible;

fn is_hidden(c: char) -> bool {
    is_invisible(c) || (c.is_control() && !matches!(c, '\n' | '\t'))
}

/// Joiners, direction marks and variation selectors: scripts and emoji need them, one at a time.
fn shapes_text(c: char) -> bool {
    matches!(c,
        '\u{61c}' | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}'
        | '\u{e0100}'..='\u{e01ef}')
}

/// Spells out every hidden character, as `\u{202e}`.
pub(crate) fn spell_all(text: &str) -> String {
    spell(text, |_, _, _| false)
}

/// Spells out the hidden characters that ordinary text has no use for.
pub(crate) fn spell_needless(text: &str) -> String {
    spell(text, |before, c, after| match (before, c, after) {
        (_, '\r', Some('\n')) | (Some('\u{fe0f}'), '\u{200d}', _) => true,
        (Some('0'..='9' | '#' | '*'), '\u{fe0f}', Some('\u{20e3}')) => true,
        (Some(before), ..) => shapes_text(c) && !before.is_ascii() && !is_hidden(before),
        (None, ..) => false,
    })
}

fn spell(text: &str, needed: impl Fn(Option<char>, char, Option<char>) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if is_hidden(c) && !needed(out.chars().next_back(), c, chars.peek().copied()) {
            let _ = write!(out, "{}", c.escape_unicode());
        } else {
            out.push(c);
        }
    }
    out
}
