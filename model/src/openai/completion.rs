//! The part of a chat completion that Bactrian reads. Servers differ in what they leave out, so all of it is optional.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::context;
use crate::{Error, Reply, Request, Usage, count_tokens};

#[derive(Deserialize)]
pub(super) struct Completion {
    choices: Option<Vec<CompletionChoice>>,
    usage: Option<ReportedUsage>,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct CompletionChoice {
    message: Option<ChoiceMessage>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct ChoiceMessage {
    content: Option<String>,
    refusal: Option<String>,
    tool_calls: Option<Vec<IgnoredAny>>,
    function_call: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct ReportedUsage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// The places in `usage` where servers count the tokens that they took from their cache, or put into it.
const CACHED: [&str; 5] = [
    "/prompt_tokens_details/cached_tokens",
    "/cached_tokens",
    "/prompt_cache_hit_tokens",
    "/cache_read_input_tokens",
    "/cache_creation_input_tokens",
];
const CUT_OFF: &str = "was cut off at its token limit; raise `max_tokens`, or the server's context";

impl Completion {
    pub(super) async fn into_reply(self, request: &Request) -> Result<Reply, Error> {
        let choice = self.choices.into_iter().flatten().next();
        if choice.is_none() && self.error.is_some() {
            return Err(Error::Malformed(
                "the model's reply holds no choices but an error; check the server's log".into(),
            ));
        }
        let CompletionChoice { message, finish_reason } = choice.unwrap_or_default();
        let (message, reason) = (message.unwrap_or_default(), finish_reason.unwrap_or_default());
        if message.refusal.is_some_and(|refusal| !refusal.is_empty()) || reason == "content_filter" {
            return Err(Error::Refused);
        }
        let has_calls = message.tool_calls.is_some_and(|calls| !calls.is_empty()) || message.function_call.is_some();
        if has_calls || matches!(reason.as_str(), "tool_calls" | "function_call") {
            return Err(Error::CalledTool);
        }

        let ReportedUsage { prompt_tokens, completion_tokens, others } = self.usage.unwrap_or_default();
        let others = Value::Object(others);
        let cached = CACHED.iter().filter_map(|place| others.pointer(place)?.as_u64()).fold(0, u64::saturating_add);
        let prompt: Vec<_> = request.messages.iter().map(|message| &message.content).collect();
        let (read, bytes) = (prompt_tokens.unwrap_or_default(), prompt.iter().map(|text| text.len() as u64).sum());
        // Counting takes time, so it is done only if the size alone looks wrong.
        if context::is_cut(read, cached, bytes, u64::MAX) {
            let counted = or_count(None, prompt.clone()).await?;
            if context::is_cut(read, cached, bytes, counted) {
                return Err(context::error(read, counted));
            }
        }

        let content = message.content.unwrap_or_default();
        let usage = Usage::new(or_count(prompt_tokens, prompt).await?, or_count(completion_tokens, [&content]).await?);
        match whole_text(&content, &reason) {
            Ok(text) => Ok(Reply::new(text, usage)),
            Err(fault) => Err(Error::Unfinished { message: format!("the model's reply {fault}"), usage }),
        }
    }
}

/// The reply without its reasoning, or else what is wrong with it.
fn whole_text<'a>(content: &'a str, finish_reason: &str) -> Result<&'a str, &'static str> {
    match finish_reason {
        "" | "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence" => {}
        "length" | "max_tokens" | "model_length" => return Err(CUT_OFF),
        // Half a plan can still compile, so an unknown reason does not count as an end.
        _ => return Err("stopped before its end; try again, or check the server's log"),
    }
    let text = match content.trim_start().strip_prefix("<think>") {
        Some(reasoning) => reasoning.split_once("</think>").ok_or(CUT_OFF)?.1.trim_start(),
        None => content,
    };
    if text.trim().is_empty() {
        return Err("holds no text; try again, or check the server's log");
    }
    Ok(text)
}

/// The server's count if it gave one. Some servers write zero for "unknown".
async fn or_count(reported: Option<u64>, texts: impl IntoIterator<Item = &String>) -> Result<u64, Error> {
    if let Some(count @ 1..) = reported {
        return Ok(count);
    }
    let texts: Vec<String> = texts.into_iter().cloned().collect();
    tokio::task::spawn_blocking(move || texts.iter().map(|text| count_tokens(text)).sum())
        .await
        .map_err(|_| Error::Unavailable("the count of the reply's tokens was interrupted".into()))
}
