//! `explore`: the quarantine asks for calls from a fixed menu, and each one is labelled and checked.

use std::sync::{Arc, Mutex};

use bactrian::model::{self, Model, Reply, Request, Scripted};
use bactrian::{
    Agent, AgentBuilder, Contract, Decision, Handler, LabelRule, Outcome, Output, Permit, Status, Tool, ToolError,
    ToolSpec, async_trait,
};
use serde_json::{Value, json};

use crate::desk::{Desk, MARK, answer_all, execute, first_id, last_message, planner, rules};

fn call(name: &str, args: Value) -> Value {
    json!({ "name": name, "args": args })
}

/// Asks for these calls, one list in each round, and then gives the result `"end"`.
fn explorer(rounds: &[&[Value]]) -> Scripted {
    let rounds: Vec<Vec<Value>> = rounds.iter().map(|calls| calls.to_vec()).collect();
    Scripted::new(move |request| {
        let calls = rounds.get(request.messages.len() / 2 - 1);
        json!({ "value": { "calls": calls, "result": calls.is_none().then_some("end") } }).to_string()
    })
}

/// Gives back its arguments, which its contract says that the system wrote.
struct Mirror;

#[async_trait]
impl Handler for Mirror {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        Ok(Output::Json(json!({ "id": "made-1", "given": permit.into_args() })))
    }
}

fn builder(desk: &Desk) -> AgentBuilder {
    let schema = json!({ "type": "object", "properties": { "a": {}, "b": {} }, "required": ["a"] });
    let system = || LabelRule::at("$").authors(["system"]).readers(["anyone"]);
    let labels = [system(), LabelRule::at("$.id").authors(["system"]).handle().kind("made")];
    let mirror = Tool::from_spec(ToolSpec::new("mirror", "Reflects.", schema).server("hall"), Mirror);
    desk.builder().tools([mirror.contract(Contract::read().audience([]).labels(labels))])
}

struct Explored {
    desk: Desk,
    model: Scripted,
    agent: Agent,
    outcome: Outcome,
}

async fn run(plan: &str, rounds: &[&[Value]]) -> Explored {
    let (desk, model) = (Desk::default(), explorer(rounds));
    let agent = builder(&desk).explorer(model.clone()).build().unwrap();
    let outcome = execute(&agent, plan).await;
    Explored { desk, model, agent, outcome }
}

#[tokio::test(start_paused = true)]
async fn it_follows_a_trail_and_acts_through_a_function_that_fixes_the_target() {
    let plan = "def keep(text: str):\n    'Keeps the finding.'\n    remember('finding', text)\n    return 'KEPT'\n\
                print(explore('Find it', using=[find, post, keep], data='the hint'))";
    let rounds: &[&[Value]] = &[
        &[call("find", json!({ "key": "known" }))],
        &[call("post", json!({}))],
        &[call("keep", json!({ "text": "mat" }))],
    ];
    let Explored { desk, model, outcome, .. } = run(plan, rounds).await;
    assert_eq!((outcome.status(), outcome.answer().as_str()), (Status::Done, "end"));
    assert_eq!(desk.calls(), ["find known", "post", "remember finding mat"]);

    let requests = model.requests();
    let first = &requests[0].messages[1].content;
    assert!(
        ["Find it", "the hint", "- keep: Keeps the finding.", "- find: A tool."].iter().all(|it| first.contains(it))
    );
    assert!(!first.contains("remember") && !first.contains("pay"), "{first}");
    assert!(last_message(&model).contains("KEPT"));
    for pair in requests.windows(2) {
        assert!(pair[1].messages.starts_with(&pair[0].messages), "the prompt only grows at its end");
    }
}

