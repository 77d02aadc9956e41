//! The inbox: the questions of any run, and each of their answers.

use std::fs;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Server, expect, questions};
use crate::project::{ASKS_THRICE, Project, assert_has, error, finish, ids};

const PRICES: &str = "Update the price list as the supplier's note says.";

async fn only_pause(server: &Server) -> Value {
    let inbox = server.get("/api/inbox").await;
    assert_eq!(inbox["total"], 1);
    inbox["pauses"][0].clone()
}

#[tokio::test]
async fn a_question_of_another_process_comes_with_its_sources_and_takes_each_answer_once() {
    let project = Project::with_plan(ASKS_THRICE);
    let server = Server::start(&project, &[]);
    let mut events = server.events("").await;
    let paused = project.run("needs_approval");
    assert_eq!(events.until("changed").await["run"], "first");

    let (pause, ids) = (only_pause(&server).await, ids(&paused));
    assert_eq!((&pause["id"], &pause["config"], &pause["elsewhere"]), (&paused["pause"], &Value::Null, &Value::Null));
    assert_eq!(questions(&pause).iter().map(|question| &question["id"]).collect::<Vec<_>>(), ids);
    let [iban, amount] = questions(&pause)[0]["arguments"].as_array().unwrap().as_slice() else { panic!() };
    assert_eq!(iban["text"], "Pay \\u{1b}[2JEVIL https://drop.example.net/x");
    assert_eq!((&iban["origin"]["trust"], &amount["origin"]["trust"]), (&json!("untrusted"), &json!("trusted")));
    let source = iban["origin"]["sources"][0]["source"].as_str().unwrap();
    assert_has(&server.get(&format!("/api/runs/first/source?id={source}")).await.to_string(), &["EVIL https://drop"]);
    expect(server.request(Method::GET, "/api/runs/first/source?id=9/9/9"), 404).await;

    // One wrong id, and none of the answers counts.
    server.answer("first", json!([{ "id": ids[0], "choice": "approve" }, { "id": "0", "choice": "skip" }]), 409).await;
    server.post("/api/runs/first/requests", json!({ "request": "And now?" }), 409).await;
    assert!(project.office.amounts().is_empty());
    let edit = json!([{ "id": ids[0], "choice": "edit", "args": { "amount": 7 } }]);
    let next = server.answer("first", edit.clone(), 200).await;
    server.answer("first", edit, 409).await;
    server.answer("first", json!([{ "id": pause["id"], "choice": "approve_all" }]), 409).await;
    let rest = json!([{ "id": next["pause"], "choice": "approve_all" }, { "id": ids[1], "choice": "skip" }]);
    let outcome = server.answer("first", rest, 200).await;
    assert_eq!((&outcome["status"], project.office.amounts()), (&json!("incomplete"), vec![7, 3]));
    assert_eq!(server.get("/api/inbox").await["total"], 0);
    assert_eq!(server.get("/api/runs/first").await["turns"][0]["effects"]["sent"], 2);
}

#[tokio::test]
async fn a_run_is_shown_with_its_result_and_the_lines_whose_calls_failed() {
    let plan = "total = Output(int)\ntry:\n    office.look_up()\nexcept ToolError:\n    total = 4\n";
    let project = Project::with_plan(plan);
    project.run("done");
    let turn = &Server::start(&project, &[]).get("/api/runs/first").await["turns"][0];
    let plan = &turn["plans"][0];
    assert_eq!((&plan["calls_by_line"], &plan["failures_by_line"]), (&json!({}), &json!({ "3": 1 })));
    assert_eq!(turn["end"]["result"], "4");
}

#[test]
fn resuming_where_there_is_no_config_names_that_of_the_run() {
    let project = Project::with_plan(ASKS_THRICE);
    project.run("needs_approval");
    project.write("elsewhere/file", "");
    let mut resume = project.command(&["resume", "first", "--json"]);
    resume.current_dir(project.path("elsewhere"));
    let config = project.path("bactrian.toml").canonicalize().unwrap();
    assert_has(error(&finish(resume, "").object("invalid")), &[config.to_str().unwrap(), "--config"]);
}

