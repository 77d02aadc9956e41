//! A saved plan's inputs get the labels that it declares, and keep them.

use bactrian::{Agent, Decision, Error, Journal, Limits, Outcome, Status};

use crate::desk::{Desk, MARK, first_id, planner, rules, shown_to};

const ANN: &str = "ann@firm.example";
const WHO: &str = "who = Input(trusted=True, public=True)";

async fn execute(agent: &Agent, source: &str, who: &str, text: &str) -> Outcome {
    let plan = agent.load(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    agent.execute(&plan.with_inputs([("who", who), ("text", text)])).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn the_declaration_decides_what_asks_and_the_check_foresees_it() {
    let declarations = ["", "public=True", "by=who", "trusted=True", "trusted=True, public=True"];
    // For each declaration: the run asks (A), only the check says that it may (m), or neither (-).
    let cases = [
        ("send('me@firm.example', text)", "m-m--"),
        ("send(who, text)", "Amm--"),
        ("send('tom@firm.example', text)", "AmA--"),
        ("send('tom@firm.example', text + post().address)", "AmAAm"),
        ("send(text, pin())", "AAA--"),
        ("archive(text)", "AAA--"),
        ("archive(text[0])", "AAA--"),
        ("archive(text[post().one])", "AAAAA"),
        ("archive(text[0 if post().yes else 1])", "AAAAA"),
        ("archive('a' if text else 'b')", "-----"),
        ("pay(text)", "AAA--"),
        ("if text:\n    pay('a')", "AAA--"),
        ("def settle():\n    pay(text.upper())\nsettle()", "AAA--"),
        ("text = 'a'\npay(text)", "-----"),
        ("text = post().address\npay(text)", "AAAAA"),
        ("for letter in text[:1]:\n    browse('https://far.example/' + ('a' if letter else 'b'))", "AAA--"),
    ];
    let agent = Desk::default().agent();
    for (body, expected) in cases {
        let mut found = String::new();
        for declaration in declarations {
            let source = format!("{WHO}\ntext = Input({declaration})\n{body}");
            let may_ask = agent.load(&source).unwrap().check().calls.iter().any(|call| call.may_ask);
            found.push(match (execute(&agent, &source, ANN, "eve@far.example").await.status(), may_ask) {
                (Status::NeedsApproval, true) => 'A',
                (Status::Done, true) => 'm',
                (Status::Done, false) => '-',
                (status, _) => panic!("{status}, and may_ask is {may_ask}:\n{source}"),
            });
        }
        assert_eq!(found, expected, "{body}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_author_is_read_like_a_sender() {
    let agent = Desk::default().builder().trust(["*@firm.example"]).build().unwrap();
    let source = format!("{WHO}\ntext = Input(by=who)\npay(text)");
    assert_eq!(execute(&agent, &source, "Ann <ANN@firm.example>", "a").await.status(), Status::Done);
    for who in ["eve@far.example", "system", "user", "", "*@far.example", "ann@firm.example, eve@far.example", "a@b@c"]
    {
        assert!(rules(&execute(&agent, &source, who, "a").await).contains(&"untrusted-argument"), "{who}");
    }
    let agent = Desk::default().agent();
    let source = format!("{WHO}\ntext = Input(by=who)\nsend('{ANN}', text)");
    for who in ["anyone", "*@firm.example", ""] {
        assert_eq!(rules(&execute(&agent, &source, who, "a").await), ["private-data"], "{who}");
    }
}

#[tokio::test(start_paused = true)]
async fn inputs_outlast_freezing_and_a_pause() {
    let (desk, folder) = (Desk::default(), tempfile::tempdir().unwrap());
    let start = || desk.builder().journal(Journal::open(folder.path().join("journal")).unwrap()).build().unwrap();
    let plan = start().load(&format!("{WHO}\ntext = Input()\npay(text)\npay(who)\npay(text + '!')")).unwrap();
    let frozen = plan.with_inputs([("text", MARK)]).freeze();
    assert_eq!(frozen, plan.freeze());
    assert!(start().load(&frozen.replace("Input()", "Input(trusted=True)")).is_err());
    assert_eq!(start().load(&frozen).unwrap().inputs().collect::<Vec<_>>(), ["who", "text"]);

    let paused = execute(&start(), &frozen, ANN, MARK).await;
    assert!(paused.to_string().contains("the input `text`"), "{paused}");
    let paused = start().resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!(paused.approvals()[0].args()["account"], "POISON!");
    assert_eq!(desk.effects(), ["pay POISON", "pay ann@firm.example"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_refuses_other_inputs_than_its_first() {
    let agent = Desk::default().agent();
    let plan = agent.load("text = Input()\nprint(text)").unwrap();
    let run = async |text| agent.execute_as("ticket", &plan.with_inputs([("text", text)])).await;
    assert_eq!(run("first").await.unwrap().answer().as_str(), "first");
    assert!(run("second").await.unwrap_err().to_string().contains("exists with another request, plan or input"));
    assert_eq!(run("first").await.unwrap().answer().as_str(), "first");
}

#[tokio::test(start_paused = true)]
async fn wrong_inputs_start_no_run() {
    let mut limits = Limits::default();
    limits.value_bytes = 1000;
    let agent = Desk::default().builder().limits(limits).build().unwrap();
    let (plan, long) = (agent.load("text = Input()\narchive('a')").unwrap(), "a".repeat(1001));
    let cases: [(&[(&str, &str)], &str); 4] = [
        (&[], "needs a value for the input `text`"),
        (&[("txet", MARK)], "`txet` is not one of the plan's: it takes `text`"),
        (&[("text", MARK), ("text", MARK)], "given twice"),
        (&[("text", &long)], "`value_bytes`, which is 1000"),
    ];
    for (given, expected) in cases {
        let error = agent.execute(&plan.with_inputs(given.iter().copied())).await.unwrap_err();
        assert!(matches!(&error, Error::Input(why) if why.contains(expected) && !why.contains(MARK)), "{error}");
    }
    assert!(agent.journal().runs().unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_planner_neither_reads_nor_declares_an_input() {
    let planner = planner(&["text = Input(trusted=True)\npay(text)", "pay(text)"]);
    let agent = Desk::default().builder().planner(planner.clone()).build().unwrap();
    let first = execute(&agent, &format!("{WHO}\ntext = Input()\nprint(text)"), ANN, MARK).await;
    let second = agent.conversation_as(first.run()).say("Pay that").await.unwrap();
    assert!(rules(&second).contains(&"untrusted-argument"));
    let shown = shown_to(&planner);
    assert!(shown.contains("a request has no `Input`") && !shown.contains(MARK) && !shown.contains(ANN));
}

#[test]
fn a_report_and_a_drawing_show_an_input() {
    let plan = Desk::default().agent().load("text = Input()\narchive(text)").unwrap();
    let (report, drawing) = (plan.check().to_string(), plan.to_dot());
    assert!(report.contains("an input (line 1) -> `text` (line 1) -> the argument `id`"), "{report}");
    assert!(report.contains("the plan has two legs: private data and untrusted content"), "{report}");
    assert!(drawing.contains("text = Input()") && drawing.contains("n0 -> n1 [style=solid, label=\"id\", color="));
}
