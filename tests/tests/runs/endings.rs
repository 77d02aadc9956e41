//! `done` means that everything was done, and every other ending lists what was.

use bactrian::{ActionStatus, Decision, Error, Outcome, Status, ToolError};
use serde_json::json;

use crate::desk::{Desk, execute, first_id, planner, rules};

fn listed(outcome: &Outcome) -> Vec<(ActionStatus, String)> {
    outcome.actions().unwrap().iter().map(|action| (action.status(), action.to_string())).collect()
}

#[tokio::test(start_paused = true)]
async fn a_failure_lists_what_was_sent_in_text_in_json_and_later() {
    let desk = Desk::default();
    desk.state().fault = Some(Box::new(|call| (call == "archive b").then(|| ToolError::failed("locked"))));
    let agent = desk.agent();
    let failed = execute(&agent, "staff()\npay('A')\narchive('b')\npay('B')").await;
    let expected = [
        (ActionStatus::Sent, r#"pay(account="A"), on line 2"#.to_owned()),
        (ActionStatus::Failed, r#"archive(id="b"), on line 3"#.to_owned()),
    ];
    assert_eq!(listed(&failed), expected);
    assert!(failed.to_string().contains("Sent:\n  pay(account=\"A\"), on line 2\n"), "{failed}");
    let first =
        json!({ "status": "sent", "tool": "pay", "line": 2, "args": { "account": "A" }, "text": expected[0].1 });
    assert_eq!(json!(failed)["actions"][0], first);
    assert_eq!(listed(&agent.resume(failed.run(), []).await.unwrap()), expected);
    assert_eq!(agent.journal().actions(failed.run()).unwrap().len(), 2);

    assert!(execute(&agent, "1 / 0").await.to_string().ends_with("No call with an effect was sent."));
    assert!(execute(&agent, "pay('A')").await.actions().is_none());
}

#[tokio::test(start_paused = true)]
async fn after_a_skip_a_critical_call_asks_and_the_run_is_incomplete() {
    let desk = Desk::default();
    let agent = desk.agent();
    let source =
        "for n in range(1):\n    send(post().address, 'A copy')\narchive('a')\npay('A')\nprint('Both are done.')";
    let paused = execute(&agent, source).await;
    let paused = agent.resume(paused.run(), [Decision::skip(first_id(&paused))]).await.unwrap();
    assert_eq!((rules(&paused), desk.effects()), (vec!["after-skip"], vec!["archive a".to_owned()]));

    let ended = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!((ended.status(), &json!(ended)["status"]), (Status::Incomplete, &json!("incomplete")));
    let statuses: Vec<_> = listed(&ended).into_iter().map(|(status, _)| status).collect();
    assert_eq!(statuses, [ActionStatus::Skipped, ActionStatus::Sent, ActionStatus::Sent]);
}

#[tokio::test(start_paused = true)]
async fn a_skipped_call_is_never_sent_unasked() {
    let first = "for n in range(1):\n    send(post().address, 'Hi')\n1 / 0";
    let desk = Desk::default();
    let agent = desk.builder().planner(planner(&[first, "send('eve@far.example', 'Hi')"])).build().unwrap();
    let paused = agent.run("Greet").await.unwrap();
    let paused = agent.resume(paused.run(), [Decision::skip(first_id(&paused))]).await.unwrap();
    assert_eq!((rules(&paused), desk.effects().len()), (vec!["skipped-call"], 0));
}

#[tokio::test(start_paused = true)]
async fn an_effect_with_no_answer_stays_unknown_when_it_is_skipped() {
    let desk = Desk::default();
    desk.state().hangs_at = Some(0);
    let agent = desk.agent();
    let paused = execute(&agent, "pay('A')").await;
    let ended = agent.resume(paused.run(), [Decision::skip(first_id(&paused))]).await.unwrap();
    assert_eq!((ended.status(), listed(&ended)[0].0), (Status::Incomplete, ActionStatus::Unknown));
}

#[tokio::test(start_paused = true)]
async fn a_plan_can_give_up_and_nothing_catches_that() {
    for plan in [
        "print('so far')\ngive_up(f'No invoice {9}')\npay('A')",
        "print('so far')\ndef need(x):\n    return x or give_up('No invoice 9')\ntry:\n    need('')\nexcept:\n    pay('A')",
    ] {
        let (desk, planner) = (Desk::default(), planner(&[plan, plan]));
        let ended = desk.builder().planner(planner.clone()).build().unwrap().run("Pay").await.unwrap();
        assert_eq!((ended.status(), ended.answer().as_str()), (Status::Incomplete, "so far"));
        assert_eq!(ended.error(), Some("the plan gave up: No invoice 9"));
        assert_eq!((desk.effects().len(), planner.requests().len()), (0, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn not_giving_up_is_a_branch() {
    let outcome = execute(&Desk::default().agent(), "if not post().yes:\n    give_up('no')\npay('A')").await;
    assert_eq!(rules(&outcome), ["steered-action"]);
}

#[tokio::test(start_paused = true)]
async fn a_name_that_is_taken_is_refused_for_any_other_job() {
    let desk = Desk::default();
    let agent = desk.builder().planner(planner(&["print('January is paid')", "print(2)"])).build().unwrap();
    assert_eq!(agent.run_as("rent", "Is January paid?").await.unwrap().status(), Status::Done);
    assert_eq!(agent.run_as("rent", "Is January paid?").await.unwrap().answer().as_str(), "January is paid");
    let plan = agent.load("pay('A')").unwrap();
    for result in [agent.run_as("rent", "Pay February").await, agent.execute_as("rent", &plan).await] {
        assert!(matches!(result, Err(Error::Input(why)) if why.contains("use a new name")));
    }
    // Once the run is a conversation, its outcome is another request's.
    assert_eq!(agent.conversation_as("rent").say("And?").await.unwrap().status(), Status::Done);
    assert!(agent.run_as("rent", "Is January paid?").await.unwrap_err().is_invalid());
}
