//! Starting each job once, and finding out later where it stands.
//!
//! A job is one run of a plan. Its id is a secret of the caller that started it, and its run's name is a hash of that id. So
//! the id opens this run and no other, even after a restart, and a run's name opens nothing.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bactrian::{Agent, Cancel, Error, Plan, RunOptions, Status};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep, timeout_at};

use crate::plans::is_tool_name;
use crate::reply::{JobStatus, Reply};

/// The most jobs that run or wait for the user. A caller could otherwise bury the inbox.
const MOST_OPEN: usize = 200;
/// How often the journal is asked about a job that another process is working on.
const POLL: Duration = Duration::from_millis(250);

const UNKNOWN: &str = "There is no such job. Give the `job` of an earlier reply, whole.";
const BROKEN: &str = "Bactrian cannot work on this job now. The user can find out why with `bactrian doctor`.";

/// A digest of a tool's name and its arguments.
type CallKey = [u8; 32];

pub struct Jobs {
    agent: Agent,
    /// The folder of plans. An id means nothing to the server of another.
    folder: PathBuf,
    /// The jobs whose end the caller has not been told.
    untold: Mutex<HashMap<CallKey, Job>>,
}

#[derive(Clone)]
pub struct Job {
    pub id: String,
    pub cancel: Cancel,
    /// This process's work on it, to its end or its first pause. An error is for the caller.
    work: Shared<BoxFuture<'static, Result<(), String>>>,
}

impl Jobs {
    pub fn new(agent: Agent, folder: PathBuf) -> Self {
        Self { agent, folder, untold: Mutex::default() }
    }

    /// Starts a job. Until the caller has been told its end, the same call is a retry and gets the same job.
    pub async fn start(&self, tool: &str, plan: &Plan, inputs: Vec<(String, String)>) -> Result<Job, String> {
        let key = digest([tool].into_iter().chain(inputs.iter().map(|(_, text)| &**text)).map(str::as_bytes));
        self.make_room().await;
        let mut untold = self.untold();
        let (id, before) = match untold.get(&key) {
            Some(job) if !job.cancel.is_cancelled() => return Ok(job.clone()),
            // The caller cancelled it, and now wants it after all. Under its old name it repeats nothing.
            Some(job) => (job.id.clone(), Some(job.work.clone())),
            None if untold.len() >= MOST_OPEN => {
                return Err(format!(
                    "{MOST_OPEN} jobs are running or waiting for the user. Try again when one has ended."
                ));
            }
            None => (format!("{tool}.{}", hex::encode(rand::random::<[u8; 16]>())), None),
        };
        let (agent, plan, cancel) = (self.agent.clone(), plan.with_inputs(inputs), Cancel::new());
        let options = RunOptions::new().name(self.run_of(&id)?).cancel_with(&cancel);
        let work = tokio::spawn(async move {
            join_all(before).await;
            agent.execute_with(&plan, options).await.map(drop).map_err(for_caller)
        });
        let work = work.map(|ended| ended.unwrap_or_else(|_| Err(BROKEN.into())));
        let job = Job { id, cancel, work: work.boxed().shared() };
        untold.insert(key, job.clone());
        Ok(job)
    }

    /// Where a job stands, once it has stopped running or `wait` is over. This never makes a run go on.
    pub async fn reply(&self, id: &str, wait: Duration) -> Result<Reply, String> {
        let (run, deadline) = (self.run_of(id)?, Instant::now() + wait);
        let work = self.untold().values().find(|job| job.id == id).map(|job| job.work.clone());
        if let Some(work) = work {
            match timeout_at(deadline, work).await {
                Err(_) => return Ok(Reply::new(JobStatus::Running, id, &run)),
                // A run that has begun may have sent something, so the caller must get its id.
                Ok(Err(problem)) if matches!(self.status(&run).await, Err(Error::Unknown(_))) => {
                    self.forget(id);
                    return Err(problem);
                }
                Ok(_) => {}
            }
        }
        let reply = loop {
            match self.status(&run).await {
                Ok(Status::Done) => break Reply::ended(id, &self.agent.resume(&run, []).await.map_err(for_caller)?),
                Ok(status) => break Reply::new(JobStatus::of(status), id, &run),
                Err(Error::Busy(_)) if Instant::now() < deadline => sleep(POLL).await,
                Err(Error::Busy(_)) => break Reply::new(JobStatus::Running, id, &run),
                Err(error) => {
                    if matches!(error, Error::Unknown(_)) {
                        self.forget(id);
                    }
                    return Err(for_caller(error));
                }
            }
        };
        if !reply.is_open() {
            self.forget(id);
        }
        Ok(reply)
    }

    /// Cancels the jobs that are running, and waits until they have stopped.
    pub async fn stop(&self) {
        let jobs: Vec<_> = self.untold().values().cloned().collect();
        jobs.iter().for_each(|job| job.cancel.cancel());
        join_all(jobs.into_iter().map(|job| job.work)).await;
    }

    /// At the limit, forgets the jobs that have ended untold. Their ids still work.
    async fn make_room(&self) {
        if self.untold().len() < MOST_OPEN {
            return;
        }
        let jobs: Vec<_> = self.untold().values().cloned().collect();
        for job in jobs {
            let (Some(_), Ok(run)) = (job.work.now_or_never(), self.run_of(&job.id)) else { continue };
            if !matches!(self.status(&run).await, Ok(Status::NeedsApproval) | Err(Error::Busy(_))) {
                self.forget(&job.id);
            }
        }
    }

    async fn status(&self, run: &str) -> Result<Status, Error> {
        let (journal, run) = (self.agent.journal().clone(), run.to_owned());
        tokio::task::spawn_blocking(move || journal.status(&run)).await.map_err(std::io::Error::from)?
    }

    fn run_of(&self, id: &str) -> Result<String, String> {
        let (tool, _) = id.split_once('.').filter(|(tool, _)| is_tool_name(tool)).ok_or(UNKNOWN)?;
        let hash = digest([self.folder.as_os_str().as_encoded_bytes(), id.as_bytes()]);
        Ok(format!("mcp.{tool}.{}", hex::encode(hash.split_at(12).0)))
    }

    fn forget(&self, id: &str) {
        self.untold().retain(|_, job| job.id != id);
    }

    fn untold(&self) -> MutexGuard<'_, HashMap<CallKey, Job>> {
        self.untold.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 32] {
    parts.into_iter().fold(Sha256::new(), |hash, part| hash.chain_update(Sha256::digest(part))).finalize().into()
}

/// No error's own text goes to the caller.
fn for_caller(error: Error) -> String {
    match error {
        Error::Unknown(_) => UNKNOWN.into(),
        Error::Input(_) => "An argument is larger than Bactrian's limit `value_bytes`. Send less.".into(),
        error => {
            tracing::error!(%error, "a job could not be worked on");
            BROKEN.into()
        }
    }
}
