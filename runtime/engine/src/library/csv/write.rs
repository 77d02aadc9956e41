//! Writing CSV.

use bactrian_graph::Exception;

use super::dialect::{Dialect, Quoting};
use super::error;
use crate::Data;
use crate::fault::{Fault, Room};
use crate::library::buffer::{Buffer, gather};
use crate::library::error::{no_attribute, raise};
use crate::library::exact;
use crate::library::operand::items;
use crate::library::repr::{repr, text};
use crate::library::sequence::contains;

/// The cells of a `DictWriter`'s row.
pub(super) fn in_order(row: &Data, names: &Data, missing: &Data, is_strict: bool, room: Room) -> Result<Data, Fault> {
    let Data::Dict(dict) = row else { return Err(no_attribute(row, if is_strict { "keys" } else { "get" })) };
    if is_strict {
        let known = Data::set(items(names)?)?;
        let extra = dict.keys().filter(|key| !contains(&known, key).is_ok_and(|is_known| is_known));
        let extra = extra.map(|key| repr(key, room)).collect::<Result<Vec<_>, _>>()?;
        if !extra.is_empty() {
            return Err(raise(
                Exception::ValueError,
                format!("dict contains fields not in fieldnames: {}", extra.join(", ")),
            ));
        }
    }
    gather(items(names)?.map(|name| Ok(dict.find(&name).unwrap_or(missing).clone())), room).map(Data::list)
}

pub(super) fn row(cells: &Data, dialect: &Dialect, out: &mut Buffer) -> Result<(), Fault> {
    let mut cells = items(cells).map_err(|_| error(format!("iterable expected, not {}", cells.class())))?.peekable();
    let mut is_first = true;
    while let Some(cell) = cells.next() {
        if !is_first {
            out.push_char(dialect.delimiter)?;
        }
        let text = match crate::library::instance::unmixed(&cell) {
            Data::None => String::new(),
            Data::Str(text) => text.to_string(),
            _ => text(&cell, out.room)?,
        };
        // With no quotes, this row would be read as having no cell.
        let would_vanish = is_first && text.is_empty() && cells.peek().is_none();
        let is_quoted = match dialect.quoting {
            Quoting::None if would_vanish => return Err(error("single empty field record must be quoted")),
            Quoting::None | Quoting::Minimal => would_vanish,
            Quoting::NonNumeric => exact::approximate(&cell).is_none(),
            Quoting::All => true,
        };
        field(&text, is_quoted, dialect, out)?;
        is_first = false;
    }
    out.push(&dialect.line_end)
}

fn field(text: &str, mut is_quoted: bool, dialect: &Dialect, out: &mut Buffer) -> Result<(), Fault> {
    let mut inside = String::with_capacity(text.len());
    for c in text.chars() {
        let (is_quote, is_escape) = (Some(c) == dialect.quote, Some(c) == dialect.escape);
        // CPython 3.11 leaves a line end bare unless it is the dialect's own.
        if is_quote || is_escape || c == dialect.delimiter || dialect.line_end.contains(c) {
            if dialect.quoting == Quoting::None || if is_quote { !dialect.doubles_quotes } else { is_escape } {
                inside.push(dialect.escape.ok_or_else(|| error("need to escape, but no escapechar set"))?);
            } else {
                inside.extend(is_quote.then_some(c));
                is_quoted = true;
            }
        }
        inside.push(c);
    }
    let quote = String::from_iter(dialect.quote.filter(|_| is_quoted));
    [&quote, &inside, &quote].into_iter().try_for_each(|part| out.push(part))
}
