//! JSON in which every part has a label.

use bactrian_json::Packed;
use serde_json::Value;

use crate::{Influence, Label, PathStep, Position};

/// An argument or a result, with its labels.
///
/// Each node's label is complete for that node. A container's own label covers only its being that container, and a
/// list's order, so one item does not taint its neighbours.
#[derive(Clone, PartialEq, derive_more::Debug)]
// The content is private data, so this shows none.
#[debug("Labelled {{ label: {:?}, .. }}", self.label)]
pub struct Labelled {
    /// The label of this node alone.
    pub label: Label,
    /// Its content.
    pub node: Node,
}

/// The content of a [`Labelled`].
#[derive(Clone, PartialEq)]
pub enum Node {
    /// Null, a Boolean, a number or a string.
    Scalar(Value),
    /// Items, each after what decided that it is there.
    List(Vec<(Influence, Labelled)>),
    /// Fields: the key, the label of the key and its presence, and the value.
    Record(Vec<(String, Label, Labelled)>),
    /// A list or a record of a result, all of whose parts have its label. It stands for what
    /// [`uniform`](Labelled::uniform) and [`note_texts`](Labelled::note_texts) would make of it. No argument has one.
    Packed(Packed),
}

impl Labelled {
    /// Gives every part of `value` the same label.
    pub fn uniform(label: &Label, value: Value) -> Self {
        let node = match value {
            Value::Array(items) => {
                let presence = Influence::of(label);
                Node::List(items.into_iter().map(|item| (presence.clone(), Self::uniform(label, item))).collect())
            }
            Value::Object(fields) => Node::Record(
                fields.into_iter().map(|(key, value)| (key, label.clone(), Self::uniform(label, value))).collect(),
            ),
            scalar => Node::Scalar(scalar),
        };
        Self { label: label.clone(), node }
    }

    /// The join of every label inside.
    pub fn deep(&self) -> Label {
        self.outside(&[])
    }

    /// The content, without its labels.
    pub fn to_json(&self) -> Value {
        match &self.node {
            Node::Scalar(value) => value.clone(),
            Node::Packed(value) => value.root().to_value(),
            Node::List(items) => items.iter().map(|(_, item)| item.to_json()).collect(),
            Node::Record(fields) => fields.iter().map(|(key, _, value)| (key.clone(), value.to_json())).collect(),
        }
    }

    /// The join of every label that is not at or below one of `paths`.
    pub fn outside(&self, paths: &[&[PathStep]]) -> Label {
        if paths.iter().any(|path| path.is_empty()) {
            return Label::LITERAL;
        }
        let mut label = self.label.clone();
        let below = |place: Position| paths.iter().filter_map(|path| place.follow(path)).collect::<Vec<_>>();
        match &self.node {
            Node::Scalar(_) | Node::Packed(_) => {}
            Node::List(items) => {
                for (index, (presence, item)) in items.iter().enumerate() {
                    label.pick(presence);
                    label.absorb(&item.outside(&below(Position::Index(index))));
                }
            }
            Node::Record(fields) => {
                for (key, key_label, field) in fields {
                    label.absorb(key_label);
                    label.absorb(&field.outside(&below(Position::Key(key))));
                }
            }
        }
        label
    }

    /// Shows `visit` each string and each key at or below `path`, with its label.
    pub fn each_text(&self, path: &[PathStep], visit: &mut impl FnMut(&str, &Label)) {
        match &self.node {
            Node::Scalar(Value::String(text)) if path.is_empty() => visit(text, &self.label),
            Node::Packed(value) => value.root().each_text(&mut |text| visit(text, &self.label)),
            Node::Scalar(_) => {}
            Node::List(items) => {
                for (index, (_, item)) in items.iter().enumerate() {
                    if let Some(rest) = Position::Index(index).descend(path) {
                        item.each_text(rest, visit);
                    }
                }
            }
            Node::Record(fields) => {
                for (key, label, field) in fields {
                    if path.is_empty() {
                        visit(key, label);
                    }
                    if let Some(rest) = Position::Key(key).descend(path) {
                        field.each_text(rest, visit);
                    }
                }
            }
        }
    }

    /// Shows `edit` each string at or below `path`.
    pub fn edit_text(&mut self, path: &[PathStep], edit: &mut impl FnMut(&mut String)) {
        match &mut self.node {
            Node::Scalar(Value::String(text)) if path.is_empty() => edit(text),
            Node::Scalar(_) | Node::Packed(_) => {}
            Node::List(items) => {
                for (index, (_, item)) in items.iter_mut().enumerate() {
                    if let Some(rest) = Position::Index(index).descend(path) {
                        item.edit_text(rest, edit);
                    }
                }
            }
            Node::Record(fields) => {
                for (key, _, value) in fields {
                    if let Some(rest) = Position::Key(key).descend(path) {
                        value.edit_text(rest, edit);
                    }
                }
            }
        }
    }

    /// Unfolds any container that is packed or was passed as a scalar, so that no walk misses the text inside it.
    pub fn unfold(&mut self) {
        match &mut self.node {
            Node::Scalar(value) if value.is_array() || value.is_object() => {
                *self = Self::uniform(&self.label, value.take());
            }
            Node::Packed(value) => *self = Self::uniform(&self.label, value.root().to_value()),
            Node::Scalar(_) => {}
            Node::List(items) => items.iter_mut().for_each(|(_, item)| item.unfold()),
            Node::Record(fields) => fields.iter_mut().for_each(|(_, _, value)| value.unfold()),
        }
    }

    /// Makes each scalar and each key of a result [a text of its own](Label::of_one_text).
    pub fn note_texts(&mut self) {
        match &mut self.node {
            Node::Scalar(_) => self.label.note_one_text(),
            Node::Packed(_) => {}
            Node::List(items) => items.iter_mut().for_each(|(_, item)| item.note_texts()),
            Node::Record(fields) => {
                for (_, key, value) in fields {
                    key.note_one_text();
                    value.note_texts();
                }
            }
        }
    }
}
