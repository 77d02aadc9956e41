//! The module `re`, on an engine that never backtracks.

mod found;
mod program;
mod replacement;
mod translate;

use bactrian_graph::Exception;

pub(super) use found::Match;

use super::buffer::{Buffer, gather};
use super::error::{raise, unsupported};
use super::operand::{items, optional, string};
use super::quote::quoted;
use super::{Inner, inner};
use crate::Data;
use crate::fault::{Fault, Room};
use program::{Program, Search};
use replacement::Piece;

pub(super) const IGNORECASE: i64 = 2;
pub(super) const MULTILINE: i64 = 8;
pub(super) const DOTALL: i64 = 16;
pub(super) const VERBOSE: i64 = 64;
pub(super) const ASCII: i64 = 256;

/// Each flag, its letter inside a pattern, and its name.
const FLAGS: [(i64, char, &str); 5] = [
    (IGNORECASE, 'i', "re.IGNORECASE"),
    (MULTILINE, 'm', "re.MULTILINE"),
    (DOTALL, 's', "re.DOTALL"),
    (VERBOSE, 'x', "re.VERBOSE"),
    (ASCII, 'a', "re.ASCII"),
];

const MAX_PATTERN_BYTES: usize = 4096;

/// Where in the text a match must lie.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Nowhere,
    Start,
    Both,
}

#[derive(Clone, PartialEq, Hash)]
pub(super) struct Pattern {
    pub source: String,
    flags: i64,
}

impl Pattern {
    pub fn new(pattern: &Data, flags: i64) -> Result<Self, Fault> {
        match (pattern, inner(pattern)) {
            (Data::Str(source), _) if source.len() > MAX_PATTERN_BYTES => {
                Err(unsupported(&format!("a pattern of more than {MAX_PATTERN_BYTES} bytes"), "use several"))
            }
            _ if flags & !(IGNORECASE | MULTILINE | DOTALL | VERBOSE | ASCII) != 0 => {
                Err(unsupported("these flags", "use `re.I`, `re.M`, `re.S`, `re.X` or `re.A`"))
            }
            (Data::Str(source), _) => Ok(Self { source: source.to_string(), flags }),
            (_, Some(Inner::Pattern(pattern))) if flags == 0 => Ok(pattern.clone()),
            (_, Some(Inner::Pattern(_))) => {
                Err(Fault::value_error("cannot process flags argument with a compiled pattern"))
            }
            _ => Err(Fault::type_error("first argument must be string or compiled pattern")),
        }
    }

    /// `re.compile`, which refuses a bad pattern before its first use.
    pub fn checked(self) -> Result<Self, Fault> {
        let flags = Program::get(&self, Anchor::Nowhere, true)?.shape.flags;
        Ok(Self { flags, ..self })
    }

    pub fn repr(&self) -> String {
        let names: Vec<_> = FLAGS.iter().filter(|flag| self.flags & flag.0 != 0).map(|flag| flag.2).collect();
        format!("re.compile({}{}{})", quoted(&self.source), if names.is_empty() { "" } else { ", " }, names.join("|"))
    }

    pub fn first(&self, text: &str, anchor: Anchor, room: Room) -> Result<Option<Match>, Fault> {
        let search = Search::new(self, anchor, text)?;
        search
            .at(0)
            .map(|spans| Match::new(&search, &spans, search.before(&spans, 0).chars().count(), room))
            .transpose()
    }

    /// `finditer`
    pub fn matches(&self, text: &str, room: Room) -> Result<Data, Fault> {
        let search = Search::new(self, Anchor::Nowhere, text)?;
        let (mut bytes, mut characters) = (0, 0);
        let matches = search.all(0).map(|spans| {
            let spans = spans?;
            let passed = search.before(&spans, bytes);
            (bytes, characters) = (bytes + passed.len(), characters + passed.chars().count());
            Match::new(&search, &spans, characters, room).map(Data::from)
        });
        gather(matches, room).map(Data::list)
    }

