//! A request is a chain of plans: each goes on from where the last one stopped, under the label of what it was told.

use std::sync::{Arc, Mutex};

use bactrian::model::Scripted;
use bactrian::{Agent, Decision, Event, Outcome, Status};

use crate::desk::{Desk, MARK, answer_all, first_id, last_message, planner, rules, shown_to};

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

#[tokio::test(start_paused = true)]
async fn the_next_plan_has_the_variables_and_the_printed_text_of_the_last() {
    let first = "total = 40 + 2\nprint('first')\nfound = find('missing')\nlater = 1";
    let Chain { outcome, planner, .. } = run(&[first, "print(total)"]).await;
    assert_eq!((outcome.status(), outcome.answer().as_str()), (Status::Done, "first\n42"));
    assert!(outcome.notices()[0].contains("line 3: ToolError"), "{:?}", outcome.notices());
    let told = last_message(&planner);
    assert!(told.contains("raised ToolError at line 3") && told.contains("total: int"), "{told}");
    assert!(!told.contains("found:") && !told.contains("later:") && !shown_to(&planner).contains(MARK), "{told}");
}

#[tokio::test(start_paused = true)]
async fn the_planner_is_told_what_each_line_sent() {
    let first = "archive('x')\nfor key in ['known', 'missing']:\n    find(key)\n    archive(key)\npay('A')";
    let told = last_message(&run(&[first, "print(1)"]).await.planner);
    for fact in ["- all sent, at line 1", "- some sent, but perhaps not all, at line 4", "- none sent, at line 5"] {
        assert!(told.contains(fact), "{told}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_user_sees_the_error_before_the_next_plan_starts() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let builder = Desk::default().builder().planner(planner(&["1 / 0", "print(1)"]));
    let builder = builder.observe(move |event| match event {
        Event::Failed { error, .. } => log.lock().unwrap().push(error.to_string()),
        Event::Planning { again, .. } => log.lock().unwrap().push(again.to_string()),
        _ => {}
    });
    assert_eq!(builder.build().unwrap().run("Divide").await.unwrap().status(), Status::Done);
    assert_eq!(*seen.lock().unwrap(), ["false", "line 1: ZeroDivisionError: division by zero", "true"]);
}

#[tokio::test(start_paused = true)]
async fn the_next_plan_runs_under_all_that_decided_what_it_was_told() {
    for (first, expected) in [
        ("int(post().text)", &["steered-action"][..]),
        ("if not post().yes:\n    archive('a')\n1 / 0", &["steered-action"]),
        ("if not post().yes:\n    x = 1\nprint(x)", &["steered-action"]),
        ("if not post().yes:\n    staff()\n1 / 0", &[]),
        ("int(staff()[0])", &[]),
    ] {
        assert_eq!(rules(&run(&[first, "pay('A')"]).await.outcome), expected, "{first}");
    }
}

#[tokio::test(start_paused = true)]
async fn there_is_one_more_plan_and_none_after_a_raise_or_a_bound() {
    for (plan, requests) in [("find('missing')", 2), ("raise ValueError('stop')", 1), ("'x' * 10 ** 12", 1)] {
        let Chain { outcome, planner, .. } = run(&[plan; 5]).await;
        assert_eq!((outcome.status(), planner.requests().len()), (Status::Failed, requests), "{plan}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_latest_effect_stands_in_once_for_the_same_call() {
    let first = "send('ann@firm.example', 'hi')\n1 / 0";
    let Chain { outcome, desk, .. } = run(&[first, "print(send(body='hi', to='ann@firm.example'))"]).await;
    assert_eq!((outcome.answer().as_str(), desk.effects().len()), ("ok", 1));
    assert!(outcome.notices()[1].contains("was not sent again"), "{:?}", outcome.notices());
}

#[tokio::test(start_paused = true)]
async fn any_other_repeat_asks() {
    for (first, second, sent) in [
        ("archive('a')", "archive('a')\narchive('a')", 1),
        ("archive('a')\narchive('b')", "archive('a')", 2),
        // Tests that passed before an edit say nothing of the code after it.
        ("archive('a')", "remember('code', 'new')\narchive('a')", 2),
        ("send('ann@firm.example', 'hi')", "send('Ann <ANN@firm.example>', 'Hello')", 1),
        ("remember('log', 'one')", "remember('log', 'one one')", 1),
    ] {
        let Chain { outcome, desk, agent, .. } = run(&[&format!("{first}\n1 / 0"), second]).await;
        assert_eq!((rules(&outcome), desk.effects().len()), (vec!["repeated-effect"], sent), "{second}");
        let done = agent.resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
        assert_eq!((done.status(), desk.effects().len()), (Status::Done, sent + 1));
    }
}

#[tokio::test(start_paused = true)]
async fn the_rest_of_the_work_goes_unasked() {
    let first = "archive('a')\nsend('ann@firm.example', 'hi')\n1 / 0";
    let Chain { outcome, desk, .. } = run(&[first, "archive('b')\nsend('tom@firm.example', 'hi')"]).await;
    assert_eq!((outcome.status(), desk.effects().len()), (Status::Done, 4));
}

#[tokio::test(start_paused = true)]
async fn the_user_can_say_that_a_repeat_is_done_already() {
    let second = "print(archive('a'), remember('log', 'twice'))\narchive('b')";
    let Chain { outcome, desk, agent, .. } = run(&["archive('a')\nremember('log', 'once')\n1 / 0", second]).await;
    assert!(outcome.approvals()[0].may_have_happened());
    let done = answer_all(&agent, outcome, Decision::happened).await;
    assert_eq!((done.status(), done.answer().as_str()), (Status::Done, "ok None"));
    assert_eq!(desk.effects(), ["archive a", "remember log once", "archive b"]);
}

#[tokio::test(start_paused = true)]
async fn an_approved_read_is_reused_until_something_is_sent() {
    let read = "browse(extract('«\"https://far.example/x\"»', post().text))";
    for (between, fetches) in [("pass", 1), ("archive('a')", 2)] {
        let Chain { outcome, desk, agent, .. } =
            run(&[&format!("{read}\n1 / 0"), &format!("{between}\nprint({read})")]).await;
        assert_eq!(answer_all(&agent, outcome, Decision::approve).await.answer().as_str(), MARK);
        assert_eq!(desk.calls().iter().filter(|call| call.starts_with("browse")).count(), fetches);
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_needed_no_approval_is_made_again() {
    let Chain { desk, .. } = run(&["staff()\n1 / 0", "staff()"]).await;
    assert_eq!(desk.calls(), ["staff", "staff"]);
}
