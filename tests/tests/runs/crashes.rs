//! An effect happens at most once, and none is lost in silence.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bactrian::journal::{Memory, Storage};
use bactrian::{Agent, Decision, Error, Journal, Outcome, Status};

use crate::desk::{Desk, execute, first_id, rules};

const PLAN: &str = r#"
remember("started", str(datetime.now().year > 2000))
for mail in inbox():
    if extract("«true»", mail.body, bool):
        send(mail.sender, "Got it")
        archive(mail.id)
    if mail.id == "b":
        pay(mail.sender)
print("all", recall("started"))
"#;

/// Fails at one write, just before or just after it is stored.
struct Failing {
    inner: Memory,
    writes_left: Arc<AtomicUsize>,
    stores_first: bool,
}

impl Storage for Failing {
    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()> {
        let fails = self.writes_left.fetch_sub(1, Ordering::Relaxed) == 0;
        if !fails || self.stores_first {
            self.inner.append(log, position, record, durable)?;
        }
        if fails { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        self.inner.read(log)
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.inner.logs(prefix)
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.inner.remove(log)
    }

    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        self.inner.try_claim(log)
    }
}

/// Plays a user who approves everything, and who looks whether a call with an unknown outcome did arrive.
async fn see_through(agent: &Agent, desk: &Desk) -> Result<Outcome, Error> {
    let mut outcome = agent.execute_as("run", &agent.load(PLAN)?).await?;
    while let Some(approval) = outcome.approvals().first() {
        let call = format!("{} {}", approval.tool(), approval.args().values().next().unwrap().as_str().unwrap());
        let arrived = approval.may_have_happened() && desk.effects().iter().any(|effect| effect.starts_with(&call));
        let decide = if arrived { Decision::happened } else { Decision::approve };
        outcome = agent.resume("run", [decide(approval.id().to_owned())]).await?;
    }
    Ok(outcome)
}

async fn undisturbed() -> Desk {
    let desk = Desk::default();
    assert_eq!(see_through(&desk.agent(), &desk).await.unwrap().answer().as_str(), "all True");
    assert_eq!(desk.effects().len(), 8);
    desk
}

#[tokio::test(start_paused = true)]
async fn a_failure_at_any_journal_write_repeats_and_loses_no_effect() {
    let expected = undisturbed().await.effects();
    for stores_first in [false, true] {
        for write in 0.. {
            let (desk, inner) = (Desk::default(), Memory::default());
            let failing = Failing { inner: inner.clone(), writes_left: Arc::new(write.into()), stores_first };
            let dying = desk.builder().journal(Journal::new(failing)).build().unwrap();
            let Err(error) = see_through(&dying, &desk).await else {
                assert!(write > 25, "the plan makes only {write} writes");
                break;
            };
            assert!(matches!(error, Error::Journal(_)), "{error}");

            let reborn = desk.builder().journal(Journal::new(inner)).build().unwrap();
            assert_eq!(see_through(&reborn, &desk).await.unwrap().answer().as_str(), "all True");
            assert_eq!(desk.effects(), expected, "after a failure at write {write}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_death_at_any_tool_call_repeats_and_loses_no_effect() {
    let whole = undisturbed().await;
    for call in 0..whole.calls().len() {
        let desk = Desk::default();
        desk.state().hangs_at = Some(call);
        let agent = desk.agent();
        assert!(tokio::time::timeout(Duration::from_secs(1), see_through(&agent, &desk)).await.is_err());
        assert_eq!(see_through(&agent, &desk).await.unwrap().answer().as_str(), "all True");
        assert_eq!(desk.effects(), whole.effects(), "after a death at call {call}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_times_out_is_sent_again_only_when_the_user_says_so() {
    let desk = Desk::default();
    desk.state().hangs_at = Some(0);
    let agent = desk.agent();
    let paused = execute(&agent, "try:\n    pay('A')\nexcept ToolError:\n    pay('again')\nprint('paid')").await;
    assert_eq!(rules(&paused), ["unknown-outcome"]);
    assert!(paused.to_string().contains("tool_timeout"));
    assert_eq!(first_id(&agent.resume(paused.run(), []).await.unwrap()), first_id(&paused));
    assert_eq!(desk.effects(), ["pay A"]);

    desk.state().hangs_at = Some(1);
    let again = agent.resume(paused.run(), [Decision::approve(first_id(&paused))]).await.unwrap();
    assert_ne!(first_id(&again), first_id(&paused), "one approval sends it once");
    let done = agent.resume(paused.run(), [Decision::happened(first_id(&again))]).await.unwrap();
    assert_eq!(done.answer().as_str(), "paid");
    assert_eq!(desk.effects(), ["pay A", "pay A"]);
}

#[tokio::test(start_paused = true)]
async fn tasks_that_resume_one_run_together_send_its_effect_once() {
    let desk = Desk::default();
    let agent = desk.agent();
    let plan = agent.load("pay('A')\nprint('paid')").unwrap();
    let mut tasks = tokio::task::JoinSet::new();
    for _ in 0..20 {
        let (agent, plan) = (agent.clone(), plan.clone());
        tasks.spawn(async move { agent.execute_as("shared", &plan).await.unwrap().status() });
    }
    assert_eq!(tasks.join_all().await, [Status::Done; 20]);
    assert_eq!(desk.effects(), ["pay A"]);
}
