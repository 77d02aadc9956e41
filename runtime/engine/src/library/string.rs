//! The methods of `str`. Positions count characters, not bytes.

use std::collections::HashSet;

use super::buffer::{Buffer, gather, written};
use super::error::unsupported;
use super::operand::{character, int, items, length, optional, string};
use super::scan::{cut, span};
use super::sequence::window;
use super::unicode::{from_code, is_line_break, is_space};
use crate::fault::{Fault, Room};
use crate::{Data, Text};

/// The end of a string at which a method works.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
    Both,
}

/// Where a search starts, and the text that it covers. There is none if it starts past its end.
fn searched<'a>(text: &'a Text, start: &Data, end: &Data) -> Result<Option<(usize, &'a str)>, Fault> {
    if matches!((start, end), (Data::None, Data::None)) {
        return Ok(Some((0, text)));
    }
    let (start, end) = window(text.char_count(), start, end)?;
    Ok((start <= end).then(|| (start, text.between(start..end))))
}

pub(super) fn strip(text: &str, chars: &Data, side: Side) -> Result<Data, Fault> {
    let chars: Option<HashSet<_>> = optional(chars, string)?.map(|chars| chars.chars().collect());
    let goes = |c: char| chars.as_ref().map_or_else(|| is_space(c), |chars| chars.contains(&c));
    Ok(Data::text(match side {
        Side::Left => text.trim_start_matches(goes),
        Side::Right => text.trim_end_matches(goes),
        Side::Both => text.trim_matches(goes),
    }))
}

pub(super) fn has_affix(text: &Text, affix: &Data, start: &Data, end: &Data, side: Side) -> Result<Data, Fault> {
    let searched = searched(text, start, end)?;
    let affixes = if let Data::Tuple(affixes) = affix { affixes.data().collect() } else { vec![affix] };
    for affix in affixes {
        let affix = string(affix)?;
        if searched
            .is_some_and(|(_, text)| if side == Side::Left { text.starts_with(affix) } else { text.ends_with(affix) })
        {
            return Ok(Data::Bool(true));
        }
    }
    Ok(Data::Bool(false))
}

fn around<'a>(text: &'a str, part: &str, side: Side) -> Option<(&'a str, &'a str)> {
    if side == Side::Left { text.split_once(part) } else { text.rsplit_once(part) }
}

pub(super) fn find(text: &Text, part: &Data, start: &Data, end: &Data, side: Side) -> Result<Option<usize>, Fault> {
    let part = string(part)?;
    let Some((start, searched)) = searched(text, start, end)? else { return Ok(None) };
    Ok(around(searched, part, side).map(|(before, _)| text.position(text.offset(start) + before.len())))
}

pub(super) fn index(text: &Text, part: &Data, start: &Data, end: &Data, side: Side) -> Result<Data, Fault> {
    find(text, part, start, end, side)?.map(Data::count).ok_or_else(|| Fault::value_error("substring not found"))
}

pub(super) fn count(text: &Text, part: &Data, start: &Data, end: &Data) -> Result<Data, Fault> {
    let part = string(part)?;
    Ok(Data::count(searched(text, start, end)?.map_or(0, |(_, text)| text.matches(part).count())))
}

fn separator(separator: &Data) -> Result<&str, Fault> {
    Some(string(separator)?).filter(|text| !text.is_empty()).ok_or_else(|| Fault::value_error("empty separator"))
}

pub(super) fn partition(text: &str, by: &Data, side: Side) -> Result<Data, Fault> {
    let by = separator(by)?;
    let parts = match around(text, by, side) {
        Some((before, after)) => [before, by, after],
        None if side == Side::Left => [text, "", ""],
        None => ["", "", text],
    };
    Ok(Data::tuple(parts.map(Data::text)))
}

pub(super) fn split(text: &str, by: &Data, most: &Data, side: Side, room: Room) -> Result<Data, Fault> {
    let cuts = optional(most, int)?.and_then(|most| usize::try_from(most).ok()).unwrap_or(usize::MAX);
    let parts: Box<dyn Iterator<Item = &str>> = match (optional(by, separator)?, side) {
        (None, _) => Box::new(words(text, cuts, side)),
        (Some(by), Side::Left) => Box::new(text.splitn(cuts.saturating_add(1), by)),
        (Some(by), _) => Box::new(text.rsplitn(cuts.saturating_add(1), by)),
    };
    let mut parts = gather(parts.map(|part| Ok(Data::text(part))), room)?;
    if side == Side::Right {
        parts.reverse();
    }
    Ok(Data::list(parts))
}

/// Words, from one side. After `cuts` of them, the rest is one more.
fn words(mut rest: &str, cuts: usize, side: Side) -> impl Iterator<Item = &str> {
    (0..).map_while(move |turn: usize| {
        let (text, parts);
        if side == Side::Left {
            text = rest.trim_start_matches(is_space);
            parts = text.split_once(is_space);
        } else {
            text = rest.trim_end_matches(is_space);
            parts = text.rsplit_once(is_space).map(|(rest, word)| (word, rest));
        }
        let (word, left) = parts.filter(|_| turn < cuts).unwrap_or((text, ""));
        rest = left;
        (!word.is_empty()).then_some(word)
    })
}

