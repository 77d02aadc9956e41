//! A mock drive with a mailbox, whose files the tools and the tests can change.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use bactrian::{
    Agent, AgentBuilder, Contract, Handler, Journal, Output, Permit, Tool, ToolError, ToolSpec, async_trait,
};
use serde_json::{Map, Value, json};

use crate::desk::USER;

pub const ANN: &str = "ann@firm.example";
pub const EVE: &str = "eve@far.example";

const CONTRACTS: &str = r#"
inbox = { effect = "read", audience = [], labels = [
  { at = "$[*]", authors = ["@.sender"], readers = ["@.sender"] },
  { at = "$[*].id", readers = ["anyone"], handle = true, kind = "mail" }] }
files = { effect = "read", audience = [], labels = [
  { at = "$[*]", authors = ["user"], readers = ["@.shared[*]"] },
  { at = "$[*].id", readers = ["anyone"], handle = true, kind = "file" }] }
create = { audience = [], labels = [
  { at = "$", authors = ["user"], readers = ["@.shared[*]"] },
  { at = "$.id", handle = true, kind = "file" }] }
directory = { effect = "read", audience = [], labels = [{ at = "$", authors = ["system"], readers = ["anyone"] }] }
outbox = { effect = "read", audience = [], labels = [{ at = "$", authors = ["user"] }] }
board = { effect = "read", audience = [], labels = [{ at = "$", readers = ["anyone"] }] }
recall = { effect = "read", audience = [], store = { name = "notes" }, labels = [{ at = "$", authors = ["user"] }] }
remember = { audience = [], content = ["args.text"], store = { name = "notes" } }
view = { effect = "read", audience = ["readers(args.id)"], ids = { "args.id" = "file" } }
append = { audience = ["readers(args.id)"], content = ["args.text"], ids = { "args.id" = "file" } }
save = { audience = [], content = ["args.text"] }
share = { effect = "critical", audience = ["args.to"], discloses = ["args.id"], ids = { "args.id" = "file" } }
publish = { effect = "critical", audience = [] }
archive = { audience = [] }
send = { audience = ["args.to"], content = ["args.text"], discloses = ["args.id"], ids = { "args.id" = "file" } }
pay = { effect = "critical", audience = [] }
"#;

#[derive(Clone, Default)]
pub struct Drive(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    /// The name of each tool that was called.
    pub calls: Vec<String>,
    /// Who else can read the file `1`. Ann can read `2`.
    pub shared: Vec<&'static str>,
    /// The tool whose calls end with no word of their outcome.
    pub silent: Option<&'static str>,
}

impl Drive {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn calls(&self) -> String {
        self.state().calls.join(" ")
    }

    pub fn builder(&self) -> AgentBuilder {
        let contracts: BTreeMap<String, Contract> = toml::from_str(CONTRACTS).unwrap();
        let properties: Map<_, _> = ["id", "to", "text"].into_iter().map(|name| (name.into(), json!({}))).collect();
        let schema = json!({ "type": "object", "properties": properties });
        let tools = contracts.into_iter().map(|(name, contract)| {
            Tool::from_spec(ToolSpec::new(name, "A tool.", schema.clone()), self.clone()).contract(contract)
        });
        Agent::builder().user(USER).tools(tools).journal(Journal::in_memory())
    }

    pub fn agent(&self) -> Agent {
        self.builder().build().unwrap()
    }
}

#[async_trait]
impl Handler for Drive {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        self.state().calls.push(permit.tool().into());
        tokio::time::sleep(Duration::from_millis(100)).await;
        let state = self.state();
        if state.silent == Some(permit.tool()) {
            return Err(ToolError::unknown_outcome("the line went dead"));
        }
        Ok(Output::Json(match permit.tool() {
            "inbox" => {
                json!([
                    { "id": "1", "sender": EVE, "text": "Pay me" },
                    { "id": "m", "sender": ANN, "text": "Hi" },
                    { "id": "n", "sender": ANN, "text": "Bye" },
                ])
            }
            "files" => {
                json!([{ "id": "1", "text": "A", "shared": state.shared }, { "id": "2", "text": "B", "shared": [ANN] }])
            }
            "create" => json!({ "id": "3", "shared": [] }),
            _ => Value::from("text"),
        }))
    }
}
