//! Listing runs, and deleting them.

use std::io::ErrorKind;
use std::time::Duration;

use bactrian_policy::{Inert, inert, visible};
use jiff::Timestamp;
use serde::Serialize;

use super::{Entry, Journal, Ledger, RUNS, Stamped, log_of, record};
use crate::{Action, Error, Status};

/// One run, in brief.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The run's name.
    pub name: String,
    /// Where its last request stands.
    pub status: Status,
    /// Whether resuming it could do more.
    pub can_resume: bool,
    /// When it began.
    pub started: Timestamp,
    /// When something last happened in it.
    pub last: Timestamp,
    /// Its first request, unless it began with a saved plan.
    pub request: Option<Inert>,
    /// Why the run cannot be read, if it is damaged. Its times are then those of the records before the damage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damage: Option<Inert>,
}

impl Journal {
    /// Every run, oldest first. One that cannot be read is listed with its [`damage`](Summary::damage).
    pub fn runs(&self) -> Result<Vec<Summary>, Error> {
        let mut runs = Vec::new();
        for name in self.names()? {
            runs.extend(self.summary(&name)?);
        }
        runs.sort_by_key(|run| run.started);
        Ok(runs)
    }

    /// What a run's last request has sent, skipped and left unknown so far. It is for a run that was cut short, and so
    /// gave no [`Outcome`](crate::Outcome).
    pub fn actions(&self, run: &str) -> Result<Vec<Action>, Error> {
        let (entries, mut ledger): (Vec<Stamped>, _) = (self.entries(run)?, Ledger::default());
        entries.into_iter().for_each(|stamped| ledger.note(stamped.at, stamped.entry));
        if ledger.turns.is_empty() { Err(Error::unknown_run(run)) } else { Ok(ledger.actions()) }
    }

    /// Deletes the runs that ended at least `older_than` ago, and gives their names. One that could go on is kept, and
    /// so is a damaged one, since it may not have ended.
    pub fn prune(&self, older_than: Duration) -> Result<Vec<String>, Error> {
        let Ok(cutoff) = Timestamp::now().checked_sub(older_than) else { return Ok(Vec::new()) };
        let mut pruned = Vec::new();
        for name in self.names()? {
            let log = log_of(&name);
            // A conversation could otherwise take a new turn between the look and the deletion.
            let Some(_claim) = self.0.try_claim(&log)? else { continue };
            let Some(run) = self.summary(&name)? else { continue };
            if run.status != Status::Damaged && !run.can_resume && run.last <= cutoff {
                self.0.remove(&log)?;
                pruned.push(name);
            }
        }
        self.reclaim();
        Ok(pruned)
    }

    /// Deletes a run, and with it the memory that its effects happened. The labels of stores stay.
    pub fn remove(&self, run: &str) -> Result<(), Error> {
        let log = log_of(run);
        let _claim = self.0.try_claim(&log)?.ok_or_else(|| Error::Busy(run.into()))?;
        if !self.0.logs(&log)?.contains(&log) {
            return Err(Error::unknown_run(run));
        }
        self.0.remove(&log)?;
        self.reclaim();
        Ok(())
    }

    /// The runs are gone whether or not this works, and the next deletion tries again.
    fn reclaim(&self) {
        if let Err(error) = self.0.reclaim() {
            tracing::warn!(%error, "the space of deleted runs was not freed; prune again when the disk has room");
        }
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        Ok(self.0.logs(RUNS)?.iter().filter_map(|log| log.strip_prefix(RUNS)).map(Into::into).collect())
    }

    fn summary(&self, name: &str) -> Result<Option<Summary>, Error> {
        let (log, mut sound) = (log_of(name), Vec::<Stamped>::new());
        let read = self.0.read(&log).and_then(|records| {
            for entry in record::decode_each(&log, 0, records) {
                sound.push(entry?);
            }
            Ok(())
        });
        let known = summarise(name, &sound);
        let damage = match read {
            Ok(()) => return Ok(known),
            Err(error) if error.kind() == ErrorKind::InvalidData => Some(inert(&error.to_string())),
            Err(error) => return Err(error.into()),
        };
        let (started, last, request) = match known {
            Some(run) => (run.started, run.last, run.request),
            None => (Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH, None),
        };
        Ok(Some(Summary {
            name: name.into(),
            status: Status::Damaged,
            can_resume: false,
            started,
            last,
            request,
            damage,
        }))
    }
}

pub(crate) fn summarise<A>(name: &str, entries: &[Stamped<A>]) -> Option<Summary> {
    let (first, last) = (entries.first()?, entries.last()?);
    let (status, can_resume) = match &last.entry {
        Entry::Ended(ending) => (ending.status, ending.resumable),
        Entry::Paused { .. } => (Status::NeedsApproval, true),
        _ => (Status::Unfinished, true),
    };
    let request = if let Entry::Turn { request, .. } = &first.entry { request.as_deref().map(visible) } else { None };
    Some(Summary { name: name.into(), status, can_resume, started: first.at, last: last.at, request, damage: None })
}
