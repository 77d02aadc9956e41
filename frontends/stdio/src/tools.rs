//! The client's own tools.

use std::io;
use std::time::Duration;

use bactrian::{AgentBuilder, CallContext, Contract, Handler, Output, Permit, Tool, ToolError, ToolSpec, async_trait};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::fault::Fault;
use crate::peer::{NoResult, Peer, current_request};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolParams {
    name: String,
    #[serde(default)]
    description: String,
    arguments: Value,
    returns: Option<Value>,
    contract: Option<Value>,
    #[serde(default)]
    requires_approval: bool,
}

impl ToolParams {
    pub fn add_to(self, mut builder: AgentBuilder, peer: &Peer) -> Result<AgentBuilder, Fault> {
        let mut spec = ToolSpec::new(&self.name, self.description, self.arguments);
        if let Some(returns) = self.returns {
            spec = spec.returns(returns);
        }
        if let Some(contract) = self.contract {
            let refuse = |error| Fault::params(format_args!("the contract of `{}` is wrong: {error}", self.name));
            spec = spec.contract(Contract::deserialize(contract).map_err(refuse)?);
        }
        if self.requires_approval {
            // The name that plans write has only letters, digits and `_`, so it cannot change the rule.
            let name = spec.name();
            let scope = format!(r#"principal, action == Action::"{name}", resource"#);
            let id = format!("{name}-requires-approval");
            builder = builder.policy(&id, format!(r#"@id("{id}") @ask forbid ({scope});"#));
        }
        Ok(builder.tools([Tool::from_spec(spec, ClientTool { name: self.name, peer: peer.clone() })]))
    }
}

struct ClientTool {
    name: String,
    peer: Peer,
}

#[derive(Serialize)]
struct CallParams<'a> {
    request: Option<u64>,
    tool: &'a str,
    args: Map<String, Value>,
    context: CallContext,
}

#[derive(Deserialize)]
struct CallResult<'a> {
    #[serde(borrow)]
    value: &'a RawValue,
}

#[async_trait]
impl Handler for ClientTool {
    async fn call_with(&self, permit: Permit, context: CallContext) -> Result<Output, ToolError> {
        let params = CallParams { request: current_request(), tool: &self.name, args: permit.into_args(), context };
        let reply = self.peer.request("call_tool", params).await.map_err(tool_error)?;
        let CallResult { value } =
            serde_json::from_str(reply.get()).map_err(|_| unexplained("the client's reply has no `value`".into()))?;
        Output::from_json(value.get()).map_err(|problem| unexplained(format!("the tool's result {problem}")))
    }
}

fn tool_error(cause: NoResult) -> ToolError {
    let Fault { message, data, .. } = match cause {
        NoResult::NotSent => return ToolError::unavailable("the program that has the tool has ended"),
        NoResult::Lost => return ToolError::unknown_outcome("the program that has the tool ended before it answered"),
        NoResult::Refused(fault) => fault,
    };
    match data.kind.as_str() {
        "failed" => ToolError::failed(message),
        "unavailable" => ToolError::unavailable(message),
        "busy" => {
            let wait = data.retry_after.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            ToolError::busy(message, wait.unwrap_or_default())
        }
        "unknown_outcome" => ToolError::unknown_outcome(message),
        "fatal" => ToolError::fatal(message),
        _ => unexplained(message),
    }
}

/// Nothing says that it came before the effect. So a read has failed, and an effect has an unknown outcome.
fn unexplained(message: String) -> ToolError {
    io::Error::other(message).into()
}
