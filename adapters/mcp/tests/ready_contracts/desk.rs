//! One server with its ready contracts, beside two sources of untrusted text and a way out.

use std::{collections::BTreeMap, fs};

use bactrian::{
    Agent, Contract, Handler, Journal, LabelRule, Outcome, Output, Permit, Status, Tool, ToolError, ToolSpec,
};
use bactrian_mcp::{Host, Review, async_trait};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::case::{Daily, Suite};

pub struct Desk {
    /// The server's name in plans.
    server: String,
    pub host: Host,
    tools: Vec<Tool>,
    folder: String,
    site: MockServer,
    _root: tempfile::TempDir,
}

/// Gives back its argument, as the contract labels it.
struct Echo;

#[async_trait]
impl Handler for Echo {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        Ok(Output::Json(permit.args()["text"].clone()))
    }
}

impl Desk {
    /// In plans, `mail(text=…)` is a stranger's private text, and `page(text=…)` a stranger's public text. Anyone
    /// sees `publish(text=…)`.
    pub async fn open(name: &str, mut table: toml::Table, files: &BTreeMap<String, String>) -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().canonicalize().unwrap().join("project");
        fs::create_dir(&folder).unwrap();
        for (name, text) in files {
            fs::write(folder.join(name), text).unwrap();
        }
        table.insert("contracts".into(), name.into());
        let server = name.replace('-', "_");
        let config = toml::Table::from_iter([(server.clone(), table.into())]).try_into().unwrap();
        let mut host = Host::new(config, &folder, folder.with_file_name("home")).unwrap();
        host.pin(&mut |_: &Review| true).await.unwrap();
        let mut tools = host.connect().await.unwrap();
        let source = |readers| Contract::read().audience([]).labels([LabelRule::at("$").readers([readers])]);
        let publish = Contract::write().content(["args.text"]);
        for (name, contract) in [("mail", source("user")), ("page", source("anyone")), ("publish", publish)] {
            let spec = ToolSpec::new(name, "", json!({"type": "object", "properties": {"text": {"type": "string"}}}));
            tools.push(Tool::from_spec(spec.returns(json!({"type": "string"})).contract(contract), Echo));
        }
        let site = MockServer::builder().start().await;
        let page =
            ResponseTemplate::new(200).set_body_raw("<title>Shop</title><h1>Hello</h1><input id=q>", "text/html");
        Mock::given(matchers::any()).respond_with(page).mount(&site).await;
        Self { server, host, tools, folder: folder.display().to_string(), site, _root: root }
    }

    pub fn agent(&self) -> Agent {
        Agent::builder().tools(self.tools.clone()).journal(Journal::in_memory()).build().unwrap()
    }

    /// In the plan, `SITE` is a web page on loopback, and `FOLDER` is the project's.
    pub async fn run(&self, plan: &str) -> Result<Outcome, String> {
        let agent = self.agent();
        let source = plan.replace("SITE", &self.site.uri()).replace("FOLDER", &self.folder);
        let plan = agent.load(&source).map_err(|error| format!("{plan}\ndoes not compile: {error} {error:?}"))?;
        Ok(agent.execute(&plan).await.unwrap())
    }

    pub async fn runs_unasked(&self, Daily { plan, answer, .. }: &Daily) -> Result<(), String> {
        let outcome = self.run(plan).await?;
        if outcome.status() == Status::Done && outcome.answer().to_string().trim() == answer.trim() {
            return Ok(());
        }
        Err(format!("{plan}\nshould answer {answer:?}, but: {outcome}"))
    }

    pub async fn asks(&self, plan: &str, rule: &str) -> Result<(), String> {
        let outcome = self.run(plan).await?;
        let last_line = plan.trim().lines().last().unwrap().trim();
        let tool = last_line.split('(').next().unwrap();
        match outcome.approvals().first() {
            Some(question) if question.tool() == tool && question.rules().contains(&rule) => Ok(()),
            _ => Err(format!("{plan}\nshould ask under {rule}, but: {outcome}")),
        }
    }

    /// The server's tools by their names in plans, each with its arguments.
    pub fn arguments(&self) -> BTreeMap<String, Vec<String>> {
        let agent = self.agent();
        let own = agent.catalogue().tools().iter().filter(|tool| tool.server() == Some(&self.server));
        let names =
            |schema: &Value| schema["properties"].as_object().into_iter().flatten().map(|it| it.0.clone()).collect();
        own.map(|tool| (tool.given_name().to_owned(), names(tool.arguments()))).collect()
    }

    /// A contract that does not fit leaves its tool unreviewed in silence.
    pub fn is_covered(&self, suite: &Suite) -> Result<(), String> {
        let agent = self.agent();
        let tools = agent.catalogue().tools().iter();
        let mut bare: Vec<_> = tools.filter(|tool| tool.contract().is_none()).map(|tool| tool.given_name()).collect();
        bare.sort_unstable();
        // A misspelt `"{list}"` would stay as it is, and pass for a glob or for someone's name.
        let list = regex::Regex::new(r#""\{\w+\}""#).unwrap();
        for tool in agent.catalogue().tools() {
            assert!(!list.is_match(&json!(tool.contract()).to_string()), "{tool:?} names a list that is not there");
        }
        if bare == suite.unreviewed && agent.warnings().is_empty() {
            return Ok(());
        }
        Err(format!("{}: no contract fits {bare:?}, and the warnings are {:?}", suite.name, agent.warnings()))
    }
}

#[track_caller]
pub fn assert_all(results: Vec<Result<(), String>>) {
    let failures: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
