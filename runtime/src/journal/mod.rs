//! Where runs are kept, so that they can be resumed and audited.

pub(crate) mod about;
mod edit;
mod entry;
mod ledger;
mod question;
pub(crate) mod record;
pub(crate) mod repeats;
mod runs;
mod sqlite;
mod storage;
mod stores;
mod writer;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

pub(crate) use self::entry::{Cost, Ending, Entry, Inputs, Key, Recorded, Stamped, StoredPlan};
pub(crate) use self::ledger::{FIRST_PLAN, Ledger, Turn};
pub(crate) use self::question::{
    Addition, CHANGED_FILE, Choice, Question, REPEATED_EFFECT, UNKNOWN_OUTCOME, rules, stored_reasons,
};
pub use self::storage::{Memory, Storage};
pub(crate) use self::stores::{Sharing, Stores};
pub(crate) use self::writer::RunLog;
use crate::blocking::Threads;
pub use crate::home::home;
pub use crate::layer_record::Layer;
pub(crate) use crate::layer_record::Opinion;
pub use crate::report::{
    ArgumentOrigin, Audit, Call, Fact, LayerUse, Pause, Record, Returned, RunIndex, Summary, TextOrigin, Tokens,
};
pub use crate::reuse::kept::KeptPlan;
use crate::{Cancel, Error};

const RUNS: &str = "run/";
/// How long to wait for a run that is being worked on elsewhere.
const PATIENCE: Duration = Duration::from_secs(30);

/// Every run's requests, results and decisions, and the labels of stores. It holds private data.
#[derive(Clone)]
pub struct Journal(Arc<dyn Storage>, Runs, Threads);

#[derive(Clone, Copy, PartialEq)]
enum Runs {
    Kept,
    Dropped,
}

impl Journal {
    /// Opens or creates a SQLite file that only its owner can read. Several processes can share it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(sqlite::Sqlite::open(path.as_ref())?))
    }

    /// A journal that is gone when its last clone is dropped.
    pub fn in_memory() -> Self {
        Self::new(Memory::default())
    }

    /// A journal that keeps no run, and the labels of stores in memory. A run then has no audit, cannot be named or
    /// resumed, and so ends at its first question.
    pub fn off() -> Self {
        Self(Arc::new(Memory::default()), Runs::Dropped, Threads::default())
    }

    /// A journal in a storage of your own.
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self(Arc::new(storage), Runs::Kept, Threads::default())
    }

    /// A name promises that a run repeats nothing, which only its record can keep.
    pub(crate) fn check_names_last(&self) -> Result<(), Error> {
        let cure = "give the agent a journal, such as `Journal::in_memory()`";
        let error = || Error::Setup(format!("with `Journal::off()` no run can be named, resumed or continued; {cure}"));
        (self.1 == Runs::Kept).then_some(()).ok_or_else(error)
    }

    pub(crate) fn storage(&self) -> &dyn Storage {
        &*self.0
    }

    pub(crate) fn entries<A: DeserializeOwned>(&self, run: &str) -> io::Result<Vec<Stamped<A>>> {
        self.each_entry(run)?.collect()
    }

    /// A run's entries, with an error for each that is damaged.
    pub(crate) fn each_entry<A: DeserializeOwned>(
        &self,
        run: &str,
    ) -> io::Result<impl Iterator<Item = io::Result<Stamped<A>>>> {
        let log = log_of(run);
        let records = self.0.read(&log)?;
        Ok(record::decode_each(log, 0, records))
    }

    /// Does what may wait for the storage, and leaves this thread free meanwhile. The work goes on if this is dropped.
    pub(crate) async fn off_thread<T: Send + 'static>(&self, work: impl FnOnce(&Self) -> T + Send + 'static) -> T {
        if self.0.never_waits() {
            return work(self);
        }
        let journal = self.clone();
        self.2.spawn(move || work(&journal)).await
    }

    /// Waits for the sole right to add to a run, unless it is cancelled while another has that right.
    pub(crate) async fn claim(&self, run: &str, cancel: &Cancel) -> Result<RunLog, Error> {
        if self.1 == Runs::Dropped {
            return Ok(RunLog::default());
        }
        let (log, pause) = (log_of(run), Duration::from_millis(25));
        for _ in 0..PATIENCE.as_millis() / pause.as_millis() {
            let name = log.clone();
            if let Some(claim) = self.off_thread(move |journal| journal.0.try_claim(&name)).await? {
                return Ok(RunLog::new(self.clone(), log, claim.into()));
            }
            if cancel.is_cancelled() {
                break;
            }
            tokio::time::sleep(pause).await;
        }
        Err(Error::Busy(run.into()))
    }
}

pub(crate) fn log_of(run: &str) -> String {
    format!("{RUNS}{run}")
}
