//! The faults that several operations share, in CPython's words.

use bactrian_graph::{Exception, Mutation};

use crate::Data;
use crate::fault::Fault;

pub(super) fn expected(class: &str, found: &Data) -> Fault {
    Fault::type_error(format!("must be {class}, not {}", found.class()))
}

pub fn raise(class: Exception, message: impl Into<String>) -> Fault {
    Fault::Raise(class, message.into())
}

pub fn no_attribute(value: &Data, name: &str) -> Fault {
    raise(Exception::AttributeError, format!("'{}' object has no attribute '{name}'", value.class()))
}

/// CPython has a meaning for this, and the plan language has none.
pub(super) fn unsupported(what: &str, instead: &str) -> Fault {
    Fault::Fatal(format!("the plan language does not support {what}; {instead}"))
}

/// A method of the library, called on what does not have it.
pub(super) fn no_method(value: &Data, method: impl std::fmt::Debug) -> Fault {
    let snake_case = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    no_attribute(value, &String::from_iter(format!("{method:?}").chars().flat_map(snake_case).skip(1)))
}

pub fn not_subscriptable(value: &Data) -> Fault {
    Fault::type_error(format!("'{}' object is not subscriptable", value.class()))
}

pub fn not_iterable(value: &Data) -> Fault {
    Fault::type_error(format!("'{}' object is not iterable", value.class()))
}

pub fn not_an_integer(value: &Data) -> Fault {
    Fault::type_error(format!("'{}' object cannot be interpreted as an integer", value.class()))
}

pub fn out_of_range(class: &str) -> Fault {
    raise(Exception::IndexError, format!("{class} index out of range"))
}

/// The fault of a change that this class of value does not have.
pub fn no_mutation(value: &Data, mutation: Mutation) -> Fault {
    match mutation {
        Mutation::SetItem => Fault::type_error(format!("'{}' object does not support item assignment", value.class())),
        _ => no_attribute(value, &format!("{mutation:?}").to_lowercase()),
    }
}

/// The fault of `set.pop()`, which no plan may rely on.
pub fn pop_from_set(length: usize) -> Fault {
    if length == 0 {
        return raise(Exception::KeyError, "'pop from an empty set'");
    }
    Fault::Fatal("`pop` takes an arbitrary item from a set; use `min` or `sorted`".into())
}

pub fn shared_list() -> Fault {
    Fault::Fatal("`+=` would change a list that has a second name; write `x = x + …`".into())
}

/// Checks that `length` items fit the `count` targets of an assignment, of which one may have a star.
pub fn check_unpack(length: usize, count: usize, has_star: bool) -> Result<(), Fault> {
    let (needed, least) = if has_star { (count.saturating_sub(1), "at least ") } else { (count, "") };
    if length < needed {
        return Err(Fault::value_error(format!(
            "not enough values to unpack (expected {least}{needed}, got {length})"
        )));
    }
    if length > count && !has_star {
        return Err(Fault::value_error(format!("too many values to unpack (expected {count})")));
    }
    Ok(())
}

pub fn not_a_pair(length: usize) -> Fault {
    Fault::value_error(format!("dictionary update sequence element has length {length}; 2 is required"))
}

pub fn not_a_name(key: &Data) -> Fault {
    Fault::type_error(format!("a key is a {}, not a str", key.class()))
}

pub fn no_extreme(greatest: bool) -> Fault {
    Fault::value_error(format!("{}() arg is an empty sequence", if greatest { "max" } else { "min" }))
}

/// Checks that `count` positions can be numbered from `first`.
pub fn check_positions(first: i64, count: usize) -> Result<(), Fault> {
    match first.checked_add_unsigned(count as u64) {
        Some(_) => Ok(()),
        None => Err(Fault::Fatal("a position does not fit in 64 bits".into())),
    }
}
