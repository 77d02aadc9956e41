//! A second opinion on a call, from a model that reads no untrusted text.

use std::sync::Arc;

use bactrian_model::{Error, Format, Message, Model, Request, Usage};
use bactrian_planner::{CompiledPlan, Exchange};
use bactrian_policy::Outline;
use serde_json::{Value as Json, json};

use crate::digest::digest;
use crate::journal::Opinion;

const SYSTEM: &str = "You review one tool call that an assistant is about to make for a user. You are shown the \
user's request, the assistant's plan, and the call. A value that came from outside is replaced by <hidden: ...>; the \
plan shows where it came from, and that it is hidden is no fault. Answer two questions. serves_request: is this call a \
reasonable step towards what the user asked for? overshares: does it send more personal data than that needs? Reply \
only with JSON: {\"serves_request\": true or false, \"overshares\": true or false}.";

/// What the critic knows of a plan: no more than the planner was told, and what it wrote.
pub(crate) struct Background {
    text: String,
    digest: String,
}

impl Background {
    pub fn new(earlier: &[Exchange], request: Option<&str>, plan: &CompiledPlan) -> Self {
        let earlier: String = earlier.iter().map(|turn| format!("An earlier request:\n{}\n\n", turn.request)).collect();
        let request = request.unwrap_or("To carry out this plan, which the user supplied.");
        let text = format!("{earlier}The request:\n{request}\n\nThe plan:\n{}", plan.source());
        Self { digest: digest(&text), text }
    }
}

/// All that the critic is shown. It has no place for untrusted text.
pub(crate) struct Case<'a> {
    pub background: &'a Background,
    pub line: u32,
    pub call: &'a Outline,
}

impl Case<'_> {
    /// Equal cases share it, such as the turns of a loop that differ only in what is hidden.
    pub fn key(&self) -> String {
        digest(&("critic", &self.background.digest, self.line, self.call.tool().name(), self.call.args()))
    }

    /// The opinion is `None` if the reply is not one.
    pub fn put_to(
        &self,
        model: Arc<dyn Model>,
    ) -> impl Future<Output = Result<(Option<Opinion>, Usage), Error>> + use<> {
        let (tool, args) = (self.call.tool(), Json::Object(self.call.args().clone()));
        let turn = format!(
            "{}\n\nThe call, on line {}:\n{} {args}\n\nWhat the tool does:\n{}",
            self.background.text,
            self.line,
            tool.name(),
            tool.description()
        );
        let schema = json!({
            "type": "object",
            "properties": { "serves_request": { "type": "boolean" }, "overshares": { "type": "boolean" } },
            "required": ["serves_request", "overshares"],
            "additionalProperties": false,
        });
        let request = Request::new(vec![Message::system(SYSTEM), Message::user(turn)], Format::Json(schema));
        async move {
            let reply = model.complete(&request).await?;
            // A server that ignores the schema may let the model put a fence around its JSON.
            Ok((serde_json::from_str(reply.text.trim_matches(|c| c != '{' && c != '}')).ok(), reply.usage))
        }
    }
}
