//! Adding to one run's log.

use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::{Entry, Ledger, Stamped, Storage, record};

/// The sole right to add to one run, and what its records say. Nothing counts as having happened until it is here.
#[derive(Default)]
pub(crate) struct RunLog {
    pub ledger: Ledger,
    /// `None` for an agent that keeps no runs.
    stored: Option<Stored>,
}

struct Stored {
    storage: Arc<dyn Storage>,
    name: String,
    /// How many records the storage has.
    saved: u64,
    unsaved: Vec<String>,
    _claim: Box<dyn Send + Sync>,
}

/// When an entry goes to the storage.
#[derive(PartialEq)]
pub(crate) enum Save {
    Now,
    /// With the next entry, or on [`RunLog::save`]. One commit costs more than a call.
    Soon,
}

impl RunLog {
    pub(super) fn new(storage: Arc<dyn Storage>, name: String, claim: Box<dyn Send + Sync>) -> Self {
        Self {
            ledger: Ledger::default(),
            stored: Some(Stored { storage, name, saved: 0, unsaved: Vec::new(), _claim: claim }),
        }
    }

    /// Starts from `ledger`, and adds the records that it has not been told of.
    pub fn replay(&mut self, ledger: Ledger) -> io::Result<()> {
        self.ledger = ledger;
        let Some(log) = &mut self.stored else { return Ok(()) };
        let from = self.ledger.records;
        let records = log.storage.read_from(&log.name, from)?;
        log.saved = from + records.len() as u64;
        for stamped in record::decode_each(log.name.clone(), from, records) {
            let Stamped { at, entry, .. }: Stamped = stamped?;
            self.ledger.note(at, entry);
        }
        Ok(())
    }

    /// Whether what is written is kept.
    pub fn keeps(&self) -> bool {
        self.stored.is_some()
    }

    /// Saves an entry, after all that came before it.
    pub fn write(&mut self, entry: Entry) -> io::Result<()> {
        self.write_with(entry, None::<()>, Save::Now)
    }

    pub fn write_with(&mut self, entry: Entry, annotation: Option<impl Serialize>, save: Save) -> io::Result<()> {
        let stamped = Stamped { at: Timestamp::now(), entry, annotation };
        if let Some(Stored { name, saved, unsaved, .. }) = &mut self.stored {
            unsaved.push(record::encode(name, *saved + unsaved.len() as u64, &stamped)?);
        }
        if save == Save::Now {
            // Losing any other entry to a power cut costs at most a repeated read or question.
            self.commit(matches!(
                stamped.entry,
                Entry::Sent { effect: true, .. } | Entry::Sent { grant: Some(_), .. }
            ))?;
        }
        self.ledger.note(stamped.at, stamped.entry);
        Ok(())
    }

    pub fn save(&mut self) -> io::Result<()> {
        self.commit(false)
    }

    fn commit(&mut self, durable: bool) -> io::Result<()> {
        let Some(log) = self.stored.as_mut().filter(|log| !log.unsaved.is_empty()) else { return Ok(()) };
        let records = std::mem::take(&mut log.unsaved);
        log.storage.append_all(&log.name, log.saved, &records, durable)?;
        log.saved += records.len() as u64;
        Ok(())
    }
}
