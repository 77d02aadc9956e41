//! The journal on disk.

use std::path::Path;
use std::time::Duration;

use bactrian::journal::{Memory, Storage};
use bactrian::{Agent, Decision, Error, Journal, Status};

use crate::desk::{Desk, execute, first_id, planner, rules};

fn agent_at(desk: &Desk, path: &Path) -> Agent {
    desk.builder().journal(Journal::open(path).unwrap()).build().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_run_goes_on_from_the_file_which_only_its_owner_can_read() {
    let (desk, folder) = (Desk::default(), tempfile::tempdir().unwrap());
    let path = folder.path().join("data/journal.sqlite");
    let paused = execute(&agent_at(&desk, &path), "now = datetime.now()\narchive(str(now))\npay(post().address)").await;
    let agent = agent_at(&desk, &path);
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!((done.status(), desk.calls().len()), (Status::Done, 3));
    #[cfg(unix)]
    for entry in std::fs::read_dir(path.parent().unwrap()).unwrap() {
        let mode = std::os::unix::fs::PermissionsExt::mode(&entry.unwrap().metadata().unwrap().permissions());
        assert_eq!(mode & 0o077, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn with_the_journal_off_stores_keep_their_labels_and_no_run_can_be_named() {
    let desk = Desk::default();
    let agent = desk.builder().journal(Journal::off()).planner(planner(&[])).build().unwrap();
    assert_eq!(execute(&agent, "remember('a', post().address)").await.status(), Status::Done);
    let paused = execute(&agent, "pay(recall('a'))").await;
    assert!(rules(&paused).contains(&"untrusted-argument") && agent.journal().runs().unwrap().is_empty());

    let plan = agent.load("archive('a')").unwrap();
    for refused in [
        agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await,
        agent.execute_as("named", &plan).await,
        agent.run_as("named", "Archive a").await,
        agent.conversation().say("Archive a").await,
    ] {
        assert!(refused.unwrap_err().to_string().contains("`Journal::off()`"));
    }
    assert_eq!(desk.effects().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_result_is_saved_before_the_run_waits_for_another() {
    let desk = Desk::default();
    let agent = desk.agent();
    let plan = agent.load("print(sleep(10), sleep(1000))").unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(500), agent.execute_as("run", &plan)).await.is_err());
    assert_eq!(agent.resume("run", []).await.unwrap().answer().as_str(), "10 1000");
    assert_eq!(desk.calls(), ["sleep 10", "sleep 1000", "sleep 1000"]);
}

#[tokio::test(start_paused = true)]
async fn a_store_keeps_its_labels_until_it_is_cleared() {
    let (desk, folder) = (Desk::default(), tempfile::tempdir().unwrap());
    let path = folder.path().join("journal.sqlite");
    let first = execute(&agent_at(&desk, &path), "remember('a', post().address)\nremember('b', 'B')").await;

    let agent = agent_at(&desk, &path);
    agent.journal().remove(first.run()).unwrap();
    assert!(rules(&execute(&agent, "pay(recall('a'))").await).contains(&"untrusted-argument"));
    assert_eq!(execute(&agent, "pay(recall('b'))").await.status(), Status::Done);
    assert_eq!(agent.journal().stores().unwrap(), ["memory"]);
    assert!(agent.journal().clear_store("memo").is_err());
    agent.journal().clear_store("memory").unwrap();
    assert_eq!(execute(&agent, "pay(recall('a'))").await.status(), Status::Done);
}

#[tokio::test(start_paused = true)]
async fn a_changed_or_missing_record_stops_the_run() {
    let (desk, storage) = (Desk::default(), Memory::default());
    let agent = desk.builder().journal(Journal::new(storage.clone())).build().unwrap();
    let paused = execute(&agent, "archive('a')\npay(post().address)").await;
    let log = storage.logs("run/").unwrap().remove(0);
    let whole = storage.read(&log).unwrap();
    let sent = whole.iter().position(|record| record.contains(r#""sent""#)).unwrap();

    let (mut changed, mut missing) = (whole.clone(), whole);
    changed[sent] = changed[sent].replace("true", "false");
    missing.remove(sent);
    for records in [changed, missing] {
        storage.remove(&log).unwrap();
        records.iter().zip(0..).for_each(|(record, position)| storage.append(&log, position, record, false).unwrap());
        let error = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap_err();
        assert!(matches!(&error, Error::Journal(_)) && error.to_string().contains("damaged"), "{error}");
    }
    assert_eq!(desk.effects(), ["archive a"]);
    agent.journal().remove(paused.run()).unwrap();
    assert!(agent.journal().runs().unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_replay_that_fails_short_of_its_effects_can_be_resumed_again() {
    let (desk, journal, mut limits) = (Desk::default(), Journal::in_memory(), bactrian::Limits::default());
    let agent = desk.builder().journal(journal.clone()).build().unwrap();
    let paused = execute(&agent, "archive(len('x' * 5000))\npay(post().address)").await;
    limits.value_bytes = 1000;
    let cramped = desk.builder().journal(journal).limits(limits).build().unwrap();
    assert_eq!(cramped.resume(paused.run(), []).await.unwrap().status(), Status::Failed);
    let done = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_eq!((done.status(), desk.effects().len()), (Status::Done, 2));
}

#[test]
fn a_file_that_is_no_journal_is_named_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("notes.txt"), "These are notes, and no database. ".repeat(10));
    std::fs::write(&path, &text).unwrap();
    assert!(Journal::open(&path).err().unwrap().to_string().contains("notes.txt"));
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_takes_another_course_sends_nothing_more() {
    let (desk, journal) = (Desk::default(), Journal::in_memory());
    let source = "try:\n    archive(len('x' * 5000))\nexcept Exception:\n    pass\npay(post().address)";
    let paused = execute(&desk.builder().journal(journal.clone()).build().unwrap(), source).await;

    // Under this schema the call that was sent is refused, so the replay passes it by.
    let schema = serde_json::json!({ "type": "object", "properties": { "id": { "maximum": 1 } } });
    let tools = desk
        .agent()
        .catalogue()
        .tools()
        .iter()
        .map(|tool| {
            let arguments = if tool.name() == "archive" { &schema } else { tool.arguments() };
            let spec = bactrian::ToolSpec::new(tool.name(), "", arguments.clone());
            bactrian::Tool::from_spec(spec, desk.clone()).contract(tool.contract().unwrap().clone())
        })
        .collect::<Vec<_>>();
    let changed = Agent::builder().tools(tools).journal(journal).build().unwrap();
    let outcome = changed.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert!(outcome.error().unwrap().contains("no longer takes the course"), "{outcome}");
    assert_eq!(desk.effects(), ["archive 5000"]);
}

pub const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runs/fixtures/journal-1.sqlite");

/// Writes a conversation with a store, a new plan, an extraction, the time and decisions, and leaves it paused.
async fn write_a_paused_conversation(path: &Path) {
    let planner = planner(&[
        "remember('a', post().address)\nmails = inbox()\nyear = datetime.now().year\nfind('missing')",
        "print(extract('«3»', mails, int))",
        "def note(mail):\n    pay(mail.id)\nfor mail in mails:\n    note(mail)\nprint(last_answer, year >= 2026)",
    ]);
    let agent = Desk::default().builder().planner(planner).journal(Journal::open(path).unwrap()).build().unwrap();
    let chat = agent.conversation_as("kept");
    assert_eq!(chat.say("Count my mail").await.unwrap().answer().as_str(), "3");
    let paused = chat.say("Pay for each").await.unwrap();
    let decisions = [Decision::approve(first_id(&paused)), Decision::skip(paused.approvals()[1].id())];
    assert_eq!(agent.resume("kept", decisions).await.unwrap().approvals().len(), 1);
}

/// The fixture is such a conversation in format 1, where the second plan started afresh. It must never be written again.
#[tokio::test(start_paused = true)]
async fn a_journal_of_format_1_resumes_as_one_written_today_does() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old.sqlite"), folder.path().join("new.sqlite"));
    write_a_paused_conversation(&new).await;
    std::fs::copy(FIXTURE, &old).unwrap();
    for path in [old, new] {
        let desk = Desk::default();
        let agent = agent_at(&desk, &path);
        let paused = agent.resume("kept", []).await.unwrap();
        let done = agent.resume("kept", [Decision::approve(first_id(&paused))]).await.unwrap();
        assert_eq!((done.answer().as_str(), desk.calls()), ("3 True", vec!["pay c".to_owned()]));
        assert_eq!(agent.journal().stores().unwrap(), ["memory"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_run_is_listed_and_hides_no_other() {
    let (desk, folder) = (Desk::default(), tempfile::tempdir().unwrap());
    let path = folder.path().join("journal.sqlite");
    let agent = agent_at(&desk, &path);
    for name in ["changed", "no-text", "sound"] {
        assert_eq!(
            agent.execute_as(name, &agent.load(&format!("archive('mark-{name}')")).unwrap()).await.unwrap().status(),
            Status::Done
        );
    }
    drop(agent);
    let mut bytes = std::fs::read(&path).unwrap();
    for (mark, byte) in [("mark-changed", b'M'), ("mark-no-text", 0xff)] {
        while let Some(at) = bytes.windows(mark.len()).position(|it| it == mark.as_bytes()) {
            bytes[at] = byte;
        }
    }
    std::fs::write(&path, bytes).unwrap();

    let journal = Journal::open(&path).unwrap();
    let listed = || Vec::from_iter(journal.runs().unwrap().into_iter().map(|run| (run.name, run.damage.is_some())));
    assert_eq!(listed(), [("changed".into(), true), ("no-text".into(), true), ("sound".into(), false)]);
    assert_eq!(journal.prune(Duration::ZERO).unwrap(), ["sound"]);
    journal.remove("changed").unwrap();
    assert_eq!(listed(), [("no-text".into(), true)]);
}

#[tokio::test(start_paused = true)]
async fn deleting_runs_frees_the_disk_in_a_new_journal_and_an_old_one() {
    for is_old in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.sqlite");
        if is_old {
            std::fs::copy(FIXTURE, &path).unwrap();
        }
        let agent = agent_at(&Desk::default(), &path);
        for name in ["first", "second"] {
            assert_eq!(
                agent.execute_as(name, &agent.load("archive('x' * 1_000_000)").unwrap()).await.unwrap().status(),
                Status::Done
            );
        }
        let size = || folder.path().read_dir().unwrap().map(|it| it.unwrap().metadata().unwrap().len()).sum::<u64>();
        let before = size();
        agent.journal().remove("first").unwrap();
        assert!((1_000_000..before * 2 / 3).contains(&size()), "{} of {before}", size());
        assert_eq!(agent.journal().prune(Duration::ZERO).unwrap(), ["second"]);
        assert!(size() < 200_000, "{}", size());
        assert_eq!(agent.journal().audit("kept").is_ok(), is_old);
    }
}

#[test]
fn a_journal_that_is_cut_short_or_empty_does_not_pass_for_a_new_one() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), std::fs::read(FIXTURE).unwrap());
    let path = folder.path().join("journal.sqlite");
    for size in [0, 1, 50, 100, 4096, whole.len() / 2, whole.len() - 4096, whole.len() - 1] {
        std::fs::write(&path, &whole[..size]).unwrap();
        let error = Journal::open(&path).err().unwrap_or_else(|| panic!("{size} bytes passed")).to_string();
        assert!(error.contains("journal.sqlite") && error.contains("restore it from a backup, or move it"), "{error}");
        assert_eq!(std::fs::read(&path).unwrap(), whole[..size]);
    }
    std::fs::rename(&path, folder.path().join("aside")).unwrap();
    assert!(Journal::open(&path).unwrap().runs().unwrap().is_empty());
}

#[test]
fn many_can_create_a_journal_at_once_after_one_crashed_at_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal.sqlite");
    std::fs::write(folder.path().join("journal.sqlite.new"), "SQLite form").unwrap();
    std::thread::scope(|threads| {
        for _ in 0..16 {
            threads.spawn(|| assert!(Journal::open(&path).unwrap().runs().unwrap().is_empty()));
        }
    });
}

/// The fixture has this plan in format 2, paused at its last line. It must never be written again.
#[tokio::test(start_paused = true)]
async fn a_run_from_before_models_converted_keeps_its_values() {
    let source = "class Line(BaseModel):\n    qty: int\nprint(Line(qty='3').qty * 2)\nfollow('Go on')";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal.sqlite");
    std::fs::copy(Path::new(FIXTURE).with_file_name("journal-2-model.sqlite"), &path).unwrap();
    let agent = Desk::default().builder().planner(planner(&[])).journal(Journal::open(path).unwrap()).build().unwrap();
    let (old, new) = (agent.resume("model", []).await.unwrap(), execute(&agent, source).await);
    assert_eq!((old.status(), old.answer().as_str(), new.answer().as_str()), (Status::NeedsApproval, "33", "6"));
}
