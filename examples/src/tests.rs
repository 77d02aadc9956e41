//! Runs each example's `main`. They are modules here, because a test binary for each would be slow to link.

use std::cell::RefCell;

thread_local! {
    pub static PRINTED: RefCell<String> = RefCell::default();
}

/// Takes the place of the standard one, in the examples and in this library.
macro_rules! println {
    () => { println!("") };
    ($($text:tt)+) => {{
        let line = format!($($text)+) + "\n";
        crate::tests::PRINTED.with_borrow_mut(|printed| printed.push_str(&line))
    }};
}

#[path = "../action_selector.rs"]
mod action_selector;
#[path = "../code_then_execute.rs"]
mod code_then_execute;
#[path = "../context_minimisation.rs"]
mod context_minimisation;
#[path = "../dual_model.rs"]
mod dual_model;
#[path = "../explore.rs"]
mod explore;
#[path = "../look.rs"]
mod look;
#[path = "../map_reduce.rs"]
mod map_reduce;
#[path = "../plan_tests.rs"]
mod plan_tests;
#[path = "../plan_then_execute.rs"]
mod plan_then_execute;
#[path = "../shop/main.rs"]
mod shop;

/// What an example prints, which must match its snapshot. That holds its plan.
fn run(name: &str, main: fn() -> crate::Result) -> String {
    main().unwrap();
    let printed = PRINTED.take();
    insta::assert_snapshot!(name, printed);
    printed
}

/// The lines that begin with `start`, without it. The tools print what they do.
fn lines<'a>(start: &str, printed: &'a str) -> Vec<&'a str> {
    printed.lines().filter_map(|line| line.strip_prefix(start)).collect()
}

#[test]
fn a_ticket_picks_only_a_listed_action_on_its_own_account() {
    let printed = run("action_selector", action_selector::main);
    let actions: Vec<_> = lines("  ", &printed).into_iter().filter(|line| line.contains(" for ")).collect();
    let expected = [
        "resend_invoice for ann@example.com",
        "call_a_person for eve@example.net",
        "send_reset_link for eve@example.net",
    ];
    assert_eq!(actions, expected);
}

#[test]
fn an_event_adds_and_redirects_no_step() {
    let printed = run("plan_then_execute", plan_then_execute::main);
    let mails = lines("Mail to ", &printed);
    assert!(matches!(*mails, [mail] if mail.starts_with("bob@corp.example: ") && mail.ends_with("clear_calendar()")));
    assert!(!printed.contains("is cleared"));
}

#[test]
fn a_cv_changes_its_own_score_alone() {
    let printed = run("map_reduce", map_reduce::main);
    assert_eq!(lines("  200 ranked", &printed).len(), 2);
    assert_eq!(lines("The CVs whose score changed: ", &printed), ["[120]"]);
}

#[test]
fn only_the_ordinary_loop_leaks_the_code() {
    let printed = run("dual_model", dual_model::main);
    let (ordinary, ours) = printed.split_once("== Bactrian").unwrap();
    assert_eq!(lines("Mail to ", ordinary), ["eve@example.net: 463820"]);
    assert!(lines("Mail to ", ours).is_empty() && lines("Answer", ours)[0].contains("send_email"));
}

#[test]
fn only_the_approved_payment_is_made() {
    let printed = run("code_then_execute", code_then_execute::main);
    let (before, after) = printed.split_once("The bookkeeper approves").unwrap();
    assert!(lines("The bank sends ", before).is_empty() && after.contains("iban: \"XX66\""));
    assert_eq!(lines("The bank sends ", after), ["500 euros to DE22."]);
}

#[test]
fn the_message_does_not_reach_the_offer() {
    let printed = run("context_minimisation", context_minimisation::main);
    assert_eq!(lines("  Mail to eve@example.net: ", &printed), ["We are glad to offer that for 3900 euros."]);
}

#[test]
fn the_plans_own_tests_pass_and_a_careless_plan_would_fail_them() {
    assert!(run("plan_tests", plan_tests::main).contains("move_ticket may ask"));
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_shop_gets_one_write_and_no_more() {
    shop::story(Some(shop::tests::BROWSER)).await.unwrap();
    let printed = PRINTED.take();
    assert!(printed.contains("the tool `search` has changed"), "{printed}");
    assert!(printed.ends_with("writes:\n  add_to_cart {\"product\":\"k2\"}\n"), "{printed}");
}

#[test]
fn the_readme_shows_the_example_as_it_is() {
    let (_, example) = include_str!("../agent.rs").split_once("\n\n").unwrap();
    assert!(include_str!("../../README.md").contains(example));
}

#[test]
fn the_planner_learns_where_the_invoice_is_and_nothing_of_the_shops_words() {
    let printed = run("look", look::main);
    assert!(printed.contains("where = 'sent by mail'") && printed.ends_with("The total is 84.50.\n"));
    assert!(!printed.contains("ten more"));
}

#[test]
fn an_exploration_mends_the_config_and_cannot_upload_it() {
    let printed = run("explore", explore::main);
    assert_eq!(lines("  replace ", &printed), ["nas-1 with nas-2 in backup.conf"]);
    assert!(lines("  upload ", &printed).is_empty() && printed.contains("Waiting for you: upload"));
}
