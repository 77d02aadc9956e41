//! The tuples with named fields that the library gives.

use super::{Inner, inner};
use crate::Data;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    DecimalTuple,
    DefragResult,
    /// How a CSV text is laid out. It is no tuple in CPython.
    Dialect,
    IsoCalendarDate,
    LinearRegression,
    /// A block that `difflib` found in two sequences.
    MatchingBlock,
    ParseResult,
    SplitResult,
    StructTime,
}

impl Class {
    /// Its name as `repr` writes it, and its fields.
    pub fn layout(self) -> (&'static str, &'static str) {
        match self {
            Self::DecimalTuple => ("DecimalTuple", "sign digits exponent"),
            Self::DefragResult => ("DefragResult", "url fragment"),
            Self::Dialect => {
                ("Dialect", "delimiter quotechar escapechar doublequote skipinitialspace lineterminator quoting strict")
            }
            Self::IsoCalendarDate => ("datetime.IsoCalendarDate", "year week weekday"),
            Self::LinearRegression => ("LinearRegression", "slope intercept"),
            Self::MatchingBlock => ("Match", "a b size"),
            Self::ParseResult => ("ParseResult", "scheme netloc path params query fragment"),
            Self::SplitResult => ("SplitResult", "scheme netloc path query fragment"),
            Self::StructTime => {
                ("time.struct_time", "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst")
            }
        }
    }
}

pub(super) struct NamedTuple {
    pub class: Class,
    /// A plain tuple.
    pub tuple: Data,
}

impl NamedTuple {
    pub fn new(class: Class, values: impl IntoIterator<Item = Data>) -> Self {
        Self { class, tuple: Data::tuple(values) }
    }

    pub fn of(data: &Data) -> Option<&Self> {
        if let Some(Inner::Named(named)) = inner(data) { Some(named) } else { None }
    }

    pub fn fields(&self) -> impl Iterator<Item = (&'static str, &Data)> {
        let values = if let Data::Tuple(values) = &self.tuple { Some(values.data()) } else { None };
        self.class.layout().1.split(' ').zip(values.into_iter().flatten())
    }

    pub fn field(&self, name: &str) -> Option<&Data> {
        self.fields().find(|field| field.0 == name).map(|field| field.1)
    }
}

/// A named tuple as a plain one, and anything else as it is.
pub(super) fn plain(data: &Data) -> &Data {
    NamedTuple::of(data).map_or(data, |named| &named.tuple)
}

impl From<NamedTuple> for Data {
    fn from(named: NamedTuple) -> Self {
        Inner::Named(named).into()
    }
}
