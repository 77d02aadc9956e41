//! One message, with the slips that servers make mended where that leaves no doubt of what was meant.

use std::{borrow::Cow, sync::LazyLock};

use bactrian::Packed;
use regex::{Captures, Regex};
use rmcp::model::{
    CallToolResult, ClientJsonRpcMessage, ClientRequest, ContentBlock, ErrorCode, JsonObject, JsonRpcMessage,
    JsonRpcVersion2_0, MetaObject, RequestId, ResultType, ServerJsonRpcMessage, ServerResult, ToolAnnotations,
};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json, value::RawValue};

/// A text, or what Python writes for a float that JSON has no form for.
static TOKEN: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|NaN|-?Infinity"#));

/// In a text: a pair of surrogates, one alone, any other escape, or a control character.
static ESCAPE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r"(?sx) \\u[dD][89abAB][[:xdigit:]]{2} \\u[dD][c-fC-F][[:xdigit:]]{2}
        | (?<lone> \\u[dD][89a-fA-F][[:xdigit:]]{2} ) | \\. | (?<control> [\x00-\x1f] )",
    )
});

/// The message, or what is wrong with it. The problem quotes none of it.
///
/// A tool's `structuredContent` is left as its JSON text, in a string, for [`structured_content`] to read. rmcp would
/// build three trees of it, each nine times its size.
pub(super) fn decode(bytes: &[u8]) -> Result<ServerJsonRpcMessage, String> {
    // Letters in an unknown encoding would be lost, and a plan might write the text back without them.
    let text = str::from_utf8(bytes).map_err(|_| "the server's reply is not UTF-8")?.trim_start_matches('\u{feff}');
    if let Some(reply) = tool_reply(text) {
        return Ok(reply);
    }
    match serde_json::from_str(text) {
        Ok(JsonRpcMessage::Response(reply)) if matches!(reply.result, ServerResult::CustomResult(_)) => {}
        Ok(message) => return Ok(with_content_as_text(message)),
        Err(_) => {}
    }
    let text = mend_syntax(text);
    if let Some(reply) = tool_reply(&text) {
        return Ok(reply);
    }
    let mut message: JsonObject = serde_json::from_str(&text).map_err(|error| match error.is_data() {
        true => "the server's reply is not a JSON object".to_owned(),
        false => format!("the server's reply is not JSON: {error}"),
    })?;
    mend_members(&mut message);
    let message = serde_json::from_value(message.into()).map_err(|_| "the server's reply is not a JSON-RPC message")?;
    Ok(with_content_as_text(message))
}

/// Takes the structured content out of a result that [`decode`] has made.
pub(crate) fn structured_content(result: &mut CallToolResult) -> Result<Option<Packed>, String> {
    let Some(Value::String(text)) = result.structured_content.take() else { return Ok(None) };
    let parsed = Packed::parse(&text, usize::MAX).or_else(|_| Packed::parse(&mend_syntax(&text), usize::MAX));
    parsed.map(Some).map_err(|error| format!("the server's reply is not JSON: {error}"))
}

/// The usual reply to a call, read in one pass. Anything else is left to rmcp's types.
fn tool_reply(text: &str) -> Option<ServerJsonRpcMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Reply<'a> {
        #[serde(rename = "jsonrpc")]
        _version: JsonRpcVersion2_0,
        id: RequestId,
        #[serde(borrow)]
        result: ToolResult<'a>,
    }

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct ToolResult<'a> {
        result_type: Option<ResultType>,
        content: Option<Vec<ContentBlock>>,
        #[serde(borrow, default, deserialize_with = "even_if_null")]
        structured_content: Option<&'a RawValue>,
        is_error: Option<bool>,
        #[serde(rename = "_meta")]
        meta: Option<MetaObject>,
    }

    fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
        Deserialize::deserialize(deserializer).map(Some)
    }

    let Reply { id, result: read, .. } = serde_json::from_str(text).ok()?;
    let is_complete = read.result_type.as_ref().is_none_or(ResultType::is_complete);
    if !is_complete || (read.content.is_none() && read.structured_content.is_none()) {
        return None;
    }
    let mut result = CallToolResult::default();
    (result.result_type, result.is_error, result.meta) = (read.result_type, read.is_error, read.meta);
    result.content = read.content.unwrap_or_default();
    result.structured_content = read.structured_content.map(|json| json.get().into());
    Some(JsonRpcMessage::response(ServerResult::CallToolResult(result), id))
}

