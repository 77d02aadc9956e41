//! Options for one run: its inputs, limits and user, here and on workers.

use std::sync::{Arc, Mutex};

use bactrian::{Agent, CallContext, Contract, Decision, Error, Journal, Outcome, RunOptions, Status, Tool, ToolError};
use serde_json::{Value, json};

use crate::answers::Worker;
use crate::desk::{Desk, MARK, Slow, USER, first_id, planner, rules, shown_to};

const ANN: &str = "ann@firm.example";
const TOM: &str = "tom@firm.example";

fn options(written: Value) -> RunOptions {
    serde_json::from_value(written).unwrap()
}

async fn execute_for(agent: &Agent, user: &str, source: &str) -> Outcome {
    agent.execute_with(&agent.load(source).unwrap(), RunOptions::new().user(user)).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_request_has_inputs_of_which_the_planner_sees_only_the_names() {
    let model = planner(&["pay(mine)\npay(theirs)"]);
    let desk = Desk::default();
    let agent = desk.builder().planner(model.clone()).reuse_plans(true).build().unwrap();
    let given = |text: &str| {
        options(json!({ "name": text, "inputs": { "theirs": text, "mine": { "text": "DE01", "trusted": true } } }))
    };
    for text in [MARK, "other"] {
        let paused = agent.run_with("Pay both", given(text)).await.unwrap();
        assert!(rules(&paused).contains(&"untrusted-argument"));
        agent.resume(text, [Decision::approve(first_id(&paused))]).await.map(drop).unwrap();
    }
    let plan = agent.plan_with("Pay both", &given("third")).await.unwrap();
    assert!(matches!(agent.execute(&plan).await, Err(Error::Input(_))));
    assert_eq!(agent.execute_with(&plan, given("third")).await.unwrap().status(), Status::NeedsApproval);
    assert_eq!(desk.effects(), ["pay DE01", "pay POISON", "pay DE01", "pay other", "pay DE01"]);
    let shown = shown_to(&model);
    assert!(shown.contains("theirs: str") && !shown.contains(MARK) && !shown.contains("DE01"));
    assert_eq!(model.requests().len(), 1);
    assert_eq!(agent.journal().forget_plans(Some("Pay both")).unwrap(), 1);

    let other_text = agent.run_with("Pay both", given("x").name(MARK)).await;
    let other_trust = RunOptions::new().name(MARK).input("theirs", MARK).input("mine", "DE01");
    for refused in [other_text, agent.run_with("Pay both", other_trust).await] {
        assert!(refused.unwrap_err().to_string().contains("exists with another"));
    }
}

#[tokio::test(start_paused = true)]
async fn bad_options_are_refused_before_anything_runs() {
    let agent = Desk::default().builder().planner(planner(&[])).build().unwrap();
    let cases = [
        (RunOptions::new().input("pay Eve now", ""), "no name for a variable"),
        (RunOptions::new().input("class", ""), "no name for a variable"),
        (RunOptions::new().input("pay", ""), "rename it"),
        (RunOptions::new().input("result", ""), "rename it"),
        (RunOptions::new().input("a", "").input("a", ""), "given twice"),
        (options(json!({ "limits": { "value_bytes": 2 }, "inputs": { "a": "abc" } })), "`value_bytes`"),
        (options(json!({ "limits": { "concurrency": 0 } })), "above 0"),
        (RunOptions::new().user("*@firm.example"), "is a pattern"),
    ];
    for (options, why) in cases {
        let error = agent.run_with("Go", options).await.unwrap_err();
        assert!(error.is_invalid() && error.to_string().contains(why), "{error}");
    }
    assert!(agent.journal().runs().unwrap().is_empty());
    let unreadable = [
        json!({ "usr": ANN }),
        json!({ "limits": { "call": 1 } }),
        json!({ "limits": { "tool_timeout": -1 } }),
        json!({ "inputs": { "a": 1 } }),
        json!({ "inputs": { "a": { "text": "", "public": true } } }),
    ];
    for written in unreadable {
        assert!(serde_json::from_value::<RunOptions>(written.clone()).is_err(), "{written}");
    }
}

#[tokio::test(start_paused = true)]
async fn limits_hold_in_another_process_until_a_resume_raises_them() {
    let (desk, journal) = (Desk::default(), Journal::in_memory());
    let agent = || desk.builder().journal(journal.clone()).build().unwrap();
    let calls = |count: u32| options(json!({ "name": "r", "limits": { "calls": count } }));
    let plan = agent().load("for n in range(4):\n    archive(n)").unwrap();
    assert!(agent().execute_with(&plan, calls(1)).await.unwrap().can_resume());
    assert!(agent().resume("r", []).await.unwrap().error().unwrap().contains("`calls` (1)"));
    assert!(agent().resume_with("r", [], calls(2)).await.unwrap().error().unwrap().contains("`calls` (2)"));
    assert!(agent().resume("r", []).await.unwrap().error().unwrap().contains("`calls` (2)"));
    assert_eq!(agent().resume_with("r", [], calls(4)).await.unwrap().status(), Status::Done);
    assert_eq!(desk.effects(), ["archive 0", "archive 1", "archive 2", "archive 3"]);
}

#[tokio::test(start_paused = true)]
async fn each_request_of_a_chat_is_replayed_under_its_own_limits() {
    let model = planner(&["all = [sleep(n) for n in range(3)]", "print(all, note)", "print(sleep(1), sleep(2), note)"]);
    let (desk, journal) = (Desk::default(), Journal::in_memory());
    let chat = || desk.builder().planner(model.clone()).journal(journal.clone()).build().unwrap().conversation_as("c");
    assert_eq!(chat().say("First").await.unwrap().status(), Status::Done);
    let tight = options(json!({ "limits": { "calls": 1 }, "inputs": { "note": "hi" } }));
    assert_eq!(chat().send("Second", tight).await.unwrap().to_string(), "[0, 1, 2] hi");
    assert_eq!(chat().say("Third").await.unwrap().to_string(), "1 2 hi");
}

#[tokio::test(start_paused = true)]
async fn a_run_stays_its_users() {
    let (desk, journal) = (Desk::default(), Journal::in_memory());
    let model = planner(&[&format!("pay(post().address)\nsend('{ANN}', inbox()[1].sender[:2])"), "pass"]);
    let agent = || desk.builder().planner(model.clone()).reuse_plans(true).journal(journal.clone()).build().unwrap();
    let of = |user: &str| RunOptions::new().name("r").user(user);
    let paused = agent().run_with("Go", of(ANN)).await.unwrap();
    assert!(shown_to(&model).contains(ANN) && !shown_to(&model).contains(USER));
    assert_eq!(journal.runs().unwrap()[0].user.as_deref(), Some(ANN));

    let approval = || [Decision::approve(first_id(&paused))];
    assert!(matches!(agent().resume_with("r", approval(), of(TOM)).await, Err(Error::Unknown(_))));
    assert!(matches!(agent().run_with("Go", of(TOM)).await, Err(Error::Input(_))));
    assert!(matches!(agent().run_as("r", "Go").await, Err(Error::Input(_))));
    assert!(matches!(agent().conversation_as("r").send("More", of(TOM)).await, Err(Error::Input(_))));
    assert!(desk.effects().is_empty());
    // For any user but Ann, the mail to her would ask.
    assert_eq!(agent().resume("r", approval()).await.unwrap().status(), Status::Done);

    // Her kept plan is not Tom's.
    assert_eq!(agent().run_with("Go", RunOptions::new().user(TOM)).await.unwrap().status(), Status::Done);
    assert_eq!(model.requests().len(), 2);
    assert_eq!(journal.forget_plans(Some("Go")).unwrap(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_users_own_words_in_a_store_are_theirs_alone() {
    let agent = Desk::default().agent();
    let _ = execute_for(&agent, ANN, "remember('pin', '4417')").await;
    assert_eq!(execute_for(&agent, ANN, "print(recall('pin'))").await.to_string(), "4417");
    assert!(execute_for(&agent, TOM, "print(recall('pin'))").await.error().unwrap().contains("`shared_stores`"));
    assert_eq!(execute_for(&agent, TOM, "remember('his', '1')\nprint(recall('his'))").await.to_string(), "1");
}

#[tokio::test(start_paused = true)]
async fn a_shared_store_keeps_one_users_private_data_from_another() {
    let desk = Desk::default();
    let agent = desk.builder().shared_stores(["memory"]).build().unwrap();
    let written = execute_for(&agent, ANN, "remember('secret', pin())\nremember('payee', 'DE01')").await;
    assert_eq!(written.status(), Status::Done);
    assert_eq!(execute_for(&agent, ANN, "pay(recall('payee'))\nprint(recall('secret'))").await.to_string(), "7351");
    let before = desk.calls().len();
    for source in ["print(recall('secret'))", "print(remember('secret', ''))"] {
        let of_agent = agent.execute(&agent.load(source).unwrap()).await.unwrap();
        for outcome in [execute_for(&agent, TOM, source).await, of_agent] {
            assert!(outcome.error().unwrap().contains("another user's data"), "{outcome}");
        }
    }
    assert_eq!(desk.calls().len(), before);
    assert!(rules(&execute_for(&agent, TOM, "pay(recall('payee'))").await).contains(&"untrusted-argument"));

    let _ = agent.execute(&agent.load("remember('own', pin())").unwrap()).await.unwrap();
    assert_eq!(execute_for(&agent, TOM, "print(recall('own'))").await.status(), Status::Failed);
    assert_eq!(agent.journal().stores().unwrap(), ["memory"]);
    agent.journal().clear_store("memory").unwrap();
    assert_eq!(execute_for(&agent, TOM, "pay(recall('payee'))").await.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn a_separate_store_has_labels_for_each_user() {
    let agent = Desk::default().builder().separate_stores(["memory"]).build().unwrap();
    let _ = execute_for(&agent, ANN, "remember('payee', inbox()[0].body)").await;
    assert_eq!(execute_for(&agent, TOM, "pay(recall('payee'))").await.status(), Status::Done);
    assert!(rules(&execute_for(&agent, ANN, "pay(recall('payee'))").await).contains(&"untrusted-argument"));
}

#[tokio::test(start_paused = true)]
async fn a_tool_has_one_key_for_each_call_over_retries_and_resumes() {
    let seen = Arc::new(Mutex::new(Vec::<CallContext>::new()));
    let log = seen.clone();
    let ring = Tool::with_context("ring", "Rings.", move |(): (), context| {
        log.lock().unwrap().push(context);
        std::future::ready(match log.lock().unwrap().len() {
            1 => Err(ToolError::unavailable("down")),
            2 => Err(ToolError::unknown_outcome("lost")),
            _ => Ok(true),
        })
    });
    let agent = Desk::default().builder().tools([ring.contract(Contract::write())]).build().unwrap();
    let paused = execute_for(&agent, ANN, "for _ in range(2):\n    ring()").await;
    assert_eq!(
        agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap().status(),
        Status::Done
    );
    let _ = agent.execute(&agent.load("for _ in range(1):\n    ring()").unwrap()).await.unwrap();
    let seen = seen.lock().unwrap();
    let first_with_key = |call: &CallContext| seen.iter().position(|other| other.key() == call.key()).unwrap();
    assert_eq!(Vec::from_iter(seen.iter().map(first_with_key)), [0, 0, 0, 3, 4]);
    assert_eq!((seen[2].run(), seen[2].user(), seen[2].line()), (paused.run(), Some(ANN), 2));
    assert_eq!(seen[4].user(), Some(USER));
}

#[tokio::test(start_paused = true)]
async fn an_outcome_has_the_tokens_and_the_cost_of_its_whole_request() {
    let plan = "paid = pay(extract('Who?', '«\"a\"»' + post().text, str))\nprint(extract('More?', '«1»' + paid, int))";
    let builder = |model| Desk::default().builder().planner(Slow(model)).quarantine(Slow(crate::desk::quarantine()));
    let agent = builder(planner(&[plan])).price("slow", 1e6, 3e6).build().unwrap();
    let paused = agent.run("Pay").await.unwrap();
    assert_eq!((paused.usage().input, paused.usage().cost), (2, Some(8.0)));
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    let slow = json!({ "model": "slow", "input": 3, "output": 3, "cost": 12.0 });
    assert_eq!(json!(done)["usage"], json!({ "input": 3, "output": 3, "cost": 12.0, "models": [slow] }));
    assert_eq!(builder(planner(&[plan])).build().unwrap().run("Pay").await.unwrap().usage().cost, None);
}

#[tokio::test(start_paused = true)]
async fn options_travel_to_a_worker_and_the_result_comes_back() {
    let desk = Desk::default();
    let worker = desk.builder().planner(Slow(planner(&["pay(bill)\nresult = len(bill)"]))).build().unwrap();
    let agent = desk.builder().remote(Worker(worker)).build().unwrap();
    let given = RunOptions::new().name("r").user(ANN).input("bill", "DE01").result::<u8>();
    let paused = agent.run_with("Pay", given).await.unwrap();
    assert_eq!(agent.journal().pauses().unwrap()[0].user.as_deref(), Some(ANN));
    let done = agent.resume("r", [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!((done.result().unwrap().exact(), done.usage().input), (&json!(4), 1));

    let cancel = bactrian::Cancel::new();
    cancel.cancel();
    assert!(matches!(agent.resume_with("r", [], RunOptions::new().cancel_with(&cancel)).await, Err(Error::Remote(_))));
}
