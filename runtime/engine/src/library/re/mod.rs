//! The module `re`. A search takes time linear in the text, or else counts its steps against a limit.

mod backtrack;
mod found;
mod glob;
mod linear;
mod parse;
mod program;
mod replacement;
mod tree;

use std::ops::Range;

use bactrian_graph::Exception;

pub(super) use self::found::Match;
pub(super) use self::glob::matches_glob;
use self::program::{Program, Search};
use self::tree::Spans;
use super::buffer::{Buffer, gather};
use super::error::{raise, unsupported};
use super::operand::{items, length, optional, string};
use super::quote::quoted;
use super::scan::cut;
use super::{Inner, inner};
use crate::Data;
use crate::fault::{Fault, Room};

pub(super) const IGNORECASE: i64 = 2;
pub(super) const MULTILINE: i64 = 8;
pub(super) const DOTALL: i64 = 16;
const UNICODE: i64 = 32;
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
            _ if flags & !(IGNORECASE | MULTILINE | DOTALL | UNICODE | VERBOSE | ASCII) != 0 => {
                Err(unsupported("these flags", "use `re.I`, `re.M`, `re.S`, `re.X` or `re.A`"))
            }
            (Data::Str(source), _) => Ok(Self { source: source.to_string(), flags: flags & !UNICODE }),
            (_, Some(Inner::Pattern(pattern))) if flags == 0 => Ok(pattern.clone()),
            (_, Some(Inner::Pattern(_))) => {
                Err(Fault::value_error("cannot process flags argument with a compiled pattern"))
            }
            _ => Err(Fault::type_error("first argument must be string or compiled pattern")),
        }
    }

    /// `re.compile`, which refuses a bad pattern before its first use.
    pub fn checked(self) -> Result<Self, Fault> {
        let flags = Program::get(&self, Anchor::Nowhere, true)?.tree.flags;
        Ok(Self { flags, ..self })
    }

    pub fn repr(&self) -> String {
        let names: Vec<_> = FLAGS.iter().filter(|flag| self.flags & flag.0 != 0).map(|flag| flag.2).collect();
        format!("re.compile({}{}{})", quoted(&self.source), if names.is_empty() { "" } else { ", " }, names.join("|"))
    }

    pub fn attribute(&self, name: &str) -> Result<Option<Data>, Fault> {
        let groups = || Program::get(self, Anchor::Nowhere, true).map(|program| program.tree.groups.clone());
        Ok(Some(match name {
            "pattern" => Data::text(self.source.as_str()),
            "flags" => Data::Int(if self.flags & ASCII == 0 { self.flags | UNICODE } else { self.flags }),
            "groups" => Data::count(groups()?.closed.len()),
            "groupindex" => {
                Data::record(groups()?.names.iter().map(|(name, group)| (name.as_str(), Data::count(*group))))
            }
            _ => return Ok(None),
        }))
    }

    pub fn first(&self, text: &str, anchor: Anchor, room: Room) -> Result<Option<Match>, Fault> {
        self.matches(Subject { text, start: 0 }, anchor, room)?.next().transpose()
    }

    pub fn matches<'t>(
        &self,
        Subject { text, start }: Subject<'t>,
        anchor: Anchor,
        room: Room,
    ) -> Result<impl Iterator<Item = Result<Match, Fault>> + use<'t>, Fault> {
        let search = Search::new(self, anchor, text, start, room)?;
        let (groups, mut bytes, mut characters) = (search.program.tree.groups.clone(), 0, 0);
        Ok(search.map(move |spans| {
            let spans = spans?;
            (bytes, characters) =
                (spans.whole.start, characters + part(text, bytes..spans.whole.start).chars().count());
            Match::new(text, &spans, characters, groups.clone(), room)
        }))
    }

    pub fn find_all(&self, Subject { text, start }: Subject, room: Room) -> Result<Data, Fault> {
        let found = Search::new(self, Anchor::Nowhere, text, start, room)?.map(|spans| {
            let spans = spans?;
            let group = |number| Data::text(group(text, &spans, number).unwrap_or_default());
            match spans.groups.len() {
                count @ (0 | 1) => Ok(group(count)),
                count => gather((1..=count).map(|number| Ok(group(number))), room).map(Data::tuple),
            }
        });
        gather(found, room).map(Data::list)
    }

    pub fn split(&self, text: &str, most: i64, room: Room) -> Result<Data, Fault> {
        let (mut parts, mut bytes, mut done) = (Vec::new(), 0, 0);
        for spans in Search::new(self, Anchor::Nowhere, text, 0, room)?.take(limit(most)) {
            let spans = spans?;
            let groups = (1..=spans.groups.len()).map(|number| group(text, &spans, number));
            for part in [Some(part(text, done..spans.whole.start))].into_iter().chain(groups) {
                let part = part.map_or(Data::None, Data::text);
                bytes += part.size();
                room.for_bytes(bytes)?;
                parts.push(part);
            }
            done = spans.whole.end;
        }
        Ok(Data::list(parts.into_iter().chain(text.get(done..).map(Data::text))))
    }

    /// `sub`, which gives how many matches it replaced.
    pub fn substitute(&self, replacement: &str, text: &str, most: i64, out: &mut Buffer) -> Result<usize, Fault> {
        let search = Search::new(self, Anchor::Nowhere, text, 0, out.room)?;
        let pieces = replacement::parse(replacement, &search.program.tree.groups, out.room)?;
        replace(text, search.take(limit(most)), out, |spans, out| {
            replacement::write(&pieces, |number| group(text, spans, number), out)
        })
    }

    /// `sub`, given what a function made of each of the first matches.
    pub fn substitute_each(&self, text: &str, replacements: &Data, out: &mut Buffer) -> Result<usize, Fault> {
        let search = Search::new(self, Anchor::Nowhere, text, 0, out.room)?.take(items(replacements)?.count());
        let mut replacements = items(replacements)?;
        replace(text, search, out, |_, out| {
            out.push(optional(&replacements.next().unwrap_or(Data::None), string)?.unwrap_or_default())
        })
    }
}

