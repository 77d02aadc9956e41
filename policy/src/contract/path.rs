//! The part of JSONPath that contracts use: names, indexes and wildcards.
//!
//! With no filters and no descendant segments, a result is labelled in one walk, and what a path can match is known
//! before any data is.

use bactrian_json::Tree;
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
pub(crate) struct Selection<V> {
    pub(crate) values: Vec<V>,
    /// Something on the way was absent or null.
    pub(crate) absent: bool,
    /// Something on the way was not the container that the path expects.
    pub(crate) malformed: bool,
}

impl<V: Tree> Selection<V> {
    pub(crate) fn of(value: Option<V>, path: &[Step]) -> Self {
        let mut selection = Self { values: Vec::new(), absent: false, malformed: false };
        selection.add(value, path);
        selection
    }

    fn add(&mut self, value: Option<V>, path: &[Step]) {
        let Some(value) = value.filter(|value| !value.is_null()) else { return self.absent = true };
        match (path, value.items(), value.fields()) {
            ([], Some(items), _) => items.for_each(|item| self.add(Some(item), path)),
            ([], ..) => self.values.push(value),
            ([Step::Field(name), rest @ ..], _, Some(_)) => self.add(value.field(name), rest),
            ([Step::Index(index), rest @ ..], Some(mut items), _) => self.add(items.nth(*index), rest),
            ([Step::Each, rest @ ..], Some(items), _) => items.for_each(|item| self.add(Some(item), rest)),
            ([Step::Each, rest @ ..], _, Some(fields)) => fields.for_each(|field| self.add(Some(field), rest)),
            _ => self.malformed = true,
        }
    }

    pub(crate) fn map<T>(self, convert: impl FnMut(V) -> T) -> Selection<T> {
        Selection {
            values: self.values.into_iter().map(convert).collect(),
            absent: self.absent,
            malformed: self.malformed,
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
    pub(crate) fn select<'a>(&self, args: &'a Map<String, Value>) -> Selection<&'a Value> {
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
            Some(number.as_f64().filter(|_| number.is_f64()).map_or_else(|| number.to_string(), |n| n.to_string()))
        }
        _ => None,
    }
}
