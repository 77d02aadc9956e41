//! What commit b938044 stored still opens, and goes on with no effect repeated.
//!
//! `fixtures/b938044/make.py` has each run's plans. Every payment there has an amount of its own.

use std::path::{Path, PathBuf};

use bactrian::model::{Format, Message, Model, Recording, Request};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::project::{CONSENT, Project, assert_has, error, finish, ids};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/b938044").join(name)
}

/// The project and the home folder as that version left them.
fn as_left() -> Project {
    let project = Project::empty();
    let read = |name: &str| std::fs::read(fixture(name)).unwrap();
    for name in ["bactrian.lock", "desk.sh", "frozen.json", "rules.cedar"] {
        project.write(name, read(&format!("project/{name}")));
    }
    let config = String::from_utf8(read("project/bactrian.toml")).unwrap();
    project.write("bactrian.toml", config.replace("URL", &project.office.url()));
    project.write("home/journal.sqlite", read("journal.sqlite"));
    // It named a server's consent after the project's folder.
    let folder = Sha256::digest(project.path("").canonicalize().unwrap().as_os_str().as_encoded_bytes());
    project.write(&format!("home/consent/desk-{}.json", hex::encode(&folder[..16])), read("consent.json"));
    project
}

/// The same, once the user has agreed to the settings. The server is not pinned again.
fn upgraded() -> Project {
    let project = as_left();
    project.json(CONSENT, "done");
    project
}

/// Each call since the upgrade: a payment's amount, or else the tool's name.
fn calls(project: &Project) -> Value {
    let log = std::fs::read_to_string(project.path("calls.log")).unwrap_or_default();
    let calls = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["params"].take());
    calls.map(|call| call["arguments"].get("amount").unwrap_or(&call["name"]).clone()).collect()
}

/// Finds a paused run at its question, and answers that.
#[track_caller]
fn answer(project: &Project, run: &str, rule: &str, flag: &str) -> Value {
    let paused = project.json(&["resume", run], "needs_approval");
    assert_has(&paused["approvals"][0]["rules"].to_string(), &[rule]);
    assert_eq!(calls(project), json!([]));
    let done = project.json(&["resume", run, flag, ids(&paused)[0]], "done");
    assert!(project.office.state().model_requests.is_empty());
    done["answer"].clone()
}

#[track_caller]
fn say(project: &Project, chat: &str, plan: &str, status: &str) -> Value {
    project.will_plan(&[plan]);
    finish(project.command(&["chat", "--id", chat, "--json"]), "Go on\n").object(status)
}

#[test]
fn consent_to_a_server_stands_and_the_settings_are_asked_once() {
    let project = as_left();
    project.write("plan.py", "desk.pay(iban='A', amount=50)");
    assert_has(error(&project.run("invalid")), &["need your consent", "planner.base_url"]);
    let shown = project.plain(&["pin", "--yes"], 0).err;
    assert!(shown.contains("These settings") && !shown.contains("Server `desk`"), "{shown}");
    project.run("done");
    assert_eq!(calls(&project), json!([50]));
}

#[test]
fn every_run_is_listed_and_shown() {
    let project = as_left();
    let runs = project.json(&["runs"], "done");
    let expected = [
        ("done", "done", &[1][..]),
        ("failed", "failed", &[2]),
        ("asks", "needs_approval", &[3]),
        ("unknown", "needs_approval", &[6]),
        ("second-plan", "needs_approval", &[8]),
        ("notes", "done", &[]),
        ("talk", "done", &[10, 11, 12]),
        ("paused-talk", "needs_approval", &[13, 14]),
        ("kept", "done", &[16]),
    ];
    assert_eq!(runs["runs"].as_array().unwrap().len(), expected.len());
    for (listed, (name, status, paid)) in runs["runs"].as_array().unwrap().iter().zip(expected) {
        assert_eq!((&listed["name"], &listed["status"]), (&json!(name), &json!(status)));
        let shown = project.json(&["show", name], "done");
        let effects = shown["records"].as_array().unwrap().iter().filter(|record| record["kind"] == "effect");
        let amounts: Vec<_> = effects.filter_map(|effect| effect["args"]["amount"].as_i64()).collect();
        assert_eq!(amounts, paid, "{shown}");
        assert_has(&project.plain(&["show", name, "--html"], 0).out, &["<html", "desk."]);
    }
}

#[test]
fn a_run_that_ended_ends_the_same_again() {
    let project = upgraded();
    assert_eq!(project.json(&["resume", "done"], "done")["answer"], "a summary");
    assert_eq!(project.json(&["run", "The request of done", "--id", "done"], "done")["answer"], "a summary");
    assert_has(error(&project.json(&["resume", "failed"], "failed")), &["no luck"]);
    assert_eq!(calls(&project), json!([]));
    assert!(project.office.state().model_requests.is_empty());
}

