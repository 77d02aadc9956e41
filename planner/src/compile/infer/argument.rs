//! Checks the values given to a tool against its schema.

use std::collections::HashSet;

use bactrian_graph::{Literal, Op, Step, StepId};

use super::{Inference, describe};
use crate::compile::error::{Result, choices, refuse};
use crate::compile::types::{Kind, Record, Type};

impl Inference<'_> {
    pub(super) fn tool_arguments(&self, tool: &str, args: &[(String, StepId)]) -> Result<()> {
        let Some(record) = self.tools.arguments(tool) else { return Ok(()) };
        args.iter().try_for_each(|(name, arg)| self.entry(*arg, &record, name, &format!("`{name}` of `{tool}`")))
    }

    fn entry(&self, value: StepId, record: &Record, name: &str, what: &str) -> Result<()> {
        match (record.fields.get(name), &record.others) {
            // `None` stands for an optional argument that is left out.
            (Some(field), _) if !field.required && self.types.of(value).could_be("None") => Ok(()),
            (Some(field), _) => self.fit(value, &field.ty, what),
            (None, Some(others)) => self.fit(value, others, what),
            (None, None) => {
                let help = choices(name, "Its keys", record.fields.keys().map(String::as_str));
                refuse(self.draft[value].span, format!("{what} has no key `{name}`"), help)
            }
        }
    }

    fn fit(&self, value: StepId, wanted: &Type, what: &str) -> Result<()> {
        let (given, span) = (self.types.of(value), self.draft[value].span);
        let mut candidates = wanted.kinds().iter().filter(|want| given.kinds().iter().any(|have| overlaps(have, want)));
        let only = match (candidates.next(), candidates.next()) {
            (None, _) if !given.kinds().is_empty() && !wanted.kinds().is_empty() => {
                let help = match wanted {
                    _ if wanted.could_be("list") => "Put it in a list: `[value]`.",
                    _ if wanted.could_be("str") => {
                        "Give a text: one field of a record, an f-string, or `\", \".join(items)`."
                    }
                    _ if wanted.could_be("int") => {
                        "Give a number. `extract(instruction, data, float)` finds one in a text."
                    }
                    _ => "Give a value of that type.",
                };
                return refuse(span, format!("{what} must be {}, not {}", describe(wanted), describe(given)), help);
            }
            (Some(only), None) => only,
            _ => return Ok(()),
        };
        // Only what is written out is sure to have items.
        match (only, &self.draft[value].step) {
            (Kind::Choice(options), Step::Literal(Literal::Str(text))) if !options.contains(text) => refuse(
                span,
                format!("{what} cannot be {text:?}"),
                choices(text, "It is one of", options.iter().map(String::as_str)),
            ),
            (Kind::Plain("int"), Step::Literal(Literal::Float(number))) if number.fract() != 0.0 => {
                refuse(span, format!("{what} must be `int`, not `float`"), "Give a whole number.")
            }
            (Kind::List(item), Step::Apply(Op::List | Op::Tuple, items)) => {
                items.iter().try_for_each(|&value| self.fit(value, item, &format!("an item of {what}")))
            }
            (Kind::Record(record), Step::Apply(Op::Dict | Op::Construct(_), entries)) => {
                self.fit_record(value, entries, record, what)
            }
            _ => Ok(()),
        }
    }

    fn fit_record(&self, dict: StepId, entries: &[StepId], record: &Record, what: &str) -> Result<()> {
        let mut named = HashSet::new();
        // Of two entries with one key, the last counts.
        for &[key, value] in entries.as_chunks().0.iter().rev() {
            let Some(Literal::Str(name)) = self.draft.literal(key) else { return Ok(()) };
            if named.insert(name.as_str()) {
                let inner =
                    if record.fields.contains_key(&**name) { format!("`{name}` in {what}") } else { what.to_owned() };
                self.entry(value, record, name, &inner)?;
            }
        }
        match record.fields.iter().find(|(name, field)| field.required && !named.contains(name.as_str())) {
            Some((name, _)) => {
                let help = choices("", "Its keys", record.fields.keys().map(String::as_str));
                refuse(self.draft[dict].span, format!("{what} needs the key `{name}`"), help)
            }
            None => Ok(()),
        }
    }
}

/// Whether a value of one kind could, as JSON, be of the other.
fn overlaps(have: &Kind, want: &Kind) -> bool {
    let json = |kind: &Kind| match kind.class() {
        "int" | "float" | "Decimal" => "number",
        "list" | "tuple" | "set" => "array",
        "date" | "time" | "datetime" | "Path" | "IPAddress" | "IPNetwork" => "str",
        class => class,
    };
    json(have) == json(want) || [have, want].contains(&&Kind::Any)
}
