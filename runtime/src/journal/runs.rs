//! Deleting runs, and reading what one has sent.

use std::io::ErrorKind;
use std::time::Duration;

use jiff::Timestamp;

use super::{Entry, Journal, Ledger, RUNS, Stamped, log_of};
use crate::{Action, Error};

impl Journal {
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
            let last: Option<Stamped> = match self.entries(&name) {
                Err(error) if error.kind() == ErrorKind::InvalidData => None,
                entries => entries?.pop(),
            };
            if matches!(last, Some(Stamped { at, entry: Entry::Ended(end), .. }) if !end.resumable && at <= cutoff) {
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

    pub(crate) fn names(&self) -> Result<Vec<String>, Error> {
        Ok(self.0.logs(RUNS)?.iter().filter_map(|log| log.strip_prefix(RUNS)).map(Into::into).collect())
    }
}
