//! Labelled values.
//!
//! A value's label also covers everything inside it, and is joined to a part when that part is taken out. So picking
//! a container costs the same whatever its size. The labels here are private to this module and the engine.

mod data;
mod json;
mod list;
mod summary;
mod table;

use bactrian_policy::Label;

pub use data::{CELL, Data};
pub use list::{Item, List};
use summary::Summary;
pub use table::Table;

/// Data, and its label. It has neither `Display` nor `Debug`, so it cannot reach a log.
#[derive(Clone)]
pub struct Value {
    pub data: Data,
    pub label: Label,
}

impl Value {
    pub fn new(data: Data, label: Label) -> Self {
        Self { data, label }
    }

    /// A value that the plan itself wrote.
    pub fn plain(data: Data) -> Self {
        Self::new(data, Label::default())
    }

    /// A new value, made from everything in `inputs`.
    pub fn computed<'a>(data: Data, inputs: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::new(data, Self::deep_of(inputs).computed())
    }

    /// The same value, which `by` selected.
    #[inline]
    pub fn picked(mut self, by: &Label) -> Self {
        self.pick(by);
        self
    }

    #[inline]
    pub fn pick(&mut self, by: &Label) {
        self.label.absorb_influence(by);
    }

    /// The same value, taken out of a container that has this label.
    #[inline]
    pub fn out_of(mut self, container: &Label) -> Self {
        self.label.absorb(container);
        self
    }

    /// What decided its type.
    pub fn kind(&self) -> Label {
        self.data.summary().map_or_else(|| self.label.clone(), |summary| self.label.join(&summary.own))
    }

    /// What decided its type, its length and the position of each item.
    pub fn shape(&self) -> Label {
        self.data.summary().map_or_else(|| self.label.clone(), |summary| self.label.join(&summary.shape))
    }

    /// What decided anything in it.
    pub fn deep(&self) -> Label {
        self.data.summary().map_or_else(|| self.label.clone(), |summary| self.label.join(&summary.deep))
    }

    /// The influence of [`shape`](Self::shape), without the work of joining authors.
    pub fn influence_on_shape(&self) -> Label {
        self.influence_with(|summary| &summary.shape)
    }

    /// Likewise, of [`deep`](Self::deep).
    pub fn influence_on_all(&self) -> Label {
        self.influence_with(|summary| &summary.deep)
    }

    fn influence_with(&self, part: impl FnOnce(&Summary) -> &Label) -> Label {
        let mut label = self.label.influence();
        self.data.summary().map(part).into_iter().for_each(|inside| label.absorb_influence(inside));
        label
    }

    pub fn deep_of<'a>(values: impl IntoIterator<Item = &'a Self>) -> Label {
        let mut all = Label::default();
        values.into_iter().for_each(|value| value.add_deep_to(&mut all));
        all
    }

    /// Joins [`deep`](Self::deep) to a label, in place.
    #[inline]
    pub fn add_deep_to(&self, label: &mut Label) {
        label.absorb(&self.label);
        if let Some(summary) = self.data.summary() {
            label.absorb(&summary.deep);
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown)
    }
}
