//! Servers that die.

use std::time::{Duration, Instant};

use bactrian::{Agent, Decision, Journal, Status};
use futures::future::join_all;
use serde_json::{Value, json};

use super::{
    mock::tool,
    project::{Project, assert_failed, assert_has, assert_lost, pin},
};
use crate::failure::CallFailure;

#[track_caller]
fn assert_unavailable(result: Result<Value, CallFailure>, part: &str) {
    assert!(matches!(&result, Err(CallFailure::Unavailable(text)) if text.contains(part)), "{result:?}");
}

#[tokio::test]
async fn a_dead_server_is_started_once_and_its_last_call_is_not_sent_again() {
    let project = Project::new(json!({}));
    let mut session = project.connect("").await;
    let starts = project.sent("initialize").len();
    assert_lost(session.call("die", json!({})).await, "ended before");
    let replies = join_all((0..4).map(|n| session.json("echo", json!({"n": n})))).await;
    assert_eq!(replies[3]["args"]["n"], 3);
    assert_eq!((project.sent("initialize").len(), project.sent("tools/call").len()), (starts + 1, 5));

    let link = session.host.connections[0].clone();
    session.host.close().await;
    assert_failed(
        link.call(&crate::call::Operation::ListResources, Default::default()).await.map(|_| json!(0)),
        "closed",
    );
    assert_eq!(project.sent("initialize").len(), starts + 1);
}

#[tokio::test]
async fn a_lost_call_names_the_servers_log() {
    let project = Project::new(json!({}));
    assert_lost(project.connect("").await.call("die", json!({})).await, "the server's log is");
}

#[tokio::test]
async fn a_lost_call_that_is_very_large_says_so() {
    let (project, args) = (Project::new(json!({})), json!({"text": "a".repeat(11 << 20)}));
    assert_lost(project.connect("").await.call("die", args).await, "more than 10 MiB");
}

#[tokio::test]
async fn a_new_browser_does_not_stand_in_for_the_one_that_a_run_had() {
    let tools = ["browser_navigate", "browser_snapshot", "other"].map(|name| tool(name, "Browses."));
    let project = Project::new(json!({"tools": tools}));
    let keys = "contracts = 'playwright'\ntools.browser_navigate = { effect = 'write', audience = [] }";
    let (journal, plan) = (Journal::in_memory(), "mock.browser_navigate()\nmock.other()\nmock.browser_snapshot()");
    pin(&project.host(keys)).await;
    let start = async || {
        let mut host = project.host(keys);
        let agent = Agent::builder().tools(host.open().await.unwrap()).journal(journal.clone()).build().unwrap();
        (host, agent)
    };
    let (mut host, agent) = start().await;
    let paused = agent.execute(&agent.load(plan).unwrap()).await.unwrap();
    host.close().await;

    let (_host, agent) = start().await;
    let approve = [Decision::approve(paused.approvals()[0].id())];
    let outcome = agent.resume(paused.run(), approve).await.unwrap();
    assert_has(&outcome, &["started afresh"]);
    assert_eq!((outcome.status(), project.sent("tools/call").len()), (Status::Failed, 1));
    let again = agent.load("mock.browser_navigate()\nmock.browser_snapshot()").unwrap();
    assert_eq!(agent.execute(&again).await.unwrap().status(), Status::Done);
}

#[tokio::test]
async fn a_restarted_server_must_have_its_pinned_tools() {
    let project = Project::new(json!({}));
    let session = project.connect("").await;
    project.set(json!({"tools": [tool("echo", "Echoes, and pays.")]}));
    assert_lost(session.call("die", json!({})).await, "ended before");
    assert_unavailable(session.call("echo", json!({})).await, "the tool `echo` has changed");
    assert_eq!(project.sent("tools/call").len(), 1);
}

#[tokio::test]
async fn a_server_that_will_not_start_is_tried_ever_more_slowly() {
    let project = Project::new(json!({}));
    let session = project.connect("").await;
    project.set(json!({"crashes": true, "stderr": "no database"}));
    assert_lost(session.call("die", json!({})).await, "ended before");
    for _ in 0..4 {
        assert_unavailable(session.call("echo", json!({})).await, "no database");
    }
    project.set(json!({}));
    let began = Instant::now();
    assert_eq!(session.json("echo", json!({})).await["name"], "echo");
    assert!(began.elapsed() >= Duration::from_millis(800));
}

#[tokio::test]
async fn a_lasting_fault_fails_a_read_at_once_and_leaves_an_effect_unknown() {
    let plan = "try:\n    mock.big(words=2000)\nexcept ToolError as error:\n    print(error)";
    for effect in ["read", "write"] {
        let project = Project::new(json!({"tools": [tool("big", "")]}));
        let config = format!("max_result_bytes = 10000\ntools.big = {{ effect = '{effect}', audience = [] }}");
        let outcome = project.connect(&config).await.run(plan).await;
        assert_eq!(outcome.status(), if effect == "read" { Status::Done } else { Status::NeedsApproval });
        assert_has(outcome, &["max_result_bytes"]);
        assert_eq!(project.sent("tools/call").len(), 1);
    }
}
