//! `re.Match`

use std::ops::Range;
use std::sync::Arc;

use bactrian_graph::Exception;

use super::tree::{Groups, Spans};
use super::{part, replacement};
use crate::Data;
use crate::fault::{CELL, Fault, Room};
use crate::library::Inner;
use crate::library::buffer::Buffer;
use crate::library::error::raise;
use crate::library::operand::string;
use crate::library::quote::quote;

/// It holds its groups and not the text that was searched, so that many matches cost no more than the text.
pub(in crate::library) struct Match {
    /// From group 0: its start and end in characters, and its text. One that took no part has -1, -1 and `None`.
    groups: Vec<((i64, i64), Data)>,
    layout: Arc<Groups>,
    size: usize,
}

impl Match {
    /// `start` counts the characters before the match.
    pub(super) fn new(text: &str, spans: &Spans, start: usize, layout: Arc<Groups>, room: Room) -> Result<Self, Fault> {
        let all = || [Some(&spans.whole)].into_iter().chain(spans.groups.iter().map(Option::as_ref));
        let size = all().map(|span| 3 * CELL + span.map_or(0, ExactSizeIterator::len)).sum();
        room.for_bytes(size)?;
        // A group in a lookbehind lies before the match.
        let count = |span| part(text, span).chars().count();
        let place = |at| (start + count(spans.whole.start..at) - count(at..spans.whole.start)) as i64;
        let group = |span: &Range<_>| ((place(span.start), place(span.end)), Data::text(part(text, span.clone())));
        Ok(Self { groups: all().map(|span| span.map_or(((-1, -1), Data::None), group)).collect(), layout, size })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn attribute(&self, name: &str) -> Option<Data> {
        let end = |group: &usize| self.groups.get(*group).map_or(-1, |((_, end), _)| *end);
        let last = self.layout.closed.iter().copied().filter(|group| end(group) >= 0).max_by_key(end);
        let named = self.layout.names.iter().find(|(_, group)| Some(*group) == last);
        match name {
            "lastindex" => Some(last.map_or(Data::None, Data::count)),
            "lastgroup" => Some(named.map_or(Data::None, |(name, _)| Data::text(name))),
            _ => None,
        }
    }

    pub fn expand(&self, template: &str, out: &mut Buffer) -> Result<(), Fault> {
        let pieces = replacement::parse(template, &self.layout, out.room)?;
        replacement::write(&pieces, |number| self.texts().nth(number), out)
    }

    /// Each group's text, from group 0.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(|(_, text)| string(text).unwrap_or_default())
    }

    fn get(&self, key: &Data) -> Result<&((i64, i64), Data), Fault> {
        let number = match key {
            Data::Str(key) => self.layout.names.iter().find(|(name, _)| name == key.as_str()).map(|named| named.1),
            _ => key.as_int().and_then(|number| number.try_into().ok()),
        };
        number.and_then(|number| self.groups.get(number)).ok_or_else(|| raise(Exception::IndexError, "no such group"))
    }

    pub fn group(&self, keys: &[&Data]) -> Result<Data, Fault> {
        let text = |key: &Data| self.get(key).map(|(_, text)| text.clone());
        match keys {
            [] => text(&Data::Int(0)),
            [key] => text(key),
            _ => keys.iter().map(|key| text(key)).collect::<Result<Vec<_>, _>>().map(Data::tuple),
        }
    }

    fn text_or(&self, number: usize, default: &Data) -> Data {
        self.groups.get(number).map(|group| &group.1).filter(|text| **text != Data::None).unwrap_or(default).clone()
    }

    pub fn groups(&self, default: &Data) -> Data {
        Data::tuple((1..self.groups.len()).map(|number| self.text_or(number, default)))
    }

    pub fn group_dict(&self, default: &Data) -> Result<Data, Fault> {
        Data::dict(self.layout.names.iter().map(|(name, number)| (Data::text(name), self.text_or(*number, default))))
    }

    pub fn span(&self, key: &Data) -> Result<(i64, i64), Fault> {
        self.get(key).map(|(span, _)| *span)
    }

    pub fn repr(&self) -> String {
        let span = self.span(&Data::Int(0)).unwrap_or_default();
        let text: String = quote(self.texts().next().unwrap_or_default()).take(50).collect();
        format!("<re.Match object; span={span:?}, match={text}>")
    }
}

impl From<Match> for Data {
    fn from(found: Match) -> Self {
        Inner::Match(found).into()
    }
}
