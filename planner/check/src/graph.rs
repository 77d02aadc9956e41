//! Every value that a plan could make, and what each is made from.

use bactrian_graph::{Input, Literal, StepId};
use bactrian_policy::Tool;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use serde_json::Value as Json;

/// The most bytes in a constant, counting one for each item. A larger one counts as unknown.
const LARGEST_CONSTANT: usize = 2048;

/// A value, or a decision, which is a value with nothing but a label.
pub(crate) type Value = NodeIndex;

/// An edge leads from a value to one that it is made from.
pub(crate) struct Graph<'p>(pub DiGraph<Producer<'p>, Link<'p>>);

#[derive(Clone, Copy)]
pub(crate) enum Producer<'p> {
    /// It is what its links make it.
    Links,
    Literal(&'p Literal),
    /// A list or tuple, written out.
    Display,
    /// A name for `value`, which is not a variable itself.
    Variable {
        name: &'p str,
        step: StepId,
        value: Value,
    },
    /// What a tool returns.
    Result(StepId, &'p Tool),
    Input(&'p Input),
    /// What an extraction or a choice gives, or what a condition decides.
    Step(StepId),
    /// The failure of a call. Like the next two, it could be anything.
    Error(StepId),
    /// A variable of an earlier turn.
    Earlier(&'p str),
    /// Any value, in a plan that is too intricate to follow.
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) enum Link<'p> {
    /// It could be the other value.
    Is,
    /// It could be this part of the other value.
    Part(Selector<'p>),
    /// It could hold the other value here.
    Holds(Selector<'p>),
    /// It could hold the other value's items anywhere, or be computed from it if that has none.
    Rearranges,
    /// The other value had a say in which value it is.
    PickedBy,
    ComputedFrom,
}

/// One step into a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Selector<'p> {
    Field(&'p str),
    Position(usize),
    /// Any item, key or field.
    Item,
    /// The place of a dict's keys. Nothing asks for it by name.
    Keys,
    /// Its type, its length and which items it has, and none of its contents.
    Shape,
}

impl Selector<'_> {
    /// Whether taking this part could give what is held at `place`.
    pub fn reaches(self, place: Self) -> bool {
        match (self, place) {
            (Self::Shape, _) => false,
            // Unpacking a dict takes its keys by position.
            (Self::Item, _) | (_, Self::Item) | (Self::Position(_), Self::Keys) => true,
            _ => self == place,
        }
    }
}

/// `None`, an unbound variable, or a decision that nothing went into.
pub(crate) fn nothing() -> Value {
    Value::new(0)
}

impl<'p> Graph<'p> {
    pub fn new() -> Self {
        let mut graph = DiGraph::new();
        graph.add_node(Producer::Links);
        Self(graph)
    }

    pub fn add(&mut self, origin: Producer<'p>, links: impl IntoIterator<Item = (Link<'p>, Value)>) -> Value {
        let value = self.0.add_node(origin);
        links.into_iter().for_each(|(link, other)| self.link(value, link, other));
        value
    }

    pub fn link(&mut self, value: Value, link: Link<'p>, other: Value) {
        if other != nothing() || matches!(link, Link::ComputedFrom) {
            self.0.add_edge(value, other, link);
        }
    }

    pub fn join(&mut self, links: impl IntoIterator<Item = (Link<'p>, Value)>) -> Value {
        self.add(Producer::Links, links)
    }

    pub fn part(&mut self, value: Value, key: Selector<'p>) -> Value {
        self.join([(Link::Part(key), value)])
    }

    /// One decision that all of these went into.
    pub fn decision(&mut self, by: impl IntoIterator<Item = Value>) -> Value {
        let mut links = by.into_iter().filter(|&by| by != nothing()).map(|by| (Link::PickedBy, by)).peekable();
        if links.peek().is_some() { self.join(links) } else { nothing() }
    }

    pub fn name(&mut self, value: Value, name: &'p str, step: StepId) -> Value {
        self.add(Producer::Variable { name, step, value: self.unnamed(value) }, [(Link::Is, value)])
    }

    fn unnamed(&self, value: Value) -> Value {
        if let Producer::Variable { value, .. } = self.0[value] { value } else { value }
    }

    /// The part that this value leads to, as a key. `True`, `1.0` and `-1` could each stand for another.
    pub fn key(&self, value: Value) -> Selector<'p> {
        match self.0[self.unnamed(value)] {
            Producer::Literal(Literal::Str(name)) if name.len() <= LARGEST_CONSTANT => Selector::Field(name),
            Producer::Literal(Literal::Int(position)) => {
                usize::try_from(*position).map_or(Selector::Item, Selector::Position)
            }
            _ => Selector::Item,
        }
    }

    /// The value, if it is a scalar or a list of them that is the same in every run.
    pub fn constant(&self, value: Value) -> Option<Json> {
        let mut room = LARGEST_CONSTANT;
        let mut scalar = |value| {
            let Producer::Literal(literal) = self.0[self.unnamed(value)] else { return None };
            room = room.checked_sub(if let Literal::Str(text) = literal { text.len() + 1 } else { 1 })?;
            Some(match literal {
                Literal::None => Json::Null,
                Literal::Bool(truth) => (*truth).into(),
                Literal::Int(number) => (*number).into(),
                Literal::Float(number) => serde_json::Number::from_f64(*number)?.into(),
                Literal::Str(text) => text.as_str().into(),
            })
        };
        let value = self.unnamed(value);
        let Producer::Display = self.0[value] else { return scalar(value) };
        let mut items = self.0.edges(value).map(|edge| scalar(edge.target())).collect::<Option<Vec<_>>>()?;
        // The graph lists the newest edge first.
        items.reverse();
        Some(items.into())
    }
}
