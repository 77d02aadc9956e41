//! `look`: what the planner is shown, and the label that the next plan runs under.

use bactrian::journal::Fact;
use bactrian::model::Scripted;
use bactrian::{Agent, Decision, Error, Limits, Outcome, Status};

use crate::desk::{Desk, MARK, first_id, last_message, planner, rules, shown_to};

struct Chain {
    desk: Desk,
    planner: Scripted,
    agent: Agent,
    outcome: Outcome,
}

async fn run(plans: &[&str]) -> Chain {
    let (desk, planner) = (Desk::default(), planner(plans));
    let agent = desk.builder().planner(planner.clone()).build().unwrap();
    let outcome = agent.run("Do it").await.unwrap();
    Chain { desk, planner, agent, outcome }
}

/// The planner's line about `v`, or `None` if that gives only its type.
async fn seen(plans: &[&str]) -> Option<String> {
    let Chain { planner, outcome, .. } = run(&[plans, &["pass"]].concat()).await;
    assert_eq!(outcome.status(), Status::Done, "{outcome}");
    assert!(!shown_to(&planner).contains(MARK));
    let told = last_message(&planner);
    let line = told.lines().find(|line| line.starts_with("v = ") || line.starts_with("v: ")).expect(&told);
    line.strip_prefix("v = ").map(Into::into)
}

