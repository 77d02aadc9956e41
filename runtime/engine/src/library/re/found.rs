//! `re.Match`

use std::hash::{Hash, Hasher};

use bactrian_graph::Exception;

use super::program::{Search, Spans};
use crate::Data;
use crate::fault::{CELL, Fault, Room};
use crate::library::Inner;
use crate::library::error::raise;
use crate::library::operand::string;
use crate::library::quote::quote;

/// It holds its groups and not the text that was searched, so that many matches cost no more than the text.
pub(in crate::library) struct Match {
    /// From group 0: its start and end in characters, and its text. One that took no part has -1, -1 and `None`.
    groups: Vec<((i64, i64), Data)>,
    names: Vec<(String, usize)>,
}

impl Match {
    /// `start` counts the characters before the match.
    pub(super) fn new(search: &Search, spans: &Spans, start: usize, room: Room) -> Result<Self, Fault> {
        let all = || [Some(&spans.whole)].into_iter().chain(spans.groups.iter().map(Option::as_ref));
        room.for_bytes(all().flatten().map(ExactSizeIterator::len).sum())?;
        let place = |at| (start + search.slice(spans.whole.start..at).chars().count()) as i64;
        let group =
            |span: &std::ops::Range<_>| ((place(span.start), place(span.end)), Data::text(search.slice(span.clone())));
        let groups = all().map(|span| span.map_or(((-1, -1), Data::None), group)).collect();
        Ok(Self { groups, names: search.shape().names.clone() })
    }

    pub fn size(&self) -> usize {
        let names = self.names.iter().map(|(name, _)| CELL + name.len());
        self.groups.iter().map(|(_, text)| CELL + text.size()).chain(names).sum()
    }

    /// Each group's text, from group 0.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(|(_, text)| string(text).unwrap_or_default())
    }

    fn get(&self, key: &Data) -> Result<&((i64, i64), Data), Fault> {
        let number = match key {
            Data::Str(key) => self.names.iter().find(|(name, _)| name == &**key).map(|named| named.1),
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
        Data::dict(self.names.iter().map(|(name, number)| (Data::text(name), self.text_or(*number, default))))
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

/// A match equals only itself.
impl PartialEq for Match {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Hash for Match {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl From<Match> for Data {
    fn from(found: Match) -> Self {
        Inner::Match(found).into()
    }
}
