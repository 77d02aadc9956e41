//! Python names and literals, from whatever a schema holds.

use serde_json::Value;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// Whether a plan can write this as a variable, an attribute or a keyword argument.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with("__")
        && !KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// The words of a name in any style, in lower case: `calendarEvent` and `calendar-event` give the same two.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// `CalendarEvent`, from `calendar_event`.
pub(super) fn camel_case(name: &str) -> String {
    let capitalised = |word: &String| word.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest);
    words(name).iter().filter_map(capitalised).collect()
}

/// By the regular rules of English. A wrong guess only makes a name odd.
pub(super) fn singular(noun: &str) -> String {
    let endings = [("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ches", "ch"), ("ss", "ss"), ("us", "us"), ("s", "")];
    let stem = |(many, one)| noun.strip_suffix(many).map(|stem| format!("{stem}{one}"));
    endings.into_iter().find_map(stem).unwrap_or_else(|| noun.to_owned())
}

/// A string literal on one line, which Python and Lark read alike.
pub(super) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A JSON value as Python writes it.
pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(_) | Value::String(_) => value.to_string(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(literal), ", ")),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{}: {}", quoted(key), literal(value)));
            format!("{{{}}}", joined(entries, ", "))
        }
    }
}

pub(super) fn joined(parts: impl IntoIterator<Item = impl Into<String>>, separator: &str) -> String {
    parts.into_iter().map(Into::into).collect::<Vec<String>>().join(separator)
}