#[test]
fn a_run_goes_on_from_its_question() {
    let project = upgraded();
    assert_eq!(answer(&project, "asks", "untrusted-argument", "--approve"), "a summary");
    assert_eq!(calls(&project), json!([4, 5]));
}

#[test]
fn the_id_that_a_pause_printed_still_approves() {
    let project = upgraded();
    let shown = project.json(&["show", "asks"], "done");
    let question = shown["records"].as_array().unwrap().iter().find(|record| record["kind"] == "question").unwrap();
    project.json(&["resume", "asks", "--approve", question["id"].as_str().unwrap()], "done");
    assert_eq!(calls(&project), json!([4, 5]));
}

#[test]
fn a_run_goes_on_from_an_unknown_outcome() {
    let project = upgraded();
    assert_eq!(answer(&project, "unknown", "unknown-outcome", "--happened"), "paid");
    assert_eq!(calls(&project), json!([7]));
}

#[test]
fn a_run_goes_on_in_its_second_plan_which_repeats_an_effect_of_the_first() {
    let project = upgraded();
    assert_eq!(answer(&project, "second-plan", "untrusted-argument", "--approve"), "second");
    assert_eq!(calls(&project), json!([9]));
}

#[test]
fn a_chat_goes_on_with_its_variables_and_their_labels() {
    let project = upgraded();
    assert_eq!(say(&project, "talk", "print(one, two, title, last_answer)", "done")["answer"], "1 2 EVIL 3");
    let paused = say(&project, "talk", "desk.pay(iban=title, amount=50)", "needs_approval");
    assert_has(&paused["approvals"][0]["rules"].to_string(), &["untrusted-argument"]);
    assert_eq!(calls(&project), json!([]));
}

#[test]
fn a_paused_chat_goes_on() {
    let project = upgraded();
    assert_eq!(answer(&project, "paused-talk", "untrusted-argument", "--approve"), "two");
    assert_eq!(say(&project, "paused-talk", "print(title, two)", "done")["answer"], "EVIL 2");
    assert_eq!(calls(&project), json!([15]));
}

#[test]
fn a_store_keeps_its_authors_and_readers() {
    let project = upgraded();
    assert_has(&project.plain(&["stores"], 0).out, &["memos", "notes"]);
    let run = |plan: String, status| {
        project.write("plan.py", plan);
        project.json(&["run", "--plan", "plan.py"], status)["approvals"][0]["reasons"].to_string()
    };
    // The stored name `carol` has no server, so it is nobody. An address is the same party everywhere.
    let stores =
        [("note", "mallory", "carol", "needs_approval"), ("memo", "eve@example.net", "dan@corp.example", "done")];
    for (store, author, reader, status) in stores {
        let text = format!("desk.read_{store}().text");
        assert_has(
            &run(format!("desk.pay(iban={text}, amount=50)"), "needs_approval"),
            &["untrusted-argument", author],
        );
        assert_has(&run(format!("desk.post(to='zed@example.org', text={text})"), "needs_approval"), &["private-data"]);
        run(format!("desk.post(to='{reader}', text={text})"), status);
    }
}

#[test]
fn a_kept_plan_is_listed_and_can_be_forgotten() {
    let project = upgraded();
    let kept = &project.json(&["plans"], "done")["plans"][0];
    assert_eq!(kept["request"], "Pay the rent");
    assert_has(kept["source"].as_str().unwrap(), &["amount=16"]);
    // It is reused only while the planner's prompt is the same, and otherwise the request is planned again.
    project.will_plan(&["desk.pay(iban='A', amount=16)\nprint('rent')"]);
    assert_eq!(project.json(&["run", "Pay the rent", "--reuse-plan"], "done")["answer"], "rent");
    assert_eq!(calls(&project), json!([16]));
    project.json(&["plans", "forget", "Pay the rent"], "done");
    assert_eq!(project.json(&["plans"], "done")["plans"], json!([]));
}

#[test]
fn a_frozen_plan_runs() {
    let project = upgraded();
    assert_eq!(project.json(&["run", "--plan", "frozen.json"], "done")["answer"], "bill");
    assert_eq!(calls(&project), json!([17]));
}

#[test]
fn a_recording_replays() {
    let request = Request::new(vec![Message::system("Be brief.\nBe kind."), Message::user("Greet Zoë")], Format::Text);
    let recording = Recording::replay(fixture("recording.json")).unwrap();
    assert_eq!(futures::executor::block_on(recording.complete(&request)).unwrap().text, "Hello,\nZoë");
}
