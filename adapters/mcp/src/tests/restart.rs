//! Servers that die.

use std::time::{Duration, Instant};

use bactrian::Status;
use futures::future::join_all;
use serde_json::{Value, json};

use super::{
    mock::tool,
    project::{Project, assert_failed, assert_has, assert_lost},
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
