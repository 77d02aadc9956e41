//! The layout of a document, and reading it.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

/// A JSON value, which is all or a part of a shared document. Cheap to clone.
#[derive(Clone)]
pub struct Packed {
    pub(crate) document: Arc<Document>,
    pub(crate) index: u32,
}

#[derive(Default)]
pub(crate) struct Document {
    /// Every value, in the order of the text, so that a container's contents follow it.
    pub parts: Vec<Part>,
    /// Every string and key.
    pub text: String,
    /// Records mostly share their keys.
    pub keys: Vec<Span>,
    pub depth: usize,
    pub has_large_float: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// An index of [`Document::keys`], if the part is a record's field.
    pub key: u32,
    pub content: Content,
}

/// Numbers are kept as bytes, since their alignment would make each part half as large again.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Null,
    Bool(bool),
    Unsigned([u8; 8]),
    Signed([u8; 8]),
    Float([u8; 8]),
    Str(Span),
    List(Extent),
    Record(Extent),
}

/// A range of [`Document::text`].
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// How many items or fields the container has.
    pub count: u32,
    /// The index of the first part that is not inside it.
    pub end: u32,
}

impl Document {
    #[inline]
    fn part(&self, index: u32) -> Part {
        self.parts.get(index as usize).copied().unwrap_or(Part { key: 0, content: Content::Null })
    }

    #[inline]
    fn text(&self, Span { start, end }: Span) -> &str {
        self.text.get(start as usize..end as usize).unwrap_or_default()
    }

    #[inline]
    pub fn key(&self, key: u32) -> &str {
        self.keys.get(key as usize).map_or("", |span| self.text(*span))
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(self.parts.as_slice()) + self.text.len() + size_of_val(self.keys.as_slice())
    }
}

impl Packed {
    /// The value, to read.
    #[inline]
    pub fn root(&self) -> JsonRef<'_> {
        JsonRef { document: &self.document, index: self.index }
    }

    /// A value inside this one, which shares its document. `None` if `part` is of another document.
    pub fn share(&self, part: JsonRef<'_>) -> Option<Self> {
        std::ptr::eq(part.document, &*self.document)
            .then(|| Self { document: self.document.clone(), index: part.index })
    }

    /// The bytes that the whole document takes.
    pub fn bytes(&self) -> usize {
        self.document.bytes()
    }

    /// How many values the whole document has, containers included.
    pub fn values(&self) -> usize {
        self.document.parts.len()
    }

    /// How many containers deep the whole document is.
    pub fn depth(&self) -> usize {
        self.document.depth
    }

    /// Whether the whole document has a float beyond the 64-bit integers, which may be an integer that was rounded.
    pub fn has_large_float(&self) -> bool {
        self.document.has_large_float
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.root().to_value() == other.root().to_value()
    }
}

impl Eq for Packed {}

/// A value inside a [`Packed`].
#[derive(Clone, Copy)]
pub struct JsonRef<'a> {
    pub(crate) document: &'a Document,
    pub(crate) index: u32,
}

/// What a [`JsonRef`] is.
#[expect(missing_docs, reason = "these are the types of JSON")]
pub enum View<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Str(&'a str),
    List(Items<'a>),
    Record(Fields<'a>),
}

impl<'a> JsonRef<'a> {
    /// Its type and its content.
    #[inline]
    pub fn view(self) -> View<'a> {
        let Self { document, index } = self;
        let inside = |Extent { count, .. }| Items { document, next: index + 1, left: count };
        match document.part(index).content {
            Content::Null => View::Null,
            Content::Bool(truth) => View::Bool(truth),
            Content::Unsigned(bytes) => View::Number(u64::from_ne_bytes(bytes).into()),
            Content::Signed(bytes) => View::Number(i64::from_ne_bytes(bytes).into()),
            Content::Float(bytes) => Number::from_f64(f64::from_ne_bytes(bytes)).map_or(View::Null, View::Number),
            Content::Str(span) => View::Str(document.text(span)),
            Content::List(extent) => View::List(inside(extent)),
            Content::Record(extent) => View::Record(Fields(inside(extent))),
        }
    }

    /// The text of a string.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        if let View::Str(text) = self.view() { Some(text) } else { None }
    }

    /// Whether it is a list or a record.
    #[inline]
    pub fn is_container(self) -> bool {
        matches!(self.document.part(self.index).content, Content::List(_) | Content::Record(_))
    }

    /// A record's field.
    #[inline]
    pub fn get(self, name: &str) -> Option<Self> {
        let View::Record(mut fields) = self.view() else { return None };
        fields.find(|(key, _)| *key == name).map(|(_, field)| field)
    }

    /// What tells it from every other value in memory: the address of its document, and its place there.
    pub fn identity(self) -> (usize, u32) {
        (std::ptr::from_ref(self.document).addr(), self.index)
    }

    /// Shows `visit` each string and each key in it.
    pub fn each_text(self, visit: &mut impl FnMut(&'a str)) {
        match self.view() {
            View::Str(text) => visit(text),
            View::List(items) => items.for_each(|item| item.each_text(visit)),
            View::Record(fields) => {
                for (key, field) in fields {
                    visit(key);
                    field.each_text(visit);
                }
            }
            View::Null | View::Bool(_) | View::Number(_) => {}
        }
    }

    /// A copy in the usual form.
    pub fn to_value(self) -> Value {
        match self.view() {
            View::Null => Value::Null,
            View::Bool(truth) => truth.into(),
            View::Number(number) => number.into(),
            View::Str(text) => text.into(),
            View::List(items) => items.map(Self::to_value).collect(),
            View::Record(fields) => fields.map(|(key, field)| (key, field.to_value())).collect(),
        }
    }
}

/// The items of a list.
#[derive(Clone)]
pub struct Items<'a> {
    document: &'a Document,
    next: u32,
    left: u32,
}

impl<'a> Iterator for Items<'a> {
    type Item = JsonRef<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let index = self.next;
        self.next = match self.document.part(index).content {
            Content::List(extent) | Content::Record(extent) => extent.end,
            _ => index + 1,
        };
        Some(JsonRef { document: self.document, index })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Items<'_> {}

/// The keys and values of a record. No two keys are equal.
#[derive(Clone)]
pub struct Fields<'a>(Items<'a>);

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a str, JsonRef<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let field = self.0.next()?;
        Some((field.document.key(field.document.part(field.index).key), field))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Fields<'_> {}

impl Serialize for JsonRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.view() {
            View::Null => serializer.serialize_unit(),
            View::Bool(truth) => serializer.serialize_bool(truth),
            View::Number(number) => number.serialize(serializer),
            View::Str(text) => serializer.serialize_str(text),
            View::List(items) => serializer.collect_seq(items),
            View::Record(fields) => serializer.collect_map(fields),
        }
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.root().serialize(serializer)
    }
}
