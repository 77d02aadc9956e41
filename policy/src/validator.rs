//! Lets `jsonschema` check a result in its packed form, with no copy of it.

use std::borrow::Cow;

use bactrian_json::{Fields, Items, JsonRef, Packed, View};
use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object};
use serde_json::{Number, Value};

pub(crate) struct PackedForm;

#[derive(Clone, Copy)]
pub(crate) enum Instance<'a> {
    Value(JsonRef<'a>),
    /// A key, as `propertyNames` checks it.
    Key(&'a str),
}

impl<'a> Instance<'a> {
    pub(crate) fn of(value: &'a Packed) -> Self {
        Self::Value(value.root())
    }

    #[inline]
    fn view(self) -> View<'a> {
        match self {
            Self::Value(value) => value.view(),
            Self::Key(key) => View::Str(key),
        }
    }
}

impl Json for PackedForm {
    type Node<'a> = Instance<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    // A lookup is itself a pass over the keys.
    const KEYS_PER_LOOKUP: usize = 64;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>((): &mut (), key: &str, check: impl FnOnce(Instance<'_>) -> T) -> T {
        check(Instance::Key(key))
    }
}

impl<'a> Node<'a, PackedForm> for Instance<'a> {
    type Object = Fields<'a>;
    type Array = Items<'a>;
    type Number = Number;

    fn as_object(&self) -> Option<Fields<'a>> {
        if let View::Record(fields) = self.view() { Some(fields) } else { None }
    }

    fn as_array(&self) -> Option<Items<'a>> {
        if let View::List(items) = self.view() { Some(items) } else { None }
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        if let View::Str(text) = self.view() { Some(text.into()) } else { None }
    }

    fn as_number(&self) -> Option<Number> {
        if let View::Number(number) = self.view() { Some(number) } else { None }
    }

    fn as_boolean(&self) -> Option<bool> {
        if let View::Bool(truth) = self.view() { Some(truth) } else { None }
    }

    fn is_null(&self) -> bool {
        matches!(self.view(), View::Null)
    }

    fn json_type(&self) -> JsonType {
        match self.view() {
            View::Null => JsonType::Null,
            View::Bool(_) => JsonType::Boolean,
            View::Number(_) => JsonType::Number,
            View::Str(_) => JsonType::String,
            View::List(_) => JsonType::Array,
            View::Record(_) => JsonType::Object,
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(match *self {
            Self::Value(value) => value.to_value(),
            Self::Key(key) => key.into(),
        })
    }

    fn identity(&self) -> Option<NodeIdentity> {
        let (address, place) = match *self {
            Self::Value(value) => value.identity(),
            Self::Key(key) => (key.as_ptr().addr(), u32::MAX),
        };
        Some(NodeIdentity::tagged(address, place))
    }
}

type Member<'a, T> = (&'a str, T);

impl<'a> Object<'a, PackedForm> for Fields<'a> {
    type Node = Instance<'a>;
    type MemberName = &'a str;
    type MembersIter = std::iter::Map<Self, fn(Member<'a, JsonRef<'a>>) -> Member<'a, Instance<'a>>>;

    fn len(&self) -> usize {
        ExactSizeIterator::len(self)
    }

    fn get(&self, name: &String) -> Option<Instance<'a>> {
        self.clone().find(|(key, _)| key == name).map(|(_, field)| Instance::Value(field))
    }

    fn members(&self) -> Self::MembersIter {
        self.clone().map(|(key, field)| (key, Instance::Value(field)))
    }
}

impl<'a> Array<'a, PackedForm> for Items<'a> {
    type Node = Instance<'a>;
    type ElementsIter = std::iter::Map<Self, fn(JsonRef<'a>) -> Instance<'a>>;

    fn len(&self) -> usize {
        ExactSizeIterator::len(self)
    }

    fn elements(&self) -> Self::ElementsIter {
        self.clone().map(Instance::Value)
    }
}
