//! A log of records in Temporal's history. This is a stored format.
//!
//! A log is a chain of *volumes*. Each is a workflow whose start is put off, so that it needs no worker and stays
//! open, out of reach of the namespace's retention. Its signals are encrypted *pieces*, which Temporal puts in one
//! order. A batch of records names its position in the log, and counts only if it is the first to do so. A writer
//! reads on to learn whether it was, which is what stops a worker that has been replaced.

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_common::protos::temporal::api::common::v1::{Memo, WorkflowExecution};
use temporalio_common::protos::temporal::api::enums::v1::WorkflowIdConflictPolicy;
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_common::protos::temporal::api::workflowservice::v1::StartWorkflowExecutionRequest;

use crate::Keys;
use crate::keys::{damaged, invalid};
use crate::server::{TemporalServer, found, latest, new_id, proto_payload};

pub(crate) const ENCRYPTED: &str = "binary/encrypted";
/// The workflow type of volumes, and their task queue, which nothing serves.
const KIND: &str = "bactrian-log";
const REMOVED: &str = "removed by Bactrian";
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
/// Temporal warns at 512 kB in a payload, and at 10 MB or 10,240 events in a history.
const PIECE_BYTES: usize = 500_000;
const VOLUME_BYTES: usize = 8_000_000;
const VOLUME_EVENTS: i64 = 2000;

/// The first line of a piece. The rest is a part of a batch, in which each record follows its length in 8 bytes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum PieceHeader {
    Part {
        batch: String,
        writer: String,
        position: u64,
        index: usize,
        count: usize,
    },
    /// The log goes on in this volume. Later pieces of the present one do not count.
    Next {
        workflow_id: String,
        run_id: String,
    },
}

/// One log, as far as it has been read.
pub(crate) struct HistoryLog {
    server: TemporalServer,
    keys: Keys,
    id: String,
    /// Goes on its first volume, if this makes that.
    pub memo: Option<Memo>,
    /// How long the volumes that this makes stay open.
    pub life: Duration,
    /// The records that were read. They can be taken away.
    pub records: Vec<String>,
    /// Who has added to it.
    pub writers: HashSet<String>,
    length: u64,
    /// The batches that were read whole and count, since the last append began.
    accepted: HashSet<String>,
    unfinished: HashMap<String, Vec<Vec<u8>>>,
    volumes: Vec<WorkflowExecution>,
    /// The events and bytes that were read of the last volume.
    seen: (i64, usize),
}

impl HistoryLog {
    /// Reads a log, which is empty if it does not exist.
    pub async fn read(server: &TemporalServer, keys: &Keys, id: &str) -> io::Result<Self> {
        let (memo, records, writers, length, accepted, unfinished, volumes, seen) = Default::default();
        let (server, keys, id, life) = (server.clone(), keys.clone(), id.into(), CENTURY);
        let mut log =
            Self { server, keys, id, memo, life, records, writers, length, accepted, unfinished, volumes, seen };
        let events = found(log.server.events(&latest(&log.id), 0).await)?.unwrap_or_default();
        let attributes = |event: Option<&HistoryEvent>| event.and_then(|event| event.attributes.clone());
        match (attributes(events.first()), attributes(events.last())) {
            (None, _) => {}
            (_, Some(Attributes::WorkflowExecutionTerminatedEventAttributes(end))) if end.reason == REMOVED => {}
            (Some(Attributes::WorkflowExecutionStartedEventAttributes(start)), _) => {
                log.enter(WorkflowExecution { workflow_id: log.id.clone(), run_id: start.original_execution_run_id });
                if log.take_in(events)? {
                    log.read_on().await?;
                }
            }
            (Some(_), _) => return Err(damaged()),
        }
        Ok(log)
    }

    /// Adds all of `records`, or none. Fails with `AlreadyExists` unless `position` is the log's length.
    pub async fn append(&mut self, writer: &str, position: u64, records: &[String]) -> io::Result<()> {
        let mut body = Vec::new();
        for record in records {
            body.extend_from_slice(&(record.len() as u64).to_be_bytes());
            body.extend_from_slice(record.as_bytes());
        }
        // A batch is lost, with the position still free, only if another writer has begun a new volume meanwhile.
        while position == self.length && !records.is_empty() {
            let (batch, count) = (new_id(), body.len().div_ceil(PIECE_BYTES));
            self.accepted.clear();
            for (index, part) in body.chunks(PIECE_BYTES).enumerate() {
                self.make_room().await?;
                self.write(
                    &PieceHeader::Part { batch: batch.clone(), writer: writer.into(), position, index, count },
                    part,
                )
                .await?;
            }
            if self.accepted.contains(&batch) {
                return Ok(());
            }
        }
        if position == self.length {
            return Ok(());
        }
        Err(io::Error::new(io::ErrorKind::AlreadyExists, format!("another process has added to {}", self.id)))
    }

