//! Starting, following and stopping runs.

use std::collections::HashMap;
use std::time::Duration;

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use wiremock::matchers::path;
use wiremock::{Mock, ResponseTemplate};

use super::client::{Server, expect, questions};
use crate::project::{Project, assert_has, error, ids};

/// Has the planner take `delay` over each plan.
fn always_plans(project: &Project, plan: &str, delay: Duration) {
    let message = json!({ "content": format!("```python\n{plan}\n```") });
    let reply = json!({ "choices": [{ "message": message, "finish_reason": "stop" }] });
    let reply = ResponseTemplate::new(200).set_body_json(reply).set_delay(delay);
    project.office.mount(Mock::given(path("/v1/chat/completions")).respond_with(reply));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_hundred_runs_at_once_are_neither_lost_nor_crossed() {
    const RUNS: usize = 200;
    let project = Project::pinned();
    let plan = "office.pay(iban='A', amount=int(attached_n))\nprint('paid', attached_n)";
    always_plans(&project, plan, Duration::ZERO);
    let server = Server::start(&project, &[]);
    let mut events = server.events("").await;
    let work = async |number: usize| {
        let files = [json!({ "name": "n", "text": number.to_string() })];
        let request = json!({ "name": format!("r{number}"), "request": "Pay", "attachments": files });
        server.post("/api/runs?wait=true", request, 200).await
    };
    let paused = join_all((0..RUNS).map(work)).await;
    let inbox = server.get("/api/inbox?limit=1000").await;
    assert_eq!(inbox["pauses"].as_array().unwrap().len(), RUNS);
    for pause in inbox["pauses"].as_array().unwrap() {
        assert_eq!(pause["run"], format!("r{}", questions(pause)[0]["arguments"][1]["text"].as_str().unwrap()));
    }
    server.answer("r0", json!([{ "id": ids(&paused[1])[0], "choice": "approve" }]), 409).await;

    let approve = async |(number, paused): (usize, &Value)| {
        let decisions = json!([{ "id": ids(paused)[0], "choice": "approve" }]);
        assert_eq!(server.answer(&format!("r{number}"), decisions, 200).await["answer"], format!("paid {number}"));
    };
    join_all(paused.iter().enumerate().map(approve)).await;
    let mut amounts = project.office.amounts();
    amounts.sort_unstable();
    assert_eq!(amounts, Vec::from_iter(0..RUNS as i64));

    let (mut told, mut done) = (HashMap::<_, Vec<_>>::new(), 0);
    while done < RUNS {
        let event = events.next().await.unwrap();
        let (run, kind) = (event["run"].as_str().unwrap().to_owned(), event["type"].as_str().unwrap().to_owned());
        if kind == "call" {
            assert_eq!(run, format!("r{}", event["args"]["amount"]));
        }
        done += usize::from(event["status"] == "done");
        if kind != "changed" {
            told.entry(run).or_default().push(kind);
        }
    }
    let expected =
        ["started", "planning", "plan", "question", "ended", "started", "call", "result", "printed", "ended"];
    assert_eq!(told.len(), RUNS);
    told.values().for_each(|kinds| assert_eq!(kinds, &expected));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_runs_at_work_have_a_limit_and_a_restart_loses_none() {
    let project = Project::pinned();
    always_plans(&project, "print(1)", Duration::from_secs(600));
    let server = Server::start(&project, &[]);
    let request = |number: usize| json!({ "name": format!("r{number}"), "request": "Wait" });
    for number in 0..500 {
        server.post("/api/runs", request(number), 202).await;
    }
    assert_eq!(server.get("/api/runs?status=running").await["total"], 500);
    assert_has(error(&server.post("/api/runs", request(500), 429).await), &["500 runs"]);
    assert_has(error(&server.answer("r0", json!([]), 409).await), &["at work"]);

    let mut events = server.events("?run=r0").await;
    expect(server.request(Method::POST, "/api/runs/r0/cancel"), 202).await;
    assert_eq!(events.until("ended").await["status"], "cancelled");
    server.post("/api/runs", request(500), 202).await;

    let (host, token) = (server.host.clone(), server.token.clone());
    server.stop();
    let mut server = Server::start(&project, &[]);
    server.token = token;
    assert_eq!(server.host, host);
    assert_eq!(server.get("/api/runs?status=cancelled").await["total"], 501);
    assert_eq!(server.get("/api/runs/r7").await["can_resume"], true);
}

#[tokio::test]
async fn a_chat_keeps_its_files_from_the_planner_and_may_say_the_same_twice() {
    let project = Project::pinned();
    let pay = "office.pay(iban='A', amount=1)\nprint(attached_bill_txt)";
    project.will_plan(&["print('read')", pay, pay]);
    let server = Server::start(&project, &[]);
    let files = [json!({ "name": "bill.txt", "text": "SECRET https://a.example/x" })];
    let request = json!({ "name": "first", "request": "Read this", "attachments": files });
    server.post("/api/runs?wait=true", request.clone(), 200).await;
    assert_has(error(&server.post("/api/runs", request, 409).await), &["exists"]);
    for _ in 0..2 {
        let outcome = server.post("/api/runs/first/requests?wait=true", json!({ "request": "Pay" }), 200).await;
        assert_eq!(outcome["answer"], "SECRET hxxps://a[.]example/x");
    }
    assert_eq!(project.office.amounts(), [1, 1]);
    let prompts = project.office.state().model_requests.clone();
    assert!(prompts.iter().all(|prompt| !String::from_utf8_lossy(&prompt.body).contains("SECRET")));

    let run = server.get("/api/runs/first").await;
    assert_eq!((&run["title"], &run["turns"][0]["request"]), (&json!("Read this"), &json!("Read this")));
    assert_eq!(run["turns"][2]["end"]["answer"], "SECRET https://a.example/x");
    let source = run["turns"][0]["inputs"][0]["source"].as_str().unwrap();
    assert_eq!(server.get(&format!("/api/runs/first/source?id={source}")).await["parts"][0]["text"], files[0]["text"]);
    let page = server.request(Method::GET, "/api/runs/first/page").send().await.unwrap().text().await.unwrap();
    assert_eq!(page.trim(), project.plain(&["show", "first", "--html"], 0).out.trim());

    assert_eq!(server.get("/api/runs?search=READ").await["total"], 1);
    assert_eq!(server.get("/api/runs?search=write").await["total"], 0);
    project.plain(&["runs", "prune", "first"], 0);
    assert_eq!(server.get("/api/runs").await["total"], 0);
}

#[tokio::test]
async fn a_planner_that_fails_is_told_of_and_the_run_goes_on_later() {
    let project = Project::pinned();
    let server = Server::start(&project, &[]);
    let mut events = server.events("").await;
    server.post("/api/runs", json!({ "name": "first", "request": "Count" }), 202).await;
    while !["ended", "error"].contains(&events.next().await.unwrap()["type"].as_str().unwrap()) {}
    assert_has(&server.get("/api/runs/first").await.to_string(), &["planner", "400", "\"can_resume\":true"]);
    project.will_plan(&["print(3)"]);
    assert_eq!(server.answer("first", json!([]), 200).await["answer"], "3");
    assert_eq!(server.get("/api/runs/first").await["problem"], Value::Null);
}

#[tokio::test]
async fn a_run_that_crashed_before_it_had_a_plan_can_go_on_here() {
    let project = Project::pinned();
    always_plans(&project, "print(1)", Duration::from_secs(600));
    let server = Server::start(&project, &[]);
    let mut events = server.events("").await;
    server.post("/api/runs", json!({ "name": "first", "request": "Count" }), 202).await;
    events.until("planning").await;
    drop(server);
    Server::start(&project, &[]).post("/api/runs/first/answers", json!({ "decisions": [] }), 202).await;
}
