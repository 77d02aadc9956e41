//! A server's result, as the runtime's `Output`. Nothing stands in for content that a plan cannot have.

pub(crate) mod files;
pub(crate) mod format;

use std::{collections::HashSet, sync::LazyLock};

use bactrian::{Output, Packed};
use regex::Regex;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};

use self::format::TextFormat;
use crate::{failure::CallFailure, text::shortened};

/// A number that is written as a float.
static FLOAT: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:\.[0-9]+)?[eE][-+]?[0-9]+|[0-9]+\.[0-9]+"));

/// How one call's result is read.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// Whether the contract reads the text of a result that has more than text.
    pub as_text: bool,
    pub is_effect: bool,
    pub format: TextFormat,
}

pub(crate) fn output(
    result: CallToolResult,
    structured: Option<Packed>,
    reading: &Reading,
) -> Result<Output, CallFailure> {
    let blocks = result.content;
    let texts = || blocks.iter().filter_map(text_of).map(str::to_owned).collect::<Vec<_>>();
    let format = &reading.format;
    if result.is_error == Some(true) || blocks.first().and_then(text_of).is_some_and(|text| format.is_error(text)) {
        return Err(CallFailure::Failed(shortened(&texts().join("\n"))));
    }
    if format.gives_files {
        return Ok(Output::Json(files::record(&blocks)));
    }
    if let Some(json) = format.encoding.and_then(|encoding| encoding.to_json(&texts().join("\n"))) {
        return Ok(Output::Text(json));
    }
    if let Some(value) = structured.filter(|_| !reading.as_text) {
        return check_exact(&value, &blocks).map(|()| Output::Packed(value));
    }
    if let Some(no_file) = &format.no_file {
        // Such a server tells of a missing file, or links to a large one, in a result that is not marked as an error.
        let is_link = blocks.iter().any(|block| matches!(block, ContentBlock::ResourceLink(_)));
        if is_link || matches!(&*blocks, [ContentBlock::Text(only)] if only.text.starts_with(no_file)) {
            return Err(CallFailure::Failed(shortened(&format!("the server sent no file: {}", texts().join("\n")))));
        }
    }
    match &*blocks {
        // A remark such as "downloaded the file" is no part of the file, and a file that holds JSON is still text.
        [ContentBlock::Text(_), file @ ContentBlock::Resource(_)]
        | [file @ ContentBlock::Resource(_), ContentBlock::Text(_)]
            if let Some(text) = text_of(file) =>
        {
            return Ok(Output::Json(text.into()));
        }
        all if all.iter().all(|block| text_of(block).is_some()) => {
            return Ok(Output::Blocks(blocks.into_iter().filter_map(into_text).collect()));
        }
        _ => {}
    }
    let texts = texts();
    // The effect has happened, so the plan goes on: with the server's report, or else with all that it sent.
    if reading.is_effect {
        return Ok(if texts.is_empty() { Output::Json(json!({"content": blocks})) } else { Output::Blocks(texts) });
    }
    if !reading.as_text {
        return Ok(Output::Json(files::record(&blocks)));
    }
    let has_binary_file = blocks.iter().any(|it| matches!(it, ContentBlock::Resource(_)) && text_of(it).is_none());
    if texts.is_empty() || has_binary_file {
        let why = "the result is an image or another binary file, and the tool's contract reads only text. To get the \
                   file, take `parse` and `empty` out of the contract";
        return Err(CallFailure::Failed(why.into()));
    }
    Ok(Output::Blocks(texts))
}

pub(crate) fn resource_output(parts: &[ResourceContents]) -> Result<Output, CallFailure> {
    let texts: Option<Vec<_>> = parts.iter().map(resource_text).collect();
    let is_binary = || CallFailure::Failed("the resource is a binary file, and `read_resource` gives only text".into());
    Ok(Output::Json(json!({"text": texts.ok_or_else(is_binary)?.join("\n")})))
}

fn text_of(block: &ContentBlock) -> Option<&str> {
    match block {
        ContentBlock::Text(content) => Some(&content.text),
        ContentBlock::Resource(embedded) => resource_text(&embedded.resource),
        ContentBlock::ResourceLink(link) => Some(&link.uri),
        _ => None,
    }
}

/// The same, with no copy of what may be a large file.
fn into_text(block: ContentBlock) -> Option<String> {
    if let ContentBlock::Text(content) = block { Some(content.text) } else { text_of(&block).map(str::to_owned) }
}

fn resource_text(contents: &ResourceContents) -> Option<&str> {
    match contents {
        ResourceContents::TextResourceContents { text, .. } => Some(text),
        _ => None,
    }
}

/// Parsing has turned any integer beyond 64 bits into a float. So a float of that size passes only if the
/// result's text, where servers repeat the value, shows that it was one.
fn check_exact(value: &Packed, blocks: &[ContentBlock]) -> Result<(), CallFailure> {
    if !value.has_large_float() {
        return Ok(());
    }
    let value = value.root().to_value();
    let (mut doubtful, mut pending) = (HashSet::new(), vec![&value]);
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            Value::Number(number) if number.is_f64() => {
                let beyond = number.as_f64().filter(|float| *float >= u64::MAX as f64 || *float <= i64::MIN as f64);
                doubtful.extend(beyond.map(|float| float.abs().to_bits()));
            }
            _ => {}
        }
    }
    if !doubtful.is_empty()
        && let Ok(float) = &*FLOAT
    {
        let written = blocks.iter().filter_map(text_of).flat_map(|text| float.find_iter(text));
        for number in written.filter_map(|found| found.as_str().parse::<f64>().ok()) {
            doubtful.remove(&number.to_bits());
        }
    }
    if doubtful.is_empty() {
        return Ok(());
    }
    let why = "the result has an integer beyond 64 bits, which would be rounded. To get its digits, give the tool's \
               contract `parse = \"text\"`";
    Err(CallFailure::Unknown(why.into()))
}
