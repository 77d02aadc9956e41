//! Tools written in Rust.

use std::sync::{Arc, Mutex};

use bactrian::{Agent, Contract, Decision, Event, Journal, Status, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::desk::{execute, first_id, rules};

#[derive(Deserialize, JsonSchema)]
struct Order {
    item: String,
    count: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
struct Receipt {
    line: String,
}

fn agent(tool: Tool) -> Agent {
    Agent::builder().tools([tool]).journal(Journal::in_memory()).build().unwrap()
}

fn order() -> Tool {
    Tool::new("order", "Orders goods.", |order: Order| async move {
        match order.item.as_str() {
            "sold out" => Err(ToolError::failed("it is sold out")),
            "forged" => Err(ToolError::fatal("the catalogue is forged")),
            "lost" => Err(std::io::Error::other("the line went dead").into()),
            item => Ok(Receipt { line: format!("{} {item}", order.count.unwrap_or(1)) }),
        }
    })
}

#[tokio::test]
async fn types_become_schemas_that_plans_are_checked_against() {
    let agent = agent(order().contract(Contract::write().audience([])));
    assert_eq!(execute(&agent, "print(order(item='tea', count=2).line)").await.answer().as_str(), "2 tea");
    for wrong in ["order(item=1)", "order()", "order(item='tea').total", "reorder(item='tea')"] {
        assert!(agent.load(wrong).is_err(), "{wrong}");
    }
    let too_many = execute(&agent, "order(item='tea', count=len('x') * 300)").await;
    assert!(too_many.error().unwrap().contains("ToolError: order: `count`"), "{too_many}");
}

#[tokio::test]
async fn only_an_error_that_says_it_failed_can_be_caught() {
    let agent = agent(order().contract(Contract::write().audience([])));
    let attempt = |item| format!("try:\n    order(item='{item}')\nexcept ToolError as error:\n    print(error)");
    assert_eq!(execute(&agent, &attempt("sold out")).await.answer().as_str(), "it is sold out");
    assert_eq!(rules(&execute(&agent, &attempt("lost")).await), ["unknown-outcome"]);
    let ended = execute(&agent, &attempt("forged")).await;
    assert_eq!((ended.error(), ended.answer().as_str()), (Some("the catalogue is forged"), ""));
}

#[tokio::test]
async fn a_tool_with_no_contract_asks() {
    assert_eq!(rules(&execute(&agent(order()), "order(item='tea')").await), ["unreviewed-tool"]);
}

#[tokio::test]
async fn a_result_too_deep_to_store_is_refused_and_the_journal_stays_readable() {
    let deep = Tool::new("deep", "", |()| async { Ok((0..200).fold(Value::Null, |inner, _| json!([inner]))) });
    let agent = agent(deep.contract(Contract::read().audience([])));
    let failed = execute(&agent, "deep()").await;
    assert!(failed.error().unwrap().contains("nested too deeply"));
    assert_eq!(agent.resume(failed.run(), []).await.unwrap().status(), Status::Failed);
}

#[tokio::test]
async fn an_observer_hears_of_each_call_once() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let builder = Agent::builder().tools([order()]).journal(Journal::in_memory()).observe(move |event| match event {
        Event::Planned(_) => log.lock().unwrap().push("planned".to_owned()),
        Event::Calling { tool, args, .. } => log.lock().unwrap().push(format!("{tool}({args})")),
        _ => {}
    });
    let agent = builder.build().unwrap();
    let mut outcome = execute(&agent, "order(item='tea')\norder(item='rice')").await;
    while outcome.status() == Status::NeedsApproval {
        outcome = agent.resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
    }
    assert_eq!(*heard.lock().unwrap(), ["planned", r#"order(item="tea")"#, r#"order(item="rice")"#]);
}

#[cfg(unix)]
#[tokio::test]
async fn after_a_skip_a_change_to_an_existing_file_asks_unless_it_is_the_same_batch() {
    #[derive(Deserialize, JsonSchema)]
    struct File {
        path: String,
    }
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    for name in ["other", "original"] {
        std::fs::write(root.join(name), "text").unwrap();
    }
    let write = Tool::new("write", "", |file: File| async move { Ok(file.path) });
    let write = write.contract(Contract::write().audience([]).paths(["args.path"])).relative_to(&root);
    let rule = r#"@ask forbid (principal, action == Action::"write", resource)
        when { context.args has path && context.args.path like "*backup" };"#;
    let agent = Agent::builder().tools([write]).policy("r.cedar", rule).journal(Journal::in_memory()).build().unwrap();

    let source = "for path in ['backup', 'other']:\n    write(path=path)\nwrite(path='new')\nwrite(path='original')";
    let paused = execute(&agent, source).await;
    let paused = agent.resume(paused.run(), [Decision::skip(first_id(&paused))]).await.unwrap();
    assert_eq!(rules(&paused), ["after-skip"]);
    assert_eq!(paused.approvals()[0].args()["path"], json!(root.join("original")));
}

#[tokio::test]
async fn rules_see_where_a_path_really_leads_at_the_moment_of_the_call() {
    #[derive(Deserialize, JsonSchema)]
    struct File {
        path: String,
    }
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let link_to = |target| {
        let _ = std::fs::remove_file(root.join("link"));
        std::os::unix::fs::symlink(target, root.join("link")).unwrap();
    };
    let touch = Tool::new("touch", "", |file: File| async move { Ok(file.path) });
    let touch = touch.contract(Contract::write().audience([]).paths(["args.path"])).relative_to(&root);
    let agent = Agent::builder().tools([touch]).confirm_all(true).journal(Journal::in_memory()).build().unwrap();

    link_to("notes");
    let paused = execute(&agent, "touch(path='sub/../link')").await;
    assert_eq!(paused.approvals()[0].args()["path"], json!(root.join("notes")));
    link_to("keys");
    let again = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!(again.approvals()[0].args()["path"], json!(root.join("keys")));
}
