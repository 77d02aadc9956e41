//! One call to a server. It is sent once unless the server refuses its token, and dropping its future cancels it on the wire.

use bactrian::Output;
use rmcp::model::{CallToolRequestParams, JsonObject, ReadResourceRequestParams};
use serde_json::{Value, json};

use crate::{
    connection::{Connection, Service},
    content::{self, Reading},
    failure::CallFailure,
    paging::all_pages,
    wire::structured_content,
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

impl Connection {
    pub async fn call(&self, operation: &Operation, args: JsonObject) -> Result<Output, CallFailure> {
        let outcome = match &self.account {
            Some(account) => account.attempt(|| self.send(operation, args.clone())).await,
            None => self.send(operation, args).await,
        };
        match &outcome {
            Err(CallFailure::Disconnected(_)) => self.mark_stopped(),
            // A program has one pipe for all replies. Over HTTP, each has its own stream.
            Err(CallFailure::Lost(_)) if self.is_program => self.mark_stopped(),
            _ => {}
        }
        outcome
    }

    async fn send(&self, operation: &Operation, args: JsonObject) -> Result<Output, CallFailure> {
        let service = self.service.read().await;
        if service.is_closed() || service.is_transport_closed() {
            return Err(CallFailure::Disconnected("the server has stopped, so the call was not sent".into()));
        }
        let request = async {
            match operation {
                Operation::Tool { name, reading } => call_tool(&service, name, args, reading).await,
                Operation::ListResources => self.list_resources(&service).await,
                Operation::ReadResource => read_resource(&service, &args).await,
            }
        };
        service.service().during(request).await
    }

    async fn list_resources(&self, service: &Service) -> Result<Output, CallFailure> {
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

async fn call_tool(service: &Service, name: &str, args: JsonObject, reading: &Reading) -> Result<Output, CallFailure> {
    let mut result = service.call_tool(CallToolRequestParams::new(name.to_owned()).with_arguments(args)).await?;
    let structured = structured_content(&mut result).map_err(CallFailure::Unknown)?;
    content::output(result, structured, reading)
}

async fn read_resource(service: &Service, args: &JsonObject) -> Result<Output, CallFailure> {
    let uri = args.get("uri").and_then(Value::as_str).ok_or_else(|| CallFailure::Failed("`uri` is missing".into()))?;
    content::resource_output(&service.read_resource(ReadResourceRequestParams::new(uri)).await?.contents)
}
