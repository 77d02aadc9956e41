//! A call that was sent, and what the page's answer to it means.

use chromiumoxide_types::CallId;
use serde_json::Value;

use crate::{
    CallError,
    documents::{DocumentId, Documents},
    protocol::{CdpEvent, text},
};

/// What the browser itself throws when a request is lost or a result cannot be read or written. That may come after
/// the effect, so it is not the page's word that the call failed.
const BROWSER_ERRORS: [&str; 3] = ["TypeError", "SyntaxError", "DOMException"];

pub(crate) const NAVIGATED: &str = "the page navigated";

/// A call that was sent.
pub(crate) struct PendingCall {
    pub document: DocumentId,
    pub has_navigated: bool,
    pub is_form: bool,
    pub command: CallId,
    pub invocation: Option<String>,
    pub outcome: Option<Result<Value, CallError>>,
}

impl PendingCall {
    pub fn cut(&mut self, why: &str) {
        self.outcome.get_or_insert_with(|| Err(cut_off(why)));
    }

    /// Takes the page's answer, if it is to this call.
    pub fn take_answer(&mut self, session: &str, event: &CdpEvent, documents: &Documents, max_bytes: usize) {
        if self.document.session != session || self.invocation.as_deref() != Some(event.invocation_id) {
            return;
        }
        self.invocation = None;
        // A form's answer is the page that it leads to, if that is its origin's own.
        let now = documents.in_frame(&self.document.frame);
        let is_own = now.is_some_and(|now| *now == self.document || self.is_form && now.origin == self.document.origin);
        let outcome = match event.status {
            "Completed" if is_own => output(event, max_bytes),
            "Error" if is_own && !self.has_navigated => Err(thrown_error(event)),
            "Completed" | "Error" => Err(cut_off(NAVIGATED)),
            _ => Err(cut_off("the page cancelled it")),
        };
        self.outcome.get_or_insert(outcome);
    }
}

pub(crate) fn cut_off(why: &str) -> CallError {
    CallError::Unknown(format!("the call was cut off: {why}"))
}

fn output(event: &CdpEvent, limit: usize) -> Result<Value, CallError> {
    match event.output.map(|raw| raw.get()) {
        // That is how the browser gives the result of a function that returns nothing.
        None | Some("\"undefined\"") => Ok(Value::Null),
        Some(json) if json.len() > limit => Err(CallError::Unknown(format!(
            "the result has more than {limit} bytes. Ask for less, or raise the server's `max_result_bytes`"
        ))),
        Some(json) => {
            serde_json::from_str(json).map_err(|error| CallError::Unknown(format!("the result is unreadable: {error}")))
        }
    }
}

fn thrown_error(event: &CdpEvent) -> CallError {
    let said = [event.exception.description, event.exception.value, event.error_text].into_iter().find_map(text);
    let said = said.unwrap_or_default();
    let said = said.split("\n    at ").next().filter(|said| !said.is_empty()).unwrap_or("the tool failed").to_owned();
    match text(event.exception.class_name) {
        Some(class) if BROWSER_ERRORS.contains(&class.as_str()) => CallError::Unknown(said),
        _ => CallError::Failed(said),
    }
}
