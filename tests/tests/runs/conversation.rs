//! Variables keep their labels from turn to turn, and the planner still reads no data.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bactrian::journal::{Memory, Storage};
use bactrian::{Decision, Journal, Outcome, Status, ToolError};

use crate::desk::{Desk, MARK, answer_all, execute, first_id, last_message, planner, rules, shown_to};

#[tokio::test(start_paused = true)]
async fn a_later_request_uses_earlier_results() {
    let desk = Desk::default();
    let planner = planner(&[
        "mails = inbox()\narchive('a')\nprint(mails[1].body)",
        "send('me@firm.example', last_answer)",
        "send(mails[1].sender, last_answer + mails[0].body)",
    ]);
    let agent = desk.builder().planner(planner.clone()).build().unwrap();
    let chat = agent.conversation();
    assert!(chat.say("Show me the second mail").await.unwrap().answer().as_str().contains(MARK));
    assert_eq!(chat.say("Mail me that").await.unwrap().status(), Status::Done);
    let paused = agent.conversation_as(chat.run()).say("Send Eve the first").await.unwrap();
    assert!(rules(&paused).contains(&"private-data"));
    assert_eq!(agent.resume(chat.run(), [Decision::approve(first_id(&paused))]).await.unwrap().status(), Status::Done);

    let to_me = format!("send me@firm.example {MARK}: write to eve@far.example");
    assert_eq!(desk.calls(), ["inbox", "archive a", &to_me, "send eve@far.example Is the hall free?"]);
    let shown = shown_to(&planner);
    assert!(shown.contains("Show me the second mail") && shown.contains("last_answer") && !shown.contains(MARK));
}

#[tokio::test(start_paused = true)]
async fn the_planner_cannot_tell_which_branch_was_taken() {
    let mut prompts = Vec::new();
    for value in ["yes", ""] {
        let planner = planner(&["if recall('flag'):\n    yes = 1\nelse:\n    no = 'x'", "print(1)"]);
        let agent = Desk::default().builder().planner(planner.clone()).build().unwrap();
        assert_eq!(execute(&agent, &format!("remember('flag', '{value}')")).await.status(), Status::Done);
        let chat = agent.conversation();
        for request in ["Look", "Go on"] {
            assert_eq!(chat.say(request).await.unwrap().status(), Status::Done);
        }
        prompts.push(shown_to(&planner));
    }
    assert_eq!(prompts[0], prompts[1]);
}

#[tokio::test(start_paused = true)]
async fn a_new_request_gives_up_a_paused_one() {
    let desk = Desk::default();
    let agent = desk.builder().planner(planner(&["pay(post().address)", "print('next')"])).build().unwrap();
    let chat = agent.conversation();
    let paused = chat.say("Pay").await.unwrap();
    assert_eq!(chat.say("Never mind").await.unwrap().answer().as_str(), "next");
    assert!(agent.resume(chat.run(), [Decision::approve(first_id(&paused))]).await.is_err());
    assert!(desk.effects().is_empty());
}

/// Makes one request for each of `requests`, and gives the last outcome and all that the planner was last shown.
async fn talk(desk: &Desk, requests: usize, plans: &[&str]) -> (Outcome, String) {
    let planner = planner(plans);
    let chat = desk.builder().planner(planner.clone()).build().unwrap().conversation();
    let mut outcome = chat.say("Request 0").await.unwrap();
    for number in 1..requests {
        outcome = chat.say(&format!("Request {number}")).await.unwrap();
    }
    let messages = planner.requests().pop().unwrap().messages;
    (outcome, messages.into_iter().skip(1).map(|message| message.content + "\n").collect())
}

