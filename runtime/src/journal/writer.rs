//! Adding to one run's log.

use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use super::{Aside, Entry, Stamped, Storage, record};

/// The sole right to add to one run. For an agent that keeps no runs, it only stamps each entry.
#[derive(Default)]
pub(crate) struct Writer(Option<Log>);

struct Log {
    storage: Arc<dyn Storage>,
    name: String,
    /// How many records the storage has.
    saved: u64,
    unsaved: Vec<String>,
    _claim: Box<dyn Send + Sync>,
}

impl Writer {
    pub(super) fn new(storage: Arc<dyn Storage>, name: String, claim: Box<dyn Send + Sync>) -> Self {
        Self(Some(Log { storage, name, saved: 0, unsaved: Vec::new(), _claim: claim }))
    }

    /// Shows `note` the run's entries from this position on, without their asides. The next one is written after them.
    pub fn replay(&mut self, from: u64, mut note: impl FnMut(Timestamp, Entry)) -> io::Result<()> {
        #[derive(Deserialize)]
        struct Bare {
            at: Timestamp,
            entry: Entry,
        }
        let Some(log) = &mut self.0 else { return Ok(()) };
        let records = log.storage.read_from(&log.name, from)?;
        log.saved = from + records.len() as u64;
        record::decode_each(&log.name, from, records)
            .try_for_each(|bare| bare.map(|Bare { at, entry }| note(at, entry)))
    }

    /// Whether what is written is kept.
    pub fn keeps(&self) -> bool {
        self.0.is_some()
    }

    /// Saves an entry, after all that came before it.
    pub fn write(&mut self, entry: Entry, aside: Option<Aside>) -> io::Result<Stamped> {
        // Losing any other entry to a power cut costs at most a repeated read or question.
        let durable = matches!(entry, Entry::Sent { effect: true, .. });
        let stamped = self.write_soon(entry, aside)?;
        self.commit(durable)?;
        Ok(stamped)
    }

    /// Leaves an entry to be saved with the next one, or by [`save`](Self::save). One commit costs more than a call.
    pub fn write_soon(&mut self, entry: Entry, aside: Option<Aside>) -> io::Result<Stamped> {
        let stamped = Stamped { at: Timestamp::now(), entry, aside };
        if let Some(Log { name, saved, unsaved, .. }) = &mut self.0 {
            unsaved.push(record::encode(name, *saved + unsaved.len() as u64, &stamped)?);
        }
        Ok(stamped)
    }

    pub fn save(&mut self) -> io::Result<()> {
        self.commit(false)
    }

    fn commit(&mut self, durable: bool) -> io::Result<()> {
        let Some(log) = self.0.as_mut().filter(|log| !log.unsaved.is_empty()) else { return Ok(()) };
        let records = std::mem::take(&mut log.unsaved);
        log.storage.append_all(&log.name, log.saved, &records, durable)?;
        log.saved += records.len() as u64;
        Ok(())
    }
}
