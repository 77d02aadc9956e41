//! What the library's classes have beside their methods. Types are written as Python annotations.

use bactrian_graph::{Function, Op};

/// The classes, their attributes, and the type of those.
const ATTRIBUTES: &[(&str, &str, &str)] = &[
    ("date datetime", "year month day", "int"),
    ("time datetime", "hour minute second microsecond fold", "int"),
    ("time datetime", "tzinfo", "timezone | None"),
    ("timedelta", "days seconds microseconds", "int"),
    ("timezone", "key", "str"),
    ("IsoCalendarDate", "year week weekday", "int"),
    ("struct_time", "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst", "int"),
    ("Pattern", "pattern", "str"),
    ("Pattern", "flags groups", "int"),
    ("Pattern", "groupindex", "dict[str, int]"),
    ("Match", "lastindex", "int | None"),
    ("Match", "lastgroup", "str | None"),
    ("Exception", "args", "tuple[Any, ...]"),
    ("Exception", "msg", "str"),
    ("Exception", "lineno colno pos", "int"),
    ("Fraction", "numerator denominator", "int"),
    ("DecimalTuple", "sign exponent", "int"),
    ("DecimalTuple", "digits", "tuple[int, ...]"),
    ("LinearRegression", "slope intercept", "float"),
    ("MatchingBlock", "a b size", "int"),
    ("Path", "name stem suffix root anchor drive", "str"),
    ("Path", "suffixes", "list[str]"),
    ("Path", "parts", "tuple[str, ...]"),
    ("Path", "parent", "Path"),
    ("Path", "parents", "tuple[Path, ...]"),
    ("ParseResult SplitResult", "scheme netloc path query fragment", "str"),
    ("ParseResult", "params", "str"),
    ("ParseResult SplitResult", "hostname username password", "str | None"),
    ("ParseResult SplitResult", "port", "int | None"),
    ("DefragResult", "url fragment", "str"),
    ("Dialect", "delimiter quotechar lineterminator", "str"),
    ("Dialect", "doublequote skipinitialspace", "bool"),
    ("Element", "tag", "str"),
    ("Element", "text tail", "str | None"),
    ("Element", "attrib", "dict[str, str]"),
    ("Template", "template", "str"),
    (
        "IPAddress IPNetwork",
        "is_private is_global is_loopback is_link_local is_multicast is_reserved is_unspecified",
        "bool",
    ),
    ("IPAddress IPNetwork", "version max_prefixlen", "int"),
    ("IPAddress IPNetwork", "compressed", "str"),
    ("IPNetwork", "prefixlen num_addresses", "int"),
    ("IPNetwork", "with_prefixlen", "str"),
    ("IPNetwork", "network_address broadcast_address netmask hostmask", "IPAddress"),
];

/// The named tuples, and the type of their items.
const TUPLES: &[(&str, &str)] = &[
    ("IsoCalendarDate struct_time MatchingBlock", "int"),
    ("ParseResult SplitResult DefragResult", "str"),
    ("LinearRegression", "float"),
    ("DecimalTuple", "int | tuple[int, ...]"),
];

/// The other classes that can be looped over.
const SERIES: &[(&str, &str)] =
    &[("bytes", "int"), ("Element", "Element"), ("IPNetwork", "IPAddress"), ("Message", "str")];

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// The attributes of a class, which `Op::Field` reads, and their types.
pub(crate) fn attributes(class: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = ATTRIBUTES.iter().filter(move |(classes, ..)| lists(classes, class));
    rows.flat_map(|(_, names, ty)| names.split(' ').map(|name| (name, *ty)))
}

/// The type of what a loop over a value of this class gives.
pub(crate) fn items(class: &str) -> Option<&'static str> {
    TUPLES.iter().chain(SERIES).find(|(classes, _)| lists(classes, class)).map(|(_, ty)| *ty)
}

/// The class that this one compares, slices and is sent as. The type of a computed number, such as a `sum`, is
/// `int | float` whatever its class, so those two also stand for a `Decimal` or a `Fraction`.
pub(crate) fn family(class: &str) -> &str {
    match class {
        "bool" | "int" | "float" | "Decimal" | "Fraction" => "number",
        _ if TUPLES.iter().any(|(classes, _)| lists(classes, class)) => "tuple",
        _ => class,
    }
}

/// Whether a value whose type says `class` may have a method of `owner`.
pub(crate) fn may_have_method_of(class: &str, owner: &str) -> bool {
    class == owner
        || family(class) == owner
        || matches!((class, owner), ("bool", "int") | ("int" | "float", "Decimal" | "Fraction"))
}

/// The type of an operator's result, where an operand is of a class that only the library has.
pub(crate) fn operator_result(op: &Op, a: &str, b: &str) -> Option<&'static str> {
    let are_numbers = family(a) == "number" && family(b) == "number" && !matches!(op, Op::Or | Op::And | Op::Xor);
    Some(match (op, a, b) {
        (_, "Decimal", _) | (_, _, "Decimal") if are_numbers => "Decimal",
        (_, "Fraction", _) | (_, _, "Fraction") if are_numbers => "Fraction | int | float",
        (Op::Compute(Function::Divide), "Path", "Path" | "str") | (Op::Compute(Function::Divide), "str", "Path") => {
            "Path"
        }
        // What could be anything is taken for a string.
        (Op::Add, "bytes", "bytes" | "str") | (Op::Add, "str", "bytes") => "bytes",
        (Op::Multiply, "bytes", "int") | (Op::Multiply, "int", "bytes") => "bytes",
        (Op::Add | Op::Subtract, "IPAddress", "int") => "IPAddress",
        (Op::Add, ..) if a != b && family(a) == "tuple" && family(b) == "tuple" => "tuple",
        _ => return None,
    })
}

/// What a method gives on a receiver of this class, where its signature says `returns`.
pub(crate) fn method_result(function: Function, class: &'static str, returns: &'static str) -> &'static str {
    match (class, returns) {
        _ if matches!(function, Function::Replace | Function::ReplaceFields) => class,
        _ if matches!(function, Function::Decode | Function::HexOf) => returns,
        ("bytes", "str") => "bytes",
        ("bytes", "list[str]") => "list[bytes]",
        ("bytes", "tuple[str, str, str]") => "tuple[bytes, bytes, bytes]",
        ("Element", "int") => "Element | None",
        ("Element", "list") => "list[Element]",
        ("Path", "Match | None") => "bool",
        _ => returns,
    }
}
