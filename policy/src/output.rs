//! Turning what a tool returned into a value, with no character or digit lost.
//!
//! This is not trusted. A wrong value is one that the tool could have given, and is labelled as such.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::json_shape::JsonShape;
use crate::error::clip;
use crate::{BadResult, Parse, Tool};

/// How deeply a result may nest.
const MAX_DEPTH: usize = 100;

/// A tool's result, before it is read.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    /// A structured result.
    Json(Value),
    /// Text, to be read as the contract's `parse` and `empty` say.
    #[serde(rename = "string")]
    Text(String),
    /// Several texts, as an MCP server sends them: the items of a list, or else the lines of one text.
    Blocks(Vec<String>),
    /// Text in the journal of a run that took it for JSON wherever it parsed. A replay must get the same value.
    #[doc(hidden)]
    #[serde(rename = "text")]
    LooseText(String),
}

impl Output {
    /// The value, if it fits the contract and the schema of `tool`.
    pub(crate) fn checked_value(&self, tool: &Tool) -> Result<Cow<'_, Value>, BadResult> {
        let bad = |problem| BadResult(format!("the result of {} {problem}", tool.name()));
        let value = parse(tool, self).map_err(bad)?;
        if is_deeper_than(MAX_DEPTH, &value) {
            return Err(bad(format!("is nested more than {MAX_DEPTH} deep")));
        }
        if let Some(error) = tool.0.result_validator.as_ref().and_then(|schema| schema.validate(&value).err()) {
            let (path, problem) =
                (clip(&error.instance_path().to_string(), 80), clip(&error.masked().to_string(), 300));
            return Err(bad(format!("does not fit its schema at `${path}`: {problem}")));
        }
        Ok(value)
    }

    /// Whether it nests too deeply for [`Call::read`](crate::Call::read), which is also too deeply to be stored and read back.
    pub fn is_too_deep(&self) -> bool {
        matches!(self, Self::Json(value) if is_deeper_than(MAX_DEPTH, value))
    }
}

/// The content is private data, so this shows none.
impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Json(_)) { "Json(..)" } else { "Text(..)" })
    }
}

/// In valid JSON, a string or a number.
static TOKEN: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][-+.eE0-9]*"#));

/// The value, or what is wrong with the result.
fn parse<'a>(tool: &Tool, output: &'a Output) -> Result<Cow<'a, Value>, String> {
    let reader = Reader {
        parse: tool.contract().and_then(|contract| contract.parse),
        empty: tool.contract().and_then(|contract| contract.empty.as_deref()),
        shape: &tool.0.result_shape,
        has_schema: tool.returns().is_some(),
    };
    let reads_text = tool.contract().is_some_and(|contract| contract.reads_text());
    Ok(Cow::Owned(match output {
        Output::Text(text) => reader.text(text)?,
        Output::Blocks(blocks) => reader.blocks(blocks)?,
        Output::LooseText(text) => reader.loose_text(text)?,
        Output::Json(Value::String(text)) if reads_text => reader.text(text)?,
        Output::Json(value) => return Ok(Cow::Borrowed(value)),
    }))
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    parse: Option<Parse>,
    empty: Option<&'a str>,
    shape: &'a JsonShape,
    has_schema: bool,
}

impl Reader<'_> {
    fn text(self, text: &str) -> Result<Value, String> {
        let value = self.loose_text(text)?;
        // `1.10` may be a version and `null` a surname, so only a contract or a schema makes such text anything else.
        let is_described = self.parse.is_some() || (self.has_schema && *self.shape != JsonShape::Any);
        if !is_described && !value.is_array() && !value.is_object() {
            return Ok(text.into());
        }
        let was_json = !value.is_string() && self.parse != Some(Parse::Lines);
        if was_json && has_oversized_integer(text) {
            return Err("has an integer beyond 64 bits, which would be rounded; to get its digits, give the tool's \
                        contract `parse = \"text\"`"
                .into());
        }
        Ok(value)
    }

    /// Reads whatever parses as JSON, unless the contract or the schema says otherwise.
    fn loose_text(self, text: &str) -> Result<Value, String> {
        let content = text.strip_prefix('\u{feff}').unwrap_or(text);
        if self.means_empty(content) {
            return Ok(Value::Array(Vec::new()));
        }
        Ok(match self.parse {
            Some(Parse::Json) => serde_json::from_str(content).map_err(|error| format!("is not JSON: {error}"))?,
            Some(Parse::Lines) => content.lines().filter(|line| !line.trim().is_empty()).collect(),
            None if *self.shape != JsonShape::String => serde_json::from_str(content).unwrap_or_else(|_| text.into()),
            Some(Parse::Text) | None => text.into(),
        })
    }

    fn means_empty(self, text: &str) -> bool {
        self.empty.is_some_and(|empty| empty.trim() == text.trim())
    }

    /// Many servers send a list as one block for each item. Any other blocks are the lines of one text.
    fn blocks(self, blocks: &[String]) -> Result<Value, String> {
        let whole = self.text(&blocks.join("\n"));
        if matches!(self.parse, Some(Parse::Lines | Parse::Text)) || *self.shape == JsonShape::String {
            return whole;
        }
        let items = |shape| {
            let reader = Reader { empty: None, shape, ..self };
            blocks.iter().map(|block| reader.text(block)).collect::<Result<Vec<_>, _>>()
        };
        if let JsonShape::List(item) = self.shape {
            let is_whole_list = match &whole {
                // In a list of lists, `[1, 2]` is one item.
                Ok(Value::Array(found)) => !matches!(**item, JsonShape::List(_)) || found.iter().all(Value::is_array),
                _ => false,
            };
            return if is_whole_list { whole } else { items(item).map(Value::Array) };
        }
        if blocks.len() > 1 && blocks.iter().all(|block| is_container(block)) {
            return items(&JsonShape::Any).map(Value::Array);
        }
        whole
    }
}

fn is_container(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// Whether JSON has an integer that `serde_json` turns into a float.
fn has_oversized_integer(json: &str) -> bool {
    let Ok(token) = &*TOKEN else { return true };
    let mut integers =
        token.find_iter(json).map(|token| token.as_str()).filter(|it| !it.contains(['"', '.', 'e', 'E']));
    integers.any(|digits| digits.len() > 18 && digits.parse::<i64>().is_err() && digits.parse::<u64>().is_err())
}

fn is_deeper_than(limit: usize, value: &Value) -> bool {
    match value {
        Value::Array(items) => limit == 0 || items.iter().any(|item| is_deeper_than(limit - 1, item)),
        Value::Object(fields) => limit == 0 || fields.values().any(|field| is_deeper_than(limit - 1, field)),
        _ => false,
    }
}
