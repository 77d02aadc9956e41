//! How a plan calls each function of the library, and what it gives.

pub(crate) mod classes;
mod modules;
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
    /// How many arguments can be given by position.
    pub most_positional: usize,
    /// Whether it takes any keywords, as a dict that is its last operand.
    pub takes_other_names: bool,
    /// Whether it is written with no call, as `math.pi` is.
    pub constant: bool,
    /// A constant's value, if a literal can give it.
    pub value: Option<Literal>,
    /// For a method, the classes that have it: `str`, `list`, `tuple`, `set`, `int`, `float`, `date`, `datetime`, …
    pub receivers: &'static [&'static str],
    /// The result's type as a Python annotation, such as `list[str]` or `Match | None`. `Any` where it varies. If it is
    /// `lazy`, this is the type of its items.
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
    /// The functions that it takes, if it takes one. The operand is then that function's name.
    pub choices: Vec<&'static str>,
}

impl Signature {
    /// Reads a row of the table.
    fn read(&(function, receivers, text): &table::Row) -> Self {
        let (call, returns) = text.split_once(" -> ").unwrap_or((text, "Any"));
        let (name, list) = call.trim_end_matches(')').split_once('(').unwrap_or((call, ""));
        let words = || list.split(", ").filter(|word| !word.is_empty());
        let variadic = words().any(|word| word.len() > 1 && word.starts_with('*') && !word.starts_with("**"));
        let takes_other_names = list.contains("**");
        let items = returns.strip_prefix("Iterator[").and_then(|rest| rest.strip_suffix(']'));
        let positional = words().position(|word| word.starts_with('*')).filter(|_| !variadic);
        Self {
            function,
            name,
            parameters: words().filter(|word| !word.starts_with('*')).map(Parameter::read).collect(),
            variadic,
            most_positional: positional.unwrap_or(usize::MAX),
            takes_other_names,
            constant: name == call,
            value: None,
            receivers,
            returns: items.unwrap_or(returns),
            lazy: items.is_some(),
        }
    }

    fn of_value(name: &'static str, value: Literal) -> Self {
        Self { value: Some(value), ..Self::read(&(Function::Str, &[], name)) }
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
        let (name, choices) =
            name.split_once(':').map_or((name, vec![]), |(name, list)| (name, list.split('|').collect()));
        let iterated = name == "iterable" || name.ends_with("[]");
        Self { name: name.trim_end_matches("[]"), default, iterated, choices }
    }
}

/// Every function that a plan can call by name.
pub(crate) fn signatures() -> &'static [Signature] {
    static ALL: LazyLock<Vec<Signature>> = LazyLock::new(|| {
        let texts = modules::TEXTS.iter().map(|(name, text)| (*name, Literal::Str(Arc::new((*text).to_owned()))));
        let constants = texts.chain(modules::NUMBERS.iter().map(|(name, number)| (*name, Literal::Int(*number))));
        let functions = table::ROWS.iter().chain(modules::ROWS).map(Signature::read);
        functions.chain(constants.map(|(name, value)| Signature::of_value(name, value))).collect()
    });
    &ALL
}
