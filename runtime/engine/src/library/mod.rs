//! The pure functions of the plan language, with CPython 3.11's results and exceptions.
//!
//! Nothing here can read or set a label, since labels are private to the evaluator, which labels each result. What
//! cannot keep CPython's meaning is `Fault::Fatal`.

mod buffer;
mod calendar;
mod call;
mod compare;
mod convert;
mod data;
pub mod error;
pub mod fields;
mod float;
mod format;
mod json;
mod math;
mod number;
mod object;
mod operand;
mod operator;
mod probe;
mod quote;
mod re;
mod repr;
mod scan;
mod schema;
mod sequence;
mod sort;
mod string;
#[cfg(test)]
mod tests;
mod unicode;

use std::sync::Arc;

use self::calendar::{Delta, Moment, Zone};
pub use self::call::call;
pub use self::convert::field_pattern;
pub use self::object::attribute;
pub use self::operator::arithmetic;
pub use self::probe::{probe, sample, spec_operands};
use self::re::{Match, Pattern};
pub use self::repr::{exception, missing_key, repr, text};
pub use self::sequence::{contains, index, len, position, positions, slice};
pub use self::sort::{extreme_position, sorted_positions};
use crate::Data;

/// A date, a duration, a pattern or the like.
#[derive(PartialEq, Hash)]
pub struct Object(Inner);

#[derive(PartialEq, Hash)]
enum Inner {
    Moment(Moment),
    Delta(Delta),
    Zone(Zone),
    Pattern(Pattern),
    Match(Match),
    /// An `int` from 2^63 up, which is most likely an id. It can be compared, printed and sent, but not computed with.
    LargeInt(u64),
}

impl From<Inner> for Data {
    fn from(inner: Inner) -> Self {
        Self::Object(Arc::new(Object(inner)))
    }
}

fn inner(data: &Data) -> Option<&Inner> {
    if let Data::Object(object) = data { Some(&object.0) } else { None }
}
