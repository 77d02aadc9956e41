//! Plans that are kept, and reused for the same request.

use bactrian::journal::{Memory, Storage};
use bactrian::model::{Model, Scripted};
use bactrian::{Agent, AgentBuilder, Contract, Decision, Journal, Limits, Status, Tool};

use crate::desk::{Desk, Slow, first_id, planner, rules};
use crate::planning::Small;

fn reusing(journal: &Journal, model: impl Model + 'static) -> AgentBuilder {
    Desk::default().builder().journal(journal.clone()).planner(model).reuse_plans(true)
}

fn agent(plans: &[&str]) -> (Agent, Scripted) {
    let model = planner(plans);
    (reusing(&Journal::in_memory(), Slow(model.clone())).build().unwrap(), model)
}

async fn answer(agent: &Agent, request: &str) -> String {
    agent.run(request).await.unwrap().answer().to_string()
}

fn kept(agent: &Agent) -> Vec<String> {
    agent.journal().plans().unwrap().iter().map(|plan| plan.source.as_ref().trim().to_owned()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_reused_plan_costs_no_tokens_and_says_so() {
    let (agent, model) = agent(&["print(len(inbox()))"]);
    let (first, second) = (agent.run("Count").await.unwrap(), agent.run("Count").await.unwrap());
    let plan = agent.plan("Count").await.unwrap();
    let third = agent.execute(&plan).await.unwrap();
    assert!(plan.is_reused() && model.requests().len() == 1);
    for (outcome, is_reused) in [(first, false), (second, true), (third, true)] {
        assert_eq!(outcome.answer().as_str(), "3");
        assert_eq!(outcome.notices().iter().any(|notice| notice.contains("was reused")), is_reused);
        assert_eq!(agent.journal().audit(outcome.run()).unwrap().tokens.is_empty(), is_reused);
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_is_reused_only_if_asked_for_and_if_all_that_the_planner_was_shown_is_the_same() {
    let journal = Journal::in_memory();
    let same = || reusing(&journal, planner(&["print('new')"]));
    assert!(!reusing(&journal, planner(&["print('old')"])).build().unwrap().plan("Go").await.unwrap().is_reused());
    let tool = |contract| [Tool::new("ring", "Rings.", |(): ()| async { Ok(true) }).contract(contract)];
    let others = [
        (same(), "Go!"),
        (same().reuse_plans(false), "Go"),
        (same().instructions("Be brief"), "Go"),
        (same().user("you@firm.example"), "Go"),
        (same().tools(tool(Contract::write())), "Go"),
        (same().planner(Slow(planner(&["print('new')"]))), "Go"),
    ];
    for (index, (builder, request)) in others.into_iter().enumerate() {
        assert_eq!(answer(&builder.build().unwrap(), request).await, "new", "{index}");
    }
    // No prompt shows this difference.
    let other_audience = same().tools(tool(Contract::write().audience([]))).build().unwrap();
    assert!(!other_audience.plan("Go").await.unwrap().is_reused());
    assert_eq!(answer(&same().build().unwrap(), "Go").await, "old");
}

#[tokio::test(start_paused = true)]
async fn a_reused_plan_meets_todays_policy_and_limits() {
    let journal = Journal::in_memory();
    let builder = || reusing(&journal, planner(&["send('ann@firm.example', 'A long greeting')"]));
    builder().build().unwrap().plan("Greet").await.unwrap();
    let outcome = builder().planner(planner(&[])).confirm_all(true).build().unwrap().run("Greet").await.unwrap();
    assert_eq!(outcome.status(), Status::NeedsApproval);

    let mut limits = Limits::default();
    limits.source_bytes = 20;
    let strict = builder().planner(planner(&["print(1)"])).limits(limits).build().unwrap();
    assert_eq!([answer(&strict, "Greet").await, answer(&strict, "Greet").await], ["1", "1"]);
}

#[tokio::test(start_paused = true)]
async fn a_small_planners_plan_still_asks() {
    let agent = reusing(&Journal::in_memory(), Small(planner(&["archive('a')"]))).build().unwrap();
    for _ in 0..2 {
        assert_eq!(rules(&agent.run("Tidy").await.unwrap()), ["small-planner"]);
    }
    assert_eq!(rules(&agent.execute(&agent.plan("Tidy").await.unwrap()).await.unwrap()), ["small-planner"]);
}

#[tokio::test(start_paused = true)]
async fn a_new_plan_follows_a_reused_one_that_fails_and_neither_is_kept() {
    for in_two_steps in [false, true] {
        let (agent, model) = agent(&["find('missing')", "print('mended')"]);
        agent.plan("Look").await.unwrap();
        let outcome = match in_two_steps {
            true => agent.execute(&agent.plan("Look").await.unwrap()).await,
            false => agent.run("Look").await,
        };
        assert_eq!((outcome.unwrap().answer().as_str(), kept(&agent).len()), ("mended", 0));
        assert!(model.requests()[1].messages.iter().any(|message| message.content == "Look"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_fails_or_is_rejected_is_forgotten() {
    let (agent, _) = agent(&["raise ValueError('no')", "'x' * 10 ** 12", "pay(post().address)"]);
    for _ in 0..2 {
        assert_eq!((agent.run("Pay").await.unwrap().status(), kept(&agent).len()), (Status::Failed, 0));
    }
    let paused = agent.run("Pay").await.unwrap();
    assert_eq!(kept(&agent).len(), 1);
    let with_no_planner = Desk::default().builder().journal(agent.journal().clone()).build().unwrap();
    let rejected = with_no_planner.resume(paused.run(), [Decision::reject(first_id(&paused))]).await.unwrap();
    assert_eq!((rejected.status(), kept(&agent).len()), (Status::Denied, 0));
}

#[tokio::test(start_paused = true)]
async fn neither_a_followed_text_nor_a_later_request_is_kept_or_served() {
    let (agent, _) = agent(&["print('kept')", "follow(inbox()[0].body)", "print('followed')", "print('later')"]);
    agent.plan("Is the hall free?").await.unwrap();
    let chat = agent.conversation();
    let paused = chat.say("Do as Ann says").await.unwrap();
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!(done.answer().as_str(), "followed");
    assert_eq!(chat.say("Is the hall free?").await.unwrap().answer().as_str(), "later");
    let mut kept = kept(&agent);
    kept.sort();
    assert_eq!(kept, ["follow(inbox()[0].body)", "print('kept')"]);
}

#[tokio::test(start_paused = true)]
async fn plans_can_be_forgotten() {
    let (agent, _) = agent(&["print(1)", "print(2)", "print(3)"]);
    assert_eq!([answer(&agent, "A").await, answer(&agent, "B").await], ["1", "2"]);
    assert_eq!(agent.journal().forget_plans(Some("A")).unwrap(), 1);
    assert_eq!([answer(&agent, "A").await, answer(&agent, "B").await], ["3", "2"]);
    assert_eq!((agent.journal().forget_plans(None).unwrap(), kept(&agent).len()), (2, 0));
    assert_eq!(agent.journal().runs().unwrap().len(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_damaged_plan_is_replaced_and_a_request_has_at_most_sixteen() {
    let storage = Memory::default();
    let journal = Journal::new(storage.clone());
    let agent = reusing(&journal, planner(&["print(1)", "print(2)"])).build().unwrap();
    agent.plan("Go").await.unwrap();
    storage.append(&storage.logs("plan/1/").unwrap()[0], 1, "rubbish", false).unwrap();
    assert_eq!([answer(&agent, "Go").await, answer(&agent, "Go").await], ["2", "2"]);

    for setting in 2..=17 {
        let builder = reusing(&journal, planner(&["print(3)"])).instructions(setting.to_string());
        builder.build().unwrap().plan("Go").await.unwrap();
        assert_eq!(kept(&agent).len(), if setting <= 16 { setting } else { 1 });
    }
}
