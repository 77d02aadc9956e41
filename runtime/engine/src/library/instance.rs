//! Instances: the containers that are marked with a class, and the members of an `Enum`.

use std::hash::{DefaultHasher, Hash, Hasher};

use bactrian_graph::{Class, Enumeration, Family};

use super::error::unsupported;
use super::{Inner, inner};
use crate::fault::Fault;
use crate::{Data, Text};

/// A member of an `Enum`.
pub(super) struct Member {
    pub class: Text,
    /// As in [`Enumeration::base`].
    base: Text,
    pub name: Text,
    pub value: Data,
    /// Whether its class has its own `__str__` or `__repr__`.
    pub prints_itself: bool,
}

impl Member {
    /// From the operands of `Function::Member`.
    pub fn from_operands(args: &[&Data]) -> Result<Data, Fault> {
        match *args {
            // Objects do not count towards the depth of a value, so none may hold another.
            [Data::Str(class), Data::Str(base), Data::Str(name), value, prints_itself] if is_literal(value) => {
                let (class, base, name, value) = (class.clone(), base.clone(), name.clone(), value.clone());
                Ok(Inner::Member(Box::new(Self { class, base, name, value, prints_itself: prints_itself.is_true() }))
                    .into())
            }
            _ => Err(unsupported("this value of a member", "use a literal, or a tuple of them")),
        }
    }

    /// The member that has this value, or that this is.
    pub fn with_value(class: &Enumeration, data: &Data) -> Option<Data> {
        let wanted = Self::of(data).map_or(data, |member| &member.value);
        let (name, value) = class.members.iter().find(|(_, value)| Data::from(value) == *wanted)?;
        let member = Self {
            class: class.name.as_str().into(),
            base: class.base.as_str().into(),
            name: name.as_str().into(),
            value: value.into(),
            prints_itself: false,
        };
        Some(Inner::Member(Box::new(member)).into())
    }

    pub fn of(data: &Data) -> Option<&Self> {
        if let Some(Inner::Member(member)) = inner(data) { Some(member) } else { None }
    }

    /// Its value, if it is also an instance of that value's class.
    pub fn mixed_in(&self) -> Option<&Data> {
        (&*self.base != "Enum").then_some(&self.value)
    }

    pub fn attribute(&self, name: &str) -> Option<Data> {
        match name {
            "name" => Some(Data::Str(self.name.clone())),
            "value" => Some(self.value.clone()),
            _ => None,
        }
    }

    /// Whether `str` gives its value, and not its name.
    pub fn shows_value(&self) -> bool {
        matches!(&*self.base, "IntEnum" | "StrEnum")
    }
}

fn is_literal(data: &Data) -> bool {
    match data {
        Data::Tuple(items) => data.depth() < 4 && items.data().all(is_literal),
        _ => data.depth() == 0 && data.as_object().is_none(),
    }
}

/// A member of an `IntEnum` or the like as its value, and anything else as it is.
#[inline]
pub(super) fn unmixed(data: &Data) -> &Data {
    Member::of(data).and_then(Member::mixed_in).unwrap_or(data)
}

/// Python's `==`, where at least one is a member.
pub(super) fn equal_members(a: &Data, b: &Data) -> bool {
    match (Member::of(unmixed(a)), Member::of(unmixed(b))) {
        (Some(a), Some(b)) => *a.class == *b.class && *a.name == *b.name,
        (None, None) => unmixed(a) == unmixed(b),
        _ => false,
    }
}

/// `type(value).__name__`
pub(super) fn class_name(value: &Data) -> String {
    match (value, value.mark(), Member::of(value)) {
        (Data::Error(class, _), ..) => class.name(),
        (_, Some(class), _) => class.name.clone(),
        (.., Some(member)) => String::from(&*member.class),
        _ => value.class().into(),
    }
}

/// Whether its class is one with fields, as opposed to a kind of container.
pub(super) fn is_record(class: &Class) -> bool {
    use Family as F;
    matches!(class.traits.family, F::Model | F::Dataclass | F::SimpleNamespace | F::Object | F::Exception | F::Opaque)
}

/// The values of the fields that `==` and `<` compare.
pub(super) fn compared<'a>(class: &'a Class, instance: &'a Data) -> Vec<&'a Data> {
    let Data::Dict(fields) = instance else { return vec![] };
    match (&class.traits.compared, class.traits.family) {
        (_, Family::Object | Family::Exception | Family::Opaque) => fields.find(&Data::None).into_iter().collect(),
        (Some(names), _) => names.iter().filter_map(|name| fields.find(&Data::text(name))).collect(),
        (None, _) => class.traits.shown.iter().filter_map(|name| fields.find(&Data::text(name))).collect(),
    }
}

/// Python's `==` of two containers, if their classes make it differ from that of plain ones.
///
/// What the quarantine extracts has no mark, so a record still equals a plain dict of its fields.
pub(super) fn equal(a: &Data, b: &Data) -> Option<bool> {
    let (ours, theirs) = match (a.mark(), b.mark()) {
        (Some(ours), Some(theirs)) => (ours, theirs),
        (ours, theirs) => return ours.or(theirs).filter(|it| it.traits.family == Family::Deque).map(|_| false),
    };
    match (a, b, ours.traits.family, theirs.traits.family) {
        _ if (is_record(ours) || is_record(theirs)) && ours.name != theirs.name => Some(false),
        (_, _, Family::Dataclass | Family::Object | Family::Exception | Family::Opaque, _) => {
            Some(compared(ours, a) == compared(theirs, b))
        }
        (Data::Dict(a), Data::Dict(b), Family::OrderedDict, Family::OrderedDict) => Some(a.data().eq(b.data())),
        (Data::Dict(a), Data::Dict(b), Family::Counter, Family::Counter) => {
            let zero = Data::Int(0);
            Some(a.keys().chain(b.keys()).all(|key| a.find(key).unwrap_or(&zero) == b.find(key).unwrap_or(&zero)))
        }
        _ => None,
    }
}

/// The parts of a frozen instance or a `frozenset` that its hash covers. Anything else that is marked has none.
pub(super) fn hashed(data: &Data) -> Option<Vec<&Data>> {
    match (data, data.mark().filter(|class| class.traits.is_frozen)?) {
        (Data::Set(set), _) => Some(set.keys().collect()),
        (_, class) => Some(compared(class, data)),
    }
}

/// A hash that does not depend on the parts' order.
pub(super) fn hash(parts: Vec<&Data>) -> u64 {
    let of_part = |part: &Data| {
        let mut state = DefaultHasher::new();
        part.hash(&mut state);
        state.finish()
    };
    parts.into_iter().map(of_part).fold(0, u64::wrapping_add)
}

/// A field of a named tuple that an earlier plan made. The compiler turns those of the plan's own into positions.
pub(super) fn field(tuple: &Data, name: &str) -> Option<Data> {
    let position = tuple.mark()?.traits.shown.iter().position(|field| field == name)?;
    if let Data::Tuple(items) = tuple { items.data().nth(position).cloned() } else { None }
}
