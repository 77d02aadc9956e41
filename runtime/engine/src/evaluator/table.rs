//! Dicts and sets. Both keep their order of insertion.

use std::sync::Arc;

use bactrian_label::{Influence, Label, Texts};

use super::contents::Contents;
use super::value::{Item, Value};
use crate::Data;
use crate::fault::{CELL, TABLE};
use crate::keys::{Keys, push};

/// What an entry of a uniform table saves.
const LABELS_OF_ENTRY: usize = 2 * (CELL - size_of::<Data>());

/// The entries of a dict, or of a set, in which each value is `None`.
#[derive(Clone)]
pub struct Table {
    keys: Arc<Keys>,
    fields: Fields,
    pub(super) contents: Contents,
}

/// What each key leads to, at the key's position.
#[derive(Clone)]
enum Fields {
    /// Every part has one label, as in most records that a tool or the library gives. The first change ends this form.
    Uniform(Box<[Data]>, Texts),
    Each(Vec<Field>),
}

#[derive(Clone)]
struct Field {
    of_key: Label,
    item: Item,
}

impl Default for Table {
    fn default() -> Self {
        Self::of_result(&Label::LITERAL, 0)
    }
}

impl Table {
    pub(crate) fn len(&self) -> usize {
        self.keys.len()
    }

    /// The keys and values, with no labels.
    pub fn data(&self) -> impl DoubleEndedIterator<Item = (&Data, &Data)> + ExactSizeIterator + Clone {
        self.keys.iter().map(|(position, key)| (key, self.data_at(position).unwrap_or(&Data::None)))
    }

