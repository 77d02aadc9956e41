//! A form: filled in field by field, validated, and reviewed before anything is sent.

use regex::Regex;
use rmcp::model::{ElicitationAction, ElicitationSchema};
use serde_json::{Map, Value};

use super::{UserAnswer, UserDialogue, field::FormField};
use crate::text::remark;

const MAX_FIELDS: usize = 100;

/// Words that stand for a secret, in prose and in `snake_case` or `camelCase` names.
const SECRET: &str = concat!(
    r"(?i)pass(word|wd|phrase|code)|secret|token|credential|(api|access|private|ssh|license).?key|card.?number",
    r"|credit.?card|(recovery|security|verification|one.time).?code|seed.?phrase",
    r"|(\b|_)(key|pin|pwd|otp|cvv|cvc|2fa)(\b|_)",
);

pub(super) async fn fill(dialogue: &UserDialogue<'_>, message: &str, schema: &ElicitationSchema) -> UserAnswer<Value> {
    let Some(fields) = fields(schema) else {
        tracing::warn!(server = dialogue.server, "declined a form that is too long or cannot be validated");
        return Err(ElicitationAction::Decline);
    };
    let mut text = dialogue.introduce("asks you to fill in a form", message);
    text.extend(fields.iter().map(|field| format!("  field: {}\n", field.title())));
    let asks_secret = |text: &str| Regex::new(SECRET).is_ok_and(|secret| secret.is_match(text));
    if asks_secret(message) || fields.iter().any(|field| asks_secret(&field.wording())) {
        text += "!! This form seems to ask for a password or key. A server must never do that in a form.\n";
    }
    text += "Nothing is sent until you have reviewed it. Type /decline or /cancel at any point.\n";
    dialogue.choose(&text, &["fill"]).await?;

    let mut values: Map<_, _> =
        fields.iter().filter_map(|field| Some((field.name.clone(), field.default()?))).collect();
    loop {
        let mut review = format!("This will go to server `{}`:\n", dialogue.server);
        for field in &fields {
            match ask(dialogue, field, values.get(&field.name)).await? {
                Some(value) => {
                    review += &format!("  {}: {}\n", field.title(), shown(&value));
                    values.insert(field.name.clone(), value);
                }
                None => drop(values.shift_remove(&field.name)),
            }
        }
        if dialogue.choose(&review, &["send", "edit"]).await? == "send" {
            return Ok(Value::Object(values));
        }
    }
}

fn fields(schema: &ElicitationSchema) -> Option<Vec<FormField>> {
    if schema.properties.len() > MAX_FIELDS {
        return None;
    }
    let mut properties: Vec<_> = schema.properties.iter().collect();
    properties.sort_by_key(|(name, _)| schema.property_order.iter().flatten().position(|other| other == *name));
    let required = |name: &String| schema.required.iter().flatten().any(|other| other == name);
    let fields = properties.into_iter();
    fields.map(|(name, property)| FormField::new(name, serde_json::to_value(property).ok()?, required(name))).collect()
}

/// Asks until the value is valid. An empty line keeps the `current` one.
async fn ask(dialogue: &UserDialogue<'_>, field: &FormField, current: Option<&Value>) -> UserAnswer<Option<Value>> {
    let optional = if field.required { "" } else { ", or /omit" };
    let kept = current.map(|value| format!(" [{}]", shown(value))).unwrap_or_default();
    let question = format!("  {} ({}{optional}){kept}: ", field.title(), field.hint());
    let mut prompt = field.help() + &question;
    loop {
        let value = match dialogue.read(&prompt).await?.as_str() {
            "" if current.is_some() => return Ok(current.cloned()),
            "" | "/omit" if !field.required => return Ok(None),
            "" | "/omit" => Err("this field is required".to_owned()),
            typed => field.parse(typed),
        };
        match value {
            Ok(value) => return Ok(Some(value)),
            Err(problem) => prompt = format!("  Not valid: {problem}\n{question}"),
        }
    }
}

/// A default or a choice is the server's text, so it is shown inert.
fn shown(value: &Value) -> String {
    remark(&value.to_string())
}
