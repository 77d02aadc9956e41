//! A folder with a mock server, and a user's home beside it.

use std::{fs, path::PathBuf, time::Duration};

use bactrian::{Agent, Journal, Outcome, Output, Tool};
use serde_json::{Value, json};

use super::mock;
use crate::{Error, Host, Review, call::Operation, content::Reading, failure::CallFailure};

pub struct Project {
    pub folder: PathBuf,
    pub home: PathBuf,
    _root: Option<tempfile::TempDir>,
}

pub struct Session {
    pub host: Host,
    pub tools: Vec<Tool>,
}

impl Project {
    pub fn new(options: Value) -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().canonicalize().unwrap().join("project");
        fs::create_dir(&folder).unwrap();
        let project = Self { _root: Some(root), ..Self::at(folder) };
        project.set(options);
        project
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { home: folder.with_file_name("home"), folder, _root: None }
    }

    pub fn set(&self, options: Value) {
        fs::write(self.folder.join("mock.json"), options.to_string()).unwrap();
    }

    /// A host of the one server `mock`, with `more` in its table.
    pub fn host(&self, more: &str) -> Host {
        self.host_of(&server("mock", more)).unwrap()
    }

    pub fn host_of(&self, config: &str) -> Result<Host, Error> {
        Host::new(toml::from_str(config).unwrap(), &self.folder, &self.home)
    }

    pub async fn connect(&self, more: &str) -> Session {
        Session::start(self.host(more)).await
    }

    /// Every message that the server got.
    pub fn wire(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.folder.join("wire.jsonl")).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn sent(&self, method: &str) -> Vec<Value> {
        self.wire().into_iter().filter(|message| message["method"] == method).collect()
    }

    pub fn has_started(&self) -> bool {
        self.folder.join("wire.jsonl").exists()
    }

    pub fn forget_start(&self) {
        fs::remove_file(self.folder.join("wire.jsonl")).unwrap();
    }

    pub fn lock(&self) -> String {
        fs::read_to_string(self.folder.join("bactrian.lock")).unwrap()
    }
}

pub fn server(name: &str, more: &str) -> String {
    let (command, args) = (json!(std::env::current_exe().unwrap()), json!(mock::ARGS));
    format!("[{name}]\ncommand = {command}\nargs = {args}\nenv.{} = 'server'\n{more}\n", mock::ROLE)
}

/// Pins, agreeing to everything, and gives what the user was shown.
pub async fn pin(host: &Host) -> Vec<String> {
    let mut shown = Vec::new();
    let mut agree = |review: &Review| {
        shown.push(review.to_string());
        true
    };
    host.pin(&mut agree).await.unwrap();
    shown
}

pub async fn pin_error(host: &Host) -> Error {
    host.pin(&mut |_: &Review| true).await.unwrap_err()
}

impl Session {
    pub async fn start(mut host: Host) -> Self {
        pin(&host).await;
        let tools = host.connect().await.unwrap();
        Self { host, tools }
    }

    pub async fn perform(&self, operation: Operation, args: Value) -> Result<Value, CallFailure> {
        let output = self.host.connections[0].call(&operation, args.as_object().unwrap().clone()).await?;
        Ok(match output {
            Output::Json(value) => value,
            Output::Packed(value) => value.root().to_value(),
            Output::Text(text) | Output::LooseText(text) => text.into(),
            Output::Blocks(blocks) => blocks.join("\n").into(),
        })
    }

    pub async fn call(&self, tool: &str, args: Value) -> Result<Value, CallFailure> {
        self.perform(Operation::Tool { name: tool.into(), reading: Reading::default() }, args).await
    }

    pub async fn run(&self, plan: &str) -> Outcome {
        let agent = Agent::builder().tools(self.tools.clone()).journal(Journal::in_memory()).build().unwrap();
        agent.execute(&agent.load(plan).unwrap()).await.unwrap()
    }

    pub async fn json(&self, tool: &str, args: Value) -> Value {
        self.call(tool, args).await.unwrap()
    }
}

pub async fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never came true that {what}");
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_unknown(result: Result<Value, CallFailure>, part: &str) {
    assert!(matches!(&result, Err(CallFailure::Unknown(text)) if text.contains(part)), "{result:?}");
}

#[track_caller]
pub fn assert_lost(result: Result<Value, CallFailure>, part: &str) {
    assert!(matches!(&result, Err(CallFailure::Lost(text)) if text.contains(part)), "{result:?}");
}

#[track_caller]
pub fn assert_failed(result: Result<Value, CallFailure>, part: &str) {
    assert!(matches!(&result, Err(CallFailure::Failed(text)) if text.contains(part)), "{result:?}");
}
