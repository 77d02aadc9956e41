//! What the compiler knows of a value before anything runs.

mod annotation;
mod field;
mod schema;

use std::sync::Arc;

use indexmap::IndexMap;

use super::signature::classes;
pub(crate) use field::literal_of_json;
pub use schema::ToolTypes;

/// A value's type, known from the plan and the tools' schemas alone. `Display` writes it as a Python annotation.
#[derive(Clone, PartialEq, derive_more::Display)]
#[display("{}", self.written(&mut 200))]
pub struct Type {
    /// The value is of one of these. With none, there is never a value.
    kinds: Arc<[Kind]>,
    size: usize,
    height: u8,
}

/// One member of a [`Type`].
#[derive(Clone, PartialEq)]
#[expect(missing_docs, reason = "Python's own names")]
pub enum Kind {
    Any,
    /// An immutable class that holds no other value, by its Python name.
    Plain(&'static str),
    /// One of these strings.
    Choice(Arc<[String]>),
    List(Type),
    Set(Type),
    Dict(Type, Type),
    Tuple(Arc<[Type]>),
    /// A tuple of any length.
    Row(Type),
    Record(Arc<Record>),
}

/// A dict whose keys a schema lists.
pub struct Record {
    /// By their keys.
    pub fields: IndexMap<String, Field>,
    /// The type under any other key, unless there can be none.
    pub others: Option<Type>,
    /// The type under any key.
    pub values: Type,
}

/// One field of a record.
pub struct Field {
    /// What it holds.
    pub ty: Type,
    /// Whether it is always there.
    pub required: bool,
}

/// Records nest without bound and share their parts, so they are never compared by content.
impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Past these a type is `Any`, so that each operation on one takes bounded time.
const LARGEST: usize = 64;
const WIDEST: usize = 12;

impl Type {
    fn union(kinds: Vec<Kind>) -> Self {
        let size = kinds.iter().map(Kind::size).sum();
        if size > LARGEST || kinds.len() > WIDEST {
            return Self::any();
        }
        Self { size, height: kinds.iter().map(Kind::height).max().unwrap_or(0), kinds: kinds.into() }
    }

    /// The type of what gives no value.
    pub fn never() -> Self {
        Self { kinds: Arc::default(), size: 0, height: 0 }
    }

    /// The type of what could be anything.
    pub fn any() -> Self {
        Kind::Any.into()
    }

    pub(crate) fn plain(class: &'static str) -> Self {
        Kind::Plain(class).into()
    }

    pub(crate) fn list(self) -> Self {
        Kind::List(self).into()
    }

    pub(crate) fn tuple(items: Vec<Self>) -> Self {
        if items.len() > WIDEST { Kind::Row(Self::all(items)) } else { Kind::Tuple(items.into()) }.into()
    }

    /// What the value could be.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// How many levels of a value, from the value itself down, could hold something mutable.
    pub(crate) fn height(&self) -> u8 {
        self.height
    }

    pub(crate) fn could_be(&self, class: &str) -> bool {
        self.kinds.iter().any(|kind| *kind == Kind::Any || kind.class() == class)
    }

    pub(crate) fn is(&self, class: &str) -> bool {
        !self.kinds.is_empty() && self.kinds.iter().all(|kind| kind.class() == class)
    }

    /// The type of a value of any of these types.
    pub fn all(types: impl IntoIterator<Item = Self>) -> Self {
        types.into_iter().fold(Self::never(), |all, next| all.or(&next))
    }

    /// The type of a value of either type. It equals `self` if that covers `other`.
    pub(crate) fn or(&self, other: &Self) -> Self {
        if self.kinds.is_empty() || other.kinds() == [Kind::Any] {
            return other.clone();
        }
        if other.kinds.is_empty() || self.kinds() == [Kind::Any] || self == other {
            return self.clone();
        }
        let mut kinds = self.kinds.to_vec();
        for new in other.kinds() {
            match kinds.iter_mut().find_map(|old| old.merge(new).map(|merged| (old, merged))) {
                Some((old, merged)) => *old = merged,
                None => kinds.push(new.clone()),
            }
        }
        Self::union(kinds)
    }

