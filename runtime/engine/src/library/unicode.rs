//! Classes of characters and changes of case, as CPython draws them.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::error::unsupported;
use crate::fault::Fault;

/// The letters that Unicode gives a numeric value.
const NUMERIC_IDEOGRAPHS: &str = "㐅㒃㠪㭍一七万三九二五亖亿什仟仨伍佰億兆兩八六十千卄卅卌叁参參叄四壱壹幺廾廿弌弍\
    弎弐拾捌柒漆玖百肆萬貮貳贰阡陆陌陸零\
    \u{f96b}\u{f973}\u{f978}\u{f9b2}\u{f9d1}\u{f9d3}\u{f9fd}\u{20001}\u{20064}\u{200e2}\u{20121}\u{2092a}\
    \u{20983}\u{2098c}\u{2099c}\u{20aea}\u{20afd}\u{20b19}\u{22390}\u{22998}\u{23b1b}\u{2626d}\u{2f890}";

pub(super) fn from_code(code: i64) -> Result<char, Fault> {
    match u32::try_from(code) {
        Ok(code @ ..=0x10_FFFF) => {
            char::from_u32(code).ok_or_else(|| unsupported("a lone surrogate", "use the whole character"))
        }
        _ => Err(Fault::value_error("chr() arg not in range(0x110000)")),
    }
}

pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn is_letter(c: char) -> bool {
    get_general_category(c).abbreviation().starts_with('L')
}

pub(super) fn is_printable(c: char) -> bool {
    c == ' ' || !get_general_category(c).abbreviation().starts_with(['C', 'Z'])
}

pub(super) fn is_decimal(c: char) -> bool {
    get_general_category(c) == GeneralCategory::DecimalNumber
}

/// A decimal digit, or one that is raised, circled or the like.
pub(super) fn is_digit(c: char) -> bool {
    is_decimal(c)
        || matches!(u32::from(c),
            0xB2 | 0xB3 | 0xB9 | 0x1369..=0x1371 | 0x19DA | 0x2070 | 0x2074..=0x2079 | 0x2080..=0x2089
            | 0x2460..=0x2468 | 0x2474..=0x247C | 0x2488..=0x2490 | 0x24EA | 0x24F5..=0x24FD | 0x24FF
            | 0x2776..=0x277E | 0x2780..=0x2788 | 0x278A..=0x2792 | 0x10A40..=0x10A43 | 0x10E60..=0x10E68
            | 0x11052..=0x1105A | 0x1F100..=0x1F10A)
}

pub(super) fn is_numeric(c: char) -> bool {
    c.is_numeric() || NUMERIC_IDEOGRAPHS.contains(c)
}

/// The ASCII form of a decimal digit. Unicode lays out each script's digits in a run from 0 to 9.
pub(super) fn ascii_digit(c: char) -> Option<char> {
    let run = ('\0'..=c).rev().take_while(|&c| is_decimal(c)).count();
    char::from_digit((run.checked_sub(1)? % 10) as u32, 10)
}

/// A number's text, trimmed and in small letters, with the digits of any script as ASCII.
pub(super) fn in_ascii(text: &str) -> String {
    let plain = |c: char| if c.is_ascii() { c.to_ascii_lowercase() } else { ascii_digit(c).unwrap_or(c) };
    text.trim().chars().map(plain).collect()
}

/// What `\w` matches.
pub(super) fn is_word(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() || c == '_' } else { is_letter(c) || c.is_numeric() }
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) && text.chars().all(unicode_ident::is_xid_continue)
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase() || get_general_category(c) == GeneralCategory::TitlecaseLetter
}

/// Whether some letter has a case, and every such letter has this one.
pub(super) fn has_one_case(text: &str, case: fn(char) -> bool) -> bool {
    text.contains(is_cased) && text.chars().filter(|&c| is_cased(c)).all(case)
}

pub(super) fn is_title(text: &str) -> bool {
    let follows_cased = [false].into_iter().chain(text.chars().map(is_cased));
    text.contains(is_cased)
        && text.chars().zip(follows_cased).all(|(c, follows)| !is_cased(c) || c.is_lowercase() == follows)
}

pub(super) fn casefold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            'ı' => folded.push(c),
            // Cherokee folds to capitals.
            '\u{13A0}'..='\u{13FD}' | '\u{AB70}'..='\u{ABBF}' => folded.extend(c.to_uppercase()),
            _ => folded.extend(c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)),
        }
    }
    folded
}

pub(super) fn title(text: &str) -> String {
    lower_except(text, |before, c| (!before.is_some_and(is_cased)).then(|| titlecase(c)))
}

pub(super) fn capitalize(text: &str) -> String {
    lower_except(text, |before, c| before.is_none().then(|| titlecase(c)))
}

pub(super) fn swapcase(text: &str) -> String {
    lower_except(text, |_, c| match c {
        _ if c.is_uppercase() => None,
        _ if c.is_lowercase() => Some(c.to_uppercase().collect()),
        _ => Some(c.into()),
    })
}

/// Lowers each character for which `other`, given the one before it too, has no other form.
fn lower_except(text: &str, other: impl Fn(Option<char>, char) -> Option<String>) -> String {
    // A sigma's small form depends on its neighbours, so the text is lowered as a whole.
    let lowered = text.to_lowercase();
    let (mut lowered, mut result, mut before) = (lowered.chars(), String::with_capacity(text.len()), None);
    for c in text.chars() {
        let small = lowered.by_ref().take(c.to_lowercase().len());
        match other(before.replace(c), c) {
            Some(form) => {
                small.for_each(drop);
                result.push_str(&form);
            }
            None => result.extend(small),
        }
    }
    result
}

fn titlecase(c: char) -> String {
    let code = match u32::from(c) {
        code @ 0x1C4..=0x1CC => code - (code - 0x1C4) % 3 + 1,
        0x1F1..=0x1F3 => 0x1F2,
        code @ 0x10D0..=0x10FF => code,
        code @ 0x1F80..=0x1FAF => code | 8,
        code @ (0x1FB3 | 0x1FBC | 0x1FC3 | 0x1FCC | 0x1FF3 | 0x1FFC) => code & !0xF | 0xC,
        0x1FB2 | 0x1FB4 | 0x1FB7 | 0x1FC2 | 0x1FC4 | 0x1FC7 | 0x1FF2 | 0x1FF4 | 0x1FF7 => {
            return c.to_uppercase().map(|part| if part == '\u{399}' { '\u{345}' } else { part }).collect();
        }
        0xDF | 0x587 | 0xFB00..=0xFB17 => {
            let rest = c.to_uppercase().skip(1).flat_map(char::to_lowercase);
            return c.to_uppercase().take(1).chain(rest).collect();
        }
        _ => return c.to_uppercase().collect(),
    };
    char::from_u32(code).unwrap_or(c).into()
}
