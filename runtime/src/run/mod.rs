//! One stretch of work on a run: from a request or a resume, to an end or a pause.
//!
//! Resuming is running the plans again over the results in the journal. This module does all of a run's I/O, on behalf
//! of the engine, which does none.

mod call;
mod chain;
mod chats;
mod ending;
mod flights;
mod frame;
mod halt;
mod job;
mod kept;
mod ledger;
mod paths;
mod printed;
mod progress;
mod question;
mod repeats;
mod reread;
mod result;
mod retry;
mod review;
mod scout;
mod serve;
mod tighten;
mod turns;

use std::collections::HashSet;
use std::io;

use bactrian_policy::{Label, Objects};

pub(crate) use self::chats::Chats;
use self::flights::Flights;
use self::halt::Halt;
pub(crate) use self::job::{Job, name};
use self::ledger::{Ledger, Turn};
use self::printed::Printed;
use self::question::Asked;
use self::repeats::Repeats;
use self::turns::Past;
use crate::agent::Parts;
use crate::journal::{Aside, Entry, Key, Stamped, Writer};
use crate::{Error, Outcome, monitor};

struct Run<'a> {
    agent: &'a Parts,
    name: &'a str,
    writer: Writer,
    ledger: Ledger,
    notices: Vec<String>,
    objects: Objects,
    past: Past,
    now: Current,
}

/// The state of the turn that is being worked on or replayed.
#[derive(Default)]
struct Current {
    turn: usize,
    plans: usize,
    calls: u64,
    flights: Flights,
    printed: Printed,
    /// What decided that nothing else was printed.
    unprinted: Label,
    repeats: Repeats,
    /// The effects that were sent and that the evaluator has come to, in order.
    reached: Vec<Key>,
    has_skipped: bool,
    /// The calls that can give objects, that this stretch has sent, and whose results the evaluator has yet to get.
    awaited_objects: HashSet<Key>,
}

pub(crate) async fn work(agent: &Parts, name: &str, job: Job<'_>) -> Result<Outcome, Error> {
    let work = async {
        let mut writer = agent.journal.claim(name).await?;
        let (ledger, past) = agent.chats.load(name, &mut writer)?;
        let (notices, objects, now) = Default::default();
        let mut run = Run { agent, name, writer, ledger, notices, objects, past, now };
        run.take_on(job)?;
        let outcome = run.go().await?;
        agent.chats.keep(name, run.ledger, run.past);
        Ok(outcome)
    };
    monitor::run(name, work).await
}

impl Run<'_> {
    /// Nothing counts as having happened until it is in the journal.
    fn write(&mut self, entry: Entry) -> io::Result<()> {
        self.write_with(entry, None)
    }

    fn write_with(&mut self, entry: Entry, aside: Option<Aside>) -> io::Result<()> {
        let Stamped { at, entry, .. } = self.writer.write(entry, aside)?;
        self.ledger.note(at, entry);
        Ok(())
    }

    fn turn(&self) -> Option<&Turn> {
        self.ledger.turns.get(self.now.turn)
    }

    /// Whether an effect was sent that the evaluator has yet to get the result of.
    fn has_effects_ahead(&self) -> bool {
        self.turn().is_some_and(|turn| !turn.effects.is_empty())
    }

    /// Whether anything new can happen in this turn. An earlier one is only ever replayed.
    fn is_live(&self) -> bool {
        self.now.turn + 1 == self.ledger.turns.len()
    }

    /// A replay that needs something new has come to where the turn stopped, or has gone another way.
    fn check_live(&self) -> Result<(), Halt> {
        if self.is_live() { Ok(()) } else { Err(Halt::diverged()) }
    }

    /// Tells the user something about the live turn, once.
    fn notice(&mut self, text: String) {
        if self.is_live() && !self.notices.contains(&text) {
            self.notices.push(text);
        }
    }

    async fn go(&mut self) -> Result<Outcome, Error> {
        if let Some(ending) = self.ledger.turns.last().and_then(|turn| turn.ending.clone()) {
            return Ok(self.outcome(ending));
        }
        let fingerprint = self.agent.policy.fingerprint();
        if self.ledger.fingerprint.as_deref() != Some(fingerprint) {
            if self.ledger.fingerprint.is_some() {
                self.notices
                    .push("The tools or policies have changed since this run stopped, so it was checked again.".into());
            }
            self.write(Entry::Checked { fingerprint: fingerprint.into() })?;
        }
        let halt = self.work_through_turns().await.err();
        self.writer.save()?;
        self.finish(halt)
    }
}
