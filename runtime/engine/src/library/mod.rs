//! The pure functions of the plan language, with CPython 3.11's results and exceptions.
//!
//! Nothing here reads or sets a label: the engine labels each result. What cannot keep CPython's meaning is
//! `Fault::Fatal`.

mod buffer;
mod calendar;
mod call;
mod compare;
mod convert;
mod format;
mod json;
mod math;
mod number;
mod object;
mod operand;
mod operator;
mod probe;
mod re;
mod repr;
mod sequence;
mod string;
#[cfg(test)]
mod tests;
mod unicode;

pub use call::call;
pub use compare::less;
pub use convert::{convert, email, field_pattern};
pub use object::{Object, attribute};
pub use operator::arithmetic;
pub use probe::{probe, sample, spec_operands};
pub use repr::{repr, text};
pub use sequence::{index, positions, slice};