    pub fn find_all(&self, text: &str, room: Room) -> Result<Data, Fault> {
        let search = Search::new(self, Anchor::Nowhere, text)?;
        let found = search.all(0).map(|spans| {
            let spans = spans?;
            let group = |number| Data::text(search.group(&spans, number).unwrap_or_default());
            match search.shape().groups.len() {
                count @ (0 | 1) => Ok(group(count)),
                count => gather((1..=count).map(|number| Ok(group(number))), room).map(Data::tuple),
            }
        });
        gather(found, room).map(Data::list)
    }

    pub fn split(&self, text: &str, most: i64, room: Room) -> Result<Data, Fault> {
        let search = Search::new(self, Anchor::Nowhere, text)?;
        let (mut parts, mut bytes, mut done) = (Vec::new(), 0, 0);
        for spans in search.all(most) {
            let spans = spans?;
            let groups = (1..=search.shape().groups.len()).map(|number| search.group(&spans, number));
            for part in [Some(search.before(&spans, done))].into_iter().chain(groups) {
                let part = part.map_or(Data::None, Data::text);
                bytes += part.size();
                room.for_bytes(bytes)?;
                parts.push(part);
            }
            done = spans.whole.end;
        }
        Ok(Data::list(parts.into_iter().chain(text.get(done..).map(Data::text))))
    }

    pub fn substitute(&self, replacement: &str, text: &str, most: i64, out: &mut Buffer) -> Result<(), Fault> {
        let search = Search::new(self, Anchor::Nowhere, text)?;
        let pieces = replacement::parse(replacement, search.shape(), out.room)?;
        let mut done = 0;
        for spans in search.all(most) {
            let spans = spans?;
            out.push(search.before(&spans, done))?;
            for piece in &pieces {
                match piece {
                    Piece::Text(text) => out.push(text)?,
                    Piece::Group(number) => match search.group(&spans, *number) {
                        None | Some("") => out.spend(1)?,
                        Some(group) => out.push(group)?,
                    },
                }
            }
            done = spans.whole.end;
        }
        out.push(text.get(done..).unwrap_or_default())
    }

    /// `sub`, given what a function made of each match.
    pub fn substitute_each(&self, text: &str, replacements: &Data, out: &mut Buffer) -> Result<(), Fault> {
        let (search, mut done) = (Search::new(self, Anchor::Nowhere, text)?, 0);
        for (spans, replacement) in search.all(0).zip(items(replacements)?) {
            let spans = spans?;
            out.push(search.before(&spans, done))?;
            out.push(optional(&replacement, string)?.unwrap_or_default())?;
            done = spans.whole.end;
        }
        out.push(text.get(done..).unwrap_or_default())
    }
}

pub(super) fn escape(text: &str) -> String {
    let mark = |c| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c).then_some('\\');
    text.chars().flat_map(|c| mark(c).into_iter().chain([c])).collect()
}

/// `re.error`, which only `except Exception` catches.
fn error(message: impl Into<String>) -> Fault {
    raise(Exception::Exception, message)
}

/// The character that a backslash and this letter stand for, in a pattern's class or in a replacement.
fn control(letter: char) -> Option<char> {
    "abtnvfr".chars().zip('\x07'..).find(|pair| pair.0 == letter).map(|pair| pair.1)
}

/// The octal escape at the start of what follows a backslash, and the rest. It starts with 0 or has three digits.
fn octal(text: &str) -> Result<Option<(char, &str)>, Fault> {
    let count = text.chars().take(3).take_while(|c| c.is_digit(8)).count();
    let escape = text.split_at_checked(count).filter(|_| count == 3 || text.starts_with('0'));
    let read = |digits| u8::from_str_radix(digits, 8).map_err(|_| error("octal escape value outside of range 0-0o377"));
    escape.map(|(digits, rest)| Ok((read(digits)?.into(), rest))).transpose()
}
