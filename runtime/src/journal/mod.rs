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
pub(crate) use self::ledger::{FIRST_PLAN, Ledger, Turn, sorted};
pub(crate) use self::question::{
    Addition, CHANGED_FILE, Choice, Question, REPEATED_EFFECT, UNKNOWN_OUTCOME, rules, stored_reasons,
};
pub use self::storage::{Memory, Storage};
pub(crate) use self::stores::Stores;
pub(crate) use self::writer::{RunLog, Save};
use crate::Error;
pub use crate::home::home;
pub use crate::layer_record::Layer;
pub(crate) use crate::layer_record::Opinion;
pub use crate::report::{
    ArgumentOrigin, Audit, Call, Fact, LayerUse, Pause, Record, Returned, RunIndex, Summary, TextOrigin, Tokens,
};
pub use crate::reuse::kept::KeptPlan;

const RUNS: &str = "run/";
/// How long to wait for a run that is being worked on elsewhere.
const PATIENCE: Duration = Duration::from_secs(30);

/// Every run's requests, results and decisions, and the labels of stores. It holds private data.
#[derive(Clone)]
pub struct Journal(Arc<dyn Storage>, Runs);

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
        Self(Arc::new(Memory::default()), Runs::Dropped)
    }

    /// A journal in a storage of your own.
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self(Arc::new(storage), Runs::Kept)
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

    /// Waits for the sole right to add to a run.
    pub(crate) async fn claim(&self, run: &str) -> Result<RunLog, Error> {
        if self.1 == Runs::Dropped {
            return Ok(RunLog::default());
        }
        let (log, pause) = (log_of(run), Duration::from_millis(25));
        for _ in 0..PATIENCE.as_millis() / pause.as_millis() {
            if let Some(claim) = self.0.try_claim(&log)? {
                return Ok(RunLog::new(self.0.clone(), log, claim));
            }
            tokio::time::sleep(pause).await;
        }
        Err(Error::Busy(run.into()))
    }
}

pub(crate) fn log_of(run: &str) -> String {
    format!("{RUNS}{run}")
}
