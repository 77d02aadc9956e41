//! The functions that compute a new value, and how a plan spells each.
//!
//! None of them has a label rule: the engine labels every result as computed from everything in the arguments.

use crate::Literal;

/// A function that computes a new value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "Python's own names")]
pub enum Function {
    // The compiler emits these for syntax. The operators that also arrange containers are in `Op`.
    Divide,
    FloorDivide,
    Modulo,
    Power,
    Negate,
    Positive,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// `a is b`, where `b` is `True` or `False`
    IsBool,
    /// `str(value)`
    Str,
    /// `repr(value)`
    Repr,
    /// `format(value, spec)`
    Format,
    /// Strings, put together: an f-string.
    Concatenate,
    /// What `print` writes, from the operands `sep, end, values…`
    Line,
    /// `template.format(…)`, from the operands `template, list of positional, dict of named`
    FormatTemplate,
    /// `isinstance(value, …)`, from the value and each class's name as a string
    IsInstance,
    /// `datetime.now(tz)`, from what `Step::Now` gives and `tz` or `None`
    NowIn,
    /// `datetime.date()`
    DateOf,
}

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

/// Every function that a plan can call by name.
pub(crate) fn signatures() -> &'static [Signature] {
    &[]
}

/// The attributes of dates and the like, which `Op::Field` reads: class, attribute, and its type as an annotation.
pub(crate) const ATTRIBUTES: &[(&str, &str, &str)] = &[];