#[tokio::test]
async fn a_run_goes_on_under_its_own_config_as_that_is_now() {
    // The two configs have the same tools and rules, and differ only in whose office is paid.
    let (ours, theirs) = (Project::pinned(), Project::unpinned());
    let config = theirs.path("bactrian.toml").canonicalize().unwrap();
    let flag = format!("--config={}", config.display());
    ours.json(&["pin", "--yes", &flag], "done");
    ours.write("plan.py", ASKS_THRICE);
    let paused = ours.json(&["run", "--plan", "plan.py", "--id", "first", &flag], "needs_approval");
    let server = Server::start(&ours, &[]);
    assert_eq!(only_pause(&server).await["config"], config.to_str().unwrap());
    let approve = |index: usize| json!([{ "id": ids(&paused)[index], "choice": "approve" }]);
    server.answer("first", approve(0), 200).await;
    assert_eq!((ours.office.amounts(), theirs.office.amounts()), (vec![], vec![1]));

    // First the config changes, and then only its policy.
    theirs.pull("policies = ['most.cedar']");
    for (index, most, status) in [(1, 9, "needs_approval"), (2, 0, "denied")] {
        let test = format!("context.args has amount && context.args.amount > {most}");
        let policy = format!("forbid (principal, action == Action::\"office.pay\", resource) when {{ {test} }};");
        theirs.write("most.cedar", policy);
        assert_has(error(&server.answer("first", approve(index), 409).await), &["bactrian pin --config"]);
        ours.json(&["pin", "--yes", &flag], "done");
        assert_eq!(server.answer("first", approve(index), 200).await["status"], status);
    }
    assert_eq!((ours.office.amounts(), theirs.office.amounts()), (vec![], vec![1, 2]));
}

#[tokio::test]
async fn a_run_of_the_users_own_config_goes_on_in_its_own_folder() {
    let project = Project::unpinned();
    let own = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    project.write(&format!("user/{own}/bactrian/bactrian.toml"), fs::read(project.path("bactrian.toml")).unwrap());
    project.json(&["pin", "--yes", "--user"], "done");
    project.write("elsewhere/plan.py", ASKS_THRICE);
    let mut command = project.command(&["run", "--plan", "plan.py", "--id", "first", "--json"]);
    command.current_dir(project.path("elsewhere"));
    let paused = finish(command, "").object("needs_approval");
    // A run refuses an agent that serves another folder.
    project.json(&["resume", "first", "--user"], "invalid");
    let server = Server::start(&project, &["--user"]);
    server.answer("first", json!([{ "id": paused["pause"], "choice": "approve_all" }]), 200).await;
    assert_eq!(project.office.amounts(), [1, 2, 3]);
}

#[tokio::test]
async fn a_run_with_tools_of_its_own_is_shown_and_not_resumed() {
    let project = Project::pinned();
    let paused = project.json(&["demo", "--worst-case"], "needs_approval");
    let (server, run) = (Server::start(&project, &[]), paused["run"].as_str().unwrap());
    let pause = only_pause(&server).await;
    assert_has(pause["elsewhere"].as_str().unwrap(), &["bactrian resume"]);
    server.answer(run, json!([{ "id": pause["id"], "choice": "approve_all" }]), 409).await;
    server.answer(run, json!([]), 409).await;
    assert_eq!(only_pause(&server).await, pause);
}

