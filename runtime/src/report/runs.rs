//! Listing runs.

use std::io::ErrorKind;

use bactrian_policy::{Inert, inert, visible};
use jiff::Timestamp;
use serde::Serialize;

use crate::journal::{Entry, Journal, Stamped, log_of};
use crate::{Error, Status};

/// One run, in brief.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The run's name.
    pub name: String,
    /// Whom it is for, if it has a [user of its own](crate::RunOptions::user).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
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
    /// The [config](crate::AgentBuilder::config_file) of the agent that last worked on it.
    #[serde(skip)]
    pub config: Option<String>,
    /// The folder that it is [tied](crate::AgentBuilder::tie_runs_to) to.
    #[serde(skip)]
    pub folder: Option<String>,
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

    /// Where one run stands. It is [`Error::Busy`] while any process is working on that run.
    pub fn status(&self, run: &str) -> Result<Status, Error> {
        let _claim = self.storage().try_claim(&log_of(run))?.ok_or_else(|| Error::Busy(run.into()))?;
        Ok(self.summary(run)?.ok_or_else(|| Error::unknown_run(run))?.status)
    }

    /// One run in brief, if there is one of that name.
    pub fn summary(&self, name: &str) -> Result<Option<Summary>, Error> {
        let mut sound = Vec::<Stamped>::new();
        let read = self.each_entry(name).and_then(|entries| {
            for entry in entries {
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
        let (started, last, request, user) = match known {
            Some(run) => (run.started, run.last, run.request, run.user),
            None => (Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH, None, None),
        };
        Ok(Some(Summary {
            name: name.into(),
            user,
            status: Status::Damaged,
            can_resume: false,
            started,
            last,
            request,
            config: None,
            folder: None,
            damage,
        }))
    }
}

pub(super) fn summarise<A>(name: &str, entries: &[Stamped<A>]) -> Option<Summary> {
    let (first, last) = (entries.first()?, entries.last()?);
    let (status, can_resume) = match &last.entry {
        Entry::Ended(ending) => (ending.status, ending.resumable),
        Entry::Paused { .. } => (Status::NeedsApproval, true),
        _ => (Status::Unfinished, true),
    };
    let (request, user) = match &first.entry {
        Entry::Turn { request, terms, .. } => (request.as_deref().map(visible), terms.user.clone()),
        _ => (None, None),
    };
    let checked = entries.iter().rev().find_map(|stamped| match &stamped.entry {
        Entry::Checked { config, folder, .. } => Some((config.clone(), folder.clone())),
        _ => None,
    });
    let (config, folder) = checked.unwrap_or_default();
    Some(Summary {
        name: name.into(),
        user,
        status,
        can_resume,
        started: first.at,
        last: last.at,
        request,
        config,
        folder,
        damage: None,
    })
}