    /// The log is gone once its first volume is, so it is never left cut short.
    pub async fn remove(self) -> io::Result<()> {
        for volume in &self.volumes {
            self.server.delete(volume, REMOVED).await?;
        }
        Ok(())
    }

    async fn make_room(&mut self) -> io::Result<()> {
        if self.volumes.is_empty() {
            let first = self.start(&self.id, self.memo.clone()).await?;
            self.enter(first);
        } else if self.seen.0 >= VOLUME_EVENTS || self.seen.1 >= VOLUME_BYTES {
            let id = format!("bactrian/volume/{}", new_id());
            let WorkflowExecution { workflow_id, run_id } = self.start(&id, None).await?;
            self.write(&PieceHeader::Next { workflow_id, run_id }, &[]).await?;
        }
        Ok(())
    }

    async fn start(&self, id: &str, memo: Option<Memo>) -> io::Result<WorkflowExecution> {
        let request = StartWorkflowExecutionRequest {
            workflow_id_conflict_policy: WorkflowIdConflictPolicy::UseExisting.into(),
            workflow_start_delay: self.life.try_into().ok(),
            // This counts from the end of the delay.
            workflow_run_timeout: Duration::from_secs(1).try_into().ok(),
            memo,
            ..Default::default()
        };
        self.server.start(id, KIND, KIND, request).await
    }

    async fn write(&mut self, head: &PieceHeader, part: &[u8]) -> io::Result<()> {
        let piece = [serde_json::to_string(head)?.as_bytes(), b"\n", part].concat();
        let sealed = self.keys.seal(&self.place()?, piece)?;
        found(self.server.signal(self.volume()?, "piece", proto_payload(ENCRYPTED, sealed)).await)?
            .ok_or_else(|| self.lost())?;
        self.read_on().await
    }

    async fn read_on(&mut self) -> io::Result<()> {
        loop {
            let events = found(self.server.events(self.volume()?, self.seen.0).await)?;
            if !self.take_in(events.ok_or_else(|| self.lost())?)? {
                return Ok(());
            }
        }
    }

    /// Gives whether the log goes on in another volume.
    fn take_in(&mut self, events: Vec<HistoryEvent>) -> io::Result<bool> {
        for event in events {
            if event.event_id != self.seen.0 + 1 {
                return Err(damaged());
            }
            self.seen.0 = event.event_id;
            let signal = match event.attributes {
                Some(Attributes::WorkflowExecutionSignaledEventAttributes(signal)) => signal,
                Some(
                    Attributes::WorkflowExecutionTerminatedEventAttributes(_)
                    | Attributes::WorkflowExecutionTimedOutEventAttributes(_),
                ) => return Err(self.lost()),
                _ => continue,
            };
            let sealed = signal.input.and_then(|mut input| input.payloads.pop()).ok_or_else(damaged)?.data;
            self.seen.1 += sealed.len();
            let piece = self.keys.open(&self.place()?, &sealed)?;
            let (head, part) = piece.split_at(piece.iter().position(|byte| *byte == b'\n').ok_or_else(damaged)? + 1);
            match serde_json::from_slice(head).map_err(|_| damaged())? {
                PieceHeader::Next { workflow_id, run_id } => {
                    self.enter(WorkflowExecution { workflow_id, run_id });
                    return Ok(true);
                }
                PieceHeader::Part { batch, writer, position, index, count } => {
                    let mut parts = self.unfinished.remove(&batch).unwrap_or_default();
                    parts.extend((index == parts.len()).then(|| part.to_vec()));
                    if parts.len() < count {
                        self.unfinished.insert(batch, parts);
                    } else if position == self.length {
                        self.accept(&parts.concat()).ok_or_else(damaged)?;
                        self.accepted.insert(batch);
                        self.writers.insert(writer);
                    }
                }
            }
        }
        Ok(false)
    }

    fn accept(&mut self, mut body: &[u8]) -> Option<()> {
        while let Some((length, rest)) = body.split_first_chunk() {
            let record;
            (record, body) = rest.split_at_checked(u64::from_be_bytes(*length).try_into().ok()?)?;
            self.records.push(str::from_utf8(record).ok()?.into());
            self.length += 1;
        }
        Some(())
    }

    fn enter(&mut self, volume: WorkflowExecution) {
        self.volumes.push(volume);
        self.seen = (0, 0);
    }

    fn volume(&self) -> io::Result<&WorkflowExecution> {
        self.volumes.last().ok_or_else(damaged)
    }

    /// A piece opens in no other log, not even a later one of the same name.
    fn place(&self) -> io::Result<String> {
        Ok(format!("log {} {}", self.id, self.volume()?.run_id))
    }

    fn lost(&self) -> io::Error {
        invalid(format!(
            "a workflow that holds {0} was ended or deleted in Temporal; restore Temporal's database, or give up what it \
             held with `temporal workflow delete --workflow-id {0}`",
            self.id
        ))
    }
}
