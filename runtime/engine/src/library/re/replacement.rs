//! The replacement of `re.sub`.

use bactrian_graph::Exception;

use super::tree::Groups;
use super::{control, error, octal};
use crate::fault::{Fault, Room};
use crate::library::buffer::Buffer;
use crate::library::error::raise;
use crate::library::scan::{cut, span};

pub(super) enum Piece {
    Text(String),
    Group(usize),
}

pub(super) fn parse(mut rest: &str, groups: &Groups, room: Room) -> Result<Vec<Piece>, Fault> {
    room.for_items(rest.matches('\\').count())?;
    let mut pieces = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (piece, after) = read_escape(escape, groups)?;
        pieces.extend([Piece::Text(plain.into()), piece]);
        rest = after;
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

pub(super) fn write<'t>(
    pieces: &[Piece],
    group: impl Fn(usize) -> Option<&'t str>,
    out: &mut Buffer,
) -> Result<(), Fault> {
    pieces.iter().try_for_each(|piece| match piece {
        Piece::Text(text) => out.push(text),
        Piece::Group(number) => match group(*number) {
            None | Some("") => out.spend(1),
            Some(group) => out.push(group),
        },
    })
}

fn read_escape<'a>(text: &'a str, groups: &Groups) -> Result<(Piece, &'a str), Fault> {
    if let Some((c, rest)) = octal(text)? {
        return Ok((Piece::Text(c.into()), rest));
    }
    let mut rest = text.chars();
    let letter = rest.next().ok_or_else(|| error("bad escape (end of pattern)"))?;
    let rest = rest.as_str();
    let (name, rest) = match (letter, control(letter)) {
        ('g', _) => {
            rest.strip_prefix('<').and_then(|rest| rest.split_once('>')).ok_or_else(|| error("missing < or >"))?
        }
        ('1'..='9', _) => cut(text, span(cut(text, 2).0, |c| c.is_ascii_digit()).0.len()),
        (_, Some(c)) | (c @ '\\', _) => return Ok((Piece::Text(c.into()), rest)),
        _ if letter.is_ascii_alphabetic() => return Err(error(format!("bad escape \\{letter}"))),
        _ => return Ok((Piece::Text(format!("\\{letter}")), rest)),
    };
    let number = match (name.parse(), groups.names.iter().find(|named| named.0 == name)) {
        (Ok(number), _) if number > groups.closed.len() => {
            return Err(error(format!("invalid group reference {number}")));
        }
        (Ok(number), _) | (_, Some(&(_, number))) => number,
        _ => return Err(raise(Exception::IndexError, format!("unknown group name '{name}'"))),
    };
    Ok((Piece::Group(number), rest))
}
