//! Spreads labels from their sources to a plan's uses.
//!
//! It first works back from each use to the parts of values that could reach it. Then it carries three marks forward
//! along those links. Each mark arrives at each part at most once, so loops need no further turns.

use std::collections::VecDeque;

use bactrian_graph::{Author, Literal};
use bactrian_planner::{Kind, ToolTypes, Type};
use bactrian_policy::{Policy, ResultStep, StaticLabel, Tool, Trust};
use indexmap::IndexSet;
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::graph::{Graph, Link, Producer, Selector, Value};

/// How deep inside a value its parts are told apart.
const LONGEST_PATH: usize = 6;

/// For each of a value's marks, one way by which it could have come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub written: Option<Trail>,
    pub steered: Option<Trail>,
    pub private: Option<Trail>,
    /// The part could be cut from a string or a date, which is computing: whoever steered that wrote it.
    cut: bool,
}

impl Marks {
    pub fn taint(&self) -> StaticLabel {
        let [untrusted_author, untrusted_influencer, private, _] = self.bits();
        StaticLabel { untrusted_author, untrusted_influencer, private }
    }

    pub fn trust(&self) -> Trust {
        match (self.written, self.steered) {
            (Some(_), _) => Trust::Untrusted,
            (None, Some(_)) => Trust::Influenced,
            (None, None) => Trust::Trusted,
        }
    }