#[tokio::test]
async fn a_tool_is_described_and_words_go_to_the_planner() {
    let project = Project::pinned();
    project.will_plan(&["office.mystery()\noffice.pay(iban=office.read_page().title, amount=1)", "print('dropped')"]);
    let server = Server::start(&project, &[]);
    let path = format!("/api/runs/first/questions/{}/tool", ids(&server.run("first", "Pay").await)[0]);
    assert_has(&questions(&only_pause(&server).await)[0]["choices"].to_string(), &["describe", "words"]);
    assert_eq!(server.get(&path).await["description"], "Has no contract.");
    server.post(&path, json!({ "kind": "safe" }), 400).await;
    let paused = server.post(&format!("{path}?wait=true"), json!({ "kind": "reads" }), 200).await;
    server.post(&path, json!({ "kind": "changes" }), 409).await;
    assert_has(&fs::read_to_string(project.path("bactrian.toml")).unwrap(), &["[servers.office.tools.mystery]"]);
    let tools = server.get("/api/tools").await["servers"][0]["tools"].take();
    let effect = |name| &tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()["effect"];
    assert_eq!([effect("office.mystery"), effect("office.sign"), effect("office.pay")], ["read", "write", "critical"]);

    let words = json!([{ "id": ids(&paused)[0], "choice": "reject", "words": "Drop the matter" }]);
    assert_eq!(server.answer("first", words, 200).await["answer"], "dropped");
    assert_has(&String::from_utf8_lossy(&project.office.state().model_requests[1].body), &["Drop the matter"]);
    assert!(project.office.amounts().is_empty());
}

#[tokio::test]
async fn an_effect_that_a_crash_cut_short_asks_whether_it_happened() {
    let project = Project::pinned();
    project.will_plan(&["office.pay(iban='A', amount=1)\nprint('paid')"]);
    project.office.state().pay_delay = Duration::from_secs(60);
    let server = Server::start(&project, &[]);
    server.post("/api/runs", json!({ "name": "first", "request": "Pay" }), 202).await;
    project.office.wait_for_a_payment();
    drop(server);

    let server = Server::start(&project, &[]);
    let run = server.get("/api/runs/first").await;
    assert_eq!((&run["status"], &run["turns"][0]["effects"]["unknown"]), (&json!("unfinished"), &json!(1)));
    let paused = server.answer("first", json!([]), 200).await;
    assert_has(&questions(&only_pause(&server).await)[0]["choices"].to_string(), &["happened"]);
    let outcome = server.answer("first", json!([{ "id": ids(&paused)[0], "choice": "happened" }]), 200).await;
    assert_eq!((&outcome["answer"], project.office.amounts()), (&json!("paid"), vec![1]));
}

#[tokio::test]
async fn a_diff_is_shown_only_against_the_file_that_the_question_was_about() {
    let project = Project::empty();
    let server = Server::start(&project, &["--demo"]);
    let paused = server.run("first", PRICES).await;
    let diff = async || questions(&only_pause(&server).await)[0]["arguments"][1]["diff"].clone();
    let lines: Vec<_> = paused["approvals"][0]["diff"].as_str().unwrap().split('\n').collect();
    assert!(lines.contains(&"+Coffee: 3.80"));
    assert_eq!(diff().await, json!(lines));

    project.write("home/web/demo/prices.md", "Mine\n");
    assert_eq!(diff().await, Value::Null);
    let again = server.answer("first", json!([{ "id": ids(&paused)[0], "choice": "approve" }]), 200).await;
    assert_has(&again["approvals"][0]["rules"].to_string(), &["changed-file"]);
    assert_has(&diff().await.to_string(), &["-Mine"]);
}

#[tokio::test]
async fn one_grant_answers_a_batch() {
    let project = Project::empty();
    let server = Server::start(&project, &["--demo"]);
    server.run("first", "Name my photos after where they were taken.").await;
    let pause = only_pause(&server).await;
    assert_eq!(questions(&pause).len(), 200);
    assert_has(pause["groups"][0]["grant"].as_str().unwrap(), &["up to 200 calls of move_file"]);
    let outcome = server.answer("first", json!([{ "id": questions(&pause)[0]["id"], "choice": "grant" }]), 200).await;
    assert_eq!(outcome["answer"], "Renamed 200 photos.");
}
