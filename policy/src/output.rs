//! Turning what a tool returned into a value, with no character or digit lost.
//!
//! This is not trusted. A wrong value is one that the tool could have given, and is labelled as such.

use std::fmt;
use std::sync::LazyLock;

use bactrian_json::{JsonRef, Packed, ParseError, Tree, View};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::compiled::CompiledContract;
use crate::contract::json_shape::JsonShape;
use crate::contract::path::Step;
use crate::error::clip;
use crate::validator::Instance;
use crate::{BadResult, Parse, Tool};

/// How deeply a result may nest.
const MAX_DEPTH: usize = 100;
/// About the most that labelling takes for each value, where a contract labels items one by one.
const LABEL_BYTES: usize = 256;

/// A tool's result, before it is read.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    /// A structured result.
    #[serde(skip_deserializing)]
    Json(Value),
    /// The same in a compact form, which takes a sixth of the memory. Deserialise a large result straight into it.
    #[serde(rename = "json")]
    Packed(Packed),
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
    /// A structured result, from anything that `serde` writes as JSON.
    pub fn of(value: &impl Serialize) -> Result<Self, serde_json::Error> {
        match Packed::parse(&serde_json::to_string(value)?, usize::MAX) {
            Ok(packed) if !packed.has_large_float() => Ok(Self::Packed(packed)),
            // Parsing would round a 128-bit integer, which this refuses.
            _ => serde_json::to_value(value).map(Self::Json),
        }
    }

    /// A structured result, from its JSON. The error says what is wrong with the result, and quotes none of it.
    pub fn from_json(text: &str) -> Result<Self, String> {
        let value = Packed::parse(text, usize::MAX).map_err(|error| format!("cannot be read as JSON: {error}"))?;
        if value.has_large_float() && has_oversized_integer(text) {
            return Err("has an integer beyond 64 bits, which would be rounded; give it as a string".into());
        }
        Ok(Self::Packed(value))
    }

    /// About the bytes that it takes. It must have been through [`pack`](Self::pack).
    pub fn bytes(&self) -> usize {
        match self {
            Self::Json(_) => 0,
            Self::Packed(value) => value.bytes(),
            Self::Text(text) | Self::LooseText(text) => text.len(),
            Self::Blocks(blocks) => blocks.iter().map(|block| block.len() + 1).sum(),
        }
    }

    /// The form in which a run keeps it. `None` if it nests too deeply for [`Call::read`](crate::Call::read), which is
    /// also too deeply to be stored and read back.
    pub fn pack(self) -> Option<Self> {
        match self {
            Self::Json(value) if is_deeper_than(MAX_DEPTH, &value) => None,
            Self::Json(value) => Some(Packed::of(&value, usize::MAX).map_or(Self::Json(value), Self::Packed)),
            Self::Packed(value) if value.depth() > MAX_DEPTH => None,
            other => Some(other),
        }
    }

    /// The value, if it fits the contract and the schema of `tool`, and can be labelled within `most_bytes`.
    pub(crate) fn checked_value(
        &self,
        tool: &Tool,
        contract: &CompiledContract,
        most_bytes: usize,
    ) -> Result<Packed, BadResult> {
        let bad = |problem| BadResult::Unfit(format!("the result of {} {problem}", tool.name()));
        // The output is held meanwhile, and so is a copy of each string.
        let value = parse(tool, self, most_bytes / 2).map_err(|error| match error {
            BadResult::Unfit(problem) => bad(problem),
            BadResult::TooLarge => error,
        })?;
        if value.depth() > MAX_DEPTH {
            return Err(bad(too_deep()));
        }
        let labels_items = contract.labels.iter().any(|rule| rule.at.contains(&Step::Each));
        if value.bytes() > most_bytes / 2 || (labels_items && value.values() > most_bytes / LABEL_BYTES) {
            return Err(BadResult::TooLarge);
        }
        if let Some(schema) = tool.0.result_validator.as_ref().filter(|schema| !schema.is_valid(Instance::of(&value))) {
            let error = schema.validate(Instance::of(&value)).err();
            let (path, problem) =
                error.map(|it| (it.instance_path().to_string(), it.masked().to_string())).unwrap_or_default();
            return Err(bad(format!("does not fit its schema at `${}`: {}", clip(&path, 80), clip(&problem, 300))));
        }
        Ok(value)
    }
}

/// The content is private data, so this shows none.
impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Json(_) | Self::Packed(_)) { "Json(..)" } else { "Text(..)" })
    }
}

/// In valid JSON, a string or a number.
static TOKEN: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][-+.eE0-9]*"#));

