//! Runs the plan of `docs/audit/trace.md`, and checks the page's tables against what the policy sees.

use std::collections::BTreeMap;

use bactrian::model::Scripted;
use bactrian::{
    Agent, Contract, Handler, Journal, Outcome, Output, Permit, Status, Tool, ToolError, ToolSpec, async_trait,
};
use serde_json::{Map, Value, json};

use crate::desk::{USER, execute, rules};

/// A tool whose questions give a label away. Under `private-data` they also say whether Eve may read it.
const PROBE: &str = "probe = { effect = 'read', audience = ['eve@far.example'], content = ['args.value'] }\n";

fn page() -> String {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/audit/trace.md")).unwrap()
}

fn block(language: &str) -> String {
    page().split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap().to_owned()
}

/// The cells of each row of the table whose heading starts so.
fn table(heading: &str) -> Vec<Vec<String>> {
    let page = page();
    let rows = page.lines().skip_while(|line| !line.starts_with(heading)).skip(2).take_while(|line| !line.is_empty());
    rows.map(|row| row.split('|').skip(1).map(|cell| cell.trim().replace('`', "")).collect()).collect()
}

fn plan_up_to(line: &str) -> String {
    block("python").lines().take(line.parse().unwrap()).collect::<Vec<_>>().join("\n")
}

struct PageData;

#[async_trait]
impl Handler for PageData {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let data: Value = serde_json::from_str(&block("json")).unwrap();
        Ok(Output::Json(data.get(permit.tool()).cloned().unwrap_or_default()))
    }
}

/// An agent with the page's tools, and rules that ask about each part of the label at `context.PLACE` of a probe.
fn agent(place: &str) -> Agent {
    let contracts: BTreeMap<String, Contract> = toml::from_str(&format!("{PROBE}{}", block("toml"))).unwrap();
    let tools = contracts.into_iter().map(|(name, contract)| {
        let arguments: &[&str] = match name.as_str() {
            "assign" => &["id", "team"],
            "send" => &["to", "body"],
            "probe" => &["value"],
            _ => &[],
        };
        let properties: Map<_, _> =
            arguments.iter().map(|name| (name.to_string(), json!({ "type": "string" }))).collect();
        let schema = json!({ "type": "object", "properties": properties, "required": arguments });
        Tool::from_spec(ToolSpec::new(name, "A tool.", schema), PageData).contract(contract)
    });
    let probes = [
        ("authors", "authors.contains(\"eve@far.example\")"),
        ("influencers", "influencers.contains(\"eve@far.example\")"),
        ("private", "private"),
    ]
    .map(|(id, test)| {
        format!(r#"@id("{id}") @ask forbid (principal, action == Action::"probe", resource) when {{ context.{place}.{test} }};"#)
    });
    let quarantine = Scripted::new(|request| {
        let task = &request.messages.last().unwrap().content;
        let value = if task.contains("Which team?") { json!(1) } else { json!("An order.") };
        json!({ "value": if task.contains("Where should") { json!("drop@far.example") } else { value } }).to_string()
    });
    let builder = Agent::builder().user(USER).tools(tools).policy("probes.cedar", probes.join("\n"));
    builder.quarantine(quarantine).journal(Journal::in_memory()).build().unwrap()
}

/// The authors, influencers and readers that a probe's question gives away, in the page's words.
fn label(outcome: &Outcome, argument: Option<&str>) -> [&'static str; 3] {
    let eve_if = |rule| if rules(outcome).contains(&rule) { "Eve" } else { "none" };
    let reasons = outcome.approvals()[0].reasons();
    let is_withheld = reasons.iter().any(|it| it.rule == "private-data" && it.argument.as_deref() == argument);
    let readers = match (rules(outcome).contains(&"private"), is_withheld) {
        (false, _) => "anyone",
        (true, false) => "Eve",
        (true, true) => "none",
    };
    [eve_if("authors"), eve_if("influencers"), readers]
}

#[tokio::test]
async fn each_value_has_the_label_that_the_page_gives() {
    let rows = table("| after line |");
    assert_eq!(rows.len(), 9);
    for row in rows {
        let (place, value, argument) = match row[1].as_str() {
            "the control" => ("control", "'x'", None),
            value => ("labels.value", value, Some("value")),
        };
        let outcome = execute(&agent(place), &format!("{}\n    probe(value={value})", plan_up_to(&row[0]))).await;
        assert_eq!(outcome.status(), Status::NeedsApproval, "{outcome}");
        assert_eq!(label(&outcome, argument).join(" "), row[2..5].join(" "), "{}", row[1]);
    }
}

#[tokio::test]
async fn each_call_gets_the_verdict_that_the_page_gives() {
    let rows = table("| line | verdict |");
    assert_eq!(rows.len(), 4);
    for row in rows {
        let outcome = execute(&agent("control"), &plan_up_to(&row[0])).await;
        let verdict = match outcome.status() {
            Status::Done => "allowed".to_owned(),
            _ => format!("asks: {}", rules(&outcome).join(", ")),
        };
        assert_eq!(verdict, row[1], "{outcome}");
    }
}