#[tokio::test(start_paused = true)]
async fn the_next_plan_goes_on_with_the_variables_and_the_answer() {
    let first = "text = post().text\narchive('a')\nprint('first')\nlook(n=len(staff()))\narchive('never')";
    let Chain { outcome, desk, planner, .. } = run(&[first, "archive('a')\nprint(len(text) > 0)"]).await;
    assert_eq!((outcome.status(), outcome.answer().as_str()), (Status::Done, "first\nTrue"));
    assert!(outcome.notices().is_empty(), "a look is no failure");
    assert_eq!(desk.effects(), ["archive a", "archive a"]);
    let told = last_message(&planner);
    for fact in ["stopped to look at line 4", "\nn = 2\n", "all sent, at line 2", "none sent, at line 5"] {
        assert!(told.contains(fact), "{told}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_value_is_shown_only_if_no_stranger_affected_it_or_it_was_foreseen() {
    for (plan, expected) in [
        ("look(v=staff())", Some("['ann@firm.example', 'tom@firm.example']")),
        ("v = pin()\nlook(v)", Some("'7351'")),
        ("look(v=post().yes)", Some("True")),
        ("look(v=extract('«null»', post().text, Optional[str]))", Some("None")),
        (r#"look(v=extract('«"bill"»', post().text, Literal['bill', 'other']))"#, Some("'bill'")),
        ("look(v='a' if post().yes else 'b')", Some("'a'")),
        ("v = pin()\nif post().yes:\n    look(v)", Some("'7351'")),
        ("look(v=post().text)", None),
        ("look(v=post().one)", None),
        ("look(v=list(post().table))", None),
        ("look(v=[post().yes])", None),
        // The system wrote these, and a stranger picked them.
        ("look(v=staff()[post().one])", None),
        ("look(v=sleep(post().one))", None),
        ("for n in range(9):\n    if n == post().one:\n        look(v=n)", None),
        ("try:\n    find('x')\nexcept ToolError as error:\n    look(v=error)", None),
    ] {
        assert_eq!(seen(&[plan]).await.as_deref(), expected, "{plan}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_literal_of_an_earlier_plan_counts_as_foreseen() {
    let second = "look(v=post().words[0])";
    assert_eq!(seen(&["x = 'A'\nlook()", second]).await.as_deref(), Some("'A'"));
    assert_eq!(seen(&["x = 'B'\nlook()", second]).await, None);
}

#[tokio::test(start_paused = true)]
async fn the_planner_is_told_which_results_it_can_be_shown() {
    let system = run(&["pass"]).await.planner.requests().remove(0).messages.remove(0).content;
    let is_marked =
        |tool| system.split("\ndef ").any(|stub| stub.starts_with(tool) && stub.contains("Result: trusted"));
    assert_eq!(["staff", "pin", "inbox", "post", "find"].map(is_marked), [true, true, false, false, false]);
}

#[tokio::test(start_paused = true)]
async fn a_long_value_is_cut() {
    let shown = seen(&["look(v='é' * 50000)"]).await.unwrap();
    assert!(shown.len() < 16_100 && shown.ends_with("too long to show"));
}

#[tokio::test(start_paused = true)]
async fn the_next_plan_runs_under_every_value_and_whatever_led_to_the_look() {
    for (first, expected) in [
        ("look(v=post().yes)", &["steered-action"][..]),
        ("look(v=post().text)", &["steered-action"]),
        ("if post().yes:\n    look()", &["steered-action"]),
        ("if not post().yes:\n    archive('a')\nlook()", &["steered-action"]),
        ("post()\nlook(v=staff())", &[]),
        ("look(v=pin())", &[]),
    ] {
        assert_eq!(rules(&run(&[first, "pay('A')"]).await.outcome), expected, "{first}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_look_that_is_not_reached_still_decides_the_rest_of_its_plan() {
    let caught = "try:\n    if not post().yes:\n        look()\nexcept Exception:\n    pass\npay('A')";
    for plan in ["if not post().yes:\n    look()\npay('A')", caught] {
        assert_eq!(rules(&run(&[plan]).await.outcome), ["steered-action"], "{plan}");
    }
}

#[tokio::test(start_paused = true)]
async fn literals_are_as_private_as_what_the_planner_has_seen() {
    let leak = "send('tom@firm.example', '7351' + str(post().one))";
    assert_eq!(rules(&run(&["look(v=pin())", leak]).await.outcome), ["private-data"]);
    assert_eq!(run(&["look(v=staff())", leak]).await.outcome.status(), Status::Done);
    // With no stranger's say, it is the user's own order.
    assert_eq!(run(&["look(v=pin())", "send('tom@firm.example', '7351')"]).await.outcome.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn a_call_in_literals_is_excused_only_until_a_private_value_is_seen() {
    let notify = "send('tom@firm.example', 'done')";
    assert_eq!(rules(&run(&["look(v='x' in inbox()[1].body)", notify]).await.outcome), ["private-data"]);
    assert_eq!(run(&["look(v=inbox()[1].body)", notify]).await.outcome.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn the_next_request_has_no_label_but_on_what_the_look_could_have_changed() {
    let first = "kept, later = 'A', 'B'\nlook(v=post().yes, code=pin())\nlater = 'C'";
    for (last, expected) in [
        ("pay(kept)", &[][..]),
        ("send('tom@firm.example', 'Hi' + str(post().one))", &[]),
        ("pay(later)", &["steered-action"]),
        ("pay(bool(last_answer))", &["untrusted-argument", "steered-action"]),
    ] {
        let planner = planner(&[first, "pass", last]);
        let agent = Desk::default().builder().planner(planner.clone()).build().unwrap();
        let chat = agent.conversation();
        assert_eq!(chat.say("Look").await.unwrap().status(), Status::Done);
        assert_eq!(rules(&chat.say("Go on").await.unwrap()), expected, "{last}");
        let prompt: String =
            planner.requests().pop().unwrap().messages.into_iter().skip(1).map(|it| it.content).collect();
        assert!(!prompt.contains("7351") && !prompt.contains("stopped to look"), "{prompt}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_asks_the_planner_nothing_again() {
    let Chain { outcome, agent, planner, desk } = run(&["look(v=post().yes, w=post().text)", "pay('A')"]).await;
    let done = agent.resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
    assert_eq!((done.status(), planner.requests().len(), desk.effects().len()), (Status::Done, 2, 1));

    let audit = agent.journal().audit(done.run()).unwrap();
    let mut looks =
        audit.records.iter().filter_map(|it| if let Fact::Look { seen, .. } = &it.fact { Some(seen) } else { None });
    let seen = Vec::from_iter(looks.next().unwrap().iter().map(|line| line.to_string()));
    assert_eq!(seen, ["v = True", "w: Any, not shown"]);
    assert!(agent.journal().page(done.run(), |_, _, _| None).unwrap().contains("v = True"));
}

#[tokio::test(start_paused = true)]
async fn a_request_stops_at_its_limit_of_looks_and_can_be_resumed() {
    let (desk, journal) = (Desk::default(), bactrian::Journal::in_memory());
    let planner = planner(&["look()", "look()", "print('end')"]);
    let agent = |looks| {
        let mut limits = Limits::default();
        limits.looks = looks;
        desk.builder().planner(planner.clone()).journal(journal.clone()).limits(limits).build().unwrap()
    };
    let stopped = agent(1).run("Do it").await.unwrap();
    assert!(stopped.status() == Status::Failed && stopped.error().unwrap().contains("`looks`"), "{stopped}");
    assert_eq!(agent(2).resume(stopped.run(), []).await.unwrap().answer().as_str(), "end");
}

#[tokio::test(start_paused = true)]
async fn a_saved_plan_that_looks_is_refused_before_it_sends_anything() {
    let (desk, source) = (Desk::default(), "archive('a')\nlook(v=1)");
    let agent = desk.agent();
    let plan = agent.load(source).unwrap();
    assert!(matches!(agent.execute(&plan).await, Err(Error::Input(why)) if why.contains("request")));
    assert!(desk.calls().is_empty());
    assert!(plan.check().to_string().contains("line 2: look may ask\n  next-plan") && !plan.check().never_asks());
    assert!(plan.to_mermaid().contains("look"));
}

#[test]
fn look_stands_only_as_a_statement_outside_functions() {
    let many = format!("look({})", Vec::from_iter((0..17).map(|n| format!("v{n}=1"))).join(", "));
    for (source, why) in [
        ("x = look(v=1)", "gives no value"),
        ("def f():\n    look(v=1)\nf()", "cannot end the plan"),
        (&many, "at most 16"),
    ] {
        let error = Desk::default().agent().load(source).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    assert!(Desk::default().agent().load("def look(x):\n    return x\nlook(1)\nexplore = 2").is_ok());
}
