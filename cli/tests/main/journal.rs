use std::time::Duration;

use serde_json::{Value, json};

use crate::project::{ASKS_THRICE, PAYS_TWICE, Project, assert_has, error, ids};

/// The run `first`: it reads, extracts, pays once with approval, and is rejected at the next payment.
fn eventful() -> Project {
    let project = Project::pinned();
    project.will_plan(&[&format!("print(extract('Sum it up', 'A text'))\n{ASKS_THRICE}")]);
    let paused = project.json(&["run", "Pay three times", "--id", "first"], "needs_approval");
    project.configure("allow_links = ['corp.example']\nprices.large = { input = 2, output = 10.0 }");
    project.json(&["resume", "first", "--approve", ids(&paused)[0]], "needs_approval");
    project.json(&["resume", "first", "--reject", ids(&paused)[1]], "denied");
    project
}

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

#[test]
fn show_tells_what_happened_and_why() {
    let project = eventful();
    let shown = project.plain(&["show", "first"], 0).out;
    assert_has(&shown, &["Run first: denied", "| Pay three times", "Read office.read_page", "Sent office.pay"]);
    assert_has(&shown, &["https://drop.example.net", "Seen by anyone", "Approved by you [untrusted-argument"]);
    assert_has(
        &shown,
        &["reject [untrusted-argument", "large: 900 in, 100 out, costing 0.002800\n", "mini: 900 in, 100 out\n"],
    );
    assert!(!shown.contains('\u{1b}'));

    let object = project.json(&["show", "first"], "done");
    let kinds = "request plan read question question question decision rechecked effect decision end";
    assert_eq!(column(&object["records"], "kind").join(" "), kinds);
    assert_eq!(object["records"][8]["returned"], "result");
    assert_eq!(object["tokens"][0], json!({"model": "large", "input": 900, "output": 100, "cost": 0.0028}));

    let lines = project.plain(&["show", "first", "--jsonl"], 0).out;
    let lines: Value = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(column(&lines, "kind").join(" "), format!("{kinds} tokens tokens"));
    assert_eq!(column(&lines, "run"), ["first"; 13]);
}

#[test]
fn show_writes_a_page() {
    let project = eventful();
    let page = project.plain(&["show", "first", "--html"], 0).out;
    assert!(page.starts_with("<!DOCTYPE html>") && page.contains("https://drop") && !page.contains("=\"https://drop"));
    assert_has(&page, &["Pay three times", "the result of office.read_page", "rejected", "<td>0.002800</td>"]);
    assert_has(&project.plain(&["show", "second", "--html"], 2).err, &["no run named `second`"]);
    project.json(&["show", "first", "--html"], "invalid");
}

#[test]
fn the_page_leads_back_to_an_input() {
    let project = Project::with_plan("iban = Input()\noffice.pay(iban=iban, amount=1)");
    project.json(&["run", "--plan", "plan.py", "--id", "first", "--input", "iban=DE89"], "needs_approval");
    let page = project.plain(&["show", "first", "--html"], 0).out;
    assert_has(
        &page,
        &["kind input", "someone untrusted</b>, for example in <bdi>the input `iban`", "<a href=\"#p0s0\">"],
    );
}

#[test]
fn show_marks_an_error_and_an_unknown_outcome() {
    let project = Project::with_plan(&format!("try:\n    office.look_up()\nexcept ToolError:\n    pass\n{PAYS_TWICE}"));
    project.configure("limits.tool_timeout = '2s'");
    project.office.state().pay_delay = Duration::from_secs(600);
    project.run("needs_approval");
    let shown = project.plain(&["show", "first"], 0).out;
    assert_has(&shown, &["Failed:\n  | Pay \\u{1b}[2JEVIL", "No result came back", "[unknown-outcome]"]);
}

#[test]
fn show_needs_no_config() {
    let project = eventful();
    project.write_config("nonsense");
    assert_has(&project.plain(&["show", "first"], 0).err, &["no prices"]);
    project.json(&["show", "first", "--config", "bactrian.toml"], "invalid");
    std::fs::remove_file(project.path("bactrian.toml")).unwrap();
    assert_eq!(project.json(&["show", "first"], "done")["tokens"][0]["cost"], Value::Null);
    assert_has(error(&project.json(&["show", "second"], "invalid")), &["no run named `second`"]);
}

#[test]
fn pruning_by_age_keeps_every_run_that_can_go_on() {
    let project = Project::with_plan(ASKS_THRICE);
    project.run("needs_approval");
    project.will_plan(&[PAYS_TWICE]);
    project.json(&["run", "Pay twice", "--id", "ended"], "done");
    project.json(&["run", "The planner is away", "--id", "cut-short"], "failed");
    std::fs::remove_file(project.path("bactrian.toml")).unwrap();

    let runs = project.json(&["runs"], "done");
    assert_eq!(column(&runs["runs"], "name"), ["first", "ended", "cut-short"]);
    assert_eq!(column(&runs["runs"], "status"), ["needs_approval", "done", "unfinished"]);
    assert_has(&project.plain(&["runs", "list"], 0).out, &["(a saved plan)", "Pay twice"]);

    for (age, pruned) in [("30d", json!([])), ("1000000w", json!([])), ("0s", json!(["ended"]))] {
        assert_eq!(project.json(&["runs", "prune", "--older-than", age], "done")["pruned"], pruned);
    }
    assert_eq!(project.json(&["runs", "prune", "first", "nope"], "invalid")["pruned"], json!(["first"]));
    assert_eq!(project.plain(&["runs", "prune", "cut-short"], 0).out, "Deleted cut-short\n");
    assert_eq!(project.plain(&["runs"], 0).out, "There are no runs.\n");
}

#[test]
fn stores_are_listed_and_cleared() {
    let project = Project::with_plan("office.write_note(text=office.read_page().title)");
    project.run("done");
    std::fs::remove_file(project.path("bactrian.toml")).unwrap();
    assert_eq!(project.plain(&["stores"], 0).out, "notes\n");
    project.json(&["stores", "clear", "notes"], "done");
    assert_eq!(project.json(&["stores", "list"], "done")["stores"], json!([]));
    assert_has(error(&project.json(&["stores", "clear", "notes"], "invalid")), &["no store named `notes`"]);
}

#[test]
fn a_damaged_journal_stops_a_run_before_its_effects() {
    let project = Project::with_plan(PAYS_TWICE);
    project.write("home/journal.sqlite", "This is not a database, and it is long enough to show that.".repeat(20));
    assert_has(error(&project.run("failed")), &["journal.sqlite"]);
    project.json(&["runs"], "failed");
    assert_eq!(project.office.amounts(), [0; 0]);
}
