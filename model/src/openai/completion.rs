//! The part of a chat completion that Bactrian reads. Servers differ in what they leave out, so all of it is optional.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Error, Reply, Request, Usage, count_tokens};

#[derive(Deserialize)]
pub(super) struct Completion {
    choices: Option<Vec<Choice>>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Said>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Said {
    content: Option<String>,
    refusal: Option<String>,
    tool_calls: Option<Vec<IgnoredAny>>,
    function_call: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
}

impl Completion {
    pub(super) async fn into_reply(self, request: &Request) -> Result<Reply, Error> {
        let choice = self.choices.into_iter().flatten().next().ok_or_else(|| malformed("holds no choices"))?;
        let content = choice.into_content()?;
        let text = without_reasoning(&content)?;
        let counts = self.usage.unwrap_or_default();
        let prompt: Vec<_> = request.messages.iter().map(|message| &message.content).collect();
        let input = or_count(counts.prompt_tokens, prompt).await?;
        let output = or_count(counts.completion_tokens, [&content]).await?;
        Ok(Reply::new(text, Usage::new(input, output)))
    }
}

impl Choice {
    fn into_content(self) -> Result<String, Error> {
        let said = self.message.unwrap_or_default();
        if said.refusal.is_some_and(|refusal| !refusal.is_empty()) {
            return Err(Error::Refused);
        }
        if said.tool_calls.is_some_and(|calls| !calls.is_empty()) || said.function_call.is_some() {
            return Err(Error::CalledTool);
        }
        match self.finish_reason.as_deref().unwrap_or_default() {
            "" | "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence" => {
                said.content.ok_or_else(|| malformed("holds no text"))
            }
            "length" | "max_tokens" | "model_length" => Err(Error::CutOff),
            "content_filter" => Err(Error::Refused),
            "tool_calls" | "function_call" => Err(Error::CalledTool),
            // Half a plan can still compile, so an unknown reason does not count as an end.
            _ => Err(malformed("stopped before its end")),
        }
    }
}

fn without_reasoning(content: &str) -> Result<&str, Error> {
    let Some(reasoning) = content.trim_start().strip_prefix("<think>") else { return Ok(content) };
    let (_, answer) = reasoning.split_once("</think>").ok_or(Error::CutOff)?;
    Ok(answer.trim_start())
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

fn malformed(fault: &str) -> Error {
    Error::Malformed(format!("the model's reply {fault}; try again, or check the server's log"))
}