pub(super) fn lines(mut rest: &str, keep_ends: bool, room: Room) -> Result<Data, Fault> {
    let lines = std::iter::from_fn(|| {
        let (line, end) = span(rest, |c| !is_line_break(c));
        let after = end.strip_prefix("\r\n").unwrap_or_else(|| cut(end, 1).1);
        let whole = rest.get(..rest.len() - after.len()).filter(|whole| !whole.is_empty())?;
        rest = after;
        Some(Ok(Data::text(if keep_ends { whole } else { line })))
    });
    gather(lines, room).map(Data::list)
}

pub(super) fn join(separator: &str, parts: &Data, room: Room) -> Result<Data, Fault> {
    written(room, |out| {
        for (position, part) in items(parts)?.enumerate() {
            let Data::Str(part) = super::instance::unmixed(&part) else {
                let found = part.class();
                return Err(Fault::type_error(format!(
                    "sequence item {position}: expected str instance, {found} found"
                )));
            };
            out.push(if position == 0 { "" } else { separator })?;
            out.push(part)?;
        }
        Ok(())
    })
}

pub(super) fn replace(text: &str, old: &str, new: &str, most: i64, room: Room) -> Result<Data, Fault> {
    let count = text.matches(old).take(most.try_into().unwrap_or(usize::MAX)).count();
    room.for_bytes((text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())))?;
    Ok(Data::text(text.replacen(old, new, count)))
}

/// Fills a text out to a width, on one side or both.
pub(super) fn pad(text: &str, width: &Data, fill: &Data, side: Side, room: Room) -> Result<Data, Fault> {
    let (width, fill) = (length(width)?, character(fill)?.to_string());
    let missing = width.saturating_sub(text.chars().count());
    let left = match side {
        Side::Left => missing,
        Side::Right => 0,
        Side::Both => missing / 2 + (missing & width & 1),
    };
    written(room, |out| {
        out.repeat(&fill, left)?;
        out.push(text)?;
        out.repeat(&fill, missing - left)
    })
}

pub(super) fn zero_fill(text: &str, width: &Data, room: Room) -> Result<Data, Fault> {
    let (sign, digits) = cut(text, text.starts_with(['+', '-']).into());
    written(room, |out| {
        out.push(sign)?;
        out.repeat("0", length(width)?.saturating_sub(text.chars().count()))?;
        out.push(digits)
    })
}

pub(super) fn expand_tabs(text: &str, size: &Data, out: &mut Buffer) -> Result<(), Fault> {
    let (size, mut column) = (length(size)?, 0_usize);
    for piece in text.split_inclusive('\t') {
        let plain = piece.strip_suffix('\t').unwrap_or(piece);
        out.push(plain)?;
        column = match plain.rsplit_once(['\n', '\r']) {
            Some((_, line)) => line.chars().count(),
            None => column + plain.chars().count(),
        };
        if plain.len() < piece.len() && size > 0 {
            out.repeat(" ", size - column % size)?;
            column = 0;
        }
    }
    Ok(())
}

/// `str.maketrans`
pub(super) fn translation(from: &Data, to: &Data, dropped: &Data) -> Result<Data, Fault> {
    let code = |c: char| Data::Int(u32::from(c).into());
    if let (Data::Dict(dict), Data::None) = (from, to) {
        let long_key = |_| Fault::value_error("string keys in translate table must be of length 1");
        let key = |key: &Data| {
            if let Data::Str(_) = key { character(key).map(code).map_err(long_key) } else { int(key).map(Data::Int) }
        };
        return Data::dict(
            dict.data().map(|(old, new)| Ok((key(old)?, new.clone()))).collect::<Result<Vec<_>, Fault>>()?,
        );
    }
    let (from, to) = (string(from)?.chars(), string(to)?.chars());
    if from.clone().count() != to.clone().count() {
        return Err(Fault::value_error("the first two maketrans arguments must have equal length"));
    }
    let dropped = optional(dropped, string)?.unwrap_or_default().chars().map(|c| (code(c), Data::None));
    Data::dict(from.map(code).zip(to.map(code)).chain(dropped))
}

pub(super) fn translate(text: &str, table: &Data, out: &mut Buffer) -> Result<(), Fault> {
    let Data::Dict(table) = table else { return Err(unsupported("this table", "make it with `str.maketrans`")) };
    text.chars().try_for_each(|c| match table.find(&Data::Int(u32::from(c).into())) {
        None => out.push_char(c),
        Some(Data::None) => Ok(()),
        Some(Data::Int(code)) => out.push_char(from_code(*code)?),
        Some(Data::Str(new)) => out.push(new),
        Some(_) => Err(Fault::type_error("character mapping must return integer, None or str")),
    })
}
