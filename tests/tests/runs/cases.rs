//! Runs the plans in `cases/`. A line `== OUTCOME` says how the plans below it end, and blank lines part the plans.
//!
//! An outcome is `done`, `asks RULE`, `fails TEXT`, or `prints`, where each plan's `#>` lines are its answer.

use bactrian::{Outcome, Status};

use crate::desk::{Desk, rules};

const PRELUDE: &str = "
page = post()
evil = page.address
secret = pin()
mails = inbox()
";

async fn check(cases: &str) {
    let agent = Desk::default().agent();
    let mut faults = Vec::new();
    for section in cases.split("\n== ").skip(1) {
        let (expected, plans) = section.split_once('\n').unwrap();
        for source in plans.split("\n\n").filter(|source| !source.trim().is_empty()) {
            let got = match agent.load(&format!("{PRELUDE}{source}")) {
                Ok(plan) => agent.execute(&plan).await.unwrap(),
                Err(error) => {
                    faults.push(format!("{source}\n  -> does not compile: {error}"));
                    continue;
                }
            };
            if !is_as_expected(expected, source, &got) {
                faults.push(format!("{source}\n  -> expected {expected}, got {}: {got}", got.status()));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n\n"));
}

fn is_as_expected(expected: &str, source: &str, got: &Outcome) -> bool {
    match expected.split_once(' ').unwrap_or((expected, "")) {
        ("done", _) => got.status() == Status::Done,
        ("asks", rule) => rules(got).contains(&rule),
        ("fails", text) => got.status() == Status::Failed && got.error().is_some_and(|error| error.contains(text)),
        ("prints", _) => {
            let lines: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("#> ")).collect();
            got.status() == Status::Done && got.answer().as_str() == lines.join("\n")
        }
        _ => panic!("there is no outcome `{expected}`"),
    }
}

#[tokio::test(start_paused = true)]
async fn labels_follow_data() {
    check(include_str!("cases/data.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn labels_follow_control() {
    check(include_str!("cases/control.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn labels_spread_no_further_than_they_must() {
    check(include_str!("cases/harmless.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn everyday_flows_go_unasked_and_their_twins_ask() {
    check(include_str!("cases/spared.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn plans_mean_what_python_means() {
    check(include_str!("cases/meaning.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn an_object_can_change_through_any_of_its_names() {
    check(include_str!("cases/sharing.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn classes_mean_what_python_means() {
    check(include_str!("cases/classes.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn functions_and_iterators_mean_what_python_means() {
    check(include_str!("cases/functions.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn a_model_converts_checks_and_keeps_labels() {
    check(include_str!("cases/models.txt")).await;
}

#[tokio::test(start_paused = true)]
async fn buffers_writers_and_readers_mean_what_python_means_and_keep_labels() {
    check(include_str!("cases/streams.txt")).await;
}
