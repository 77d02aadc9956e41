//! The messages that are read from the browser, cut down to the fields that matter.
//!
//! Whatever a page wrote stays raw until it is needed. It may nest too deeply or hold half a character, and that must
//! not make the message around it unreadable.

use chromiumoxide_types::CallId;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

/// A reply if it has an `id`, and otherwise an event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CdpMessage<'a> {
    pub id: Option<CallId>,
    pub result: Option<Value>,
    pub error: Option<chromiumoxide_types::Error>,
    #[serde(default)]
    pub session_id: &'a str,
    #[serde(default)]
    pub method: &'a str,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
}

/// The parameters of every event that is acted on. Each event has a few of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CdpEvent<'a> {
    pub frame_id: &'a str,
    pub session_id: &'a str,
    pub reason: String,
    pub r#type: &'a str,

    pub context: ExecutionContext<'a>,
    pub execution_context_unique_id: &'a str,

    pub request_id: &'a str,
    pub request: PausedRequest,
    pub response_status_code: Option<u16>,
    pub response_error_reason: Option<&'a str>,

    pub tools: Vec<&'a RawValue>,
    pub invocation_id: &'a str,
    pub status: &'a str,
    pub output: Option<&'a RawValue>,
    pub error_text: Option<&'a RawValue>,
    pub exception: ExceptionObject<'a>,
}

/// A document's place to run scripts. Its `origin` is the real one. That of the `Page` domain comes from the address,
/// so it would pass a sandboxed frame off as the site's own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ExecutionContext<'a> {
    pub origin: String,
    pub unique_id: &'a str,
    pub aux_data: AuxData<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AuxData<'a> {
    pub frame_id: &'a str,
    /// It is the page's own, and not an extension's.
    pub is_default: bool,
}

#[derive(Default, Deserialize)]
pub(crate) struct PausedRequest {
    pub url: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ExceptionObject<'a> {
    #[serde(borrow)]
    pub class_name: Option<&'a RawValue>,
    pub description: Option<&'a RawValue>,
    pub value: Option<&'a RawValue>,
}

/// What names a tool, when it is added and when it is removed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolLocation {
    pub name: String,
    pub frame_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AddedTool {
    pub description: String,
    pub input_schema: Option<Value>,
    #[serde(default)]
    pub annotations: Annotations,
    /// The form, if it is one.
    pub backend_node_id: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Annotations {
    pub read_only: bool,
    pub consequential: bool,
    pub untrusted_content: bool,
    pub debugging: bool,
    pub autosubmit: bool,
}

/// A raw value, if it is a string that can be read.
pub(crate) fn text(raw: Option<&RawValue>) -> Option<String> {
    serde_json::from_str(raw?.get()).ok()
}