    /// The result of an operation on each kind, or `None` if it fails on all of them.
    pub fn map(&self, operation: impl FnMut(&Kind) -> Option<Self>) -> Option<Self> {
        let mut results = self.kinds.iter().filter_map(operation).peekable();
        (self.kinds.is_empty() || results.peek().is_some()).then(|| Self::all(results))
    }

    /// What iterating gives.
    pub fn items(&self) -> Option<Self> {
        self.map(Kind::items)
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self::union(vec![kind])
    }
}

impl Kind {
    /// The name of its Python class.
    pub fn class(&self) -> &'static str {
        match self {
            Self::Any => "Any",
            Self::Plain(class) => class,
            Self::Choice(_) => "str",
            Self::List(_) => "list",
            Self::Set(_) => "set",
            Self::Dict(..) | Self::Record(_) => "dict",
            Self::Tuple(_) | Self::Row(_) => "tuple",
        }
    }

    pub(crate) fn items(&self) -> Option<Type> {
        match self {
            Self::Any => Some(Type::any()),
            Self::Plain("str") | Self::Choice(_) | Self::Record(_) => Some(Type::plain("str")),
            Self::Plain(class) => classes::items(class).map(Type::parse),
            Self::List(item) | Self::Set(item) | Self::Row(item) | Self::Dict(item, _) => Some(item.clone()),
            Self::Tuple(items) => Some(Type::all(items.iter().cloned())),
        }
    }

    /// The types of a dict's keys and values.
    pub fn entries(&self) -> Option<(Type, Type)> {
        match self {
            Self::Any => Some((Type::any(), Type::any())),
            Self::Dict(key, value) => Some((key.clone(), value.clone())),
            Self::Record(record) => Some((Type::plain("str"), record.values.clone())),
            Self::Plain("Message" | "Element") => Some((Type::plain("str"), Type::plain("str"))),
            _ => None,
        }
    }

    /// One kind that covers both, if they are of one class.
    fn merge(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            _ if self.class() != other.class() => return None,
            (Self::Record(_), _) | (_, Self::Record(_)) => return None,
            (Self::List(a), Self::List(b)) => Self::List(a.or(b)),
            (Self::Set(a), Self::Set(b)) => Self::Set(a.or(b)),
            (Self::Dict(a, x), Self::Dict(b, y)) => Self::Dict(a.or(b), x.or(y)),
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::Tuple(a.iter().zip(b.iter()).map(|(a, b)| a.or(b)).collect())
            }
            (Self::Tuple(_) | Self::Row(_), _) => Self::Row(self.items()?.or(&other.items()?)),
            _ => Self::Plain(self.class()),
        })
    }

    fn size(&self) -> usize {
        1 + match self {
            Self::Any | Self::Plain(_) | Self::Choice(_) | Self::Record(_) => 0,
            Self::List(item) | Self::Set(item) | Self::Row(item) => item.size,
            Self::Dict(key, value) => key.size + value.size,
            Self::Tuple(items) => items.iter().map(|item| item.size).sum(),
        }
    }

    fn height(&self) -> u8 {
        let around = |inner: u8| if inner == 0 { 0 } else { inner.saturating_add(1) };
        match self {
            Self::Any => u8::MAX,
            Self::Plain(_) | Self::Choice(_) => 0,
            Self::Set(_) => 1,
            Self::List(inner) | Self::Dict(_, inner) => inner.height.saturating_add(1),
            Self::Record(record) => record.values.height.saturating_add(1),
            Self::Row(item) => around(item.height),
            Self::Tuple(items) => around(items.iter().map(|item| item.height).max().unwrap_or(0)),
        }
    }
}
