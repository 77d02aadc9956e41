//! The protocol's requests.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bactrian::Agent;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use crate::MOST_BYTES;
use crate::jobs::Jobs;
use crate::plans::{self, Plans};
use crate::reply::{self, GET_RESULT, Reply};

const INSTRUCTIONS: &str = "Each tool but `get_result` starts a job that the user has written and Bactrian carries out. If a \
                            reply's status is `running` or `needs_approval`, give its `job` to `get_result` later.";

/// An MCP server whose tools are saved plans. Clones share their jobs.
#[derive(Clone)]
pub struct Server {
    plans: Arc<Plans>,
    jobs: Arc<Jobs>,
    wait: Duration,
}

impl Server {
    /// A call waits for its job for as long as `wait`, and then replies that it is still running.
    pub fn new(agent: Agent, plans: Plans, wait: Duration) -> Self {
        Self { jobs: Arc::new(Jobs::new(agent, plans.folder.clone())), plans: Arc::new(plans), wait }
    }

    /// Serves the caller on standard input and output, until it has gone.
    pub async fn serve_stdio(&self) -> io::Result<()> {
        let transport = AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout());
        match self.clone().serve(transport.with_max_line_length(MOST_BYTES)).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            // The library's error would quote the message.
            Err(_) => Err(io::Error::other("the caller did not begin with `initialize` or `server/discover`")),
        }
    }

    /// Cancels the jobs that are running, and waits until they have stopped. The user can resume them.
    pub async fn stop(&self) {
        self.jobs.stop().await;
    }

    /// `None` if there is no such tool.
    async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Option<Reply>, String> {
        let (id, cancel) = match self.plans.get(tool) {
            Some(plan) => {
                let inputs = plans::texts(plan.inputs(), arguments)?;
                let job = self.jobs.start(tool, plan, inputs).await?;
                (job.id, Some(job.cancel))
            }
            None if tool == GET_RESULT => {
                (plans::texts(["job"].into_iter(), arguments)?.into_iter().map(|(_, id)| id).collect(), None)
            }
            None => return Ok(None),
        };
        tokio::select! {
            biased;
            () = cancelled => {
                cancel.iter().for_each(bactrian::Cancel::cancel);
                Err("The call was cancelled.".into())
            }
            reply = self.jobs.reply(&id, self.wait) => reply.map(Some),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("bactrian", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let description =
            "Says where a job that you started stands, and gives its result if it is done. It starts nothing.";
        let get_result = Tool::new(GET_RESULT, description, plans::input_schema(["job"].into_iter()))
            .with_raw_output_schema(reply::schema(Some(json!({"description": "As for the job's own tool."}))).into())
            .with_annotations(ToolAnnotations::new().read_only(true));
        Ok(ListToolsResult::with_all_items(self.plans.tools().chain([get_result]).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        match self.call(&request.name, request.arguments.unwrap_or_default(), context.ct.cancelled()).await {
            Ok(Some(reply)) => Ok(CallToolResult::from(reply).into()),
            Ok(None) => {
                Err(ErrorData::invalid_params(format!("there is no tool `{}`", plans::shorten(&request.name)), None))
            }
            Err(problem) => Ok(CallToolResult::error(vec![ContentBlock::text(problem)]).into()),
        }
    }
}
