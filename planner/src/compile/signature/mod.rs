//! How a plan calls each function of the library, and what it gives.

mod table;

use std::sync::{Arc, LazyLock};

use bactrian_graph::{Function, Literal};

/// How a plan calls a [`Function`].
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub function: Function,
    /// `abs`, `math.floor`, `date.fromisoformat`, `timezone.utc`; a method is `.upper`, whatever its receiver.
    pub name: &'static str,
    /// A method's receiver is not among these, and is the first operand. Each parameter is one operand.
    pub parameters: Vec<Parameter>,
    /// Whether further positional arguments follow as further operands.
    pub variadic: bool,
    /// Whether it is written with no call, as `math.pi` is.
    pub constant: bool,
    /// For a method, the classes that have it: `str`, `list`, `tuple`, `set`, `int`, `float`, `date`, `datetime`, …
    pub receivers: &'static [&'static str],
    /// The result's type as a Python annotation, such as `list[str]` or `Match | None`. `Any` where it varies.
    pub returns: &'static str,
    /// Whether CPython gives an iterator or a range where this gives a list.
    pub lazy: bool,
}

/// One parameter of a [`Signature`].
#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: &'static str,
    /// What the compiler passes when the call leaves it out. `None` makes it required.
    pub default: Option<Literal>,
    /// Whether it is iterated once, so that a generator or an iterator may be passed.
    pub iterated: bool,
}

impl Signature {
    /// Reads a row of the table.
    fn read(&(function, receivers, text): &table::Row) -> Self {
        let (call, returns) = text.split_once(" -> ").unwrap_or((text, "Any"));
        let (name, list) = call.trim_end_matches(')').split_once('(').unwrap_or((call, ""));
        let named = list.split(", ").filter(|parameter| !parameter.is_empty() && !parameter.starts_with('*'));
        let eager = match returns {
            "Iterator[int]" => "list[int]",
            "Iterator[Match]" => "list[Match]",
            _ => returns,
        };
        Self {
            function,
            name,
            parameters: named.map(Parameter::read).collect(),
            variadic: list.contains('*'),
            constant: name == call,
            receivers,
            returns: eager,
            lazy: eager != returns,
        }
    }
}

impl Parameter {
    fn read(text: &'static str) -> Self {
        let (name, default) = text.split_once('=').map_or((text, None), |(name, default)| (name, Some(default)));
        let default = default.map(|default| match (default, default.parse(), default.parse()) {
            ("None", ..) => Literal::None,
            ("True" | "False", ..) => Literal::Bool(default == "True"),
            (_, Ok(number), _) => Literal::Int(number),
            (_, _, Ok(number)) => Literal::Float(number),
            _ => Literal::Str(Arc::new(default.trim_matches('\'').to_owned())),
        });
        Self { name, default, iterated: name == "iterable" }
    }
}

/// Every function that a plan can call by name.
pub(crate) fn signatures() -> &'static [Signature] {
    static ALL: LazyLock<Vec<Signature>> = LazyLock::new(|| table::ROWS.iter().map(Signature::read).collect());
    &ALL
}

/// The attributes of dates and the like, which `Op::Field` reads: class, attribute, and its type as an annotation.
pub(crate) const ATTRIBUTES: &[(&str, &str, &str)] = &[
    ("date", "year", "int"),
    ("date", "month", "int"),
    ("date", "day", "int"),
    ("time", "hour", "int"),
    ("time", "minute", "int"),
    ("time", "second", "int"),
    ("time", "microsecond", "int"),
    ("time", "tzinfo", "timezone | None"),
    ("datetime", "year", "int"),
    ("datetime", "month", "int"),
    ("datetime", "day", "int"),
    ("datetime", "hour", "int"),
    ("datetime", "minute", "int"),
    ("datetime", "second", "int"),
    ("datetime", "microsecond", "int"),
    ("datetime", "tzinfo", "timezone | None"),
    ("timedelta", "days", "int"),
    ("timedelta", "seconds", "int"),
    ("timedelta", "microseconds", "int"),
    ("Pattern", "pattern", "str"),
];
