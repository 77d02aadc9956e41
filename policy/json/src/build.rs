//! Making a document, from text or from anything else that `serde` reads.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::document::{Content, Document, Extent, Part, Span};
use crate::{JsonRef, Packed, View};

/// A document's indexes have 32 bits.
const MOST_BYTES: usize = u32::MAX as usize;
/// How many keys are remembered, for later records to share.
const RECENT_KEYS: usize = 128;
/// Up to this many keys, comparing each pair costs less than a set.
const FEW_KEYS: usize = 24;
/// A document with more values than this gives back the room that it did not need.
const MANY_VALUES: usize = 256;

/// Why a text gave no [`Packed`].
#[derive(Debug)]
pub enum ParseError {
    /// It would take more bytes than it may.
    TooLarge,
    /// It is not JSON.
    Invalid(serde_json::Error),
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => f.write_str("the value is too large"),
            Self::Invalid(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for ParseError {}

impl Packed {
    /// Reads JSON. It stops as soon as the document has more than `most_bytes`.
    pub fn parse(text: &str, most_bytes: usize) -> Result<Self, ParseError> {
        let (mut builder, mut parser) = (Builder::new(most_bytes), serde_json::Deserializer::from_str(text));
        match builder.next(0).deserialize(&mut parser).and_then(|()| parser.end()) {
            Ok(()) => Ok(builder.finish()),
            Err(_) if builder.is_full => Err(ParseError::TooLarge),
            Err(error) => Err(ParseError::Invalid(error)),
        }
    }

    /// A copy of a value, unless that would have more than `most_bytes`.
    pub fn of(value: &Value, most_bytes: usize) -> Option<Self> {
        let mut builder = Builder::new(most_bytes);
        builder.next(0).deserialize(value).ok()?;
        Some(builder.finish())
    }

    /// A string, unless it has more than `most_bytes`.
    pub fn string(text: &str, most_bytes: usize) -> Option<Self> {
        let mut builder = Builder::new(most_bytes);
        builder.next(0).visit_str::<serde_json::Error>(text).ok()?;
        Some(builder.finish())
    }

    /// A list of these values, unless it would have more than `most_bytes`.
    pub fn list(items: impl Iterator<Item = Value>, most_bytes: usize) -> Option<Self> {
        let mut builder = Builder::new(most_bytes);
        builder.next(0).visit_seq(serde::de::value::SeqDeserializer::<_, serde_json::Error>::new(items)).ok()?;
        Some(builder.finish())
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut builder = Builder::new(MOST_BYTES);
        builder.next(0).deserialize(deserializer)?;
        Ok(builder.finish())
    }
}

struct Builder {
    document: Document,
    /// Indexes of the document's keys, by their hash.
    recent: [u32; RECENT_KEYS],
    depth: usize,
    most_bytes: usize,
    is_full: bool,
}

impl Builder {
    fn new(most_bytes: usize) -> Self {
        let most_bytes = most_bytes.min(MOST_BYTES);
        Self { document: Document::default(), recent: [0; RECENT_KEYS], depth: 0, most_bytes, is_full: false }
    }

    fn finish(mut self) -> Packed {
        if self.document.parts.len() > MANY_VALUES {
            self.document.parts.shrink_to_fit();
            self.document.text.shrink_to_fit();
        }
        Packed { document: Arc::new(self.document), index: 0 }
    }

    #[inline]
    fn next(&mut self, key: u32) -> Next<'_> {
        Next { builder: self, key }
    }

    /// Everything is added after this check, so no length exceeds 32 bits.
    #[inline]
    fn make_room<E: Error>(&mut self, bytes: usize) -> Result<(), E> {
        self.is_full = self.document.bytes().saturating_add(bytes) > self.most_bytes;
        if self.is_full { Err(E::custom(ParseError::TooLarge)) } else { Ok(()) }
    }

    #[inline]
    fn add<E: Error>(&mut self, key: u32, content: Content) -> Result<(), E> {
        self.make_room(size_of::<Part>())?;
        self.document.parts.push(Part { key, content });
        Ok(())
    }

    #[inline]
    fn add_text<E: Error>(&mut self, text: &str) -> Result<Span, E> {
        self.make_room(text.len())?;
        let start = self.document.text.len() as u32;
        self.document.text.push_str(text);
        Ok(Span { start, end: self.document.text.len() as u32 })
    }

    /// Starts a container, and gives its index.
    #[inline]
    fn open<E: Error>(&mut self, key: u32) -> Result<u32, E> {
        self.depth += 1;
        self.document.depth = self.document.depth.max(self.depth);
        self.add(key, Content::Null)?;
        Ok(self.document.parts.len() as u32 - 1)
    }

    #[inline]
    fn close(&mut self, index: u32, count: u32, kind: fn(Extent) -> Content) {
        self.depth -= 1;
        let end = self.document.parts.len() as u32;
        if let Some(part) = self.document.parts.get_mut(index as usize) {
            part.content = kind(Extent { count, end });
        }
    }

    /// A label rule and a plan must not see two different senders in `{"from": "ann", "from": "eve"}`. So the record,
    /// which is the last thing added, is added anew without the repeats.
    fn merge_equal_keys<E: Error>(&mut self, key: u32, index: u32) -> Result<(), E> {
        let record = JsonRef { document: &self.document, index };
        let View::Record(fields) = record.view() else { return Ok(()) };
        let mut keys = fields.map(|(key, _)| key);
        let has_repeat = if keys.len() <= FEW_KEYS {
            keys.clone().enumerate().any(|(place, key)| keys.clone().take(place).any(|earlier| earlier == key))
        } else {
            let mut seen = HashSet::with_capacity(keys.len());
            keys.any(|key| !seen.insert(key))
        };
        if !has_repeat {
            return Ok(());
        }
        let merged = record.to_value();
        self.document.parts.truncate(index as usize);
        self.next(key).deserialize(merged).map_err(E::custom)
    }
}

/// Adds the next value, under this key.
struct Next<'a> {
    builder: &'a mut Builder,
    key: u32,
}

