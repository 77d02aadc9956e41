//! A run never holds up its thread for the journal. Each test here has one thread, which it shares with its runs.

use std::io;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use bactrian::journal::{Memory, Storage};
use bactrian::{Cancel, Journal, Outcome, RunOptions, Status};
use futures::future::join_all;
use tokio::sync::Notify;

use crate::desk::{Desk, execute, planner};

const PLAN: &str = "remember('note', 'hello')\nprint(recall('note'))";

type Hook = Arc<dyn Fn(bool) + Send + Sync>;

/// Calls its hook in every method, and as a claim ends. The hook is told whether the disk is to be synced.
struct Watched(Memory, Hook);

struct Claim(#[expect(dead_code, reason = "it is only held")] Box<dyn Send + Sync>, Hook);

impl Drop for Claim {
    fn drop(&mut self) {
        self.1(false);
    }
}

impl Storage for Watched {
    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        self.1(false);
        self.0.read(log)
    }

    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()> {
        self.1(durable);
        self.0.append(log, position, record, durable)
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.1(false);
        self.0.logs(prefix)
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.1(false);
        self.0.remove(log)
    }

    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        self.1(false);
        Ok(self.0.try_claim(log)?.map(|claim| Box::new(Claim(claim, self.1.clone())) as _))
    }
}

#[tokio::test]
async fn no_method_of_a_storage_is_called_on_the_runs_thread() {
    let threads = Arc::new(Mutex::new(Vec::<ThreadId>::new()));
    let seen = threads.clone();
    let storage = Watched(Memory::default(), Arc::new(move |_| seen.lock().unwrap().push(thread::current().id())));
    let plans = planner(&[&format!("{PLAN}\ngive_up('so the kept plan is discarded')")]);
    let agent = Desk::default().builder().planner(plans).reuse_plans(true).journal(Journal::new(storage)).build();
    assert_eq!(agent.unwrap().run("Take a note").await.unwrap().status(), Status::Incomplete);
    let threads = threads.lock().unwrap();
    assert!(threads.len() > 15 && !threads.contains(&thread::current().id()), "{threads:?}");
}

#[tokio::test]
async fn a_run_that_waits_for_another_processs_lock_leaves_its_thread_free_and_sends_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (path, desk, locked) = (folder.path().join("journal.sqlite"), Desk::default(), Arc::new(Notify::new()));
    let agent = desk.builder().journal(Journal::open(&path).unwrap()).build().unwrap();
    let other = Arc::new(Mutex::new(rusqlite::Connection::open(&path).unwrap()));
    let (locker, tell) = (other.clone(), locked.clone());
    desk.state().fault = Some(Box::new(move |call| {
        if call == "find known" {
            locker.lock().unwrap().execute_batch("BEGIN IMMEDIATE").unwrap();
            tell.notify_one();
        }
        None
    }));
    // Were the thread held up, the lock would never be given back, and the run would fail.
    let release = async {
        locked.notified().await;
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        assert_eq!(desk.calls(), ["find known"]);
        other.lock().unwrap().execute_batch("COMMIT").unwrap();
    };
    let (outcome, ()) = tokio::join!(execute(&agent, "print(sleep(len(find('known'))))"), release);
    assert_eq!(outcome.answer().as_str(), "5", "{outcome}");
}

#[tokio::test]
async fn two_hundred_runs_share_one_journal() {
    let (folder, desk) = (tempfile::tempdir().unwrap(), Desk::default());
    let journal = Journal::open(folder.path().join("journal.sqlite")).unwrap();
    let agent = desk.builder().journal(journal.clone()).build().unwrap();
    let sources: Vec<_> = (0..200).map(|n| format!("remember('{n}', '{n}')\nprint(recall('{n}'))")).collect();
    for (n, outcome) in join_all(sources.iter().map(|source| execute(&agent, source))).await.iter().enumerate() {
        assert_eq!(outcome.answer().as_str(), n.to_string(), "{outcome}");
    }
    assert_eq!((desk.effects().len(), journal.runs().unwrap().len()), (200, 200));
}

#[tokio::test]
async fn an_effect_that_is_cancelled_during_its_sync_is_not_sent_and_needs_no_question() {
    let (cancel, desk) = (Cancel::new(), Desk::default());
    let canceller = cancel.clone();
    let hook = move |is_durable| {
        if is_durable {
            canceller.cancel();
        }
    };
    let agent = desk.builder().journal(Journal::new(Watched(Memory::default(), Arc::new(hook)))).build().unwrap();
    let stopped = agent.execute_with(&agent.load(PLAN).unwrap(), RunOptions::new().cancel_with(&cancel)).await.unwrap();
    assert!(matches!(&stopped, Outcome::Cancelled(_)) && stopped.actions().unwrap().is_empty(), "{stopped}");
    assert_eq!(desk.calls(), [""; 0]);
    assert_eq!(agent.resume(stopped.run(), []).await.unwrap().answer().as_str(), "hello");
    assert_eq!(desk.effects(), ["remember note hello"]);
}
