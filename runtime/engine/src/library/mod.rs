//! The pure functions of the plan language, with CPython 3.11's results and exceptions.
//!
//! Nothing here can read or set a label, since labels are private to the evaluator, which labels each result. What
//! cannot keep CPython's meaning is `Fault::Fatal`.

mod address;
mod binary;
mod buffer;
mod calendar;
mod call;
mod compare;
mod convert;
mod csv;
mod data;
mod decimal;
mod difflib;
mod dump;
mod email;
pub mod error;
mod exact;
mod exception;
pub mod fields;
mod float;
mod format;
mod fraction;
mod instance;
mod integer;
mod json;
mod math;
mod named;
mod number;
mod object;
mod operand;
mod operator;
mod path;
mod pretty;
mod probe;
mod quote;
mod re;
mod repr;
mod scan;
mod schema;
mod sequence;
mod sort;
mod statistics;
mod string;
#[cfg(test)]
mod tests;
mod text;
mod toml;
mod unicode;
mod url;
mod xml;

use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;

use self::address::Address;
use self::binary::digest::Digest;
use self::calendar::{Delta, Moment, Zone};
pub use self::call::call;
pub use self::convert::field_pattern;
use self::decimal::Decimal;
use self::difflib::Matcher;
use self::email::Message;
pub use self::exception::exception;
use self::named::NamedTuple;
pub use self::object::{attribute, mapping};
pub use self::operand::all_items;
pub use self::operator::arithmetic;
use self::path::PurePath;
pub use self::probe::{probe, sample, spec_operands};
use self::re::{Match, Pattern};
pub use self::repr::{missing_key, repr, text};
pub use self::sequence::{contains, index, len, position, positions, slice};
pub use self::sort::{extreme_position, sorted_positions};
use self::xml::Element;
use crate::Data;

/// A date, a `Decimal`, a path, a pattern or the like. None can be changed.
pub struct Object(Inner);

enum Inner {
    Address(Address),
    Bytes(Vec<u8>),
    Comparison(Box<Matcher>),
    Decimal(Decimal),
    Delta(Delta),
    Digest(Box<Digest>),
    Element(Box<Element>),
    /// In lowest terms.
    Fraction(BigRational),
    /// An `int` that does not fit in 64 bits with its sign.
    LargeInt(BigInt),
    Match(Match),
    Member(Box<instance::Member>),
    Message(Box<Message>),
    Moment(Moment),
    Named(NamedTuple),
    Path(PurePath),
    Pattern(Pattern),
    /// A `string.Template`.
    Template(String),
    Zone(Zone),
}

impl From<Inner> for Data {
    fn from(inner: Inner) -> Self {
        Self::Object(Arc::new(Object(inner)))
    }
}

fn inner(data: &Data) -> Option<&Inner> {
    if let Data::Object(object) = data { Some(&object.0) } else { None }
}
