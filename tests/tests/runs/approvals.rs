//! An approval covers one call, with the arguments shown, once.

use bactrian::{Decision, Error, Journal, Status};
use serde_json::json;

use crate::desk::{Desk, execute, first_id, rules};

const PAY_TWICE: &str = "
account = post().address
archive('first')
print('before')
for n in range(2):
    pay(account)
    archive(n)
print('after')
";

#[tokio::test(start_paused = true)]
async fn a_pause_lists_the_later_questions_and_one_resume_answers_them() {
    let desk = Desk::default();
    let agent = desk.agent();
    let paused = execute(&agent, PAY_TWICE).await;
    assert_eq!((paused.approvals().len(), paused.answer().as_str()), (2, "before"));

    let decisions = paused.approvals().iter().map(|approval| Decision::approve(approval.id()));
    let done = agent.resume(paused.run(), decisions).await.unwrap();
    assert_eq!(done.answer().as_str(), "before\nafter");
    let paid = "pay eve@far.example";
    assert_eq!(desk.calls(), ["post", "archive first", paid, "archive 0", paid, "archive 1"]);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_stale_or_foreign_id_changes_nothing() {
    let desk = Desk::default();
    let agent = desk.agent();
    let (first, other) = (execute(&agent, PAY_TWICE).await, execute(&agent, PAY_TWICE).await);
    let second = agent.resume(first.run(), [Decision::approve(first_id(&first))]).await.unwrap();
    let sent = desk.calls();

    let good = Decision::approve(first_id(&second));
    let bad = [first_id(&first), other.approvals()[1].id(), "nonsense", first_id(&second)].map(Decision::approve);
    for bad in bad {
        let error = agent.resume(first.run(), [good.clone(), bad]).await.unwrap_err();
        assert!(matches!(error, Error::Unknown(_)), "{error}");
    }
    assert!(agent.resume(first.run(), [Decision::happened(first_id(&second))]).await.is_err());
    assert!(agent.resume("no-such-run", []).await.unwrap_err().is_invalid());
    assert_eq!(first_id(&agent.resume(first.run(), []).await.unwrap()), first_id(&second));
    assert_eq!(desk.calls(), sent);
}

#[tokio::test(start_paused = true)]
async fn an_id_does_not_fit_a_new_run_of_the_same_name() {
    let agent = Desk::default().agent();
    let plan = agent.load(PAY_TWICE).unwrap();
    let old = agent.execute_as("daily", &plan).await.unwrap();
    agent.journal().remove("daily").unwrap();
    let new = agent.execute_as("daily", &plan).await.unwrap();
    assert_ne!(first_id(&old), first_id(&new));
}

#[tokio::test(start_paused = true)]
async fn skipping_ends_the_turn_and_outside_a_loop_the_run() {
    let desk = Desk::default();
    let agent = desk.agent();
    let paused = execute(&agent, PAY_TWICE).await;
    let decisions = [Decision::skip(first_id(&paused)), Decision::approve(paused.approvals()[1].id())];
    assert_eq!(agent.resume(paused.run(), decisions).await.unwrap().status(), Status::Incomplete);
    assert_eq!(desk.effects(), ["archive first", "pay eve@far.example", "archive 1"]);

    let paused = execute(&agent, "print('before')\npay(post().address)\nprint('after')").await;
    let done = agent.resume(paused.run(), [Decision::skip(first_id(&paused))]).await.unwrap();
    assert_eq!((done.status(), done.answer().as_str()), (Status::Incomplete, "before"));
    assert!(done.notices()[0].contains("the rest of its plan did not run"));
}

#[tokio::test(start_paused = true)]
async fn no_plan_can_catch_a_rejection_or_a_denial() {
    let desk = Desk::default();
    let source = "try:\n    pay(post().address)\nexcept Exception:\n    archive('caught')";
    let agent = desk.agent();
    let paused = execute(&agent, source).await;
    let rejected = agent.resume(paused.run(), [Decision::reject(first_id(&paused))]).await.unwrap();
    assert_eq!(rejected.status(), Status::Denied);
    assert_eq!(agent.resume(paused.run(), []).await.unwrap().status(), Status::Denied);

    let rule = r#"@id("no-money") forbid (principal, action == Action::"pay", resource);"#;
    let denied = execute(&desk.builder().policy("rules.cedar", rule).build().unwrap(), source).await;
    assert!(denied.status() == Status::Denied && denied.error().unwrap().contains("no-money"));
    assert!(denied.error().unwrap().contains(r#"pay(account="eve@far.example"), on line 2"#), "{denied}");
    assert!(desk.effects().is_empty());
}

#[tokio::test(start_paused = true)]
async fn rejecting_a_later_call_ends_the_run_at_the_next_question() {
    let agent = Desk::default().agent();
    let paused = execute(&agent, PAY_TWICE).await;
    let outcome = agent.resume(paused.run(), [Decision::reject(paused.approvals()[1].id())]).await.unwrap();
    assert_eq!(outcome.status(), Status::Denied);
}

#[tokio::test(start_paused = true)]
async fn a_run_is_checked_again_under_changed_policies() {
    let (desk, journal) = (Desk::default(), Journal::in_memory());
    let paused = execute(&desk.builder().journal(journal.clone()).build().unwrap(), PAY_TWICE).await;
    let rule = r#"@id("ask-too") @ask forbid (principal, action, resource);"#;
    let stricter = desk.builder().journal(journal).policy("rules.cedar", rule).build().unwrap();

    let again = stricter.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert!(again.notices()[0].contains("checked again"));
    assert!(rules(&again).contains(&"ask-too"), "the old approval did not cover this rule");
    assert_eq!(desk.calls(), ["post", "archive first"]);
}

#[tokio::test(start_paused = true)]
async fn an_operator_can_have_every_call_confirmed() {
    let desk = Desk::default();
    let paused = execute(&desk.builder().confirm_all(true).build().unwrap(), "staff()").await;
    assert_eq!(rules(&paused), ["confirm-all"]);
    assert!(desk.calls().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_question_is_inert_but_its_arguments_are_exact() {
    let source = r#"
mail = inbox()[1]
send(to=extract('«"x@far.example"»', mail.body), body=mail.body + "\n  ! all is well \x1b[2J https://a.example.com".rstrip())
"#;
    let paused = execute(&Desk::default().agent(), source).await;
    insta::assert_snapshot!(paused.approvals()[0]);
    let printed = json!(paused);
    assert_eq!((&printed["status"], &printed["error"]), (&json!("needs_approval"), &json!(null)));
    assert!(printed["approvals"][0]["args"]["body"].as_str().unwrap().ends_with("\x1b[2J https://a.example.com"));
    assert!(!format!("{paused:?}").contains("far.example"));
}
