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

pub(crate) use call::call;
pub(crate) use compare::less;
pub(crate) use convert::{convert, email, field_pattern};
pub(crate) use object::{Object, attribute};
pub(crate) use operator::arithmetic;
pub(crate) use probe::{probe, sample, spec_operands};
pub(crate) use repr::{repr, text};
pub(crate) use sequence::{index, positions, slice};
