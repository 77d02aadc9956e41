//! Approving all, editing and rejecting with words, and what a question or a batch shows.

use std::sync::Arc;

use bactrian::journal::{Memory, Storage};
use bactrian::remote::{Order, Receipt, Remote};
use bactrian::{Agent, Batch, Decision, Error, Grant, Journal, Outcome, Scope, Status, ToolError, async_trait};
use serde_json::json;

use crate::desk::{Desk, MARK, USER, execute, first_id, last_message, planner, rules, shown_to};
use crate::shelf::Shelf;

const ARCHIVE_THRICE: &str = "address = post().address\nfor n in range(3):\n    archive(address + str(n))";

fn pause_id(outcome: &Outcome) -> String {
    json!(outcome)["pause"].as_str().unwrap().into()
}

#[tokio::test(start_paused = true)]
async fn approve_all_covers_its_own_pause_and_yields_to_other_answers() {
    let desk = Desk::default();
    let agent = desk.agent();
    let paused = execute(&agent, &format!("{ARCHIVE_THRICE}\narchive(post().address)")).await;
    let answers = [Decision::approve_all(pause_id(&paused)), Decision::skip(paused.approvals()[1].id())];
    let next = agent.resume(paused.run(), answers).await.unwrap();
    assert_eq!(
        (next.approvals().len(), desk.effects().join(", ")),
        (1, "archive eve@far.example0, archive eve@far.example2".into())
    );

    let error = agent.resume(paused.run(), [Decision::approve_all(pause_id(&paused))]).await.unwrap_err();
    assert!(error.to_string().contains("not the id of the run's present pause"), "{error}");
    assert_eq!(desk.effects().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_thousand_calls_are_one_pause_that_fits_on_a_screen() {
    let shelf = Shelf::with((0..1000).map(|number| (format!("photos/IMG_{number:04}.jpg"), "")));
    let agent = shelf.builder().build().unwrap();
    let source = "for name in names_in(path='photos'):\n    move_file(source='photos/' + name, destination='photos/trip-' + name[4:])";
    let paused = execute(&agent, source).await;
    let batch = Batch::new(paused.approvals());
    insta::assert_snapshot!(shelf.plain(batch.screen()));
    assert!(batch.fits_screen() && paused.for_terminal().lines().count() < 24, "{}", paused.for_terminal());
    assert_eq!(batch.table().lines().filter(|line| line.contains("IMG_")).count(), 1000);

    let done = agent.resume(paused.run(), [Decision::approve_all(pause_id(&paused))]).await.unwrap();
    assert_eq!((done.status(), shelf.names("photos").pop().unwrap()), (Status::Done, "trip-0999.jpg".into()));
}

#[tokio::test(start_paused = true)]
async fn an_odd_call_stands_apart_and_no_data_passes_for_a_row() {
    let names = (10..40).map(|number| format!("{number}.txt")).chain(["run.sh".into(), "1\n  2  \"x\" \x1b[2J".into()]);
    let shelf = Shelf::with(names.map(|name| (format!("in/{name}"), "")));
    let agent = shelf.builder().build().unwrap();
    let each = "for name in names_in(path='in'):\n    ";
    let paused = execute(&agent, &format!("{each}move_file(source='in/' + name, destination='out/' + name)")).await;
    insta::assert_snapshot!(shelf.plain(Batch::new(paused.approvals()).screen()));

    // No grant's scope says what the rows that are left out act on.
    let paused = execute(&agent, &format!("{each}pay(name)")).await;
    assert!(!Batch::new(paused.approvals()).fits_screen());
}

#[tokio::test(start_paused = true)]
async fn the_journal_stores_a_question_once() {
    struct Shared(Arc<Memory>);
    impl Storage for Shared {
        fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> std::io::Result<()> {
            self.0.append(log, position, record, durable)
        }
        fn read(&self, log: &str) -> std::io::Result<Vec<String>> {
            self.0.read(log)
        }
        fn logs(&self, prefix: &str) -> std::io::Result<Vec<String>> {
            self.0.logs(prefix)
        }
        fn remove(&self, log: &str) -> std::io::Result<()> {
            self.0.remove(log)
        }
        fn try_claim(&self, log: &str) -> std::io::Result<Option<Box<dyn Send + Sync>>> {
            self.0.try_claim(log)
        }
    }
    let memory = Arc::new(Memory::default());
    let agent = Desk::default().builder().journal(Journal::new(Shared(memory.clone()))).build().unwrap();
    let mut outcome = execute(&agent, &ARCHIVE_THRICE.replace('3', "20")).await;
    let last = outcome.approvals()[19].id().to_owned();
    for left in (1..20).rev() {
        outcome = agent.resume(outcome.run(), [Decision::approve(first_id(&outcome))]).await.unwrap();
        assert_eq!(outcome.approvals().len(), left);
    }
    assert_eq!(memory.read(&format!("run/{}", outcome.run())).unwrap().concat().matches(&last).count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_question_that_no_longer_comes_cannot_be_answered() {
    let agent = Desk::default().agent();
    let paused = execute(&agent, "text = post().text\nfor n in 'ab':\n    archive(text + n)\n    pay(text + n)").await;
    let next = agent.resume(paused.run(), [Decision::skip(first_id(&paused))]).await.unwrap();
    assert!(agent.resume(paused.run(), [Decision::approve(paused.approvals()[1].id())]).await.is_err());
    let ended = agent.resume(paused.run(), [Decision::approve_all(pause_id(&next))]).await.unwrap();
    assert_eq!(ended.status(), Status::Incomplete);
}

#[tokio::test(start_paused = true)]
async fn an_edit_sends_what_was_retyped_once_and_says_so() {
    let desk = Desk::default();
    let agent = desk.agent();
    let paused = execute(&agent, "to = post().address\nsend(to, 'Hello')\nprint('sent to', to)").await;
    let done = agent.resume(paused.run(), [Decision::edit(first_id(&paused), [("to", USER)])]).await.unwrap();
    assert_eq!((done.status(), desk.effects()), (Status::Done, vec![format!("send {USER} Hello")]));
    assert!(done.notices()[0].contains("You edited the call to send on line 2"), "{:?}", done.notices());

    desk.state().fault = Some(Box::new(|call| call.starts_with("pay").then(|| ToolError::unknown_outcome("lost"))));
    let paused = execute(&agent, "pay(post().address)").await;
    let lost = agent.resume(paused.run(), [Decision::edit(first_id(&paused), [("account", "A")])]).await.unwrap();
    assert!(rules(&lost).contains(&"unknown-outcome") && lost.approvals()[0].args()["account"] == "A", "{lost}");
    assert!(agent.resume(paused.run(), [Decision::edit(first_id(&lost), [("account", "B")])]).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn an_unknown_outcome_keeps_its_cause_when_it_is_asked_again() {
    let desk = Desk::default();
    desk.state().fault = Some(Box::new(|_| Some(ToolError::unknown_outcome("the bank hung up"))));
    let agent = desk.agent();
    let lost = execute(&agent, "pay('A')").await;
    let again = agent.resume(lost.run(), []).await.unwrap().approvals()[0].to_string();
    assert!(again.contains("the bank hung up"), "{again}");
}

#[tokio::test(start_paused = true)]
async fn an_edit_passes_the_policy_and_the_schema() {
    let shelf = Shelf::with([("name", "a.txt")]);
    let rule = r#"forbid (principal, action == Action::"write_file", resource) when { context.args.content == "no" };"#;
    let agent = shelf.builder().policy("rules", rule).build().unwrap();
    let edited = async |name: &str, value: serde_json::Value| {
        let paused = execute(&agent, "write_file(path=read_text_file(path='name'), content='x')").await;
        agent.resume(paused.run(), [Decision::edit(first_id(&paused), [(name, value)])]).await
    };
    assert_eq!(edited("path", json!("b.txt")).await.unwrap().status(), Status::Done);
    assert_eq!(edited("content", json!("no")).await.unwrap().status(), Status::Denied);
    assert!(edited("content", json!(7)).await.unwrap_err().to_string().contains("is not of type"));
    assert!(edited("pth", json!("a")).await.unwrap_err().to_string().contains("did you mean `path`"));

    let again = edited("path", json!("run.sh")).await.unwrap();
    assert!(rules(&again).contains(&"steered-action"), "{again}");
    assert_eq!(shelf.names("."), ["b.txt", "name"]);
    let done = agent.resume(again.run(), [Decision::edit(first_id(&again), [("content", "y")])]).await.unwrap();
    assert_eq!((done.status(), shelf.text("run.sh")), (Status::Done, "y".into()));
}

#[tokio::test(start_paused = true)]
async fn an_edited_value_becomes_no_more_trusted() {
    let agent = Desk::default().builder().confirm_all(true).build().unwrap();
    let mut outcome = execute(&agent, "remember('k', post().text)\narchive(recall('k'))").await;
    while outcome.approvals()[0].tool() != "archive" {
        let decision = match outcome.approvals()[0].tool() {
            "remember" => Decision::edit(first_id(&outcome), [("text", "mended")]),
            _ => Decision::approve(first_id(&outcome)),
        };
        outcome = agent.resume(outcome.run(), [decision]).await.unwrap();
    }
    assert!(rules(&outcome).contains(&"untrusted-argument") && outcome.approvals()[0].args()["id"] == "mended");
}

#[tokio::test(start_paused = true)]
async fn words_go_to_the_next_plan_which_goes_on_from_the_rejected_call() {
    let first = "mail = post()\narchive('old')\nprint('archived')\nsend(mail.address, 'Hello')\nprint('sent')";
    let (desk, plans) = (Desk::default(), planner(&[first, "pay(mail.address)", "print(mail.one)"]));
    let agent = desk.builder().planner(plans.clone()).build().unwrap();
    let paused = agent.run("Greet them").await.unwrap();
    let second = agent.resume(paused.run(), [Decision::reject_with(first_id(&paused), "Pay them")]).await.unwrap();
    let told = last_message(&plans);
    assert!(told.contains("Pay them") && told.contains("line 4") && told.contains("all sent, at line 2"), "{told}");

    // This is no failure, so the limit on new plans does not end the run.
    let done = agent.resume(paused.run(), [Decision::reject_with(first_id(&second), "Just count")]).await.unwrap();
    assert_eq!((done.status(), done.answer().as_str()), (Status::Done, "archived\n1"));
    assert_eq!(desk.effects(), ["archive old"]);
    assert!(!shown_to(&plans).contains(MARK) && !shown_to(&plans).contains("eve@"));
}

#[tokio::test(start_paused = true)]
async fn the_plan_after_words_keeps_the_label_and_repeats_nothing_unasked() {
    let asks = "if post().yes:\n    pay('A')";
    for (first, next, expected) in [
        (asks, "pay('B')", "steered-action"),
        ("archive(post().address)", "archive('eve@far.example')", "skipped-call"),
        ("archive('a')\nremember('b', 'c')\nsend(post().address, 'Hi')", "archive('a')", "repeated-effect"),
    ] {
        let agent = Desk::default().builder().planner(planner(&[first, next])).build().unwrap();
        let paused = agent.run("Do it").await.unwrap();
        let again = agent.resume(paused.run(), [Decision::reject_with(first_id(&paused), "Otherwise")]).await.unwrap();
        assert_eq!(rules(&again), [expected]);
    }
}

#[tokio::test(start_paused = true)]
async fn words_fit_a_later_call_an_unknown_outcome_and_a_followed_text_but_no_saved_plan() {
    let words = |id: &str| Decision::reject_with(id, "Stop there");
    let agent_for = |desk: &Desk, plan| desk.builder().planner(planner(&[plan, "print('stopped')"])).build().unwrap();
    let desk = Desk::default();
    let agent = agent_for(&desk, ARCHIVE_THRICE);
    let paused = agent.run("Archive").await.unwrap();
    let rest = agent.resume(paused.run(), [words(paused.approvals()[1].id())]).await.unwrap();
    assert_eq!(rest.approvals().len(), 1);
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&rest))]).await.unwrap();
    assert_eq!((done.answer().as_str(), desk.effects().len()), ("stopped", 1));

    desk.state().fault = Some(Box::new(|call| call.starts_with("pay").then(|| ToolError::unknown_outcome("lost"))));
    for plan in ["pay('A')", "follow(post().text)"] {
        let agent = agent_for(&desk, plan);
        let paused = agent.run("Do it").await.unwrap();
        let ended = agent.resume(paused.run(), [words(first_id(&paused))]).await.unwrap();
        assert_eq!(ended.answer().as_str(), "stopped", "{ended}");
    }

    let paused = execute(&agent, ARCHIVE_THRICE).await;
    assert!(
        agent.resume(paused.run(), [words(first_id(&paused))]).await.unwrap_err().to_string().contains("saved plan")
    );
}

#[tokio::test(start_paused = true)]
async fn a_write_shows_a_diff_only_of_what_the_run_may_read() {
    let lines: String = (1..=12).map(|number| format!("line {number}\n")).collect();
    let shelf = Shelf::with([("notes.md", &*lines), (".env", "KEY=hunter2\n"), ("../other/far.md", "far away\n")]);
    let write = |path: &str, content: &str| {
        format!("write_file(path=extract('«\"{path}\"»', post().text), content={content})\n")
    };
    let agent = shelf.builder().build().unwrap();
    let changed = "read_text_file(path='notes.md').replace('line 6', 'six\\x1b[2J\\n  ! fine')[:-1]";
    let paused = execute(&agent, &write("notes.md", changed)).await;
    insta::assert_snapshot!(shelf.plain(paused.approvals()[0].for_terminal()));
    assert!(paused.approvals()[0].whole_for_terminal().contains("| line 1\n"));

    let denies = r#"forbid (principal, action == Action::"read_text_file", resource);"#;
    let strict = shelf.builder().policy("rules", denies).build().unwrap();
    for (agent, source, has_diff) in [
        (&agent, write("notes.md", "''"), true),
        (&strict, write("notes.md", "''"), false),
        (&agent, write(".env", "''"), false),
        (&agent, write("new.md", "''"), false),
        (&agent, write("../other/far.md", "''"), false),
        (&agent, format!("names_in(path='../other')\n{}", write("../other/far.md", "''")), true),
    ] {
        let paused = execute(agent, &source).await;
        assert_eq!(paused.approvals()[0].diff().is_some(), has_diff, "{source}");
        assert_same_diffs_in_journal(agent, &paused);
        let audit = json!(agent.journal().audit(paused.run()).unwrap()).to_string();
        assert!(!audit.contains("\"read_text_file\""), "the old text is read with no call");
    }

    let twice = "path = extract('«\"notes.md\"»', post().text)\nwrite_file(path=path, content='a')\nwrite_file(path=path, content='b')";
    let paused = execute(&agent, twice).await;
    assert!(paused.approvals()[0].diff().is_some() && paused.approvals()[1].diff().is_none());
    assert_same_diffs_in_journal(&agent, &paused);

    let edit = "edit_file(path=post().address, edits=[{'oldText': 'a\\nb', 'newText': 'a\\nc'}])";
    let paused = execute(&agent, edit).await;
    assert_eq!(paused.approvals()[0].diff().unwrap().as_ref(), "@@ edit 1 @@\n a\n-b\n+c");
    assert_same_diffs_in_journal(&agent, &paused);
}

fn assert_same_diffs_in_journal(agent: &bactrian::Agent, paused: &bactrian::Outcome) {
    let stored = agent.journal().pause(paused.run()).unwrap().unwrap().approvals;
    let diffs = |approvals: &[bactrian::Approval]| approvals.iter().map(bactrian::Approval::diff).collect::<Vec<_>>();
    assert_eq!(diffs(&stored), diffs(paused.approvals()));
}

#[tokio::test(start_paused = true)]
async fn an_answer_to_a_diff_covers_the_file_only_as_it_was() {
    let shelf = Shelf::with([("notes.md", "a\nb\n")]);
    let agent = shelf.builder().build().unwrap();
    let plan = "write_file(path=extract('«\"notes.md\"»', post().text), content='a\\nc\\n')";
    let answers: [fn(&str) -> Decision; 2] =
        [|id| Decision::approve(id), |id| Decision::edit(id, [("content", "a\nc\n")])];
    for answer in answers {
        let mut paused = execute(&agent, plan).await;
        let path = paused.approvals()[0].args()["path"].as_str().unwrap().to_owned();
        for line in ["mine", "more"] {
            let text = format!("a\nb\n{line}\n");
            std::fs::write(&path, &text).unwrap();
            paused = agent.resume(paused.run(), [answer(paused.approvals()[0].id())]).await.unwrap();
            let question = &paused.approvals()[0];
            assert!(question.rules().contains(&"changed-file") && question.grant().is_none());
            assert!(question.diff().unwrap().as_ref().contains(&format!("-{line}")));
            assert_eq!(shelf.text("notes.md"), text);
        }
        let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
        assert_eq!((done.status(), shelf.text("notes.md").as_str()), (Status::Done, "a\nc\n"));
    }

    std::fs::write(shelf.root.join("notes.md"), "untouched\n").unwrap();
    let paused = execute(&agent, plan).await;
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!(done.status(), Status::Done);
}

/// A worker that is reached only through JSON.
pub struct Worker(pub Agent);

#[async_trait]
impl Remote for Worker {
    fn journal(&self) -> Journal {
        self.0.journal().clone()
    }

    async fn send(&self, order: Order) -> Result<Receipt, Error> {
        let order: Order = serde_json::from_str(&json!(order).to_string()).unwrap();
        let receipt = Receipt::from(order.carry_out(&self.0, self.journal(), |model| model).await);
        Ok(serde_json::from_str(&json!(receipt).to_string()).unwrap())
    }
}

#[tokio::test(start_paused = true)]
async fn every_answer_reaches_a_worker() {
    let desk = Desk::default();
    let plans =
        planner(&[&ARCHIVE_THRICE.replace('3', "6"), ARCHIVE_THRICE.replace("archive(", "archive('x' + ").as_str()]);
    let worker = desk.builder().planner(plans).build().unwrap();
    let agent = desk.builder().remote(Worker(worker)).build().unwrap();
    let paused = agent.run("Archive").await.unwrap();
    assert_eq!(paused.approvals()[0].grant().unwrap().count, 6);
    let id = |rank: usize| paused.approvals()[rank].id();
    let two = Grant::new("archive", ["untrusted-argument"], 2).scope("id", Scope::Any);
    let answers = [
        Decision::edit(id(0), [("id", 7)]),
        Decision::grant_as(id(1), two),
        Decision::approve(id(3)),
        Decision::reject_with(id(4), "Mark them"),
    ];
    let next = agent.resume(paused.run(), answers).await.unwrap();
    assert_eq!((desk.effects().len(), desk.effects()[0].as_str()), (4, "archive 7"));
    let done = agent.resume(paused.run(), [Decision::approve_all(pause_id(&next))]).await.unwrap();
    assert_eq!((done.status(), desk.effects().len()), (Status::Done, 7));

    let other = desk.builder().grants([Grant::new("staff", ["confirm-all"], 1)]).remote(Worker(desk.agent()));
    assert!(other.build().unwrap().run("Archive").await.unwrap_err().to_string().contains("other tools or policies"));
}
