//! What the library knows of a class, so that it can print, compare and test its instances.
//!
//! An instance is a dict, a list, a tuple or a set that is marked with its class. No label rule reads the mark.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Literal;

/// How a class's instances behave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    /// How they are printed.
    pub family: Family,
    /// The other names for which `isinstance` is true.
    pub ancestors: Vec<String>,
    /// The fields that are printed.
    pub shown: Vec<String>,
    /// The fields that are compared, if they are others.
    pub compared: Option<Vec<String>>,
    /// Whether they cannot change, and so can be keys.
    pub is_frozen: bool,
    /// Whether `<` compares their fields.
    pub is_ordered: bool,
    /// Whether the plan defines `__str__`, which the library cannot run.
    pub has_str: bool,
    /// Likewise for `__repr__`.
    pub has_repr: bool,
    /// The text of a `defaultdict`'s factory or a `deque`'s bound, where the plan's source tells it.
    pub setting: Option<String>,
}

/// The classes that are printed alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "Python's own names")]
pub enum Family {
    /// A plain dict, which has no mark.
    #[default]
    Dict,
    Model,
    Dataclass,
    NamedTuple,
    SimpleNamespace,
    /// A class with no base. Under the key `None` each instance has a number of its own.
    Object,
    /// Under the key `None` it has the built-in exception that is raised in its place.
    Exception,
    /// A function, or anything else that only the compiler gives a meaning.
    Opaque,
    Counter,
    DefaultDict,
    OrderedDict,
    Deque,
    FrozenSet,
}

/// A class that derives from `Enum`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Enumeration {
    /// Its name.
    pub name: Arc<String>,
    /// What else its members are: `Enum` for nothing, `mixed` for their values, and `IntEnum` or `StrEnum` for values
    /// that also print as such.
    pub base: Arc<String>,
    /// Each member's name and value.
    pub members: Vec<(Arc<String>, Literal)>,
}
