//! The types that a planner is shown, as Python writes them.

use serde_json::Value;

/// A dict whose keys a schema lists.
#[derive(Default, PartialEq)]
pub(super) struct Record {
    pub name: String,
    pub description: String,
    pub fields: Vec<Field>,
}

/// A record's field, or a tool's argument or result.
#[derive(PartialEq)]
pub(super) struct Field {
    pub name: String,
    pub shape: Annotation,
    pub required: bool,
    /// Its description, and what its schema says that a Python type cannot.
    pub notes: String,
}

#[derive(Clone, PartialEq)]
pub(super) enum Annotation {
    /// `Any`, `None`, `bool`, `int`, `float` or `str`.
    Plain(&'static str),
    OneOf(Vec<Value>),
    List(Box<Annotation>),
    Tuple(Vec<Annotation>),
    Dict(Box<Annotation>),
    Union(Vec<Annotation>),
    /// By its place among the interface's records.
    Record(usize),
}

impl Annotation {
    pub const ANY: Self = Self::Plain("Any");
    pub const NONE: Self = Self::Plain("None");

    /// A value of any of these shapes.
    pub fn union(members: impl IntoIterator<Item = Self>) -> Self {
        let (mut shapes, mut values) = (vec![], vec![]);
        for member in members.into_iter().flat_map(Self::into_members) {
            match member {
                Self::OneOf(more) => values.extend(more),
                Self::Plain("Any") => return Self::ANY,
                _ if shapes.contains(&member) => {}
                _ => shapes.push(member),
            }
        }
        shapes.extend((!values.is_empty()).then_some(Self::OneOf(values)));
        shapes.sort_by_key(|shape| *shape == Self::NONE);
        if shapes.len() > 1 { Self::Union(shapes) } else { shapes.pop().unwrap_or(Self::ANY) }
    }

    fn into_members(self) -> Vec<Self> {
        if let Self::Union(members) = self { members } else { vec![self] }
    }

    /// `T`, if this is `T | None`.
    pub fn unless_none(&self) -> &Self {
        match self {
            Self::Union(members) if let [only, Self::Plain("None")] = members.as_slice() => only,
            _ => self,
        }
    }
}
