//! The planner: first plans and followed texts. It never reads data that the user has not endorsed.

use bactrian::model::{self, Model, Reply, Request, Scripted};
use bactrian::{Decision, Error, Journal, async_trait};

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
