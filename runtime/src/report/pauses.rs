//! The questions that wait for the user, read from the journal alone.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::{Annotated, Annotation, ArgumentOrigin};
use crate::approval::pause_id;
use crate::journal::{Entry, Journal, Ledger, Stamped};
use crate::{Approval, Error};

/// A run that waits for the user.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Pause {
    /// The run's name.
    pub run: String,
    /// Whom it is for, if it has a [user of its own](crate::RunOptions::user).
    pub user: Option<String>,
    /// Names this set of questions, for [`Decision::approve_all`](crate::Decision::approve_all).
    pub id: String,
    /// When it paused.
    pub since: Timestamp,
    /// The open questions, in the order in which they were first asked. None has a diff, which is never journalled.
    pub approvals: Vec<Approval>,
    /// Who wrote the arguments of each, by its id. An old journal may not say.
    pub origins: BTreeMap<String, Vec<ArgumentOrigin>>,
}

impl Journal {
    /// Every run that waits for the user, the longest first. A damaged run is left out, and [`runs`](Self::runs) lists it.
    pub fn pauses(&self) -> Result<Vec<Pause>, Error> {
        let mut pauses = Vec::new();
        for name in self.names()? {
            match self.pause(&name) {
                Err(Error::Journal(error)) if error.kind() == ErrorKind::InvalidData => {}
                pause => pauses.extend(pause?),
            }
        }
        pauses.sort_by_key(|pause| pause.since);
        Ok(pauses)
    }

    /// One run's open questions, if there is such a run and it is paused.
    pub fn pause(&self, run: &str) -> Result<Option<Pause>, Error> {
        let entries: Vec<Annotated> = self.entries(run)?;
        let Some(&Stamped { at: since, entry: Entry::Paused { .. }, .. }) = entries.last() else { return Ok(None) };
        let (mut ledger, mut asked) = (Ledger::default(), IndexMap::new());
        for Stamped { at, entry, annotation } in entries {
            if let Entry::Paused { questions, .. } = &entry {
                let mut trails =
                    if let Some(Annotation::Asked(trails)) = annotation { trails } else { Vec::new() }.into_iter();
                asked.extend(questions.iter().map(|question| (question.id.clone(), trails.next())));
            }
            ledger.note(at, entry);
        }
        asked.retain(|id, _| ledger.open.contains_key(id));
        let origins =
            asked.iter().filter_map(|(id, trail)| Some((id.clone(), ArgumentOrigin::of_each(trail.as_ref()?))));
        let approvals: Vec<_> = asked.keys().filter_map(|id| ledger.open.remove(id)).map(Approval).collect();
        let user = ledger.turns.pop().and_then(|turn| turn.terms.user);
        let id = pause_id(approvals.iter().map(Approval::id));
        Ok(Some(Pause { run: run.into(), user, id, since, approvals, origins: origins.collect() }))
    }
}
