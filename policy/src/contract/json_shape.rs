//! The outline of a JSON Schema: enough to check a contract's paths, close a record and type it for Cedar.

mod read;

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum JsonShape {
    Any,
    Null,
    String,
    Integer,
    Number,
    Boolean,
    List(Box<JsonShape>),
    Record { fields: BTreeMap<String, Field>, open: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub(crate) shape: JsonShape,
    /// Always there, and never null.
    pub(crate) certain: bool,
}

impl JsonShape {
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &Field)> {
        let fields = if let Self::Record { fields, .. } = self { Some(fields) } else { None };
        fields.into_iter().flatten().map(|(name, field)| (name.as_str(), field))
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        if let Self::Record { fields, .. } = self { fields.get(name) } else { None }
    }

    pub(crate) fn is_closed(&self) -> bool {
        matches!(self, Self::Record { open: false, .. })
    }

    /// Refuses a key that a closed record does not list, at any depth.
    pub(crate) fn check_keys(&self, value: &Value) -> Result<(), String> {
        match (self, value) {
            (Self::List(shape), Value::Array(items)) => items.iter().try_for_each(|item| shape.check_keys(item)),
            (Self::Record { .. }, Value::Object(fields)) => {
                fields.iter().try_for_each(|(key, value)| match self.field(key) {
                    Some(field) => field.shape.check_keys(value),
                    None if self.is_closed() => Err(self.no_such(key)),
                    None => Ok(()),
                })
            }
            _ => Ok(()),
        }
    }
}
