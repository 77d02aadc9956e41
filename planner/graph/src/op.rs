//! Pure operations and mutations.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Class, Exception, Function};

/// A pure operation. All but `Compute` arrange or pick existing values, and have label rules of their own.
///
/// "Items" is any list, tuple, set, dict or string. What is an iterator or a view in CPython is a list here, so the
/// compiler allows those only where they are iterated at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    /// Computes a new value from everything in its operands.
    Compute(Function),
    /// `[a, b, …]`
    List,
    /// `(a, b, …)`
    Tuple,
    /// `{k: v, …}`, from the operands `k, v, …`
    Dict,
    /// An instance of a `BaseModel`, from the operands `name, value, …` of every field. It is a dict of the values, each
    /// converted to its field's type and checked.
    Construct(Arc<Class>),
    /// One list of all the operands' items: `list(a)`, `[*a, *b]`
    Chain,
    /// `tuple(items)`
    ToTuple,
    /// `set(items)`
    ToSet,
    /// One dict of all the operands, each a dict or items that are pairs: `dict(a)`, `{**a, **b}`
    ToDict,
    /// `value.copy()`
    Copy,
    /// The same container as an instance of this class. As for `Copy`, its items and its labels stay.
    Mark(Arc<Class>),
    /// `value[key]`
    Index,
    /// `value[start:stop:step]`, with `None` for what is left out
    Slice,
    /// `value.name`: a record's field, or an attribute of a date or the like
    Field(Arc<String>),
    /// `dict.get(key, default)`
    Get,
    /// `dict.keys()`
    Keys,
    /// `dict.values()`
    Values,
    /// `dict.items()`
    Items,
    /// `enumerate(items, start)`
    Enumerate,
    /// `zip(items, …)`
    Zip,
    /// `reversed(items)`
    Reversed,
    /// `sorted(items, reverse=…)`. With `keyed`, the items are tuples `(key, item)`, and the result has the items alone.
    Sorted {
        /// Whether each item comes with its key.
        keyed: bool,
    },
    /// `max(items)` or `min(items)`. A second operand is the default.
    Extreme {
        /// `max` rather than `min`.
        greatest: bool,
        /// As for `Sorted`.
        keyed: bool,
    },
    /// A list of exactly `count` values, from items. The one at `star` is a list of those left over.
    Unpack {
        /// How many targets there are.
        count: usize,
        /// Which of them is starred.
        star: Option<usize>,
    },
    /// `len(value)`
    Len,
    /// `bool(value)`
    Truth,
    /// `not value`
    Not,
    /// `value is None`
    IsNone,
    /// `item in container`, from the operands `item, container`
    In,
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a * b`
    Multiply,
    /// `a | b`
    Or,
    /// `a & b`
    And,
    /// `a ^ b`
    Xor,
    /// `ValueError(message)`, with one operand or none. With two, the first is the tuple of its arguments.
    Exception(Exception),
    /// Fails as an operation does, with no operands: `next` of nothing.
    Fail(Exception),
}

/// A change to a list, dict or set, with the method's arguments as its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mutation {
    /// `list.append(item)`
    Append,
    /// `list.extend(items)`
    Extend,
    /// `target += value`, for any type
    AddAssign {
        /// Another name could see a list change, so the run fails if the target turns out to be one.
        shared: bool,
    },
    /// `target[key] = value`
    SetItem,
    /// `dict.setdefault(key, default)`, which gives the key's value
    SetDefault,
    /// `list.insert(index, item)`
    Insert,
    /// `list.pop([index])` or `dict.pop(key[, default])`, which gives what it took out. `del` is this too.
    Pop,
    /// `list.remove(item)` or `set.remove(item)`
    Remove,
    /// `set.discard(item)`
    Discard,
    /// `set.add(item)`
    Add,
    /// `dict.update(other)` or `set.update(items)`
    Update,
    /// `target.clear()`
    Clear,
    /// Gives a list the items of another list: `sort` and `reverse`.
    Reorder,
}

impl Mutation {
    /// Whether, on a list, it only adds items at the end.
    pub fn only_appends(self) -> bool {
        matches!(self, Self::Append | Self::Extend | Self::AddAssign { .. })
    }
}
