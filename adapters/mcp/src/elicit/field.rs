//! One field of a form: how it is described, and how a typed line becomes a valid value.

use jsonschema::Validator;
use serde_json::Value;

use crate::text::remark;

pub(super) struct FormField {
    pub name: String,
    pub required: bool,
    schema: Value,
    validator: Validator,
}

impl FormField {
    pub fn new(name: &str, schema: Value, required: bool) -> Option<Self> {
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).ok()?;
        Some(Self { name: name.to_owned(), required, schema, validator })
    }

    pub fn title(&self) -> String {
        remark(self.text("title").unwrap_or(&self.name))
    }

    /// All that the server wrote about this field.
    pub fn wording(&self) -> String {
        [Some(self.name.as_str()), self.text("title"), self.text("description")]
            .map(Option::unwrap_or_default)
            .join(" ")
    }

    pub fn default(&self) -> Option<Value> {
        self.schema.get("default").filter(|default| self.validator.is_valid(default)).cloned()
    }

    /// The lines to show above the question: its description and its numbered choices.
    pub fn help(&self) -> String {
        let description = self.text("description").map(|text| format!("  | {}\n", remark(text)));
        let choices = (1..).zip(self.choices()).map(|(n, (_, title))| format!("  | {n}. {}\n", remark(title)));
        description.into_iter().chain(choices).collect()
    }

    pub fn hint(&self) -> String {
        match self.text("type") {
            Some("array") => "numbers from the list, with commas".into(),
            _ if !self.choices().is_empty() => "a number from the list".into(),
            Some("boolean") => "yes or no".into(),
            Some("integer") => "a whole number".into(),
            Some("number") => "a number".into(),
            _ => remark(self.text("format").unwrap_or("text")),
        }
    }

    pub fn parse(&self, typed: &str) -> Result<Value, String> {
        let choices = self.choices();
        let pick = |typed: &str| {
            let index = typed.trim().parse::<usize>().ok()?.checked_sub(1)?;
            choices.get(index).map(|(value, _)| Value::from(*value))
        };
        let value = match self.text("type") {
            Some("array") => typed.split(',').map(pick).collect::<Option<Vec<_>>>().map(Value::Array),
            _ if !choices.is_empty() => pick(typed),
            Some("boolean") => match typed.to_lowercase().as_str() {
                "y" | "yes" | "true" => Some(true.into()),
                "n" | "no" | "false" => Some(false.into()),
                _ => None,
            },
            Some("integer" | "number") => typed.parse().ok().map(Value::Number),
            _ => Some(typed.into()),
        };
        let value = value.ok_or_else(|| format!("type {}", self.hint()))?;
        self.validator.validate(&value).map_err(|error| remark(&error.to_string()))?;
        Ok(value)
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.schema.get(key)?.as_str()
    }

    /// Each value that may be picked, with its title. The protocol has four ways to list them.
    fn choices(&self) -> Vec<(&str, &str)> {
        let schema = self.schema.get("items").unwrap_or(&self.schema);
        let list = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten();
        let mut titles = list("enumNames").filter_map(Value::as_str);
        let plain = list("enum").filter_map(Value::as_str).map(|value| (value, titles.next().unwrap_or(value)));
        let titled = list("oneOf").chain(list("anyOf"));
        plain.chain(titled.filter_map(|one| Some((one.get("const")?.as_str()?, one.get("title")?.as_str()?)))).collect()
    }
}