fn parse(tool: &Tool, output: &Output, most_bytes: usize) -> Result<Packed, BadResult> {
    let reader = Reader {
        parse: tool.contract().and_then(|contract| contract.parse),
        empty: tool.contract().and_then(|contract| contract.empty.as_deref()),
        shape: &tool.0.result_shape,
        has_schema: tool.returns().is_some(),
        most_bytes,
    };
    let reads_text = tool.contract().is_some_and(|contract| contract.reads_text());
    match output {
        Output::Text(text) => reader.text(text),
        Output::Blocks(blocks) => reader.blocks(blocks),
        Output::LooseText(text) => reader.loose_text(text),
        Output::Json(Value::String(text)) if reads_text => reader.text(text),
        Output::Packed(value) if reads_text && let Some(text) = value.root().as_str() => reader.text(text),
        Output::Json(value) if is_deeper_than(MAX_DEPTH, value) => Err(BadResult::Unfit(too_deep())),
        Output::Json(value) => Packed::of(value, most_bytes).ok_or(BadResult::TooLarge),
        Output::Packed(value) => Ok(value.clone()),
    }
}

fn too_deep() -> String {
    format!("is nested more than {MAX_DEPTH} deep")
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    parse: Option<Parse>,
    empty: Option<&'a str>,
    shape: &'a JsonShape,
    has_schema: bool,
    most_bytes: usize,
}

impl Reader<'_> {
    fn text(self, text: &str) -> Result<Packed, BadResult> {
        let value = self.loose_text(text)?;
        // `1.10` may be a version and `null` a surname, so only a contract or a schema makes such text anything else.
        let is_described = self.parse.is_some() || (self.has_schema && *self.shape != JsonShape::Any);
        if !is_described && !value.root().is_container() && value.root().as_str() != Some(text) {
            return self.string(text);
        }
        if value.has_large_float() && has_oversized_integer(text) {
            let problem = "has an integer beyond 64 bits, which would be rounded; to get its digits, give the tool's \
                           contract `parse = \"text\"`";
            return Err(BadResult::Unfit(problem.into()));
        }
        Ok(value)
    }

    /// Reads whatever parses as JSON, unless the contract or the schema says otherwise.
    fn loose_text(self, text: &str) -> Result<Packed, BadResult> {
        let content = text.strip_prefix('\u{feff}').unwrap_or(text);
        if self.means_empty(content) {
            return self.list(std::iter::empty());
        }
        match self.parse {
            Some(Parse::Lines) => self.list(content.lines().filter(|line| !line.trim().is_empty()).map(Value::from)),
            Some(Parse::Text) => self.string(text),
            None if *self.shape == JsonShape::String => self.string(text),
            Some(Parse::Json) | None => match Packed::parse(content, self.most_bytes) {
                Ok(value) => Ok(value),
                Err(ParseError::TooLarge) => Err(BadResult::TooLarge),
                Err(ParseError::Invalid(_)) if self.parse.is_none() => self.string(text),
                Err(ParseError::Invalid(error)) => Err(BadResult::Unfit(format!("is not JSON: {error}"))),
            },
        }
    }

    fn string(self, text: &str) -> Result<Packed, BadResult> {
        Packed::string(text, self.most_bytes).ok_or(BadResult::TooLarge)
    }

    fn list(self, items: impl Iterator<Item = Value>) -> Result<Packed, BadResult> {
        Packed::list(items, self.most_bytes).ok_or(BadResult::TooLarge)
    }

    fn means_empty(self, text: &str) -> bool {
        self.empty.is_some_and(|empty| empty.trim() == text.trim())
    }

    /// Many servers send a list as one block for each item. Any other blocks are the lines of one text.
    fn blocks(self, blocks: &[String]) -> Result<Packed, BadResult> {
        let whole = || if let [only] = blocks { self.text(only) } else { self.text(&blocks.join("\n")) };
        if matches!(self.parse, Some(Parse::Lines | Parse::Text)) || *self.shape == JsonShape::String {
            return whole();
        }
        if let JsonShape::List(item) = self.shape {
            // In a list of lists, `[1, 2]` is one item.
            let is_item =
                |found: JsonRef| !matches!(**item, JsonShape::List(_)) || matches!(found.view(), View::List(_));
            return match whole() {
                Ok(whole) if whole.root().items().is_some_and(|mut found| found.all(is_item)) => Ok(whole),
                Err(BadResult::TooLarge) => Err(BadResult::TooLarge),
                _ => self.items(blocks, item),
            };
        }
        if blocks.len() > 1 && blocks.iter().all(|block| is_container(block)) {
            return self.items(blocks, &JsonShape::Any);
        }
        whole()
    }

    /// Each block as an item of this shape.
    fn items(self, blocks: &[String], shape: &JsonShape) -> Result<Packed, BadResult> {
        let (reader, mut problem) = (Reader { empty: None, shape, ..self }, None);
        let items = blocks.iter().map_while(|block| reader.text(block).map_err(|error| problem = Some(error)).ok());
        let list = self.list(items.map(|item| item.root().to_value()));
        problem.map_or(list, Err)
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