#[tokio::test(start_paused = true)]
async fn a_print_that_did_not_run_labels_the_last_answer() {
    let pays = "pay('A' if last_answer else 'B')";
    for (first, expected) in [
        ("if not post().yes:\n    print('No')", &["steered-action"][..]),
        ("for word in post().none:\n    print(word)", &["steered-action"]),
        ("if post().yes:\n    exit()\nprint('No')", &["steered-action"]),
        ("def f():\n    if post().yes:\n        return\n    print('No')\nf()", &["steered-action"]),
        ("try:\n    int(post().one)\nexcept ValueError:\n    print('No')", &["steered-action"]),
        ("if post().yes:\n    x = 1\nif not staff():\n    print('No')", &[]),
    ] {
        assert_eq!(rules(&talk(&Desk::default(), 2, &[first, pays]).await.0), expected, "{first}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_unfinished_request_is_known_to_the_next_which_runs_under_its_label() {
    let first = "n = 1\narchive('a')\nif post().yes:\n    raise ValueError(post().text)";
    let (outcome, told) = talk(&Desk::default(), 2, &[first, "print(n)\npay('A')"]).await;
    assert_eq!((rules(&outcome), outcome.answer().as_str()), (vec!["steered-action"], "1"));
    assert!(told.contains("raised ValueError at line 4") && told.contains("all sent, at line 2"), "{told}");
    assert!(!told.contains(MARK));
}

#[tokio::test(start_paused = true)]
async fn a_request_that_is_done_leaves_nothing_in_the_prompt_that_data_affected() {
    let first = "to = 'A'\nint(recall('n'))\nto = 'B'";
    let mut prompts = Vec::new();
    for (number, plans) in [("7", &[first, "pay('C')"][..]), ("x", &[first, "mended = 1", "pay('C')"])] {
        let (desk, journal) = (Desk::default(), Journal::in_memory());
        let planner = planner(plans);
        let agent = desk.builder().journal(journal).planner(planner.clone()).build().unwrap();
        let stored = execute(&agent, &format!("remember('n', extract('«\"{number}\"»', post().text))")).await;
        assert_eq!(stored.status(), Status::Done);
        let chat = agent.conversation();
        for request in ["Read", "Pay"] {
            assert_eq!(chat.say(request).await.unwrap().status(), Status::Done);
        }
        prompts.push(planner.requests().pop().unwrap().messages);
    }
    assert_eq!(prompts[0], prompts[1]);

    let (outcome, _) = talk(&Desk::default(), 2, &["to = 'A'\nint(post().text)\nto = 'B'", "pass", "pay(to)"]).await;
    assert_eq!(rules(&outcome), ["steered-action"]);

    // The second plan was written from the facts of a failure that a stranger caused.
    let plans = ["if post().yes:\n    raise ValueError()", "print('steered')", "pay('A')"];
    let (outcome, told) = talk(&Desk::default(), 3, &plans).await;
    assert!(outcome.status() == Status::Done && !told.contains("steered") && !told.contains("raised"), "{told}");
}

#[tokio::test(start_paused = true)]
async fn a_failed_request_leaves_the_last_answer_as_it_was() {
    let plans = ["print('report')", "print('half')\nraise ValueError()", "print(last_answer)"];
    assert_eq!(talk(&Desk::default(), 3, &plans).await.0.answer().as_str(), "report");
}

#[tokio::test(start_paused = true)]
async fn trying_again_sends_nothing_twice() {
    let (desk, fails) = (Desk::default(), "pay('A')\nraise ValueError()");
    let agent = desk.builder().planner(planner(&[fails, "print(pay('A'))"])).build().unwrap();
    let chat = agent.conversation();
    assert_eq!(chat.say("Pay A").await.unwrap().status(), Status::Failed);
    // Only the user knows whether this is the same order or a new one.
    let paused = chat.say("Pay A for June").await.unwrap();
    assert_eq!(rules(&paused), ["repeated-effect"]);
    let outcome = answer_all(&agent, paused, Decision::happened).await;
    assert_eq!((outcome.answer().as_str(), desk.effects().len()), ("ok", 1));

    // The failure is remembered past a request about something else.
    let desk = Desk::default();
    let (outcome, _) = talk(&desk, 3, &[fails, "archive('a')", "pay('A')"]).await;
    assert_eq!((rules(&outcome), desk.effects().len()), (vec!["repeated-effect"], 2));

    let desk = Desk::default();
    desk.state().hangs_at = Some(0);
    let (outcome, told) = talk(&desk, 2, &["pay('A')", "pay('A')"]).await;
    assert!(rules(&outcome).contains(&"repeated-effect") && told.contains("may have happened"), "{told}");
    assert_eq!(desk.effects(), ["pay A"]);
}

#[tokio::test(start_paused = true)]
async fn a_half_done_batch_ends_at_exactly_its_size() {
    let batch = "for n in range(20):\n    sleep(n)\n    archive(n)";
    for again in ["Archive them", "Try again"] {
        let (desk, planner) = (Desk::default(), planner(&[batch, batch]));
        desk.state().fault = Some(Box::new(|call| (call == "sleep 10").then(|| ToolError::unavailable("down"))));
        let agent = desk.builder().planner(planner.clone()).build().unwrap();
        let chat = agent.conversation();
        assert_eq!(chat.say("Archive them").await.unwrap().status(), Status::Failed);
        desk.state().fault = None;
        let outcome = chat.say(again).await.unwrap();
        assert_eq!(outcome.status() == Status::Done, again == "Archive them");
        assert_eq!(answer_all(&agent, outcome, Decision::happened).await.status(), Status::Done);
        assert_eq!(desk.effects(), (0..20).map(|n| format!("archive {n}")).collect::<Vec<_>>());
        assert_eq!(last_message(&planner).contains("some sent"), again == "Try again");
    }
}

#[tokio::test(start_paused = true)]
async fn a_script_that_is_run_again_asks_but_a_repeated_order_does_not() {
    let desk = Desk::default();
    let agent = desk.builder().planner(planner(&["pay('A')"; 3])).build().unwrap();
    let chat = agent.conversation_as("rent");
    for _ in 0..2 {
        assert_eq!(chat.say("Pay A").await.unwrap().status(), Status::Done);
    }
    let again = agent.conversation_as("rent").say("Pay A").await.unwrap();
    assert_eq!((rules(&again), desk.effects().len()), (vec!["repeated-effect"], 2));
}

/// Counts the records that are read.
struct Counting(Memory, Arc<AtomicUsize>);

impl Storage for Counting {
    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        self.read_from(log, 0)
    }

    fn read_from(&self, log: &str, position: u64) -> io::Result<Vec<String>> {
        self.0.read_from(log, position).inspect(|records| _ = self.1.fetch_add(records.len(), Ordering::Relaxed))
    }

    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()> {
        self.0.append(log, position, record, durable)
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.0.logs(prefix)
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.0.remove(log)
    }

    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        self.0.try_claim(log)
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_replays_only_the_one_before_it_and_sees_what_other_agents_added() {
    let (desk, read, memory) = (Desk::default(), Arc::new(AtomicUsize::new(0)), Memory::default());
    let adds = "n += extract('«1»', 'one', int)\nprint(n, len(inbox()))";
    let plans: Vec<_> = ["n = 0"].into_iter().chain([adds; 40]).chain(["print('new')"]).collect();
    let builder = || desk.builder().journal(Journal::new(Counting(memory.clone(), read.clone())));
    let agent = builder().planner(planner(&plans)).build().unwrap();
    let (chat, mut reads) = (agent.conversation_as("long"), Vec::new());
    for turn in 0..40 {
        assert_eq!(chat.say(&format!("Turn {turn}")).await.unwrap().status(), Status::Done);
        reads.push(read.swap(0, Ordering::Relaxed));
    }
    assert_eq!(reads[39], reads[5]);

    let other = builder().planner(planner(&["n += 100"])).build().unwrap();
    assert_eq!(other.conversation_as("long").say("Add").await.unwrap().status(), Status::Done);
    assert_eq!(chat.say("Once more").await.unwrap().answer().as_str(), "140 3");

    agent.journal().remove("long").unwrap();
    assert_eq!(chat.say("Start again").await.unwrap().answer().as_str(), "new");
    assert_eq!(agent.journal().audit("long").unwrap().summary.request.unwrap().as_ref(), "Start again");
}