/// A text, and the byte at which a search of it starts.
#[derive(Clone, Copy)]
pub(super) struct Subject<'t> {
    text: &'t str,
    start: usize,
}

impl<'t> Subject<'t> {
    /// From `string`, `pos` and `endpos`.
    pub fn new(text: &'t Data, start: &Data, end: &Data) -> Result<Self, Fault> {
        let text = string(text)
            .map_err(|_| Fault::type_error(format!("expected string or bytes-like object, got '{}'", text.class())))?;
        let (start, end) = (optional(start, length)?.unwrap_or(0), optional(end, length)?);
        if end.is_some_and(|end| end < start) {
            return Err(unsupported("an `endpos` before `pos`", "compare them first"));
        }
        let text = end.map_or(text, |end| cut(text, end).0);
        Ok(Self { text, start: cut(text, start).0.len() })
    }
}

/// How many matches a `count` or a `maxsplit` allows.
pub(super) fn limit(most: i64) -> usize {
    if most == 0 { usize::MAX } else { most.try_into().unwrap_or(0) }
}

fn part(text: &str, span: Range<usize>) -> &str {
    text.get(span).unwrap_or_default()
}

fn group<'t>(text: &'t str, spans: &Spans, number: usize) -> Option<&'t str> {
    let span = number.checked_sub(1).map_or(Some(&spans.whole), |place| spans.groups.get(place)?.as_ref());
    span.map(|span| part(text, span.clone()))
}

fn replace(
    text: &str,
    matches: impl Iterator<Item = Result<Spans, Fault>>,
    out: &mut Buffer,
    mut write: impl FnMut(&Spans, &mut Buffer) -> Result<(), Fault>,
) -> Result<usize, Fault> {
    let (mut done, mut count) = (0, 0);
    for spans in matches {
        let spans = spans?;
        out.push(part(text, done..spans.whole.start))?;
        write(&spans, out)?;
        (done, count) = (spans.whole.end, count + 1);
    }
    out.push(part(text, done..text.len())).map(|()| count)
}

pub(super) fn escape(text: &str) -> String {
    let mark = |c| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c).then_some('\\');
    text.chars().flat_map(|c| mark(c).into_iter().chain([c])).collect()
}

fn error(message: impl Into<String>) -> Fault {
    raise(Exception::PatternError, message)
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
