//! One call to a server. It is sent once unless the server refuses its token, and dropping its future cancels it on the wire.

use std::io;

use bactrian::{Output, ToolError};
use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, JsonObject, ReadResourceRequestParams},
};
use serde_json::{Value, json};

use crate::{
    connection::{Connection, Service, all_pages},
    content::{self, Reading},
    error::with_causes,
    http,
    oauth::Refusal,
    text::shortened,
};

#[derive(Clone)]
pub(crate) enum Operation {
    Tool {
        /// The server's name for it.
        name: String,
        reading: Reading,
    },
    ListResources,
    ReadResource,
}

/// A plan may try again after a failure, so only what cannot have taken effect is `Failed`.
#[derive(Debug, PartialEq)]
pub(crate) enum Failure {
    /// The server said that the call failed, or it never left and never could.
    Failed(String),
    /// The server wants a token, or a better one.
    Refused(Refusal),
    /// The call did not happen, and may if it is sent again.
    Unavailable(String),
    /// The same, but this connection is of no more use.
    Disconnected(String),
    /// The call may have happened. Its reply was lost or late, and may come if it is sent again.
    Lost(String),
    /// The call may have happened. Its reply cannot be used, and the next would be no better.
    Unknown(String),
    /// The call was not sent, and the run must end.
    Fatal(String),
}

impl Connection {
    pub async fn call(&self, operation: &Operation, args: JsonObject) -> Result<Output, Failure> {
        let outcome = match &self.account {
            Some(account) => account.attempt(|| self.send(operation, args.clone())).await,
            None => self.send(operation, args).await,
        };
        match &outcome {
            Err(Failure::Disconnected(_)) => self.mark_stopped(),
            // A program has one pipe for all replies. Over HTTP, each has its own stream.
            Err(Failure::Lost(_)) if self.is_program => self.mark_stopped(),
            _ => {}
        }
        outcome
    }

    async fn send(&self, operation: &Operation, args: JsonObject) -> Result<Output, Failure> {
        let service = self.service.read().await;
        if service.is_closed() || service.is_transport_closed() {
            return Err(Failure::Disconnected("the server has stopped, so the call was not sent".into()));
        }
        let request = async {
            match operation {
                Operation::Tool { name, reading } => call_tool(&service, name, args, reading).await,
                Operation::ListResources => self.list_resources(&service).await,
                Operation::ReadResource => read_resource(&service, &args).await,
            }
        };
        match service.service().during(request).await {
            Err(Failure::Failed(text)) if text == http::EVENT_TOO_LARGE => Err(Failure::too_large(self.limits.bytes)),
            outcome => outcome,
        }
    }

    async fn list_resources(&self, service: &Service) -> Result<Output, Failure> {
        let page = |params| async { service.list_resources(params).await.map(|p| (p.resources, p.next_cursor)) };
        let resources = all_pages(self.limits, page).await?.into_iter().map(|resource| {
            json!({
                "uri": resource.uri,
                "name": resource.name,
                "description": resource.description.unwrap_or_default(),
                "mime_type": resource.mime_type.unwrap_or_default(),
            })
        });
        Ok(Output::Json(json!({"resources": resources.collect::<Vec<_>>()})))
    }
}

async fn call_tool(service: &Service, name: &str, args: JsonObject, reading: &Reading) -> Result<Output, Failure> {
    content::output(service.call_tool(CallToolRequestParams::new(name.to_owned()).with_arguments(args)).await?, reading)
}

async fn read_resource(service: &Service, args: &JsonObject) -> Result<Output, Failure> {
    let uri = args.get("uri").and_then(Value::as_str).ok_or_else(|| Failure::Failed("`uri` is missing".into()))?;
    content::resource_output(&service.read_resource(ReadResourceRequestParams::new(uri)).await?.contents)
}

impl Failure {
    pub fn too_large(limit: usize) -> Self {
        Self::Unknown(format!(
            "the reply has more than {limit} bytes. Ask for less, or raise the server's `max_result_bytes`"
        ))
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Failed(text)
            | Self::Unavailable(text)
            | Self::Disconnected(text)
            | Self::Lost(text)
            | Self::Unknown(text)
            | Self::Fatal(text) => text,
            Self::Refused(_) => "the server wants a token that allows this. Name one with `api_key_env`",
        }
    }

    pub fn into_tool_error(self, is_effect: bool) -> ToolError {
        let text = self.text();
        match self {
            Self::Failed(_) | Self::Refused(_) => ToolError::failed(text),
            Self::Unavailable(_) | Self::Disconnected(_) => ToolError::unavailable(text),
            // The runtime would try a read with an unknown outcome again, to no end.
            Self::Unknown(_) if !is_effect => ToolError::failed(text),
            Self::Unknown(_) | Self::Lost(_) => ToolError::unknown_outcome(text),
            Self::Fatal(_) => ToolError::fatal(text),
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) if error.message == http::EXPIRED_IN_MID_CALL => {
                Self::Lost("the session expired before the server answered".into())
            }
            ServiceError::McpError(error) => Self::Failed(shortened(&error.message)),
            ServiceError::ResponseTooLarge { max_line_length } => Self::too_large(max_line_length),
            ServiceError::TransportClosed => Self::Lost("the connection ended before a whole reply came".into()),
            ServiceError::TransportSend(error) if is_broken_pipe(error.error.as_ref()) => {
                Self::Disconnected("the server has stopped, so the call was not sent".into())
            }
            ServiceError::TransportSend(error) => http::failure(error.error.as_ref()),
            other => Self::Unknown(shortened(&with_causes(&other))),
        }
    }
}

/// Nothing reads the server's input any more, so it never had the whole request.
fn is_broken_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