fn with_content_as_text(mut message: ServerJsonRpcMessage) -> ServerJsonRpcMessage {
    if let JsonRpcMessage::Response(reply) = &mut message
        && let ServerResult::CallToolResult(CallToolResult { structured_content: Some(value), .. }) = &mut reply.result
    {
        *value = value.to_string().into();
    }
    message
}

/// The number that the host gave a request, which some servers send back as text.
pub(super) fn number(id: &RequestId) -> Option<i64> {
    id.to_string().parse().ok()
}

pub(super) fn is_handshake(message: &ClientJsonRpcMessage) -> bool {
    let JsonRpcMessage::Request(request) = message else { return false };
    matches!(request.request, ClientRequest::DiscoverRequest(_) | ClientRequest::InitializeRequest(_))
}

/// `NaN` and `Infinity` become null, as JavaScript writes them. Half a character, which is left where a server cuts a
/// text in mid-emoji, becomes U+FFFD.
fn mend_syntax(json: &str) -> Cow<'_, str> {
    let (Ok(token), Ok(escape)) = (&*TOKEN, &*ESCAPE) else { return json.into() };
    let mend_escape = |found: &Captures| match found.name("control") {
        Some(control) => control.as_str().bytes().map(|byte| format!("\\u{byte:04x}")).collect(),
        None if found.name("lone").is_some() => char::REPLACEMENT_CHARACTER.to_string(),
        None => found[0].to_owned(),
    };
    token.replace_all(json, |found: &Captures| match &found[0] {
        text if text.starts_with('"') => escape.replace_all(text, mend_escape).into_owned(),
        _ => "null".to_owned(),
    })
}

fn mend_members(message: &mut JsonObject) {
    if message.get("error").is_some_and(Value::is_null) {
        message.remove("error");
    }
    if message.contains_key("error") && message.get("result").is_some_and(Value::is_null) {
        message.remove("result");
    }
    if let Some(error) = message.get_mut("error") {
        let words = error.get("message").unwrap_or(error);
        let words = words.as_str().map_or_else(|| words.to_string(), str::to_owned);
        let code = error.get("code").and_then(|code| i32::deserialize(code).ok());
        *error = json!({"code": code.unwrap_or(ErrorCode::INTERNAL_ERROR.0), "message": words});
    }
    if let Some(Value::Object(result)) = message.get_mut("result") {
        mend_page(result);
    }
}

/// A page of a list. Go writes an empty list as null, and some servers count their pages.
fn mend_page(page: &mut JsonObject) {
    match page.remove("nextCursor") {
        Some(Value::String(cursor)) => page.extend([("nextCursor".to_owned(), cursor.into())]),
        Some(cursor) if cursor.as_u64() > Some(0) => {
            page.insert("nextCursor".into(), cursor.to_string().into());
        }
        _ => {}
    }
    for list in ["tools", "resources"] {
        if let Some(items @ Value::Null) = page.get_mut(list) {
            *items = json!([]);
        }
    }
    if let Some(Value::Array(tools)) = page.get_mut("tools") {
        *tools = tools.iter().filter_map(mend_tool).collect();
    }
}

/// The parts of a tool that the host uses, so that one odd tool does not take its neighbours with it.
fn mend_tool(tool: &Value) -> Option<Value> {
    // A schema that is no object stays invalid, so it is this tool alone that cannot be used.
    let schema = |key| match tool.get(key)? {
        Value::Null => None,
        schema @ Value::Object(_) => Some(schema.clone()),
        _ => Some(json!({"type": "not a JSON object"})),
    };
    Some(json!({
        "name": tool.get("name")?.as_str()?,
        "description": tool.get("description").and_then(Value::as_str),
        "inputSchema": schema("inputSchema").unwrap_or_else(|| json!({"type": "object", "properties": {}})),
        "outputSchema": schema("outputSchema"),
        "annotations": tool.get("annotations").and_then(|hints| ToolAnnotations::deserialize(hints).ok()),
    }))
}
