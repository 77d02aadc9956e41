//! Adding to one run's log.

use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::{Entry, Journal, Ledger, Stamped, record};
use crate::blocking::Task;

const LARGE_BYTES: usize = 1 << 20;

/// The sole right to add to one run, and what its records say. Nothing counts as having happened until it is here.
///
/// Writing an entry never waits. It is stored by the next [`save`](Self::save), which comes before each call is sent,
/// when one [is due](Self::is_due), and before the run waits or ends.
#[derive(Default)]
pub(crate) struct RunLog {
    pub ledger: Ledger,
    /// `None` for an agent that keeps no runs.
    stored: Option<Stored>,
}

struct Stored {
    journal: Journal,
    name: String,
    /// The position of the first unsaved record.
    position: u64,
    unsaved: Vec<String>,
    /// Whether one of them must outlast a loss of power.
    durable: bool,
    /// Whether one of them is large, or is an effect's result.
    is_due: bool,
    /// A commit on another thread. It is kept here, so that a save which is dropped leaves it to the next.
    saving: Option<Task<io::Result<()>>>,
    /// How a commit failed. The ledger is then ahead of the storage, so nothing more may be saved or sent.
    failure: Option<(io::ErrorKind, String)>,
    claim: Arc<dyn Send + Sync>,
}

impl RunLog {
    pub(super) fn new(journal: Journal, name: String, claim: Arc<dyn Send + Sync>) -> Self {
        let stored = Stored {
            journal,
            name,
            position: 0,
            unsaved: Vec::new(),
            durable: false,
            is_due: false,
            saving: None,
            failure: None,
            claim,
        };
        Self { ledger: Ledger::default(), stored: Some(stored) }
    }

    /// Starts from `ledger`, and adds the records that it has not been told of.
    pub async fn replay(&mut self, mut ledger: Ledger) -> io::Result<()> {
        let Some(log) = &mut self.stored else {
            self.ledger = ledger;
            return Ok(());
        };
        let name = log.name.clone();
        let replay = move |journal: &Journal| {
            let from = ledger.records;
            let records = journal.0.read_from(&name, from)?;
            for stamped in record::decode_each(name, from, records) {
                let Stamped { at, entry, .. }: Stamped = stamped?;
                ledger.note(at, entry);
            }
            io::Result::Ok(ledger)
        };
        self.ledger = log.journal.off_thread(replay).await?;
        log.position = self.ledger.records;
        Ok(())
    }

    /// Whether what is written is kept.
    pub fn keeps(&self) -> bool {
        self.stored.is_some()
    }

    pub fn write(&mut self, entry: Entry) -> io::Result<()> {
        self.write_with(entry, None::<()>)
    }

    pub fn write_with(&mut self, entry: Entry, annotation: Option<impl Serialize>) -> io::Result<()> {
        let stamped = Stamped { at: Timestamp::now(), entry, annotation };
        if let Some(Stored { name, position, unsaved, durable, is_due, .. }) = &mut self.stored {
            let record = record::encode(name, *position + unsaved.len() as u64, &stamped)?;
            *is_due |= record.len() > LARGE_BYTES
                || matches!(&stamped.entry, Entry::Answered { key, .. } if self.ledger.attempts(key) > 0);
            unsaved.push(record);
            // Losing any other entry to a power cut costs at most a repeated read or question.
            *durable |= matches!(stamped.entry, Entry::Sent { effect: true, .. } | Entry::Sent { grant: Some(_), .. });
        }
        self.ledger.note(stamped.at, stamped.entry);
        Ok(())
    }

    /// Whether to save before the plan goes on. Losing an effect's result would cost a question, and a large record
    /// should be gone from memory before its values are made. Otherwise one commit costs more than a call.
    pub fn is_due(&self) -> bool {
        self.stored.as_ref().is_some_and(|log| log.is_due)
    }

    /// Ends once all that was written is stored.
    pub async fn save(&mut self) -> io::Result<()> {
        let Some(log) = &mut self.stored else { return Ok(()) };
        while log.failure.is_none() {
            let result = match &mut log.saving {
                Some(saving) => {
                    let result = saving.await;
                    log.saving = None;
                    result
                }
                None if log.unsaved.is_empty() => return Ok(()),
                None => log.start_commit(),
            };
            log.failure = result.as_ref().err().map(|error| (error.kind(), error.to_string()));
            result?;
        }
        log.failure.clone().map_or(Ok(()), |(kind, why)| Err(io::Error::new(kind, why)))
    }

    /// Saves, and gives up the claim, which may touch the disk.
    pub async fn close(&mut self) -> io::Result<()> {
        let saved = self.save().await;
        if let Some(Stored { journal, claim, .. }) = self.stored.take() {
            journal.off_thread(move |_| drop(claim)).await;
        }
        saved
    }
}

impl Stored {
    fn start_commit(&mut self) -> io::Result<()> {
        let (storage, position, count) = (&self.journal.0, self.position, self.unsaved.len() as u64);
        if storage.never_waits() {
            storage.append_all(&self.name, position, &self.unsaved, self.durable)?;
        } else if self.durable || !storage.try_append_all(&self.name, position, &self.unsaved)? {
            let (storage, name, durable) = (storage.clone(), self.name.clone(), self.durable);
            // The claim lasts until the commit has ended, even if the run is dropped.
            let (records, claim) = (std::mem::take(&mut self.unsaved), self.claim.clone());
            self.saving = Some(self.journal.2.spawn(move || {
                let _claim = claim;
                storage.append_all(&name, position, &records, durable)
            }));
        }
        self.unsaved.clear();
        (self.position, self.durable, self.is_due) = (position + count, false, false);
        Ok(())
    }
}
