//! The module `pprint`.

use super::buffer::Buffer;
use super::error::unsupported;
use super::operand::{int, items, length, optional, string};
use super::quote::quote;
use super::repr::repr;
use super::sort::sorted_positions;
use super::unicode::is_space;
use crate::Data;
use crate::fault::{Fault, Room};

/// `pformat(value, indent, width, depth, compact, sort_dicts)`
pub(super) fn format(
    value: &Data,
    [indent, width, depth, compact, sorts]: [&Data; 5],
    out: &mut Buffer,
) -> Result<(), Fault> {
    let depth = optional(depth, length)?.unwrap_or(usize::MAX);
    if int(indent)? < 0 || depth == 0 || int(width)? == 0 {
        return Err(Fault::value_error("indent must be >= 0, depth must be > 0, and width must be != 0"));
    }
    let (indent, width) = (length(indent)?, length(width)?);
    Printer { indent, width, depth, is_compact: compact.is_true(), sorts: sorts.is_true(), room: out.room }.write(
        value,
        Place::default(),
        out,
    )
}

struct Printer {
    indent: usize,
    width: usize,
    depth: usize,
    is_compact: bool,
    sorts: bool,
    room: Room,
}

#[derive(Clone, Copy, Default)]
struct Place {
    column: usize,
    /// How many characters must fit after the value.
    after: usize,
    level: usize,
}

/// An item of a container, with its key if it has one.
type Entry<'a> = (Option<&'a Data>, &'a Data);

fn brackets(value: &Data) -> Option<(&'static str, &'static str)> {
    match value {
        Data::List(_) => Some(("[", "]")),
        Data::Tuple(items) => Some(("(", if items.len() == 1 { ",)" } else { ")" })),
        Data::Dict(_) | Data::Set(_) => Some(("{", "}")),
        _ => None,
    }
    .filter(|_| value.is_true() && value.mark().is_none())
}

impl Printer {
    fn entries<'a>(&self, value: &'a Data) -> Result<Vec<Entry<'a>>, Fault> {
        let entries: Vec<_> = match value {
            Data::List(items) | Data::Tuple(items) => return Ok(items.data().map(|item| (None, item)).collect()),
            Data::Dict(dict) if !self.sorts => return Ok(dict.data().map(|(key, item)| (Some(key), item)).collect()),
            Data::Dict(dict) => dict.data().map(|(key, item)| (Some(key), item)).collect(),
            Data::Set(set) => set.keys().map(|item| (None, item)).collect(),
            _ => vec![],
        };
        let order = sorted_positions(entries.iter().map(|(key, item)| key.unwrap_or(item)).collect(), false);
        let order =
            order.map_err(|_| unsupported("`pprint` of keys that do not compare", "write `sort_dicts=False`"))?;
        Ok(order.into_iter().filter_map(|at| entries.get(at).copied()).collect())
    }

    /// The value on one line.
    fn flat(&self, value: &Data, level: usize) -> Result<String, Fault> {
        let Some((open, close)) = brackets(value).filter(|_| !matches!(value, Data::Set(_))) else {
            return repr(value, self.room);
        };
        if level >= self.depth {
            return Ok(format!("{open}...{close}"));
        }
        let entry = |(key, item): Entry| Ok(self.label(key, level + 1)? + &self.flat(item, level + 1)?);
        let entries = self.entries(value)?.into_iter().map(entry).collect::<Result<Vec<_>, Fault>>()?;
        Ok(format!("{open}{}{close}", entries.join(", ")))
    }

    fn label(&self, key: Option<&Data>, level: usize) -> Result<String, Fault> {
        key.map_or(Ok(String::new()), |key| Ok(self.flat(key, level)? + ": "))
    }

    fn fits(&self, length: usize, place: Place) -> bool {
        length + place.column + place.after <= self.width
    }

    fn write(&self, value: &Data, place: Place, out: &mut Buffer) -> Result<(), Fault> {
        let flat = self.flat(value, place.level)?;
        match (value, brackets(value)) {
            _ if self.fits(flat.chars().count(), place) => out.push(&flat),
            _ if value.mark().is_some() => {
                Err(unsupported("`pprint` of an instance that needs several lines", "give it a `dict` or a `list`"))
            }
            (Data::Str(_), _) if value.is_true() => self.write_text(string(value)?, place, out),
            (_, Some((open, close))) => {
                out.push(open)?;
                out.repeat(" ", self.indent.saturating_sub(1))?;
                let inside = Place {
                    column: place.column + self.indent,
                    after: place.after + close.len(),
                    level: place.level + 1,
                };
                self.write_entries(&self.entries(value)?, inside, out)?;
                out.push(close)
            }
            _ => out.push(&flat),
        }
    }

    fn write_entries(&self, entries: &[Entry], place: Place, out: &mut Buffer) -> Result<(), Fault> {
        // What the items on this line take up, with the comma and space after each.
        let mut used = None;
        for (position, &(key, item)) in entries.iter().enumerate() {
            let after = if position + 1 == entries.len() { place.after } else { 1 };
            let flat = (self.is_compact && key.is_none()).then(|| self.flat(item, place.level)).transpose()?;
            let length = flat.as_ref().map(|flat| flat.chars().count());
            let fits = |before: usize| {
                length
                    .filter(|length| self.fits(before + length, Place { after, ..place }))
                    .map(|length| before + length + 2)
            };
            let joined = used.and_then(fits);
            if joined.is_some() {
                out.push(", ")?;
            } else if position > 0 {
                out.push(",\n")?;
                out.repeat(" ", place.column)?;
            }
            used = joined.or_else(|| fits(0));
            let label = self.label(key, place.level)?;
            out.push(&label)?;
            self.write(item, Place { column: place.column + label.chars().count(), after, ..place }, out)?;
        }
        Ok(())
    }

    /// A long string, as several that each end at a line's end or after a space.
    fn write_text(&self, text: &str, mut place: Place, out: &mut Buffer) -> Result<(), Fault> {
        let is_alone = place.level == 0;
        (place.column, place.after) = (place.column + usize::from(is_alone), place.after + usize::from(is_alone));
        let lines = Vec::from_iter(items(&super::string::lines(text, true, self.room)?)?);
        let mut pieces = Vec::<String>::new();
        for (number, line) in lines.iter().enumerate() {
            let (mut piece, line) = (String::new(), Vec::from_iter(string(line)?.chars()));
            let mut words = line.chunk_by(|&a, &b| !is_space(a) || is_space(b)).map(String::from_iter).peekable();
            while let Some(word) = words.next() {
                let after = if words.peek().is_none() && number + 1 == lines.len() { place.after } else { 0 };
                if !piece.is_empty() && !self.fits(quote(&format!("{piece}{word}")).count(), Place { after, ..place }) {
                    pieces.push(std::mem::take(&mut piece));
                }
                piece += &word;
            }
            pieces.push(piece);
        }
        let (open, close) = if is_alone && pieces.len() > 1 { ("(", ")") } else { ("", "") };
        for (position, piece) in pieces.iter().enumerate() {
            out.push(if position == 0 { open } else { "\n" })?;
            out.repeat(" ", if position == 0 { 0 } else { place.column })?;
            quote(piece).try_for_each(|c| out.push_char(c))?;
        }
        out.push(close)
    }
}
