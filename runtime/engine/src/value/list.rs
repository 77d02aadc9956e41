//! Lists and tuples.

use bactrian_policy::Label;

use super::summary::Summary;
use super::{Data, Value};

/// A value in a list, and what decided that it is there. A presence has no authors.
#[derive(Clone)]
pub struct Item {
    pub presence: Label,
    pub value: Value,
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self { presence: Label::default(), value }
    }
}

#[derive(Clone, Default)]
pub struct List {
    items: Vec<Item>,
    pub(super) summary: Summary,
}

impl List {
    pub(super) fn of_result(own: &Label, capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), summary: Summary::of_result(own) }
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The items with no labels, for computing a new value.
    pub fn data(&self) -> impl DoubleEndedIterator<Item = &Data> + ExactSizeIterator + Clone {
        self.items.iter().map(|item| &item.value.data)
    }

    pub fn absent(&self) -> &Label {
        &self.summary.absent
    }

    /// Notes that `why`, which has no authors, kept an item out.
    pub fn note_absence(&mut self, why: &Label) {
        self.summary.note_absence(why);
    }

    pub fn push(&mut self, item: Item) {
        self.insert(self.len(), item);
    }

    pub fn insert(&mut self, position: usize, item: Item) {
        self.summary.note_presence(&item.presence);
        self.summary.add(&item.value);
        self.items.insert(position.min(self.len()), item);
    }

    pub fn remove(&mut self, position: usize) -> Option<Value> {
        let value = (position < self.len()).then(|| self.items.remove(position).value)?;
        self.summary.remove(&value);
        Some(value)
    }

    /// Changes one item in place.
    pub fn change<T>(&mut self, position: usize, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
        let value = &mut self.items.get_mut(position)?.value;
        self.summary.remove(value);
        let given = change(value);
        self.summary.add(value);
        Some(given)
    }

    /// Adds all of `other`, whose own label is `label`. `why` decided that they are added.
    pub fn extend(&mut self, other: &Self, label: &Label, why: &Label) {
        let why = why.join(&label.influence());
        self.note_absence(&why.join(other.absent()));
        for Item { presence, value } in &other.items {
            self.push(Item { presence: presence.join(&why), value: value.clone().out_of(label) });
        }
    }

    /// The same items, taken in the order of these positions, which name each once.
    pub fn reordered(self, order: impl IntoIterator<Item = usize>) -> Self {
        let mut items: Vec<_> = self.items.into_iter().map(Some).collect();
        Self { items: order.into_iter().filter_map(|position| items.get_mut(position)?.take()).collect(), ..self }
    }

    /// A list of other items that lacks what this one lacks.
    pub fn with_items(&self, items: impl IntoIterator<Item = Item>) -> Self {
        let mut list = Self::from_iter(items);
        list.note_absence(self.absent());
        list
    }
}

impl<T: Into<Item>> FromIterator<T> for List {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = items.into_iter();
        let mut list = Self { items: Vec::with_capacity(items.size_hint().0), summary: Summary::default() };
        items.for_each(|item| list.push(item.into()));
        list
    }
}