    /// The keys, with no labels.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &Data> {
        self.keys.iter().map(|(_, key)| key)
    }

    /// What a key leads to, with no label.
    pub(crate) fn find(&self, key: &Data) -> Option<&Data> {
        self.data_at(self.keys.position(key)?)
    }

    #[inline]
    pub(super) fn data_at(&self, position: usize) -> Option<&Data> {
        match &self.fields {
            Fields::Uniform(values, _) => values.get(position),
            Fields::Each(fields) => Some(&fields.get(position)?.item.value.data),
        }
    }

    pub(super) fn of_result(own: &Label, capacity: usize) -> Self {
        let (keys, fields) = (Keys::with_capacity(capacity).into(), Fields::Each(Vec::with_capacity(capacity)));
        Self { keys, fields, contents: Contents::new(own, TABLE) }
    }

    /// A table with one value for each key, all of which has this label.
    pub(super) fn uniform(label: &Label, keys: Arc<Keys>, values: Box<[Data]>) -> Self {
        let (mut contents, texts) = (Contents::new(label, TABLE), Texts::new(label, 2 * values.len()));
        for ((_, key), value) in keys.iter().zip(&values) {
            contents.count(key);
            contents.count(value);
            contents.size -= LABELS_OF_ENTRY;
            contents.labels.note_inside(value);
        }
        contents.count_labels(label.bytes_beyond(&Label::LITERAL));
        if !values.is_empty() {
            // All further texts would add nothing to the join of two.
            contents.labels.note_value(&Value::new(Data::None, texts.nth(0).join(&texts.nth(1))));
        }
        Self { keys, fields: Fields::Uniform(values, texts), contents }
    }

    /// Its keys, if they are just these strings, for another record to share.
    pub(super) fn keys_if<'a>(&self, names: impl ExactSizeIterator<Item = Option<&'a [u8]>>) -> Option<Arc<Keys>> {
        self.keys.are(names).then(|| self.keys.clone())
    }

    pub(super) fn entries(&self) -> impl ExactSizeIterator<Item = (Value, Item)> {
        self.keys.iter().map(|(position, key)| {
            let of_key = match &self.fields {
                Fields::Uniform(_, texts) => texts.nth(2 * position),
                Fields::Each(fields) => fields.get(position).map_or(Label::LITERAL, |field| field.of_key.clone()),
            };
            (Value::new(key.clone(), of_key), self.item_at(position).unwrap_or(Item::NONE))
        })
    }

    pub(super) fn get(&self, key: &Data) -> Option<Item> {
        self.item_at(self.keys.position(key)?)
    }

    /// Like [`get`](Self::get), without the presence.
    #[inline]
    pub(super) fn value(&self, key: &Data) -> Option<Value> {
        self.value_at(self.keys.position(key)?)
    }

    fn item_at(&self, position: usize) -> Option<Item> {
        let presence = match &self.fields {
            Fields::Uniform(_, texts) => texts.presence(),
            Fields::Each(fields) => fields.get(position)?.item.presence.clone(),
        };
        Some(Item { presence, value: self.value_at(position)? })
    }

    #[inline]
    fn value_at(&self, position: usize) -> Option<Value> {
        Some(match &self.fields {
            Fields::Uniform(values, texts) => match values.get(position)? {
                // A container of a result holds its label itself.
                data if data.contents().is_some() => Value::literal(data.clone()),
                data => Value::new(data.clone(), texts.nth(2 * position + 1)),
            },
            Fields::Each(fields) => fields.get(position)?.item.value.clone(),
        })
    }

    pub(super) fn has_lost_a_key(&self) -> bool {
        self.keys.has_lost
    }

    pub(super) fn clear(&mut self) {
        self.contents.mark = std::mem::take(self).contents.mark;
    }

    pub(super) fn absent(&self) -> &Influence {
        &self.contents.labels.absent
    }

    pub(super) fn note_absence(&mut self, why: &Influence) {
        self.contents.labels.note_absence(why);
    }

    /// Its parts, to be changed. Each entry then has labels of its own.
    #[inline]
    fn parts(&mut self) -> (&mut Arc<Keys>, &mut Vec<Field>, &mut Contents) {
        match self.fields {
            Fields::Each(ref mut fields) => (&mut self.keys, fields, &mut self.contents),
            Fields::Uniform(..) => {
                let fields = self.entries().map(|(key, item)| Field { of_key: key.label, item });
                self.fields = Fields::Each(fields.collect());
                self.contents.size = self.contents.size.saturating_add(self.len() * LABELS_OF_ENTRY);
                self.parts()
            }
        }
    }

    /// Adds a key that is hashable. If an equal key is there, that one stays, and takes the new value.
    pub(super) fn put(&mut self, key: Value, item: Item) {
        if let Some(position) = self.keys.position(&key.data) {
            self.note_absence(&item.presence);
            self.change_at(position, |old| *old = item.value);
            return;
        }
        let (keys, fields, contents) = self.parts();
        contents.labels.note_presence(&item.presence);
        contents.add(&item.value);
        contents.add(&key);
        Arc::make_mut(keys).push(key.data);
        push(fields, Field { of_key: key.label, item });
        contents.count_labels(label_bytes(fields, fields.len() - 1));
    }

    pub(super) fn remove(&mut self, key: &Data) -> Option<Value> {
        let position = self.keys.position(key)?;
        let (keys, fields, contents) = self.parts();
        let field = std::mem::replace(fields.get_mut(position)?, Field { of_key: Label::LITERAL, item: Item::NONE });
        contents.discount_labels(keys.len());
        contents.discount(&field.item.value.data);
        contents.discount(&Arc::make_mut(keys).remove(position, fields)?);
        Some(field.item.value)
    }

    /// Changes one value in place.
    pub(super) fn change<T>(&mut self, key: &Data, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
        self.change_at(self.keys.position(key)?, change)
    }

    fn change_at<T>(&mut self, position: usize, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
        let (keys, fields, contents) = self.parts();
        let given = contents.change(&mut fields.get_mut(position)?.item.value, change);
        contents.discount_labels(keys.len());
        contents.count_labels(label_bytes(fields, position));
        Some(given)
    }
}

fn label_bytes(fields: &[Field], position: usize) -> usize {
    let (Some(field), previous) = (fields.get(position), fields.get(position.wrapping_sub(1))) else { return 0 };
    let of_key = field.of_key.bytes_beyond(previous.map_or(&field.item.value.label, |previous| &previous.of_key));
    of_key + field.item.label_bytes(previous.map(|previous| &previous.item))
}
