//! The journal of one attempt at a run. Its records go to Temporal in batches, behind the run's back, and the run waits
//! only for the record that comes before an effect. The labels of stores are written at once.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use bactrian::journal::Storage;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use crate::Temporal;
use crate::background::wait;
use crate::log::HistoryLog;

/// How long a record waits for others to go with it.
const LINGER: Duration = Duration::from_millis(100);
/// How far the run may be ahead of Temporal.
const MOST_BYTES_AHEAD: usize = 8 << 20;

#[derive(Clone)]
pub(crate) struct BufferedJournal(Arc<JournalBuffer>);

struct JournalBuffer {
    temporal: Temporal,
    name: String,
    messages: mpsc::UnboundedSender<WriterMessage>,
    writer: JoinHandle<()>,
    /// Why the writer has stopped.
    failure: Arc<OnceLock<io::Error>>,
    state: Mutex<BufferState>,
}

#[derive(Default)]
struct BufferState {
    /// What the log had at first, until the run has read it.
    earlier: Option<Vec<String>>,
    length: u64,
    bytes_ahead: usize,
    last_effect: Option<Instant>,
    is_closing: bool,
}

enum WriterMessage {
    Record(String),
    /// Someone waits until all the records before this are stored.
    Flush(oneshot::Sender<()>),
}

impl BufferedJournal {
    /// `job_id` marks what it writes.
    pub fn new(temporal: Temporal, name: String, mut log: HistoryLog, job_id: String) -> Self {
        let earlier = std::mem::take(&mut log.records);
        let (length, (messages, receiver)) = (earlier.len() as u64, mpsc::unbounded_channel());
        let failure = Arc::default();
        let writer = tokio::spawn(write(log, job_id, length, receiver, Arc::clone(&failure)));
        let state = Mutex::new(BufferState { earlier: Some(earlier), length, ..BufferState::default() });
        Self(Arc::new(JournalBuffer { temporal, name, messages, writer, failure, state }))
    }

    pub async fn flush(&self) -> io::Result<()> {
        let (sender, receiver) = oneshot::channel();
        // Should the writer have stopped, the sender is dropped.
        let _ = self.0.messages.send(WriterMessage::Flush(sender));
        receiver.await.map_err(|_| self.failure())
    }

    /// Lets no further effect leave, and gives the time when the last one did.
    pub fn close(&self) -> Option<Instant> {
        let mut state = self.state();
        state.is_closing = true;
        state.last_effect
    }

    fn state(&self) -> MutexGuard<'_, BufferState> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It keeps its kind, since a run whose log was removed must not be tried again: it would start afresh.
    fn failure(&self) -> io::Error {
        let failure = self.0.failure.get();
        failure
            .map_or_else(|| io::ErrorKind::BrokenPipe.into(), |error| io::Error::new(error.kind(), error.to_string()))
    }

    fn add(&self, position: u64, records: &[String], durable: bool) -> io::Result<()> {
        let mut state = self.state();
        if position != state.length {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        // The last record says that an effect is sent. Those before it are kept, since one may be an effect's result.
        let is_refused = durable && state.is_closing;
        for record in records.iter().take(records.len().saturating_sub(is_refused.into())) {
            self.0.messages.send(WriterMessage::Record(record.clone())).map_err(|_| self.failure())?;
            state.length += 1;
            state.bytes_ahead += record.len();
        }
        if is_refused {
            return Err(io::Error::other("the worker is stopping"));
        }
        if durable {
            state.last_effect = Some(Instant::now());
        } else if state.bytes_ahead < MOST_BYTES_AHEAD {
            return Ok(());
        }
        state.bytes_ahead = 0;
        drop(state);
        let journal = self.clone();
        wait(async move { journal.flush().await })
    }
}

/// Stops at the first failure, after which nothing more can be added.
async fn write(
    mut log: HistoryLog,
    job_id: String,
    mut position: u64,
    mut messages: mpsc::UnboundedReceiver<WriterMessage>,
    failure: Arc<OnceLock<io::Error>>,
) {
    while let Some(first) = messages.recv().await {
        let (mut next, mut records, deadline) = (Some(first), Vec::new(), Instant::now() + LINGER);
        while let Some(WriterMessage::Record(record)) = next {
            records.push(record);
            next = timeout_at(deadline, messages.recv()).await.ok().flatten();
        }
        if let Err(error) = log.append(&job_id, position, &records).await {
            failure.get_or_init(|| error);
            return;
        }
        position += records.len() as u64;
        log.records.clear();
        if let Some(WriterMessage::Flush(waiting)) = next {
            let _ = waiting.send(());
        }
    }
}

impl Drop for JournalBuffer {
    fn drop(&mut self) {
        self.writer.abort();
    }
}

impl Storage for BufferedJournal {
    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        let earlier = if log == self.0.name { self.state().earlier.take() } else { None };
        earlier.map_or_else(|| self.0.temporal.read(log), Ok)
    }

    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()> {
        self.append_all(log, position, &[record.into()], durable)
    }

    fn append_all(&self, log: &str, position: u64, records: &[String], durable: bool) -> io::Result<()> {
        match log == self.0.name {
            true => self.add(position, records, durable),
            false => self.0.temporal.append_all(log, position, records, durable),
        }
    }

    fn try_append_all(&self, log: &str, position: u64, records: &[String]) -> io::Result<bool> {
        let bytes = self.state().bytes_ahead + records.iter().map(String::len).sum::<usize>();
        if log != self.0.name || bytes >= MOST_BYTES_AHEAD {
            return Ok(false);
        }
        self.add(position, records, false).map(|()| true)
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.0.temporal.logs(prefix)
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.0.temporal.remove(log)
    }

    /// The run's workflow is the claim.
    fn try_claim(&self, _: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        Ok(Some(Box::new(())))
    }
}
