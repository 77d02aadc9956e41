//! The part of JSONPath that contracts use: names, indexes and wildcards.
//!
//! With no filters and no descendant segments, a result is labelled in one walk, and what a path can match is known
//! before any data is.

pub(crate) use bactrian_label::{PathStep as Step, Position};
use serde_json::{Map, Value};

/// Parses `text`, which must start with `root`.
pub(crate) fn parse(root: &str, text: &str) -> Result<Vec<Step>, String> {
    let mut rest = text.strip_prefix(root).ok_or_else(|| format!("`{text}` must start with `{root}`"))?;
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = first_step(rest).ok_or_else(|| {
            format!("cannot read `{rest}` in `{text}`; a path is made of `.name`, `['name']`, `[0]` and `[*]`")
        })?;
        steps.push(step);
        rest = after;
    }
    Ok(steps)
}

fn first_step(text: &str) -> Option<(Step, &str)> {
    if let Some(rest) = text.strip_prefix(".*").or_else(|| text.strip_prefix("[*]")) {
        return Some((Step::Each, rest));
    }
    if let Some(text) = text.strip_prefix('.') {
        let end = text.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(text.len());
        let (name, rest) = text.split_at_checked(end)?;
        return (!name.is_empty()).then(|| (Step::Field(name.to_owned()), rest));
    }
    for (open, close) in [("['", "']"), ("[\"", "\"]")] {
        if let Some(text) = text.strip_prefix(open) {
            return text.split_once(close).map(|(name, rest)| (Step::Field(name.to_owned()), rest));
        }
    }
    let (index, rest) = text.strip_prefix('[')?.split_once(']')?;
    Some((Step::Index(index.parse().ok()?), rest))
}

/// What a path finds. Lists at its end are flattened.
#[derive(Default)]
pub(crate) struct Selection<'a> {
    pub(crate) values: Vec<&'a Value>,
    /// Something on the way was absent or null.
    pub(crate) absent: bool,
    /// Something on the way was not the container that the path expects.
    pub(crate) malformed: bool,
}

impl<'a> Selection<'a> {
    pub(crate) fn of(value: Option<&'a Value>, path: &[Step]) -> Self {
        let mut selection = Self::default();
        selection.add(value, path);
        selection
    }

    fn add(&mut self, value: Option<&'a Value>, path: &[Step]) {
        match (value, path) {
            (None | Some(Value::Null), _) => self.absent = true,
            (Some(Value::Array(items)), []) => items.iter().for_each(|item| self.add(Some(item), path)),
            (Some(value), []) => self.values.push(value),
            (Some(Value::Object(fields)), [Step::Field(name), rest @ ..]) => self.add(fields.get(name), rest),
            (Some(Value::Array(items)), [Step::Index(index), rest @ ..]) => self.add(items.get(*index), rest),
            (Some(Value::Array(items)), [Step::Each, rest @ ..]) => items.iter().for_each(|v| self.add(Some(v), rest)),
            (Some(Value::Object(map)), [Step::Each, rest @ ..]) => map.values().for_each(|v| self.add(Some(v), rest)),
            _ => self.malformed = true,
        }
    }
}

/// An argument, or a part of one: `args.message.to`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ArgPath {
    pub(crate) name: String,
    pub(crate) inside: Vec<Step>,
}

impl ArgPath {
    pub(crate) fn select<'a>(&self, args: &'a Map<String, Value>) -> Selection<'a> {
        Selection::of(args.get(&self.name), &self.inside)
    }

    /// Whether it takes in all of the argument, as `args.id` and `args.ids[*]` do.
    pub(crate) fn is_whole_argument(&self) -> bool {
        self.inside.iter().all(|step| *step == Step::Each)
    }
}

/// Every value in `value` that is no container.
pub(crate) fn scalars(value: &Value) -> Vec<&Value> {
    let (mut pending, mut found) = (vec![value], Vec::new());
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            scalar => found.push(scalar),
        }
    }
    found
}

/// The text of an id, a key or a name. The number 7 and the string "7" are the same id.
pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => {
            Some(number.as_f64().filter(|_| number.is_f64()).map_or(number.to_string(), |n| n.to_string()))
        }
        _ => None,
    }
}
