//! What a journal is kept in.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Named logs of text records. Implement it to keep a [`Journal`](super::Journal) in a database of your own.
///
/// Its methods may block. A run calls them on Tokio's blocking threads, at most 8 at once for one journal.
pub trait Storage: Send + Sync {
    /// A log's records, in order. A log that does not exist has none. A damaged one is [`io::ErrorKind::InvalidData`].
    fn read(&self, log: &str) -> io::Result<Vec<String>>;

    /// The same, from record number `position` on. Each request of a conversation reads its log so.
    fn read_from(&self, log: &str, position: u64) -> io::Result<Vec<String>> {
        Ok(self.read(log)?.into_iter().skip(position.try_into().unwrap_or(usize::MAX)).collect())
    }

    /// Adds a log's record number `position`, counted from 0. If there is one already, this must change nothing and
    /// fail with [`io::ErrorKind::AlreadyExists`]: that is what keeps two processes from sending one effect.
    ///
    /// With `durable`, this record and all that were added before it must outlast a loss of power.
    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()>;

    /// Adds records in order from `position`, like [`append`](Self::append). A failure may leave the first of them.
    fn append_all(&self, log: &str, position: u64, records: &[String], durable: bool) -> io::Result<()> {
        (position..).zip(records).try_for_each(|(position, record)| self.append(log, position, record, durable))
    }

    /// Like [`append_all`](Self::append_all) with no `durable`, if that takes no waiting for a disk, a lock or a network.
    /// Otherwise it adds nothing, and gives `false`. A run tries this first, on its own thread, since handing a commit
    /// to another thread can cost more than the commit.
    fn try_append_all(&self, _log: &str, _position: u64, _records: &[String]) -> io::Result<bool> {
        Ok(false)
    }

    /// Whether no method ever waits, so that a run may call all of them on its own thread.
    fn never_waits(&self) -> bool {
        false
    }

    /// The names of the logs that start with `prefix`.
    fn logs(&self, prefix: &str) -> io::Result<Vec<String>>;

    /// Deletes a log.
    fn remove(&self, log: &str) -> io::Result<()>;

    /// Gives the space of deleted logs back to the system. It is called after runs are deleted.
    fn reclaim(&self) -> io::Result<()> {
        Ok(())
    }

    /// Claims a log until the result is dropped or the process ends. Gives `None` if it is claimed already.
    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>>;
}

/// Logs in memory. Clones share them.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<Logs>>);

#[derive(Default)]
struct Logs {
    records: BTreeMap<String, Vec<String>>,
    claimed: HashSet<String>,
}

struct Claim(Memory, String);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.lock().claimed.remove(&self.1);
    }
}

impl Memory {
    fn lock(&self) -> MutexGuard<'_, Logs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage for Memory {
    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        self.read_from(log, 0)
    }

    fn read_from(&self, log: &str, position: u64) -> io::Result<Vec<String>> {
        let start = position.try_into().unwrap_or(usize::MAX);
        Ok(self.lock().records.get(log).and_then(|records| records.get(start..)).unwrap_or_default().to_vec())
    }

    fn append(&self, log: &str, position: u64, record: &str, _: bool) -> io::Result<()> {
        let mut logs = self.lock();
        let records = logs.records.entry(log.into()).or_default();
        if position != records.len() as u64 {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        records.push(record.into());
        Ok(())
    }

    fn never_waits(&self) -> bool {
        true
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        Ok(self.lock().records.keys().filter(|log| log.starts_with(prefix)).cloned().collect())
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.lock().records.remove(log);
        Ok(())
    }

    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        let is_free = self.lock().claimed.insert(log.into());
        Ok(is_free.then(|| Box::new(Claim(self.clone(), log.into())) as _))
    }
}
