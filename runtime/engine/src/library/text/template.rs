//! `string.Template`

use crate::Data;
use crate::fault::Fault;
use crate::library::buffer::Buffer;
use crate::library::repr::{missing_key, write_text};
use crate::library::scan::span;

/// Fills each `$name` from the first of the dicts that has it. Unless `is_strict`, what cannot be filled stays.
pub(super) fn substitute(template: &str, dicts: [&Data; 2], is_strict: bool, out: &mut Buffer) -> Result<(), Fault> {
    let mut rest = template;
    while let Some((plain, after)) = rest.split_once('$') {
        out.push(plain)?;
        rest = after.strip_prefix('$').unwrap_or(after);
        let placeholder = placeholder(after).map(|(name, rest)| (Data::text(name), rest));
        let find =
            |name| dicts.iter().find_map(|dict| if let Data::Dict(dict) = dict { dict.find(name) } else { None });
        match &placeholder {
            Some((name, after)) if let Some(value) = find(name) => {
                write_text(value, out)?;
                rest = after;
            }
            Some((name, _)) if is_strict => return Err(missing_key(name, out.room)),
            None if is_strict && !after.starts_with('$') => {
                let read = template.strip_suffix(after).unwrap_or_default();
                let (line, column) = (read.lines().count(), read.chars().rev().take_while(|&c| c != '\n').count());
                return Err(Fault::value_error(format!("Invalid placeholder in string: line {line}, col {column}")));
            }
            _ => out.push("$")?,
        }
    }
    out.push(rest)
}

/// The `name` or `{name}` that a text begins with, and the rest.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('{');
    let (name, rest) = span(inside.unwrap_or(text), |c| c.is_ascii_alphanumeric() || c == '_');
    let rest = if inside.is_some() { rest.strip_prefix('}')? } else { rest };
    name.starts_with(|c: char| !c.is_ascii_digit()).then_some((name, rest))
}
