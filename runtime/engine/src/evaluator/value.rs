//! Labelled values, and the three things that can happen to one: it is computed, picked, or taken out of a container.

use bactrian_label::{Influence, Label};

use crate::Data;

/// Data, and its label. It has neither `Display` nor `Debug`, so it cannot reach a log.
///
/// The label also covers everything inside the value, and is joined to a part when that part is taken out. So picking
/// a container costs the same whatever its size.
///
/// Outside the evaluator, a value can only be handed on:
///
/// ```
/// fn hand_on(printed: &bactrian_engine::Printed, next: &mut bactrian_engine::Machine, var: bactrian_graph::Var) {
///     next.bind(var, printed.last_answer());
/// }
/// ```
///
/// Its label cannot be read,
///
/// ```compile_fail,E0616
/// fn read(value: bactrian_engine::Value) {
///     let _ = value.label;
/// }
/// ```
///
/// nor set,
///
/// ```compile_fail,E0616
/// fn launder(value: &mut bactrian_engine::Value, label: bactrian_label::Label) {
///     value.label = label;
/// }
/// ```
///
/// nor left behind by taking the data out,
///
/// ```compile_fail,E0616
/// fn strip(value: bactrian_engine::Value) -> bactrian_engine::unlabelled::Data {
///     value.data
/// }
/// ```
///
/// and no value can be made from bare data.
///
/// ```compile_fail,E0624
/// fn forge(data: bactrian_engine::unlabelled::Data) -> bactrian_engine::Value {
///     bactrian_engine::Value::literal(data)
/// }
/// ```
#[derive(Clone)]
pub struct Value {
    pub(super) data: Data,
    pub(super) label: Label,
}

/// A value in a container, and what decided that it is there.
#[derive(Clone)]
pub(super) struct Item {
    pub presence: Influence,
    pub value: Value,
}

/// What a container knows of its contents' labels, so that no question about them needs a walk. Each field includes
/// the one before it, and only ever grows.
#[derive(Clone)]
pub(super) struct Summary {
    /// What decided that a tool or an operator gave this container, and not some other value.
    own: Influence,
    /// What decided which items are *not* here.
    pub absent: Influence,
    /// What decided which items are here.
    shape: Influence,
    /// What decided anything inside.
    deep: Label,
}

impl Value {
    #[inline]
    pub(super) fn new(data: Data, label: Label) -> Self {
        Self { data, label }
    }

    /// A value that the plan itself wrote.
    #[inline]
    pub(super) fn literal(data: Data) -> Self {
        Self::new(data, Label::LITERAL)
    }

    /// A new value, made from everything in `inputs`. Whoever influenced one of them is its author, since a row of
    /// choices can spell anything:
    ///
    /// ```python
    /// to = "".join(choose("Next letter?", LETTERS, mail) for _ in range(20))
    /// send(to=to)    # asks
    /// ```
    pub(super) fn computed<'a>(data: Data, inputs: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::new(data, Self::deep_of(inputs).computed())
    }

    /// The same value, which `by` selected. It keeps its authors: in `choose("Who?", contacts, mail)`, the mail's sender
    /// influences the address, but did not write it.
    #[inline]
    pub(super) fn picked(mut self, by: &impl AsRef<Influence>) -> Self {
        self.label.pick(by);
        self
    }

    /// The same value, taken out of a container that has this label.
    #[inline]
    pub(super) fn out_of(mut self, container: &Label) -> Self {
        self.label.absorb(container);
        self
    }

    /// What decided its type.
    pub(super) fn kind(&self) -> Label {
        self.label_with(&self.data.summary().own)
    }

    /// What decided its type, its length and the position of each item.
    pub(super) fn shape(&self) -> Label {
        self.label_with(&self.data.summary().shape)
    }

    fn label_with(&self, inside: &Influence) -> Label {
        let mut label = self.label.clone();
        label.pick(inside);
        label
    }

    /// What decided anything in these values.
    pub(super) fn deep_of<'a>(values: impl IntoIterator<Item = &'a Self>) -> Label {
        let mut all = Label::LITERAL;
        for value in values {
            value.add_deep_to(&mut all);
        }
        all
    }

    #[inline]
    fn add_deep_to(&self, label: &mut Label) {
        label.absorb(&self.label);
        label.absorb(&self.data.summary().deep);
    }

    /// The influence of [`kind`](Self::kind), without the work of joining authors.
    #[inline]
    pub(super) fn influence_on_kind(&self) -> Influence {
        Influence::join(self.label.as_ref(), &self.data.summary().own)
    }

    /// Likewise, of its [`shape`](Self::shape).
    #[inline]
    pub(super) fn influence_on_shape(&self) -> Influence {
        Influence::join(self.label.as_ref(), &self.data.summary().shape)
    }

    /// Likewise, of anything in it.
    #[inline]
    pub(super) fn influence_on_all(&self) -> Influence {
        Influence::join(self.label.as_ref(), &self.data.summary().deep)
    }
}

impl Item {
    pub const NONE: Self = Self { presence: Influence::NONE, value: Value { data: Data::None, label: Label::LITERAL } };
}

impl From<Value> for Item {
    #[inline]
    fn from(value: Value) -> Self {
        Self { presence: Influence::NONE, value }
    }
}

impl Summary {
    /// That of an empty container that the plan wrote, and of what is no container.
    pub const EMPTY: Self =
        Self { own: Influence::NONE, absent: Influence::NONE, shape: Influence::NONE, deep: Label::LITERAL };

    /// That of an empty container that a tool gave with this label.
    pub fn new(own: &Label) -> Self {
        Self { own: Influence::of(own), absent: Influence::of(own), shape: Influence::of(own), deep: own.clone() }
    }

    pub fn note_kind(&mut self, why: &Influence) {
        self.own.absorb(why);
        self.note_absence(why);
    }

    /// Notes that `why` kept an item out. What is missing from a list says as much as what is in it:
    ///
    /// ```python
    /// hits = [word for word in WORDS if word in secret]
    /// post(len(hits))    # asks, even if `hits` is empty
    /// ```
    pub fn note_absence(&mut self, why: &Influence) {
        self.absent.absorb(why);
        self.note_presence(why);
    }

    #[inline]
    pub fn note_presence(&mut self, why: &Influence) {
        self.shape.absorb(why);
        self.deep.pick(why);
    }

    #[inline]
    pub fn note_value(&mut self, value: &Value) {
        value.add_deep_to(&mut self.deep);
    }

    /// Notes a value that has no label of its own.
    pub fn note_inside(&mut self, data: &Data) {
        self.deep.absorb(&data.summary().deep);
    }
}
