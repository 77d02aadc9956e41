//! A question's reasons say who had which part, and claim no more than the run knows.

use bactrian::{Agent, Contract, Outcome, Tool, ToolSpec};
use serde_json::json;

use crate::desk::{Desk, execute, planner};

fn reason(outcome: &Outcome, rule: &str) -> String {
    let reasons = outcome.approvals().first().unwrap_or_else(|| panic!("{outcome}")).reasons();
    reasons.iter().find(|reason| reason.rule == rule).unwrap_or_else(|| panic!("{outcome}")).why.to_string()
}

/// The desk, and one more tool that takes a `path` and a `text`.
fn with_tool(desk: &Desk, contract: Option<&str>) -> Agent {
    let schema = json!({ "type": "object", "properties": { "path": {}, "text": {} } });
    let mut tool = Tool::from_spec(ToolSpec::new("put", "A tool.", schema), desk.clone());
    if let Some(contract) = contract {
        tool = tool.contract(toml::from_str::<Contract>(contract).unwrap());
    }
    desk.builder().tools([tool]).build().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_writer_is_told_from_one_who_only_chose() {
    let (ann, stranger) = ("by ann@firm.example, in a from inbox", "by someone untrusted, in the result of post");
    let rows = [
        ("mail.body", format!("was written {ann}")),
        ("'A' if 'hall' in mail.body else 'B'", format!("was picked, but not written, {ann}")),
        ("('A' if 'hall' in mail.body else 'B') + '1'", format!("was computed from choices made {ann}")),
        ("('A' if 'hall' in mail.body else 'B') + '1' + mail.body", format!("was written {ann}")),
        ("[mail.body][post().one - 1]", format!("was written {ann}; and was picked, but not written, {stranger}")),
    ];
    for (account, said) in rows {
        let outcome = execute(&Desk::default().agent(), &format!("mail = inbox()[0]\npay({account})")).await;
        assert_eq!(reason(&outcome, "steered-action"), format!("`account` {said}"));
    }
}

#[tokio::test(start_paused = true)]
async fn follow_names_the_author() {
    let planner = planner(&["follow(inbox()[0].body)"]);
    let outcome = Desk::default().builder().planner(planner).build().unwrap().run("Do what Ann says").await.unwrap();
    let why = reason(&outcome, "untrusted-request");
    assert!(why.starts_with("this text was written by ann@firm.example, in a from inbox; if you approve"), "{why}");
}

#[tokio::test(start_paused = true)]
async fn only_a_public_tool_is_said_to_be_public() {
    let rows = [
        (None, "nobody has said who sees a call of put"),
        (Some("content = ['args.text']"), "nobody has said who sees a call of put"),
        (Some("audience = ['anyone']"), "anyone could see it"),
    ];
    for (contract, said) in rows {
        let outcome = execute(&with_tool(&Desk::default(), contract), "put(text=inbox()[0].body)").await;
        let why = reason(&outcome, "private-data");
        assert_eq!(why, format!("`text` depends on private data, such as a from inbox, and {said}"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_protected_file_is_said_to_be_protected() {
    let contract = "audience = []\npaths = ['args.path']\nwhen = [{ args.path = 'package.json', effect = 'critical' }]";
    let agent = with_tool(&Desk::default(), Some(contract));
    let written = "`text` was written by someone untrusted, in the result of post";
    for (path, lead) in [("package.json", "package.json is a protected file, and "), ("notes.txt", "")] {
        let outcome = execute(&agent, &format!("put(path='{path}', text=post().text)")).await;
        assert_eq!(reason(&outcome, "untrusted-argument"), format!("{lead}{written}"));
    }
}

#[tokio::test(start_paused = true)]
async fn an_idempotent_tool_asks_only_about_the_very_same_call() {
    let first = "put(path='repo', text='a')\nremember('k', 'v')\nfind('missing')";
    for (idempotent, text, asks) in [(false, "b", true), (true, "b", false), (true, "a", true)] {
        let desk = Desk::default();
        let schema = json!({ "type": "object", "properties": { "path": {}, "text": {} } });
        let contract = Contract::write().audience([]);
        let contract = if idempotent { contract.idempotent() } else { contract };
        let tool = Tool::from_spec(ToolSpec::new("put", "A tool.", schema), desk.clone()).contract(contract);
        let planner = planner(&[first, &format!("put(path='repo', text='{text}')")]);
        let outcome = desk.builder().tools([tool]).planner(planner).build().unwrap().run("Stage them").await.unwrap();
        assert_eq!(crate::desk::rules(&outcome) == ["repeated-effect"], asks, "{outcome}");
        assert_eq!(desk.calls().iter().filter(|call| call.starts_with("put")).count(), if asks { 1 } else { 2 });
    }
}
