//! The planner: first plans, new plans and followed texts. It never reads data that the user has not endorsed.

use bactrian::model::{self, Model, Reply, Request, Scripted};
use bactrian::{Decision, Error, Journal, Status, async_trait};

use crate::desk::{Desk, MARK, execute, first_id, planner, quarantine, rules, shown_to};

#[tokio::test(start_paused = true)]
async fn each_model_sees_only_its_own_side() {
    let (planner, quarantine) =
        (planner(&["for mail in inbox():\n    print(extract('«\"Fine\"»', mail.body))"]), quarantine());
    let agent = Desk::default().builder().planner(planner.clone()).quarantine(quarantine.clone()).build().unwrap();
    assert_eq!(agent.run("Go through my mail").await.unwrap().answer().as_str(), "Fine\nFine\nFine");
    assert!(shown_to(&planner).contains("Go through my mail") && !shown_to(&planner).contains(MARK));
    assert!(shown_to(&quarantine).contains(MARK) && !shown_to(&quarantine).contains("Go through my mail"));
}

#[tokio::test(start_paused = true)]
async fn a_plan_has_a_stable_text_and_can_be_frozen() {
    let desk = Desk::default();
    let agent =
        desk.builder().planner(planner(&["for  m in inbox( ) :  # each\n  archive( id = m.id )"])).build().unwrap();
    let plan = agent.plan("Archive it all").await.unwrap();
    insta::assert_snapshot!(plan);
    assert!(desk.calls().is_empty());
    let needs = |source| agent.load(source).map(|plan| (plan.extracts(), plan.follows())).unwrap();
    assert_eq!(
        ["print('extract( follow(')", "choose('x', [1])", "follow('x')"].map(needs),
        [(false, false), (true, false), (false, true)]
    );
    assert_eq!(agent.load(&plan.freeze()).unwrap().hash(), plan.hash());
}

#[tokio::test(start_paused = true)]
async fn nothing_runs_when_no_draft_compiles() {
    let (desk, planner) = (Desk::default(), planner(&["pay('A')\nfax()"; 9]));
    let error = desk.builder().planner(planner.clone()).build().unwrap().run("Pay").await.unwrap_err();
    assert!(matches!(error, Error::Plan { .. }), "{error}");
    assert_eq!((planner.requests().len(), desk.calls().len()), (4, 0));
}

#[tokio::test(start_paused = true)]
async fn a_new_plan_learns_the_kind_of_failure_and_repeats_no_effect() {
    let first = "print('sent')\nsend('ann@firm.example', 'hi')\nfind('missing')";
    let second = "print('sent', send(body='hi', to='ann@firm.example'))\nprint(find('known'))";
    let (desk, planner) = (Desk::default(), planner(&[first, second]));
    let outcome = desk.builder().planner(planner.clone()).build().unwrap().run("Greet Ann").await.unwrap();
    assert_eq!(outcome.answer().as_str(), "sent ok\nfound");
    assert_eq!(desk.effects(), ["send ann@firm.example hi"]);
    assert!(shown_to(&planner).contains("ToolError") && !shown_to(&planner).contains(MARK));
}

#[tokio::test(start_paused = true)]
async fn a_new_plan_asks_before_another_effect_of_the_same_tool() {
    for second in ["archive('b')", "archive('a')\narchive('a')"] {
        let (desk, planner) = (Desk::default(), planner(&["archive('a')\nfind('missing')", second]));
        let agent = desk.builder().planner(planner.clone()).build().unwrap();
        let paused = agent.run("Tidy up").await.unwrap();
        assert_eq!((rules(&paused), desk.effects().len()), (vec!["repeated-effect"], 1));
        let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
        assert_eq!((done.status(), desk.effects().len(), planner.requests().len()), (Status::Done, 2, 2));
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_plan_runs_under_what_made_the_old_one_fail() {
    for (first, expected) in [("int(post().text)", &["steered-action"][..]), ("int(staff()[0])", &[])] {
        let agent = Desk::default().builder().planner(planner(&[first, "pay('A')"])).build().unwrap();
        assert_eq!(rules(&agent.run("Pay").await.unwrap()), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn there_is_one_new_plan_and_none_after_a_raise_or_a_bound() {
    for (plan, requests) in [("find('missing')", 2), ("raise ValueError('stop')", 1), ("'x' * 10 ** 12", 1)] {
        let planner = planner(&[plan; 5]);
        let outcome = Desk::default().builder().planner(planner.clone()).build().unwrap().run("Try").await.unwrap();
        assert_eq!((outcome.status(), planner.requests().len()), (Status::Failed, requests), "{plan}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_followed_text_is_planned_once_endorsed_and_then_inherits_no_label() {
    let outer = "for mail in inbox():\n    if 'free' in mail.body:\n        follow(mail.body)\nprint('outer')";
    let (desk, planner) = (Desk::default(), planner(&[outer, "pay('hall')\nprint('inner')"]));
    let agent = desk.builder().planner(planner.clone()).build().unwrap();
    let paused = agent.run("Do what Ann asks").await.unwrap();
    assert_eq!(rules(&paused), ["untrusted-request"]);
    assert_eq!(paused.approvals()[0].args()["text"], "Is the hall free?");
    assert!(!shown_to(&planner).contains("Is the hall free?"));

    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!((done.answer().as_str(), desk.effects()), ("inner\nouter", vec!["pay hall".to_owned()]));
    assert!(shown_to(&planner).contains("Is the hall free?") && !shown_to(&planner).contains(MARK));
}

pub struct Small(pub Scripted);

#[async_trait]
impl Model for Small {
    fn name(&self) -> &str {
        "small"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, model::Error> {
        self.0.complete(request).await
    }

    fn is_small(&self) -> bool {
        true
    }
}

#[tokio::test(start_paused = true)]
async fn every_effect_of_a_small_planner_asks() {
    let desk = Desk::default();
    let agent = desk.builder().planner(Small(planner(&["staff()\narchive('a')"; 2]))).build().unwrap();
    assert_eq!(rules(&agent.run("Tidy up").await.unwrap()), ["small-planner"]);
    assert_eq!(rules(&agent.execute(&agent.plan("Tidy up").await.unwrap()).await.unwrap()), ["small-planner"]);
    assert_eq!(desk.calls(), ["staff", "staff"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_whose_model_was_away_can_be_resumed() {
    let (desk, journal) = (Desk::default(), Journal::in_memory());
    let source = "archive('a')\ntry:\n    print(extract('«5»', 'text', int))\nexcept Exception:\n    print('caught')";
    let silent = desk.builder().journal(journal.clone()).quarantine(planner(&[])).build().unwrap();
    let failed = execute(&silent, source).await;
    assert!(matches!(&failed, bactrian::Outcome::Failed(stopped) if stopped.can_resume()), "{failed}");

    let done = desk.builder().journal(journal).build().unwrap().resume(failed.run(), []).await.unwrap();
    assert_eq!((done.answer().as_str(), desk.calls().len()), ("5", 1));
}
