use std::process::Command;

use serde_json::{Value, json};
use wiremock::matchers::body_partial_json;
use wiremock::{Mock, ResponseTemplate};

use super::cluster::{Cluster, READS_NOTES, extracts, returns, wait_until};
use crate::project::{ASKS_THRICE, PAYS_TWICE, Project, assert_has, error, finish, ids};

const RULE: &str = r#"@id("no-fortunes") forbid (principal, action == Action::"office.pay", resource)
when { context.args has amount && context.args.amount > 1000 };"#;
const SUMMARISES: &str = r#"
title = office.read_page().title
print(title, [extract("Sum it up in " + language, title) for language in ["Dutch", "Greek", "Tamil"]])
"#;
const PAYS_A_NOTE: &str = "office.pay(iban=office.mystery().text, amount=7)";

/// Does much that a user can do, and gives all that was printed and paid.
fn story(project: &Project, command: impl Fn(&[&str]) -> Command) -> Vec<Value> {
    returns(project, "mystery", json!({"text": "B"}));
    let mut told = Vec::new();
    let mut step = |words: &[&str], input: &str, status: &str| {
        told.push(finish(command(&[words, &["--json"]].concat()), input).object(status));
        told.last().unwrap().clone()
    };
    for (name, plan, status) in [
        ("pays", PAYS_TWICE, "done"),
        ("pays", PAYS_TWICE, "done"),
        ("reads", SUMMARISES, "done"),
        ("fails", "print('before')\noffice.look_up()", "failed"),
        ("denied", "office.pay(iban='A', amount=5000)", "denied"),
        ("clean-note", PAYS_A_NOTE, "done"),
        ("writes", "office.write_note(text=office.read_page().title)", "done"),
        ("tainted-note", PAYS_A_NOTE, "needs_approval"),
        ("asks", ASKS_THRICE, "needs_approval"),
    ] {
        project.write("plan.py", plan);
        step(&["run", "--plan", "plan.py", "--id", name], "", status);
    }
    let paused = step(&["resume", "asks"], "", "needs_approval");
    let [first, second, third] = ids(&paused)[..] else { panic!("{paused}") };
    step(&["resume", "asks", "--approve", "0000"], "", "invalid");
    step(&["resume", "asks", "--approve", first, "--skip", second], "", "needs_approval");
    step(&["resume", "asks", "--reject", third], "", "denied");
    step(&["resume", "nobody"], "", "invalid");

    project
        .will_plan(&["office.pay(iban='A', amount=8)\noffice.look_up()", "office.pay(iban='A', amount=8)\nprint(1)"]);
    step(&["run", "Pay", "--id", "plans-again"], "", "done");
    project.will_plan(&["print(nothing)"; 4]);
    step(&["run", "Stumble", "--id", "stumbles"], "", "invalid");
    project.will_plan(&["print('kept')"]);
    step(&["run", "Keep", "--reuse-plan", "--id", "keeps"], "", "done");
    step(&["run", "Keep", "--reuse-plan", "--id", "reuses"], "", "done");
    project.will_plan(&["title = office.read_page().title", "print(title)"]);
    step(&["chat", "--id", "talk"], "Read the page\nShow it\n", "done");
    project.will_plan(&["found = explore('Read', using=[office.read_page])\nlook(found=found)", "print(found)"]);
    assert_eq!(step(&["run", "Find out", "--id", "explores"], "", "done")["answer"], "explored");
    for name in ["asks", "denied", "plans-again", "talk", "explores"] {
        step(&["show", name], "", "done");
    }
    told.push(json!(project.office.state().paid));
    told.iter_mut().for_each(forget_times);
    told
}

/// A question's id covers the time at which its run began. An error may name the run that it cut short, and its actions.
fn forget_times(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            let is_invalid = fields.get("status").is_some_and(|status| status == "invalid");
            fields.retain(|key, _| {
                !(["id", "pause", "at", "started", "last"].contains(&key.as_str())
                    || is_invalid && (key == "run" || key == "actions"))
            });
            fields.values_mut().for_each(forget_times);
        }
        Value::Array(items) => items.iter_mut().for_each(forget_times),
        _ => {}
    }
}

