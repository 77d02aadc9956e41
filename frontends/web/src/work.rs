//! The runs that this process is working on. Work goes on when the client that asked for it has gone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use bactrian::{Cancel, EventKind, Outcome, RunEvent, RunOptions};
use indexmap::IndexMap;
use serde_json::json;
use tokio::sync::Notify;

use crate::error::ApiError;
use crate::events::Events;
use crate::limits;

/// For how many runs the remarks of their last work are kept.
const MOST_REMARKS: usize = 1000;

#[derive(Default)]
pub struct Work {
    pub events: Events,
    runs: Mutex<Runs>,
}

#[derive(Default)]
struct Runs {
    claimed: HashMap<String, Claimed>,
    remarks: IndexMap<String, Remarks>,
    is_closed: bool,
}

#[derive(Default)]
struct Claimed {
    cancel: Cancel,
    /// `None` until the run has taken the request or the answers.
    progress: Option<Progress>,
    /// The questions and the end. They are told once the run is free, so that a client can answer at once.
    last_events: Vec<RunEvent>,
}

/// What a run is doing now.
#[derive(Clone, Default)]
pub struct Progress {
    pub activity: Option<String>,
    pub line: Option<u32>,
}

/// What the user should hear of a run's last work, and its journal does not hold.
#[derive(Clone, Default)]
pub struct Remarks {
    pub problem: Option<String>,
    pub notices: Vec<String>,
}

/// The sole right, within this process, to work on a run.
pub struct Claim {
    work: Arc<Work>,
    run: String,
    cancel: Cancel,
}

impl Work {
    pub fn claim(self: &Arc<Self>, run: &str) -> Result<Claim, ApiError> {
        let mut runs = self.runs();
        if runs.is_closed {
            return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping"));
        }
        if runs.claimed.contains_key(run) {
            return Err(ApiError::conflict("the run is at work; wait until it stops, or cancel it"));
        }
        if runs.claimed.len() >= limits::RUNS_AT_WORK {
            let why = format!("{} runs are at work, which is the limit; wait for one to end", limits::RUNS_AT_WORK);
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, why));
        }
        let cancel = runs.claimed.entry(run.into()).or_default().cancel.clone();
        Ok(Claim { work: self.clone(), run: run.into(), cancel })
    }

    /// `None` unless the run is at work here.
    pub fn progress(&self, run: &str) -> Option<Progress> {
        self.runs().claimed.get(run)?.progress.clone()
    }

    pub fn remarks(&self, run: &str) -> Remarks {
        self.runs().remarks.get(run).cloned().unwrap_or_default()
    }

    /// Tells whether the run was at work here.
    pub fn cancel(&self, run: &str) -> bool {
        self.runs().claimed.get(run).map(|claimed| claimed.cancel.cancel()).is_some()
    }

    /// Takes no more work, cancels what there is, and waits until it has stopped.
    pub async fn close(&self) {
        self.runs().is_closed = true;
        self.runs().claimed.values().for_each(|claimed| claimed.cancel.cancel());
        while !self.runs().claimed.is_empty() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    fn note(&self, event: RunEvent) {
        let mut runs = self.runs();
        let Some(claimed) = runs.claimed.get_mut(&event.run) else { return };
        let doing = |activity: String, line| Some(Progress { activity: Some(activity), line });
        match &event.kind {
            EventKind::Question { .. } | EventKind::Ended { .. } => return claimed.last_events.push(event),
            EventKind::Started | EventKind::Plan { .. } => claimed.progress = Some(Progress::default()),
            EventKind::Planning { .. } => claimed.progress = doing("Writing the plan".into(), None),
            EventKind::Call { tool, line, .. } => claimed.progress = doing(format!("Calling {tool}"), Some(*line)),
            EventKind::Extracting { line, .. } => {
                claimed.progress = doing("A model with no tools is reading the data".into(), Some(*line));
            }
            _ => {}
        }
        drop(runs);
        self.events.publish(&event.run, &event);
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim {
    /// Has `job` work on the run. With `waits` this gives the outcome. Otherwise it gives `None` as soon as the run has
    /// taken the job, so a request that does not fit is still an error.
    pub async fn start<F>(
        self,
        options: RunOptions,
        waits: bool,
        job: impl FnOnce(RunOptions) -> F,
    ) -> Result<Option<Outcome>, ApiError>
    where
        F: Future<Output = Result<Outcome, bactrian::Error>> + Send + 'static,
    {
        let (work, taken) = (self.work.clone(), Arc::new(Notify::new()));
        let tell = taken.clone();
        let job = job(options.cancel_with(&self.cancel).on_event(move |event| {
            work.note(event);
            tell.notify_one();
        }));
        let task = tokio::spawn(async move {
            let outcome = job.await.map_err(ApiError::of_work);
            self.finish(&outcome);
            outcome
        });
        tokio::select! {
            biased;
            () = taken.notified(), if !waits => Ok(None),
            outcome = task => Ok(Some(outcome.map_err(ApiError::failed)??).filter(|_| waits)),
        }
    }

    fn finish(self, outcome: &Result<Outcome, ApiError>) {
        let (work, run) = (self.work.clone(), self.run.clone());
        // The caller alone hears of a job that the run did not take.
        if work.progress(&run).is_none() {
            return;
        }
        let remarks = match outcome {
            Ok(outcome) => Remarks { problem: None, notices: notices_of(outcome) },
            Err(error) => Remarks { problem: Some(error.message.clone()), notices: Vec::new() },
        };
        let mut runs = work.runs();
        runs.remarks.shift_remove(&run);
        if remarks.problem.is_some() || !remarks.notices.is_empty() {
            runs.remarks.insert(run.clone(), remarks);
        }
        if runs.remarks.len() > MOST_REMARKS {
            runs.remarks.shift_remove_index(0);
        }
        drop((runs, self));
        if let Err(error) = outcome {
            work.events.publish(&run, &json!({ "run": run, "type": "error", "error": error.message }));
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // The lock is held, so that no event of the run's next work comes before these.
        let mut runs = self.work.runs();
        let Some(Claimed { progress: Some(_), last_events, .. }) = runs.claimed.remove(&self.run) else { return };
        last_events.iter().for_each(|event| self.work.events.publish(&self.run, event));
        self.work.events.changed(&self.run);
    }
}

/// The page shows an answer with its links whole, so the notices about breaking them do not apply.
fn notices_of(outcome: &Outcome) -> Vec<String> {
    let for_terminal = outcome.terminal_notices();
    outcome.notices().iter().filter(|notice| for_terminal.contains(&notice.as_str())).cloned().collect()
}
