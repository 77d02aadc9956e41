//! Where runs are kept, so that they can be resumed and audited.

mod aside;
mod audit;
mod entry;
mod layers;
mod page;
mod plans;
mod record;
mod sqlite;
mod storage;
mod stores;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

pub(crate) use self::aside::{Aside, Denial, Trail};
pub use self::audit::{Audit, Call, Fact, Record, Returned, Summary, Tokens};
pub(crate) use self::entry::{Cost, Draft, Ending, Entry, Key, Question, Recorded, Stamped, Why};
pub use self::layers::{Layer, LayerUse};
pub use self::plans::KeptPlan;
pub use self::storage::{Memory, Storage};
use crate::Error;

const RUNS: &str = "run/";
/// How long to wait for a run that is being worked on elsewhere.
const PATIENCE: Duration = Duration::from_secs(30);

/// Every run's requests, results and decisions, and the labels of stores. It holds private data.
#[derive(Clone)]
pub struct Journal(Arc<dyn Storage>);

impl Journal {
    /// Opens or creates a SQLite file that only its owner can read. Several processes can share it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::new(sqlite::Sqlite::open(path.as_ref())?))
    }

    /// Opens `journal.sqlite` in [`home`].
    pub fn open_default() -> Result<Self, Error> {
        Self::open(home()?.join("journal.sqlite"))
    }

    /// A journal that is gone when its last clone is dropped.
    pub fn in_memory() -> Self {
        Self::new(Memory::default())
    }

    /// A journal in a storage of your own.
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self(Arc::new(storage))
    }

    /// Deletes a run, and with it the memory that its effects happened. The labels of stores stay.
    pub fn remove(&self, run: &str) -> Result<(), Error> {
        let log = log_of(run);
        let _claim = self.0.try_claim(&log)?.ok_or_else(|| Error::Busy(run.into()))?;
        if !self.0.logs(&log)?.contains(&log) {
            return Err(Error::unknown_run(run));
        }
        Ok(self.0.remove(&log)?)
    }

    pub(crate) fn entries(&self, run: &str) -> io::Result<Vec<Stamped>> {
        let log = log_of(run);
        record::decode(&log, self.0.read(&log)?)
    }

    /// Waits for the sole right to add to a run, and reads what it has so far.
    pub(crate) async fn claim(&self, run: &str) -> Result<(Writer, Vec<Stamped>), Error> {
        let (log, pause) = (log_of(run), Duration::from_millis(25));
        for _ in 0..PATIENCE.as_millis() / pause.as_millis() {
            if let Some(claim) = self.0.try_claim(&log)? {
                let entries = self.entries(run)?;
                return Ok((
                    Writer { journal: self.clone(), log, position: entries.len() as u64, _claim: claim },
                    entries,
                ));
            }
            tokio::time::sleep(pause).await;
        }
        Err(Error::Busy(run.into()))
    }
}

/// The sole right to add to one run.
pub(crate) struct Writer {
    journal: Journal,
    log: String,
    position: u64,
    _claim: Box<dyn Send + Sync>,
}

impl Writer {
    pub fn write(&mut self, entry: Entry, aside: Option<Aside>) -> io::Result<Stamped> {
        // Losing any other entry to a power cut costs at most a repeated read or question.
        let durable = matches!(entry, Entry::Sent { effect: true, .. });
        let stamped = Stamped { at: Timestamp::now(), entry, aside };
        let record = record::encode(&self.log, self.position, &stamped)?;
        self.journal.0.append(&self.log, self.position, &record, durable)?;
        self.position += 1;
        Ok(stamped)
    }
}

fn log_of(run: &str) -> String {
    format!("{RUNS}{run}")
}

/// The folder for journals and consent: `$BACTRIAN_HOME`, or else Bactrian's in the platform's data folder.
pub fn home() -> Result<PathBuf, Error> {
    let named = std::env::var_os("BACTRIAN_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(directories::ProjectDirs::from("", "", "bactrian")?.data_local_dir().into())).ok_or_else(
        || Error::Setup("this user has no home folder; set BACTRIAN_HOME to a folder for Bactrian's data".into()),
    )
}