#[test]
#[ignore = "needs Temporal's server"]
fn the_same_plans_give_the_same_answers_effects_and_questions() {
    let first = format!("policies = ['rules.cedar']\n{READS_NOTES}");
    let local = Project::empty();
    local.write("rules.cedar", RULE);
    local.configure(&first);
    local.json(&["pin", "--yes"], "done");
    let expected = story(&local, |words| local.command(words));
    assert_eq!(local.office.amounts(), [1, 2, 7, 1, 8]);

    let cluster = Cluster::new("", "");
    cluster.project.write("rules.cedar", RULE);
    cluster.configure(&first, "");
    let _workers = [cluster.worker(), cluster.worker()];
    // The clients reach the config by another path than the workers do.
    let config = cluster.project.path("bactrian.toml");
    let told =
        story(&cluster.project, |words| cluster.client(&[words, &["--config", config.to_str().unwrap()]].concat()));
    told.iter().zip(&expected).for_each(|(told, expected)| assert_eq!(told, expected));
    assert!(
        !cluster.project.path("home/journal.sqlite").exists()
            && !cluster.project.path("another-home/journal.sqlite").exists()
    );

    let listed = |what: &str| cluster.json(&[what], "done")[what].as_array().unwrap().len();
    let runs = local.json(&["runs"], "done")["runs"].as_array().unwrap().len();
    // `notes`, and the default stores of the tools that name none.
    let stores = local.json(&["stores"], "done")["stores"].as_array().unwrap().len();
    assert!(stores > 1);
    wait_until("the lists", || [listed("runs"), listed("stores"), listed("plans")] == [runs, stores, 1]);
    assert_has(&finish(cluster.client(&["show", "asks", "--html"]), "").exits(0).out, &["<html", "office.pay"]);
    cluster.json(&["runs", "prune", "pays"], "done");
    cluster.json(&["show", "pays"], "invalid");
    assert_eq!(listed("runs"), runs - 1);
}

#[test]
#[ignore = "needs Temporal's server"]
fn every_worker_sees_the_label_of_a_store() {
    let cluster = Cluster::new(READS_NOTES, "");
    returns(&cluster.project, "mystery", json!({"text": "B"}));
    let writer = cluster.worker();
    cluster.run("writes", "office.write_note(text=office.read_page().title)", "done");
    drop(writer);

    let _reader = cluster.worker();
    let paused = cluster.run("tainted", PAYS_A_NOTE, "needs_approval");
    assert_eq!(paused["approvals"][0]["rules"][0], "untrusted-argument");
    cluster.json(&["stores", "clear", "notes"], "done");
    cluster.run("clean", PAYS_A_NOTE, "done");
}

#[test]
#[ignore = "needs Temporal's server"]
fn an_input_a_question_to_the_model_and_an_answer_may_each_exceed_a_payload() {
    let cluster = Cluster::new("", "");
    let _worker = cluster.worker();
    let text = "word ".repeat(450_000) + "end";
    extracts(&cluster.project, |message| message.matches("word ").count().min(450_000).into());
    cluster.project.write("long.txt", &text);
    cluster.project.write(
        "plan.py",
        "text = Input(trusted=True)\nprint(text)\nif extract('Count', text, int) != 450000:\n    office.look_up()",
    );
    let done = cluster.json(&["run", "--plan", "plan.py", "--input-file", "text=long.txt"], "done");
    assert!(done["answer"] == text);
}

#[test]
#[ignore = "needs Temporal's server"]
fn a_run_that_stops_short_ends_its_workflow_and_is_not_tried_again() {
    let cluster = Cluster::new("[limits]\ncalls = 1", "");
    let (office, worker) = (&cluster.project.office, cluster.worker());
    let gave_up = cluster.run("gives-up", "give_up('no such invoice')", "incomplete");
    assert_has(error(&gave_up), &["no such invoice"]);

    assert_has(error(&cluster.run("limited", PAYS_TWICE, "failed")), &["calls"]);
    assert_eq!(office.amounts(), [1]);
    drop(worker);
    cluster.configure("", "");
    let _worker = cluster.worker();
    assert_eq!(cluster.json(&["resume", "limited"], "done")["answer"], "paid");

    let is_payment = body_partial_json(json!({"params": {"name": "pay"}}));
    office.mount(Mock::given(is_payment).respond_with(ResponseTemplate::new(429)));
    assert_has(error(&cluster.run("turned-away", PAYS_TWICE, "failed")), &["429"]);
    assert_eq!(office.amounts(), [1, 2]);
}
