//! The patterns of `fnmatch`.

use super::{Anchor, DOTALL, Pattern, escape};
use crate::Data;
use crate::fault::{Fault, Room};

pub(in crate::library) fn matches_glob(name: &str, glob: &str, room: Room) -> Result<bool, Fault> {
    let (mut source, mut rest) = (String::new(), glob.chars());
    while let Some(c) = rest.next() {
        match c {
            '*' => source += ".*",
            '?' => source += ".",
            '[' if let Some((class, after)) = class(rest.as_str()) => {
                source += &class;
                rest = after.chars();
            }
            _ => source += &escape(&c.to_string()),
        }
    }
    Ok(Pattern::new(&Data::text(source), DOTALL)?.first(name, Anchor::Both, room)?.is_some())
}

/// What follows a `[`, up to its `]`, as a pattern. A `]` that comes first is a member.
fn class(text: &str) -> Option<(String, &str)> {
    let (negation, text) = text.strip_prefix('!').map_or(("", text), |text| ("^", text));
    let (members, rest) = text.split_at_checked(text.char_indices().skip(1).find(|(_, c)| *c == ']')?.0)?;
    let (mut class, members) = (String::new(), Vec::from_iter(members.chars()));
    let mut members = members.as_slice();
    while let [first, '-', last, after @ ..] | [first @ last, after @ ..] = members {
        if first <= last {
            class += &format!(r"\U{:08x}-\U{:08x}", u32::from(*first), u32::from(*last));
        }
        members = after;
    }
    let class = match (class.is_empty(), negation) {
        (true, "") => r"[^\s\S]".into(),
        (true, _) => ".".into(),
        _ => format!("[{negation}{class}]"),
    };
    Some((class, rest.strip_prefix(']')?))
}