impl<'de> DeserializeSeed<'de> for Next<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Next<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.builder.add(self.key, Content::Null)
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<(), E> {
        self.builder.add(self.key, Content::Bool(truth))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.builder.add(self.key, Content::Unsigned(number.to_ne_bytes()))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.builder.add(self.key, Content::Signed(number.to_ne_bytes()))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.builder.document.has_large_float |= number >= u64::MAX as f64 || number <= i64::MIN as f64;
        self.builder.add(self.key, Content::Float(number.to_ne_bytes()))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let span = self.builder.add_text(text)?;
        self.builder.add(self.key, Content::Str(span))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (index, mut count) = (self.builder.open(self.key)?, 0);
        while items.next_element_seed(self.builder.next(0))?.is_some() {
            count += 1;
        }
        self.builder.close(index, count, Content::List);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (index, mut count) = (self.builder.open(self.key)?, 0);
        // Keys with different hashes differ, so most records need no other check.
        let (mut hashes, mut may_repeat) = (0_u128, false);
        while let Some((key, hash)) = fields.next_key_seed(Key(self.builder))? {
            may_repeat |= hashes & 1 << hash != 0;
            hashes |= 1 << hash;
            fields.next_value_seed(self.builder.next(key))?;
            count += 1;
        }
        self.builder.close(index, count, Content::Record);
        if may_repeat { self.builder.merge_equal_keys(self.key, index) } else { Ok(()) }
    }
}

/// Finds or adds a key. It gives the key's index, and a hash below [`RECENT_KEYS`].
struct Key<'a>(&'a mut Builder);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = (u32, usize);

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = (u32, usize);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<Self::Value, E> {
        let builder = self.0;
        let hash =
            key.bytes().fold(0_usize, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % RECENT_KEYS;
        let known = builder.recent.get(hash).copied().filter(|index| (*index as usize) < builder.document.keys.len());
        if let Some(index) = known.filter(|index| builder.document.key(*index) == key) {
            return Ok((index, hash));
        }
        let (span, index) = (builder.add_text(key)?, builder.document.keys.len() as u32);
        builder.document.keys.push(span);
        if let Some(recent) = builder.recent.get_mut(hash) {
            *recent = index;
        }
        Ok((index, hash))
    }
}
