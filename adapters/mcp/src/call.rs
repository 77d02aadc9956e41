//! One call to a server. It is sent once unless the server refuses its token, and dropping its future cancels it on the wire.

use bactrian::{Output, ToolError};
use rmcp::{
    ServiceError,
    model::{
        CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, ReadResourceRequestParams, ResourceContents,
    },
};
use serde_json::{Value, json};

use crate::{
    connection::{Connection, Service, all_pages},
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
        /// Whether its contract reads the text of a result that is structured too.
        as_text: bool,
    },
    ListResources,
    ReadResource,
}

/// A plan may try again after a failure, so whatever might have taken effect is `Unknown`.
#[derive(Debug, PartialEq)]
pub(crate) enum Failure {
    /// The server said that the call failed, or the call never left.
    Failed(String),
    /// The server wants a token, or a better one.
    Refused(Refusal),
    Unknown(String),
    /// The call was not sent, and the run must end.
    Fatal(String),
}

impl Connection {
    pub async fn call(&self, operation: &Operation, args: JsonObject) -> Result<Output, Failure> {
        match &self.account {
            Some(account) => account.attempt(|| self.send(operation, args.clone())).await,
            None => self.send(operation, args).await,
        }
    }

    async fn send(&self, operation: &Operation, args: JsonObject) -> Result<Output, Failure> {
        let service = self.service.read().await;
        if service.is_closed() || service.is_transport_closed() {
            return Err(Failure::Failed("the server has stopped, so the call was not sent".into()));
        }
        let request = async {
            match operation {
                Operation::Tool { name, as_text } => call_tool(&service, name, args, *as_text).await,
                Operation::ListResources => self.list_resources(&service).await,
                Operation::ReadResource => read_resource(&service, &args).await,
            }
        };
        service.service().during(request).await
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

async fn call_tool(service: &Service, name: &str, args: JsonObject, as_text: bool) -> Result<Output, Failure> {
    output(service.call_tool(CallToolRequestParams::new(name.to_owned()).with_arguments(args)).await?, as_text)
}

pub(crate) fn output(result: CallToolResult, as_text: bool) -> Result<Output, Failure> {
    let text = || result.content.into_iter().map(block_text).collect::<Vec<_>>().join("\n");
    match (result.is_error, result.structured_content) {
        (Some(true), _) => Err(Failure::Failed(shortened(&text()))),
        (_, Some(value)) if !as_text => Ok(Output::Json(value)),
        _ => Ok(Output::Text(text())),
    }
}

async fn read_resource(service: &Service, args: &JsonObject) -> Result<Output, Failure> {
    let uri = args.get("uri").and_then(Value::as_str).ok_or_else(|| Failure::Failed("`uri` is missing".into()))?;
    let parts = service.read_resource(ReadResourceRequestParams::new(uri)).await?.contents;
    Ok(Output::Json(json!({"text": parts.into_iter().map(resource_text).collect::<Vec<_>>().join("\n")})))
}

const NOT_TEXT: &str = "[content that is not text]";

fn block_text(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(content) => content.text,
        ContentBlock::Resource(embedded) => resource_text(embedded.resource),
        ContentBlock::ResourceLink(link) => link.uri,
        _ => NOT_TEXT.into(),
    }
}

fn resource_text(contents: ResourceContents) -> String {
    match contents {
        ResourceContents::TextResourceContents { text, .. } => text,
        _ => NOT_TEXT.into(),
    }
}

impl Failure {
    pub fn too_large(limit: usize) -> Self {
        Self::Unknown(format!(
            "the reply has more than {limit} bytes. Ask for less, or raise the server's `max_result_bytes`"
        ))
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Failed(text) | Self::Unknown(text) | Self::Fatal(text) => text,
            Self::Refused(_) => "the server wants a token that allows this. Name one with `api_key_env`",
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) if error.message == http::EXPIRED_IN_MID_CALL => {
                Self::Unknown("the session expired before the server answered".into())
            }
            ServiceError::McpError(error) => Self::Failed(shortened(&error.message)),
            ServiceError::ResponseTooLarge { max_line_length } => Self::too_large(max_line_length),
            ServiceError::TransportClosed => Self::Unknown("the connection ended before a whole reply came".into()),
            ServiceError::TransportSend(error) => http::failure(error.error.as_ref()),
            other => Self::Unknown(shortened(&with_causes(&other))),
        }
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Failed(_) | Failure::Refused(_) => Self::failed(failure.text()),
            Failure::Unknown(text) => Self::unknown_outcome(text),
            Failure::Fatal(text) => Self::fatal(text),
        }
    }
}
