//! Typed results: their labels, their checks, and what a caller that is a model may have.

use bactrian::{Decision, Error, RunOptions, Status, Trust, Withheld};
use serde_json::json;

use crate::desk::{Desk, execute, first_id, last_message, planner, shown_to};

fn wanting_a_number() -> RunOptions {
    RunOptions::new().result::<u32>()
}

#[tokio::test(start_paused = true)]
async fn a_result_has_the_label_of_its_data_and_its_control() {
    use Trust::{Influenced, Trusted, Untrusted};
    let (private, text) = (Some(Withheld::Private), Some(Withheld::UntrustedText));
    let cases = [
        ("str", "r = 'a'", Trusted, None),
        ("list[str]", "r = staff()", Trusted, None),
        ("str", "r = pin()", Trusted, private),
        ("str, private=True", "r = pin()", Trusted, None),
        ("str, untrusted=True", "r = pin()", Trusted, private),
        ("int | None", "if pin() == '0':\n    r = 1", Trusted, private),
        ("int", "r = 1\nif pin() == '0':\n    exit()\nr = 2", Trusted, private),
        ("list[int]", "r = []\nif pin() == '0':\n    r.append(1)", Trusted, private),
        ("str", "r = post().text", Untrusted, text),
        ("str, private=True", "r = post().text", Untrusted, text),
        ("str, untrusted=True", "r = post().text", Untrusted, None),
        ("bool", "r = post().yes", Untrusted, None),
        ("date", "r = date(2027, 1, post().one)", Untrusted, None),
        ("str", "r = 'a' if post().yes else 'b'", Influenced, text),
        ("Literal['a', 'b']", "r = 'a' if post().yes else 'b'", Influenced, None),
        ("Row", "r = Row(who=staff()[0], count=post().one)", Untrusted, None),
        ("Row", "r = Row(who=post().address, count=1)", Untrusted, text),
    ];
    let agent = Desk::default().agent();
    for (declared, body, trust, withheld) in cases {
        let source = format!(
            "from datetime import date\nclass Row(BaseModel):\n    who: str\n    count: int\nr = Output({declared})\n{body}"
        );
        let outcome = execute(&agent, &source).await;
        let result = outcome.result().unwrap_or_else(|| panic!("{outcome}\n{source}"));
        assert_eq!((result.label().trust, result.for_agent().err()), (trust, withheld), "{source}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_result_has_an_inert_form_and_is_given_again() {
    let agent = Desk::default().agent();
    let source = "\"\"\"Lists links.\"\"\"\nr = Output(list[str], untrusted=True)\npay(post().address)\nr = ['https://firm.example.com', post().text]";
    let plan = agent.load(&agent.load(source).unwrap().freeze()).unwrap();
    assert_eq!(plan.result_schema(), Some(&json!({ "type": "array", "items": { "type": "string" } })));
    assert_eq!((plan.description(), plan.has_trusted_input()), (Some("Lists links."), false));
    let paused = agent.execute(&plan).await.unwrap();
    assert!(paused.result().is_none());
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    let inert = json!(["https://firm.example.com", "POISON at hxxps://far[.]example[.]com/x"]);
    assert_eq!(done.result().unwrap().for_agent(), Ok(&inert));
    assert_eq!(done.result().unwrap().parse::<Vec<String>>().unwrap()[1], "POISON at https://far.example.com/x");
    let object = json!(done)["result"].take();
    assert_eq!((&object["inert"], &object["label"]["trust"]), (&inert, &json!("untrusted")));
    assert_eq!(json!(agent.resume(paused.run(), []).await.unwrap())["result"], object);

    let paused = agent.execute(&plan).await.unwrap();
    let skipped = agent.resume(paused.run(), [Decision::skip(first_id(&paused))]).await.unwrap();
    assert!(skipped.status() == Status::Incomplete && skipped.result().is_none());
}

#[tokio::test(start_paused = true)]
async fn a_result_that_does_not_fit_fails_the_run_and_lists_what_was_sent() {
    let agent = Desk::default().agent();
    for (body, why) in [("pass", "does not fit"), ("r = pin()", "does not fit"), ("r = float('nan')", "JSON")] {
        let outcome = execute(&agent, &format!("r = Output(float)\narchive('a')\n{body}")).await;
        assert!(outcome.status() == Status::Failed && outcome.result().is_none(), "{outcome}");
        assert!(outcome.error().unwrap().contains(why) && !outcome.to_string().contains("7351"), "{outcome}");
        assert_eq!(outcome.actions().unwrap().len(), 1);
    }
}

#[test]
fn a_bad_declaration_is_refused_with_its_cure() {
    let agent = Desk::default().agent();
    let cases = [
        ("r = Output()", "exactly one type"),
        ("r = Output(dict)", "cannot have this type"),
        ("r = Output(int, public=True)", "cannot have this option"),
        ("r = Output(int)\ns = Output(int)", "cannot be declared here"),
        ("if pin():\n    r = Output(int)", "cannot be declared here"),
        ("r = Output(list[int])\nrows = []\nr = rows\nrows.append(1)", "another name"),
    ];
    for (source, why) in cases {
        let error = agent.load(source).map(drop).expect_err(source).to_string();
        assert!(error.contains(why), "{error}");
    }
    let own = agent.load("class Output(BaseModel):\n    n: int\nr = Output(n=1)").unwrap();
    assert!(own.result_schema().is_none());
}

#[tokio::test(start_paused = true)]
async fn the_planner_is_told_the_type_and_must_give_a_result() {
    let model = planner(&["archive('a')", "result = Output(int, private=True)", "result = len(staff())"]);
    let desk = Desk::default();
    let agent = desk.builder().planner(model.clone()).build().unwrap();
    let outcome = agent.run_with("Count the staff", wanting_a_number()).await.unwrap();
    assert_eq!(outcome.result().unwrap().parse::<u32>().unwrap(), 2);
    assert!(desk.effects().is_empty());
    for told in [r#""type":"integer""#, "leaves no variable `result`", "a request has no `Output`"] {
        assert!(shown_to(&model).contains(told), "{told}");
    }
    assert_eq!(agent.journal().runs().unwrap()[0].request.as_ref().unwrap().as_ref(), "Count the staff");

    for schema in [json!({ "type": "number, please" }), json!({ "$ref": "#/$defs/missing" }), json!(7)] {
        let refused = agent.run_with("Count", RunOptions::new().result_schema(schema)).await;
        assert!(matches!(refused, Err(Error::Input(_))));
    }
}

#[tokio::test(start_paused = true)]
async fn a_result_has_the_label_of_what_chose_its_last_plan() {
    let plans = ["result = 0\nlook(rich=pin() > '5')", "print('Left as it was')"];
    let agent = Desk::default().builder().planner(planner(&plans)).build().unwrap();
    let outcome = agent.run_with("Am I rich?", wanting_a_number()).await.unwrap();
    assert_eq!(outcome.result().unwrap().for_agent(), Err(Withheld::Private));
}

#[tokio::test(start_paused = true)]
async fn no_request_of_a_chat_gives_the_result_of_an_earlier_one() {
    let model = planner(&["result = 1", "if pin() == '0':\n    result = 2", "pay('a')"]);
    let chat = Desk::default().builder().planner(model.clone()).build().unwrap().conversation();
    assert_eq!(chat.send("One", wanting_a_number()).await.unwrap().result().unwrap().exact(), 1);
    let second = chat.send("Two", wanting_a_number()).await.unwrap();
    assert!(second.error().unwrap().contains("`result` was not given a value"), "{second}");
    // Data decided that the request failed, and the next plan is written from that.
    assert_eq!(chat.say("Pay").await.unwrap().status(), Status::NeedsApproval);
    assert!(!last_message(&model).contains("JSON Schema"));
}