    fn bits(&self) -> [bool; 4] {
        [self.written.is_some(), self.steered.is_some(), self.private.is_some(), self.cut]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Trail {
    pub source: Value,
    /// The place of its last stop in [`Spread::stops`], and how many it has made.
    last: u32,
    pub length: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Carry {
    Keeps,
    Picks,
    Computes,
}

pub(crate) struct Spread<'p> {
    /// Parts of values, in the order of their nodes in `parts`. A part counts all inside it, and the way to it.
    paths: IndexSet<(Value, Vec<Selector<'p>>)>,
    /// An edge leads from a part to one that it could come from.
    pub parts: DiGraph<Marks, Carry>,
    /// The variables and steps that trails have passed, each with the place of the stop before it.
    stops: Vec<(Value, u32)>,
    /// How many more links may be looked at while parts are still told apart.
    fuel: usize,
}

impl<'p> Spread<'p> {
    pub fn new(
        graph: &Graph<'p>,
        policy: &Policy,
        types: &ToolTypes,
        wanted: impl Iterator<Item = Value>,
        fuel: usize,
    ) -> Self {
        let mut spread = Self { paths: IndexSet::new(), parts: DiGraph::new(), stops: Vec::new(), fuel };
        for value in wanted {
            spread.part(value, Vec::new());
        }
        let mut next = 0;
        while let Some((value, path)) = spread.paths.get_index(next).cloned() {
            let part = NodeIndex::new(next);
            spread.parts[part] = own_marks(graph.0[value], policy, types, value, &path);
            for edge in graph.0.edges(value) {
                spread.fuel = spread.fuel.saturating_sub(1);
                spread.follow(part, &path, *edge.weight(), edge.target());
            }
            next += 1;
        }
        spread.carry(graph);
        spread
    }

    /// The node for the whole of a value that was wanted.
    pub fn whole(&self, value: Value) -> NodeIndex {
        NodeIndex::new(self.paths.get_index_of(&(value, Vec::new())).unwrap_or_default())
    }

    pub fn marks(&self, value: Value) -> Marks {
        self.parts[self.whole(value)]
    }

    /// The value that this is a part of.
    pub fn value(&self, part: NodeIndex) -> Value {
        self.paths.get_index(part.index()).map(|(value, _)| *value).unwrap_or_default()
    }

    /// A trail's stops, from the last.
    pub fn stops(&self, trail: Trail) -> impl Iterator<Item = Value> {
        let stop = |place: u32| self.stops.get(place as usize);
        let stops = std::iter::successors(stop(trail.last), move |(_, before)| stop(*before));
        stops.take(trail.length as usize).map(|(value, _)| *value)
    }

    fn part(&mut self, value: Value, path: Vec<Selector<'p>>) -> NodeIndex {
        match self.paths.insert_full((value, path)) {
            (_, true) => self.parts.add_node(Marks::default()),
            (known, false) => NodeIndex::new(known),
        }
    }

    /// Links the part at `path` of a value to what it could come from in `other`.
    fn follow(&mut self, part: NodeIndex, path: &[Selector<'p>], link: Link<'p>, other: Value) {
        let (mut carry, mut inner) = match (link, path) {
            (Link::PickedBy, _) => (Carry::Picks, Vec::new()),
            (Link::ComputedFrom, _) => (Carry::Computes, Vec::new()),
            (Link::Part(key), _) => (Carry::Keeps, [&[key], path].concat()),
            (Link::Holds(place), [key, rest @ ..]) if key.reaches(place) => (Carry::Keeps, rest.to_vec()),
            (Link::Holds(_), [_, ..]) => return,
            (Link::Rearranges, []) => (Carry::Keeps, vec![Selector::Item]),
            (Link::Rearranges, [_, rest @ ..]) if goes_inside(path) => {
                (Carry::Keeps, [&[Selector::Item], rest].concat())
            }
            (Link::Is | Link::Rearranges, _) | (Link::Holds(_), []) => (Carry::Keeps, path.to_vec()),
        };
        if inner.len() > LONGEST_PATH || self.fuel == 0 && !inner.is_empty() {
            (carry, inner) = (Carry::Computes, Vec::new());
            self.parts[part].cut = true;
        }
        self.parts[part].cut |= carry == Carry::Computes && goes_inside(path);
        let other = self.part(other, inner);
        self.parts.add_edge(part, other, carry);
    }

    /// Goes breadth first, so that trails are short.
    fn carry(&mut self, graph: &Graph) {
        let marked = |part: &NodeIndex| self.parts[*part].bits().contains(&true);
        let mut pending: VecDeque<_> = self.parts.node_indices().filter(marked).collect();
        while let Some(from) = pending.pop_front() {
            // A whole value is done with being cut: it has its authors.
            let is_inside = self.paths.get_index(from.index()).is_some_and(|(_, path)| !path.is_empty());
            let mut users = self.parts.neighbors_directed(from, Direction::Incoming).detach();
            while let Some((edge, to)) = users.next(&self.parts) {
                let (given, old, value) = (self.parts[from], self.parts[to], self.value(to));
                let (written, cut) = match self.parts[edge] {
                    Carry::Keeps => (given.written, given.cut && is_inside),
                    Carry::Picks => (None, false),
                    Carry::Computes => (given.written.or(given.steered), false),
                };
                let mut arrive =
                    |old: Option<Trail>, new: Option<Trail>| old.or_else(|| Some(self.pass(graph, new?, value)));
                let (steered, cut) = (arrive(old.steered, given.steered), old.cut || cut);
                let written = arrive(old.written, written).or(steered.filter(|_| cut));
                let new = Marks { written, steered, private: arrive(old.private, given.private), cut };
                if new.bits() != old.bits() {
                    self.parts[to] = new;
                    pending.push_back(to);
                }
            }
        }
    }

    fn pass(&mut self, graph: &Graph, trail: Trail, value: Value) -> Trail {
        if !matches!(graph.0[value], Producer::Variable { .. } | Producer::Step(_) | Producer::Result(..)) {
            return trail;
        }
        self.stops.push((value, trail.last));
        Trail { last: self.stops.len() as u32 - 1, length: trail.length + 1, ..trail }
    }
}

fn goes_inside(path: &[Selector]) -> bool {
    path.first().is_some_and(|key| *key != Selector::Shape)
}

/// The marks that a part has whatever it is linked to.
fn own_marks(origin: Producer, policy: &Policy, types: &ToolTypes, source: Value, path: &[Selector]) -> Marks {
    let (taint, cut) = match origin {
        Producer::Links | Producer::Display | Producer::Variable { .. } | Producer::Step(_) => {
            (StaticLabel::LITERAL, false)
        }
        Producer::Literal(literal) => (StaticLabel::LITERAL, *literal != Literal::None && goes_inside(path)),
        // If the user says that an effect of unknown outcome happened, it gives `None` with the label of an error.
        Producer::Result(_, tool) if tool.may_have_effect() && !goes_inside(path) => (StaticLabel::ALL, false),
        Producer::Result(_, tool) => returned(policy, tool, types, path),
        Producer::Input(input) => {
            let untrusted = input.author != Author::Trusted;
            let worst =
                StaticLabel { untrusted_author: untrusted, untrusted_influencer: untrusted, private: !input.public };
            (worst, goes_inside(path))
        }
        Producer::Error(_) | Producer::Earlier(_) | Producer::Unknown => (StaticLabel::ALL, false),
    };
    let trail = |has: bool| has.then_some(Trail { source, last: 0, length: 0 });
    let steered = trail(taint.untrusted_author || taint.untrusted_influencer);
    let written = trail(taint.untrusted_author).or(steered.filter(|_| cut));
    Marks { written, steered, private: trail(taint.private), cut }
}

/// What a part of a tool's result could be labelled with, and whether the path could lead into a scalar.
pub(crate) fn returned(policy: &Policy, tool: &Tool, types: &ToolTypes, path: &[Selector]) -> (StaticLabel, bool) {
    let (mut ty, mut keys, mut cut) = (types.result(tool.name()), Vec::new(), false);
    for key in path.iter().filter(|key| **key != Selector::Shape) {
        let name = if let Selector::Field(name) = key { Some(*name) } else { None };
        keys.push(name.map_or(ResultStep::Item, |name| ResultStep::Field(name.to_owned())));
        ty = Type::all(ty.kinds().iter().map(|kind| match kind {
            Kind::List(item) => item.clone(),
            Kind::Record(record) if let Some(field) = name.and_then(|name| record.fields.get(name)) => field.ty.clone(),
            Kind::Plain("None") => Type::never(),
            _ => {
                // JSON has no value with attributes, so taking a field never cuts.
                cut |= name.is_none();
                Type::any()
            }
        }));
    }
    // A list has no more to it than its items and the way to them, and the contract may speak only of those.
    while let [Kind::List(item)] = ty.kinds() {
        keys.push(ResultStep::Item);
        ty = item.clone();
    }
    (policy.may_return(tool, &keys), cut)
}