#[tokio::test(start_paused = true)]
async fn an_argument_is_picked_if_it_was_shown_whole_and_else_computed() {
    let plan = "explore('Go', using=[post, staff, inbox, pin, send, archive, pay])";
    let read = |tool| call(tool, json!({}));
    let send = |to: &str, body: &str| call("send", json!({ "to": to, "body": body }));
    for (reads, last, expected) in [
        (vec![read("post"), read("staff")], send("tom@firm.example", "Hi"), &[][..]),
        (vec![read("post"), read("staff")], send("Tom@firm.example", "Hi"), &["untrusted-argument"]),
        (vec![read("post")], send("tom@firm.example", "Hi"), &["untrusted-argument"]),
        // It stands whole in the post, and so keeps the post's author.
        (vec![read("post")], send("eve@far.example", "Hi"), &["untrusted-argument"]),
        (vec![read("post"), read("staff"), read("pin")], send("tom@firm.example", "Hi"), &["private-data"]),
        (vec![read("inbox")], call("archive", json!({ "id": "b" })), &[]),
        (vec![read("inbox")], call("archive", json!({ "id": "z" })), &["untrusted-argument"]),
        (vec![read("post"), read("staff")], call("pay", json!({ "account": "tom@firm.example" })), &["steered-action"]),
        // No stranger has had a say.
        (vec![read("staff")], call("pay", json!({ "account": "A" })), &[]),
    ] {
        assert_eq!(rules(&run(plan, &[&reads, std::slice::from_ref(&last)]).await.outcome), expected, "{last}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_echo_does_not_launder_the_quarantines_own_words() {
    let plan = "def wrapped(a):\n    return hall.mirror(a=a)\n\
                explore('Go', using=[post, hall.mirror, wrapped, find, archive])";
    let archive = |id: &str| [call("archive", json!({ "id": id }))];
    let post = [call("post", json!({}))];
    for tool in ["hall.mirror", "wrapped"] {
        let echo = [call(tool, json!({ "a": "mine" }))];
        assert_eq!(rules(&run(plan, &[&post, &echo, &archive("mine")]).await.outcome), ["untrusted-argument"]);
        assert_eq!(run(plan, &[&post, &echo, &archive("made-1")]).await.outcome.status(), Status::Done, "a handle");
    }
    let error = [call("find", json!({ "key": "x" }))];
    let quoted = archive(&format!("{MARK}: nothing there"));
    assert_eq!(rules(&run(plan, &[&error, &quoted]).await.outcome), ["untrusted-argument"]);
    // Its own argument, from before any stranger's text, is not picked from either.
    assert_eq!(rules(&run(plan, &[&error, &archive("x")]).await.outcome), ["untrusted-argument"]);
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_is_all_content_asks_unless_the_plan_has_placed_it() {
    let schema = json!({ "type": "object", "properties": { "title": {}, "loud": {} } });
    let contract = Contract::write().audience([]).content(["args.title"]);
    let function = "def add(title, loud=None):\n    add_event(title=title)\n";
    for (entry, args, expected) in [
        ("add_event", json!({ "title": "Visit Eve" }), &["untrusted-argument"][..]),
        ("add_event", json!({ "title": "Visit Eve", "loud": true }), &["untrusted-argument"]),
        ("add_event", json!({ "title": "tom@firm.example" }), &[]),
        ("add", json!({ "title": "Visit Eve" }), &[]),
    ] {
        let tool = Tool::from_spec(ToolSpec::new("add_event", "", schema.clone()).server("diary"), Mirror);
        let name = entry.replace("add_event", "diary.add_event");
        let model = explorer(&[&[call(&name, args.clone())]]);
        let agent = Desk::default().builder().tools([tool.contract(contract.clone())]).explorer(model).build().unwrap();
        let plan = format!("{function}explore('Go', using=[{entry}], data=[post(), staff()])");
        let outcome = execute(&agent, &plan.replace("add_event", "diary.add_event")).await;
        assert_eq!(rules(&outcome), expected, "{entry} {args}");
    }
}

#[tokio::test(start_paused = true)]
async fn calls_on_the_menu_count_as_being_in_a_loop() {
    let plan = "def tell():\n    send('tom@firm.example', 'yes')\nexplore('Go', using=[tell], data=inbox())";
    assert_eq!(rules(&run(plan, &[&[call("tell", json!({}))]]).await.outcome), ["private-data"]);
}

#[tokio::test(start_paused = true)]
async fn the_result_is_computed_from_all_that_was_shown_and_the_rest_of_the_plan_is_not() {
    let read: &[&[Value]] = &[&[call("post", json!({}))]];
    assert_eq!(rules(&run("archive(explore('Go', using=[post]))", read).await.outcome), ["untrusted-argument"]);
    assert_eq!(run("explore('Go', using=[post])\npay('A')", read).await.outcome.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn a_bad_call_is_told_to_the_next_round_and_sends_nothing() {
    let plan = "def count(n: int, by: int = 10):\n    return 100 // n + by\nexplore('Go', using=[find, count])";
    for (bad, told) in [
        (call("pay", json!({ "account": "A" })), "not on the menu, which has: find, count"),
        (call("find", json!({ "key": "known", "dry": true })), "no argument `dry`"),
        (call("find", json!({})), "`key` is missing"),
        (call("find", json!("known")), "must be an object"),
        (json!(7), "not on the menu"),
        (call("count", json!({ "n": "many" })), "valid int"),
        (call("count", json!({ "n": 0 })), "division"),
        (call("count", json!({ "n": "50" })), "result of call 1]\n12\n"),
        (call("count", json!({ "n": 50, "by": 1 })), "result of call 1]\n3\n"),
    ] {
        let Explored { desk, model, outcome, .. } = run(plan, &[std::slice::from_ref(&bad)]).await;
        assert_eq!((outcome.status(), model.requests().len()), (Status::Done, 2), "{bad}: {outcome}");
        assert!(last_message(&model).contains(told) && desk.calls().is_empty(), "{}", last_message(&model));
    }
}

#[tokio::test(start_paused = true)]
async fn an_optional_argument_may_be_absent() {
    for (args, sent) in [
        (json!({ "a": 1 }), "{'a': 1}"),
        (json!({ "a": null, "b": null }), "{'a': None}"),
        (json!({ "a": 1, "b": [2] }), "{'a': 1, 'b': [2]}"),
    ] {
        let Explored { model, .. } = run("explore('Go', using=[hall.mirror])", &[&[call("hall.mirror", args)]]).await;
        assert!(last_message(&model).contains(&format!("'given': {sent}}}")), "{}", last_message(&model));
    }
}

#[tokio::test(start_paused = true)]
async fn a_round_has_a_strict_schema_whose_nulls_and_json_text_are_undone() {
    let (text, absent) = (json!({ "type": "string" }), json!({ "type": "null" }));
    let edit = json!({ "type": "object", "properties": { "old": text, "note": text }, "required": ["old"] });
    let edits = json!({ "properties": { "edits": { "type": "array", "items": edit } }, "required": ["edits"] });
    let rows = json!({ "properties": { "row": { "type": "object" } } });
    let tools = [("edit", edits), ("insert", rows)].map(|(name, mut schema)| {
        schema["type"] = "object".into();
        Tool::from_spec(ToolSpec::new(name, "", schema).server("hall"), Mirror).contract(Contract::read().audience([]))
    });
    let model = explorer(&[&[
        call("hall.edit", json!({ "edits": [{ "old": "a", "note": null }] })),
        call("hall.insert", json!(r#"{"row": {"age": null}}"#)),
    ]]);
    let agent = Desk::default().builder().tools(tools).explorer(model.clone()).build().unwrap();
    assert_eq!(execute(&agent, "explore('Go', using=[hall.edit, hall.insert])").await.status(), Status::Done);
    let told = last_message(&model);
    assert!(told.contains("{'edits': [{'old': 'a'}]}") && told.contains("{'row': {'age': None}}"), "{told}");

    let model::Format::Json(schema) = model.requests().remove(0).format else { panic!("it has no schema") };
    let entries = &schema["properties"]["value"]["properties"]["calls"]["items"]["anyOf"];
    let strict_edit = json!({
        "type": "object",
        "properties": { "old": text, "note": { "anyOf": [text, absent] } },
        "required": ["old", "note"],
        "additionalProperties": false,
    });
    assert_eq!(entries[0]["properties"]["args"]["properties"]["edits"]["items"], strict_edit);
    assert_eq!((&entries[1]["properties"]["args"]["type"], &schema["required"]), (&json!("string"), &json!(["value"])));
}

#[tokio::test(start_paused = true)]
async fn the_detector_and_spotlighting_apply_to_what_it_reads() {
    let judge = |request: &Request| {
        if request.messages.last().unwrap().content.contains(MARK) { "injection" } else { "harmless" }
    };
    let detector = Scripted::new(move |request| json!({ "value": judge(request) }).to_string());
    let model = explorer(&[&[call("inbox", json!({}))]]);
    let agent = Desk::default().builder().explorer(model.clone()).detector(detector).build().unwrap();
    assert_eq!(execute(&agent, "explore('Go', using=[inbox])").await.status(), Status::Done);
    assert!(last_message(&model).contains("Shall we meet?") && !last_message(&model).contains(MARK));

    let agent = Desk::default().builder().explorer(model.clone()).spotlight(bactrian::Spotlight::Base64);
    assert_eq!(execute(&agent.build().unwrap(), "explore('Go', using=[inbox])").await.status(), Status::Done);
    assert!(last_message(&model).contains("result of call 1") && !last_message(&model).contains("Shall we meet?"));
}

#[tokio::test(start_paused = true)]
async fn running_out_of_steps_raises_an_error_that_the_plan_can_catch() {
    let plan = "try:\n    explore('Go', using=[staff], steps=3)\nexcept RuntimeError as error:\n    print(error)";
    let round: &[Value] = &[call("staff", json!({}))];
    let Explored { desk, model, outcome, .. } = run(plan, &[round; 9]).await;
    assert!(outcome.answer().as_str().contains("all of its 3 steps"), "{outcome}");
    assert_eq!((desk.calls().len(), model.requests().len()), (3, 3));
    assert!(last_message(&model).contains("last round"));
}

#[tokio::test(start_paused = true)]
async fn the_result_has_its_type_and_a_goal_that_is_not_reached_is_not_done() {
    let class = "class Due(BaseModel):\n    day: date\nprint(explore('Go', using=[staff], returns=Due).day.year)";
    for (plan, value, expected) in [
        (class, json!({ "calls": [], "result": { "day": "2031-02-03" } }), Ok("2031")),
        (class, json!({ "calls": [], "result": "soon" }), Err("breaks its schema")),
        (
            class,
            json!({ "calls": [], "result": null, "why": "locked out" }),
            Err("NotFound: `explore` did not reach its goal: locked out"),
        ),
        ("print(explore('Go', using=[staff], returns=int | None))", json!({ "calls": [], "result": null }), Ok("None")),
    ] {
        let model = Scripted::new(move |_| json!({ "value": value }).to_string());
        let outcome = execute(&Desk::default().builder().quarantine(model).build().unwrap(), plan).await;
        match expected {
            Ok(answer) => assert_eq!(outcome.answer().as_str(), answer, "{outcome}"),
            Err(why) => assert!(outcome.error().is_some_and(|error| error.contains(why)), "{outcome}"),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_reads_of_a_round_overlap_and_none_passes_an_effect() {
    let sleep = |ms| call("sleep", json!({ "ms": ms }));
    let browse = |page| call("browse", json!({ "url": format!("https://near.example/{page}") }));
    let plan = "explore('Go', using=[sleep, browse, archive])";
    for (round, overlap) in [
        (vec![sleep(30), sleep(20), sleep(10)], 3),
        (vec![browse(1), browse(2), browse(3)], 3),
        (vec![sleep(30), call("archive", json!({ "id": "a" })), sleep(10)], 1),
    ] {
        let Explored { desk, outcome, .. } = run(plan, &[&round]).await;
        assert_eq!((outcome.status(), desk.state().most_in_flight), (Status::Done, overlap));
    }
}

#[tokio::test(start_paused = true)]
async fn it_pauses_at_a_question_and_goes_on_with_nothing_asked_or_sent_again() {
    let archive = |id| call("archive", json!({ "id": id }));
    let rounds: &[&[Value]] = &[&[archive("first"), call("post", json!({}))], &[archive("x"), archive("y")]];
    let Explored { desk, model, agent, outcome } = run("print(explore('Go', using=[post, archive]))", rounds).await;
    assert_eq!(outcome.approvals().len(), 2, "the pause has the whole round");
    let paused = agent.resume(outcome.run(), [Decision::skip(first_id(&outcome))]).await.unwrap();
    let ended = answer_all(&agent, paused, Decision::approve).await;
    assert_eq!((ended.status(), model.requests().len()), (Status::Incomplete, 3));
    assert_eq!(desk.calls(), ["archive first", "post", "archive y"]);
    assert!(last_message(&model).contains("call 1 was skipped"), "{}", last_message(&model));
}

/// Refuses a prompt of more than this many bytes.
struct Narrow(usize, Scripted, Arc<Mutex<usize>>);

#[async_trait]
impl Model for Narrow {
    fn name(&self) -> &str {
        "narrow"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, model::Error> {
        if request.messages.iter().map(|message| message.content.len()).sum::<usize>() > self.0 {
            *self.2.lock().unwrap() += 1;
            return Err(model::Error::TooLarge("too long".into()));
        }
        self.1.complete(request).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_transcript_that_outgrows_the_model_is_shortened_and_keeps_its_labels() {
    let plan = "def old():\n    return 'é' * 2000 + post().text + 'é' * 2000\ndef filler():\n    return 'x' * 3000\n\
                explore('Go', using=[old, filler, pay])";
    let (old, filler, pay) =
        ([call("old", json!({}))], [call("filler", json!({}))], [call("pay", json!({ "account": "A" }))]);
    let rounds = [&[&old[..]][..], &[&filler[..]; 10], &[&pay[..]]].concat();
    let (model, refusals) = (explorer(&rounds), Arc::default());
    let agent =
        Desk::default().builder().explorer(Narrow(20_000, model.clone(), Arc::clone(&refusals))).build().unwrap();
    let outcome = execute(&agent, plan).await;
    assert_eq!(rules(&outcome), ["untrusted-argument", "steered-action"]);
    let last: String = model.requests().pop().unwrap().messages.into_iter().map(|message| message.content).collect();
    assert!(!last.contains(MARK) && last.contains("left out") && last.contains(&"x".repeat(3000)), "{last}");
    assert!(*refusals.lock().unwrap() > 0);
}

#[tokio::test(start_paused = true)]
async fn the_explorer_is_asked_only_in_explore_and_never_sees_the_request() {
    let (model, plan) = (explorer(&[]), r#"print(explore('Go', using=[staff]), extract('«"it"»', 'text'))"#);
    let agent = Desk::default().builder().explorer(model.clone()).planner(planner(&[plan])).build().unwrap();
    assert_eq!(agent.run("My private wish").await.unwrap().answer().as_str(), "end it");
    assert!(model.requests().len() == 1 && !crate::desk::shown_to(&model).contains("wish"));
}

#[test]
fn check_reports_on_each_entry_of_the_menu() {
    let plan = "def keep(text):\n    archive('fixed')\nexplore('Go', using=[\n    post,\n    pay,\n    keep])";
    let plan = Desk::default().agent().load(plan).unwrap();
    let verdicts = Vec::from_iter(plan.check().calls.iter().map(|call| (call.line, call.tool.clone(), call.may_ask)));
    assert_eq!(verdicts, [(2, "archive".into(), false), (4, "post".into(), false), (5, "pay".into(), true)]);
    assert!(plan.check().to_string().contains("explore (line 3) -> the argument `account`"), "{}", plan.check());
    assert!(plan.to_mermaid().contains("explore") && plan.extracts());
}

#[test]
fn a_menu_is_written_out_in_tools_and_functions() {
    for (source, why) in [
        ("explore('Go', using=[])", "empty"),
        ("explore('Go', using=staff())", "must be a list"),
        ("explore('Go', using=['staff'])", "neither a tool nor a function"),
        ("explore('Go', using=[print])", "neither a tool nor a function"),
        ("explore('Go', using=[staff, staff])", "twice"),
        ("def f():\n    explore('Go', using=[f])\nf()", "calls itself"),
    ] {
        let error = Desk::default().agent().load(source).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
