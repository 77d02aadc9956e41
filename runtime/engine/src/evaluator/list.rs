//! Lists and tuples.

use std::sync::Arc;

use bactrian_label::{Influence, Label};

use super::contents::Contents;
use super::value::{Item, Value};
use crate::fault::{CELL, Fault, LIST, Room};
use crate::keys::push;
use crate::{Data, library};

/// The items of a list or a tuple.
#[derive(Clone)]
pub struct List {
    items: Vec<Item>,
    pub(super) contents: Contents,
    /// It is there while the list is a sum that has only been added to. Its summary is then just that of its items.
    picks: Option<Box<Picks>>,
}

/// For each item, what [`List::pick_items`] has joined to it. Each includes the next.
#[derive(Clone, Default)]
struct Picks(Vec<Influence>);

const _: () = assert!(size_of::<Item>() <= CELL);

impl Default for List {
    fn default() -> Self {
        Self::of_result(&Label::LITERAL, 0)
    }
}

impl List {
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    /// The items, with no labels.
    pub fn data(&self) -> impl DoubleEndedIterator<Item = &Data> + ExactSizeIterator + Clone {
        self.items.iter().map(|item| &item.value.data)
    }

    /// One item, with no label.
    pub(crate) fn at(&self, position: usize) -> Option<&Data> {
        Some(&self.items.get(position)?.value.data)
    }

    pub(super) fn of_result(own: &Label, capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), contents: Contents::new(own, LIST), picks: None }
    }

    /// A list of items that lacks whatever `absent` kept out.
    pub(super) fn lacking(absent: &Influence, items: impl IntoIterator<Item = Item>) -> Self {
        let mut list = Self::of(items);
        list.note_absence(absent);
        list
    }

    pub(super) fn of(items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        let items = items.into_iter();
        let mut list = Self::of_result(&Label::LITERAL, items.size_hint().0);
        for item in items {
            list.push(item.into());
        }
        list
    }

    pub(super) fn of_characters(text: &str, room: Room) -> Result<Self, Fault> {
        room.for_items(text.chars().count())?;
        Ok(Self::of(text.chars().map(|character| Value::literal(Data::text(character)))))
    }

    pub(super) fn items(&self) -> &[Item] {
        &self.items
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

    pub(super) fn push(&mut self, item: Item) {
        self.count(&item);
        push(&mut self.items, item);
    }

    #[inline]
    fn count(&mut self, item: &Item) {
        self.contents.labels.note_presence(&item.presence);
        self.contents.add(&item.value);
        self.contents.count_labels(item.label_bytes(self.items.last()));
    }

    pub(super) fn insert(&mut self, position: usize, item: Item) {
        self.picks = None;
        self.count(&item);
        self.items.insert(position.min(self.len()), item);
    }

    pub(super) fn remove(&mut self, position: usize) -> Option<Value> {
        if position >= self.len() {
            return None;
        }
        self.picks = None;
        self.contents.discount_labels(self.len());
        let value = self.items.remove(position).value;
        self.contents.discount(&value.data);
        if self.len() < self.items.capacity() / 2 {
            self.items.shrink_to_fit();
        }
        Some(value)
    }

    /// Changes one item in place.
    pub(super) fn change<T>(&mut self, position: usize, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
        self.picks = None;
        let given = self.contents.change(&mut self.items.get_mut(position)?.value, change);
        self.recount_labels(position);
        Some(given)
    }

    fn recount_labels(&mut self, position: usize) {
        let (item, previous) = (self.items.get(position), self.items.get(position.wrapping_sub(1)));
        self.contents.discount_labels(self.len());
        self.contents.count_labels(item.map_or(0, |item| item.label_bytes(previous)));
    }

    /// Notes that `+` has just made this list.
    pub(super) fn note_sum(&mut self) {
        self.picks = Some(Box::default());
    }

    pub(super) fn is_sum(&self) -> bool {
        self.picks.is_some()
    }

    /// Joins `by` to the label and the presence of each item, and tells how many it changed. It goes from the end, and
    /// stops at the first item that has had `by` from an earlier call, since all those before it had the same.
    pub(super) fn pick_items(&mut self, by: &Influence) -> usize {
        let (mut picks, mut all, mut changed) = (self.picks.take().unwrap_or_default(), by.clone(), 0);
        picks.0.resize(self.len(), Influence::NONE);
        for (had, item) in picks.0.iter_mut().zip(&mut self.items).rev() {
            all = had.join(&all);
            if all.is(had) {
                break;
            }
            *had = all.clone();
            item.presence.absorb(&all);
            item.value.label.absorb(&all.clone().into());
            changed += 1;
        }
        self.picks = Some(picks);
        for position in self.len() - changed..self.len() {
            self.recount_labels(position);
        }
        changed
    }

    pub(super) fn slice(&self, start: &Data, stop: &Data, step: &Data) -> Result<Arc<Self>, Fault> {
        let positions = library::positions(self.len(), start, stop, step)?;
        Ok(Arc::new(Self::lacking(self.absent(), positions.filter_map(|position| self.items.get(position).cloned()))))
    }

    pub(super) fn repeat(&self, times: i64, room: Room) -> Result<Arc<Self>, Fault> {
        let times = if self.items.is_empty() { 0 } else { usize::try_from(times).unwrap_or(0) };
        room.for_bytes(self.data().map(Data::size).fold(0, usize::saturating_add).saturating_mul(times))?;
        Ok(Arc::new(Self::lacking(self.absent(), (0..times).flat_map(|_| self.items.iter().cloned()))))
    }

    pub(super) fn reversed(&self) -> Self {
        Self::lacking(self.absent(), self.items.iter().rev().cloned())
    }

    /// One item for each of `count` targets. The target at `star` takes a list of the rest.
    pub(super) fn unpack(list: Arc<Self>, count: usize, star: Option<usize>) -> Result<Arc<Self>, Fault> {
        library::error::check_unpack(list.len(), count, star.is_some())?;
        let Some(star) = star else { return Ok(list) };
        let mut values = list.items.iter().map(|item| item.value.clone());
        let mut targets: Vec<_> = values.by_ref().take(star).collect();
        let rest = Self::of(values.by_ref().take(list.len() - count.saturating_sub(1)));
        targets.push(Value::literal(Data::List(Arc::new(rest))));
        Ok(Arc::new(Self::of(targets.into_iter().chain(values))))
    }

    /// The same items, taken in the order of these positions, which name each once.
    pub(super) fn reordered(self, order: impl IntoIterator<Item = usize>) -> Self {
        let mut items: Vec<_> = self.items.into_iter().map(Some).collect();
        let mut sorted = Vec::with_capacity(items.len());
        sorted.extend(order.into_iter().filter_map(|position| items.get_mut(position)?.take()));
        Self { items: sorted, contents: self.contents, picks: None }
    }
}
