//! Following a run from outside: its events, cancelling it, and its questions and their answers as JSON.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bactrian::{ActionStatus, Cancel, Decision, EventKind, RunOptions, Status, ToolError, Trust};
use futures::StreamExt;
use serde_json::{Value, json};

use crate::desk::{Desk, MARK, Slow, execute, first_id, planner, rules};

#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<Value>>>);

impl Heard {
    fn options(&self) -> RunOptions {
        let heard = self.clone();
        RunOptions::new().on_event(move |event| heard.0.lock().unwrap().push(json!(event)))
    }

    /// One field of each event of this type.
    fn each(&self, kind: &str, field: &str) -> Vec<Value> {
        self.0.lock().unwrap().iter().filter(|event| event["type"] == kind).map(|event| event[field].clone()).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_has_every_step_and_ends_with_the_call() {
    let plans = ["print('Hello')\nfind('nothing')", "page = post()\nprint(page.text)\npay(page.address)"];
    let agent = Desk::default().builder().planner(planner(&plans)).build().unwrap();
    let mut options = RunOptions::new().name("r");
    let events = options.events().map(|event| json!(event)).collect::<Vec<_>>();
    let (paused, events) = tokio::join!(agent.run_with("Go", options), events);
    let types: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    let expected =
        "started planning plan printed call result plan_failed planning plan call result printed question ended";
    assert_eq!(types.join(" "), expected);
    assert!(events.iter().all(|event| event["run"] == "r"));
    assert_eq!((&events[4]["id"], &events[4]["args"]), (&events[5]["id"], &json!({ "key": "nothing" })));
    assert_eq!((&events[5]["status"], &events[5]["line"]), (&json!("error"), &json!(2)));
    assert!(events[10]["text"].as_str().unwrap().contains(MARK) && !json!(events).to_string().contains("https://far"));
    let paused = paused.unwrap();
    assert_eq!(
        (&events[12]["approval"], &events[13]["status"]),
        (&json!(paused.approvals()[0]), &json!("needs_approval"))
    );

    let heard = Heard::default();
    let _ = agent.resume_with("r", [Decision::approve(first_id(&paused))], heard.options()).await.unwrap();
    assert_eq!(heard.each("call", "id"), [events[12]["call"].clone()]);
    assert_eq!(heard.each("printed", "index"), [events[3]["index"].clone(), events[11]["index"].clone()]);
    assert!(heard.each("plan", "source").is_empty());
}

#[tokio::test(start_paused = true)]
async fn printed_text_adds_up_to_the_inert_answer() {
    let sources = [
        "print('https://firm.example.com')\nprint(post().text)\nprint('No line end', end='')",
        "print('https:', end='')\nprint('//far.example.com/' + post().address)",
        "if post().yes:\n    print('[a')\n    print('b]: //2130706433/x')",
        "if post().yes:\n    print('[a\\\\]')\n    print('b]: //2130706433/x')",
        "if post().yes:\n    print('<img')\n    print('src=//2130706433/x>')",
    ];
    let agent = Desk::default().agent();
    for source in sources {
        let heard = Heard::default();
        let outcome = agent.execute_with(&agent.load(source).unwrap(), heard.options()).await.unwrap();
        let printed: String = heard.each("printed", "text").iter().map(|text| text.as_str().unwrap()).collect();
        assert_eq!(printed.trim_end(), outcome.answer().as_str());
        assert_ne!(outcome.answer().as_str(), outcome.answer().exact());
    }
}

#[tokio::test(start_paused = true)]
async fn each_try_of_a_call_has_one_result() {
    let (desk, heard, mut is_first) = (Desk::default(), Heard::default(), true);
    desk.state().fault = Some(Box::new(move |_| std::mem::take(&mut is_first).then(|| ToolError::unavailable("down"))));
    let agent = desk.agent();
    let plan = agent.load("archive('a')\nprint([sleep(n) for n in (30, 20, 10)])").unwrap();
    assert_eq!(agent.execute_with(&plan, heard.options()).await.unwrap().status(), Status::Done);
    let [mut calls, results] = ["call", "result"].map(|kind| heard.each(kind, "id"));
    calls[2..].reverse();
    assert!(calls == results && calls[0] == calls[1]);
    assert_eq!(heard.each("result", "text"), ["down", "ok", "10", "20", "30"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_cancelled_at_any_call_tells_the_truth_and_can_be_resumed() {
    let source = "for n in range(3):\n    archive(sleep(n))\nprint('Done')";
    for (at, hangs) in (0..6).flat_map(|at| [(at, false), (at, true)]) {
        let (desk, cancel, heard, mut count) = (Desk::default(), Cancel::new(), Heard::default(), 0);
        let at_call = cancel.clone();
        desk.state().hangs_at = hangs.then_some(at);
        desk.state().fault = Some(Box::new(move |_| {
            if count == at {
                at_call.cancel();
            }
            count += 1;
            None
        }));
        let mut limits = bactrian::RunLimits::default();
        limits.concurrency = Some(1);
        let (agent, options) = (desk.agent(), heard.options().cancel_with(&cancel).limits(limits));
        let outcome = agent.execute_with(&agent.load(source).unwrap(), options).await.unwrap();
        assert!(outcome.status() == Status::Cancelled && outcome.can_resume(), "{at}: {outcome}");
        assert_eq!(desk.calls().len(), at + 1);
        assert_eq!(heard.each("call", "id"), heard.each("result", "id"));
        assert_eq!(agent.journal().runs().unwrap()[0].status, Status::Cancelled);

        let (actions, is_unknown) = (outcome.actions().unwrap(), hangs && at % 2 == 1);
        assert_eq!(actions.len(), desk.effects().len());
        let unknown = actions.iter().filter(|action| action.status() != ActionStatus::Sent).count();
        assert_eq!(unknown, usize::from(is_unknown));
        let mut resumed = agent.resume(outcome.run(), []).await.unwrap();
        if is_unknown {
            assert_eq!(rules(&resumed), ["unknown-outcome"]);
            resumed = agent.resume(outcome.run(), [Decision::happened(first_id(&resumed))]).await.unwrap();
        }
        assert_eq!(resumed.to_string(), "Done");
        assert_eq!(desk.effects(), ["archive 0", "archive 1", "archive 2"]);
    }
}

#[tokio::test(start_paused = true)]
async fn cancelling_stops_the_planner_and_a_plan_that_never_waits() {
    let agent = Desk::default().builder().planner(Slow(planner(&["print(1)"]))).build().unwrap();
    let cancel = Cancel::new();
    let (outcome, ()) = tokio::join!(agent.run_with("Go", RunOptions::new().cancel_with(&cancel)), async {
        tokio::time::sleep(Duration::from_millis(10)).await;
        cancel.cancel();
    });
    let outcome = outcome.unwrap();
    assert_eq!(outcome.to_string(), "Cancelled.\nNo call with an effect was sent.");
    assert_eq!(agent.resume(outcome.run(), []).await.unwrap().to_string(), "1");

    for rest in ["archive('a')", "while True:\n    pass"] {
        let cancel = Cancel::new();
        let options = RunOptions::new().cancel_with(&cancel).on_event(move |event| {
            if matches!(event.kind, EventKind::Printed { .. }) {
                cancel.cancel();
            }
        });
        let outcome = agent.execute_with(&agent.load(&format!("print(1)\n{rest}")).unwrap(), options).await;
        assert!(outcome.is_ok_and(|it| it.status() == Status::Cancelled && it.actions().unwrap().is_empty()));
    }
}

#[tokio::test(start_paused = true)]
async fn the_journal_lists_open_questions_with_their_origins() {
    let agent = Desk::default().agent();
    let _ = execute(&agent, "archive('a')").await;
    let plan =
        agent.load("bill = Input()\nmails = inbox()\npay(bill)\nfor mail in mails:\n    pay(mail.body)").unwrap();
    let paused = agent.execute_with(&plan, RunOptions::new().input("bill", "DE01")).await.unwrap();
    let [pause] = &agent.journal().pauses().unwrap()[..] else { panic!("one run is paused") };
    assert_eq!((json!(pause.approvals), json!(pause.id)), (json!(paused.approvals()), json!(paused)["pause"].take()));
    for (question, text) in [(0, "DE01"), (2, MARK)] {
        let account = &pause.origins[pause.approvals[question].id()][0];
        assert_eq!((account.trust, account.private), (Trust::Untrusted, true));
        let source = agent.journal().source_text(&pause.run, account.sources[0].call.as_ref().unwrap()).unwrap();
        assert!(source.unwrap().as_ref().contains(text));
    }
    let all = serde_json::from_value(json!({ "id": pause.id, "choice": "approve_all" })).unwrap();
    assert_eq!(agent.resume(&pause.run, [all]).await.unwrap().status(), Status::Done);
    assert!(agent.journal().pauses().unwrap().is_empty());
}

#[test]
fn a_decision_is_read_from_json_or_refused_whole() {
    let read = |written: Value| serde_json::from_value::<Decision>(written).ok();
    let cases = [
        (json!({ "id": "a", "choice": "approve" }), Decision::approve("a")),
        (json!({ "id": "a", "choice": "skip" }), Decision::skip("a")),
        (json!({ "id": "a", "choice": "happened" }), Decision::happened("a")),
        (json!({ "id": "a", "choice": "grant" }), Decision::grant("a")),
        (json!({ "id": "a", "choice": "reject" }), Decision::reject("a")),
        (json!({ "id": "a", "choice": "reject", "words": "Ask" }), Decision::reject_with("a", "Ask")),
        (json!({ "id": "a", "choice": "edit", "args": { "to": 1 } }), Decision::edit("a", [("to", 1)])),
    ];
    for (written, decision) in cases {
        assert_eq!([read(written), read(json!(decision))], [Some(decision.clone()), Some(decision)]);
    }
    for written in [json!({ "id": "a", "choice": "approve", "args": { "to": 1 } }), json!({ "id": "a" }), json!("a")] {
        assert_eq!(read(written), None);
    }
}
