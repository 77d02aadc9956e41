//! Following a path through JSON in either of its forms.

use serde_json::Value;

use crate::{JsonRef, View};

/// A reference to a JSON value.
pub trait Tree: Copy {
    /// Whether it is null.
    fn is_null(self) -> bool;

    /// The items, if it is a list.
    fn items(self) -> Option<impl Iterator<Item = Self>>;

    /// The values of the fields, if it is a record.
    fn fields(self) -> Option<impl Iterator<Item = Self>>;

    /// A record's field.
    fn field(self, name: &str) -> Option<Self>;
}

impl Tree for &Value {
    fn is_null(self) -> bool {
        matches!(self, Value::Null)
    }

    fn items(self) -> Option<impl Iterator<Item = Self>> {
        self.as_array().map(|items| items.iter())
    }

    fn fields(self) -> Option<impl Iterator<Item = Self>> {
        self.as_object().map(|fields| fields.values())
    }

    fn field(self, name: &str) -> Option<Self> {
        self.get(name)
    }
}

impl Tree for JsonRef<'_> {
    #[inline]
    fn is_null(self) -> bool {
        matches!(self.view(), View::Null)
    }

    #[inline]
    fn items(self) -> Option<impl Iterator<Item = Self>> {
        if let View::List(items) = self.view() { Some(items) } else { None }
    }

    #[inline]
    fn fields(self) -> Option<impl Iterator<Item = Self>> {
        if let View::Record(fields) = self.view() { Some(fields.map(|(_, field)| field)) } else { None }
    }

    #[inline]
    fn field(self, name: &str) -> Option<Self> {
        self.get(name)
    }
}
