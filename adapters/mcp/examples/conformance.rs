//! The client for MCP's official conformance suite, which `.ci/conformance/run` starts once for each scenario.
//!
//! It does what a user does: it pins the server, then runs a plan in an agent and approves each call. Only the
//! person at the terminal and their browser are played here.

use std::{collections::BTreeMap, env, error::Error, io, time::Duration};

use bactrian::{Agent, Decision, Journal, Outcome, ToolInfo, model::Scripted};
use bactrian_mcp::{Host, Review, ServerConfig, Terminal, async_trait};
use serde_json::{Map, Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let url = env::args().nth(1).ok_or("give the server's address")?;
    let scenario = env::var("MCP_CONFORMANCE_SCENARIO")?;
    let context: Value = serde_json::from_str(&env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".into()))?;

    let folder = tempfile::tempdir()?;
    let servers = BTreeMap::from([("suite".to_owned(), config(url, &scenario, &context)?)]);
    let mut host = Host::new(servers, &folder, folder.path().join("home"))?.terminal(Person, Duration::from_secs(20));
    host.pin(&mut |_: &Review| true).await?;
    let tools = host.connect().await?;
    let agent = Agent::builder().planner(Scripted::replies([""; 0])).tools(tools).journal(Journal::in_memory()).build();

    let outcome = match agent {
        // A schema with a remote `$ref` is refused, since it is not fetched.
        Err(_) if scenario == "json-schema-ref-no-deref" => Ok(()),
        Ok(agent) if scenario == "json-schema-2020-12-preservation" => {
            let schema = agent.catalogue().get("suite.json_schema_2020_12_tool").map(ToolInfo::arguments);
            run(&agent, &format!("suite.json_schema_echo(schema={})", python(&json!(schema)))).await
        }
        agent => call_tools(&agent?, &context).await,
    };
    host.close().await;
    outcome
}

/// What the scenario expects the operator to have set up.
fn config(url: String, scenario: &str, context: &Value) -> Result<ServerConfig> {
    let oauth = match scenario {
        "auth/basic-cimd" => json!({"client_metadata_url": "https://conformance-test.local/client-metadata.json"}),
        "auth/pre-registration" => {
            if env::var("CLIENT_SECRET").is_err() {
                return Err(restart_with_secret(context.get("client_secret").and_then(Value::as_str)).into());
            }
            let (issuer, id) = (context.get("issuer"), context.get("client_id"));
            json!({"issuer": issuer, "client_id": id, "client_secret_env": "CLIENT_SECRET"})
        }
        _ => json!({}),
    };
    Ok(serde_json::from_value(json!({"url": url, "oauth": oauth}))?)
}

/// The host takes a secret from a variable only, and a running program cannot safely set its own.
fn restart_with_secret(secret: Option<&str>) -> io::Error {
    use std::os::unix::process::CommandExt;
    let mut words = env::args_os();
    let mut command = std::process::Command::new(words.next().unwrap_or_default());
    command.args(words).env("CLIENT_SECRET", secret.unwrap_or_default()).exec()
}

/// Calls each tool once, with the scenario's arguments if it has any.
async fn call_tools(agent: &Agent, context: &Value) -> Result<()> {
    let given = context.get("toolCalls").and_then(Value::as_array).cloned().unwrap_or_default();
    let mut plan = String::new();
    for tool in agent.catalogue().tools() {
        let call = given.iter().find(|call| call.get("name").is_some_and(|name| name == tool.given_name()));
        let args = call.and_then(|call| call.get("arguments")?.as_object().cloned()).unwrap_or_else(|| made_up(tool));
        let args = args.iter().map(|(name, value)| format!("{name}={}", python(value)));
        plan += &format!("print({}({}))\n", tool.name(), args.collect::<Vec<_>>().join(", "));
    }
    run(agent, &plan).await
}

fn python(value: &Value) -> String {
    format!("json.loads({})", json!(value.to_string()))
}

async fn run(agent: &Agent, plan: &str) -> Result<()> {
    let mut outcome = agent.execute(&agent.load(&format!("import json\n{plan}"))?).await?;
    while let Outcome::NeedsApproval(paused) = &outcome {
        let decisions = paused.approvals().iter().map(|approval| Decision::approve(approval.id()));
        outcome = agent.resume(paused.run(), decisions).await?;
    }
    if matches!(outcome, Outcome::Done(_)) { Ok(()) } else { Err(outcome.to_string().into()) }
}

/// A value of the right type for each required argument.
fn made_up(tool: &ToolInfo) -> Map<String, Value> {
    let required = tool.arguments().get("required").and_then(Value::as_array).into_iter().flatten();
    let value = |name: &str| match tool.arguments().pointer(&format!("/properties/{name}/type")).and_then(Value::as_str)
    {
        Some("number" | "integer") => json!(2),
        Some("object") => json!({}),
        _ => json!("text"),
    };
    required.filter_map(Value::as_str).map(|name| (name.to_owned(), value(name))).collect()
}

/// Agrees to everything.
struct Person;

#[async_trait]
impl Terminal for Person {
    async fn ask(&self, prompt: &str) -> Option<String> {
        if prompt.starts_with("Waiting for your browser") {
            return std::future::pending().await;
        }
        if prompt.contains("Not valid") {
            return None;
        }
        // An empty line keeps a field's default.
        if prompt.ends_with("]: ") {
            return Some(String::new());
        }
        let first_option = prompt.lines().last().filter(|menu| menu.ends_with("cancel? "));
        Some(first_option.and_then(|menu| menu.split(',').next()).unwrap_or("yes").to_owned())
    }

    /// The suite's sign-in page redirects at once.
    async fn open(&self, url: &str) -> io::Result<()> {
        let browser = reqwest::Client::builder().no_proxy().build().map_err(io::Error::other)?;
        tokio::spawn(browser.get(url).send());
        Ok(())
    }
}
