//! The questions that wait for the user, read from the journal alone.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::time::Instant;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value as Json;

use super::{Annotated, Annotation, ArgumentOrigin};
use crate::approval::pause_id;
use crate::digest::digest;
use crate::journal::about::{About, Diff};
use crate::journal::{Entry, Journal, Ledger, Question, Stamped};
use crate::{Approval, Error, text_diff};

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
    /// The open questions, in the order in which they were first asked. A diff is made anew from the disk, if the
    /// file is still as it was when the question was asked.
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
        let deadline = Instant::now() + text_diff::PATIENCE;
        let approval = |question| Approval(with_diff(question, deadline));
        let approvals: Vec<_> = asked.keys().filter_map(|id| ledger.open.remove(id)).map(approval).collect();
        let user = ledger.turns.pop().and_then(|turn| turn.terms.user);
        let id = pause_id(approvals.iter().map(Approval::id));
        Ok(Some(Pause { run: run.into(), user, id, since, approvals, origins: origins.collect() }))
    }
}

fn with_diff(mut question: Question, deadline: Instant) -> Question {
    let diff = question.about.as_deref().and_then(|about| diff(&question, about, deadline));
    if let Some(about) = &mut question.about {
        about.diff = diff;
    }
    question
}

/// The journal names a file only if the run was allowed to read it for a diff.
fn diff(Question { tool, args, .. }: &Question, about: &About, deadline: Instant) -> Option<Diff> {
    let is_edit = about.has_paths && tool.rsplit('.').next() == Some("edit_file");
    let (argument, lines) = match (&about.old_file, args.get("content"), args.get("edits")) {
        (Some((path, shown)), Some(Json::String(new)), _) => {
            let old = text_diff::read(path, text_diff::MOST_BYTES).filter(|old| digest(old) == *shown)?;
            ("content", text_diff::of_file(&old, new, deadline))
        }
        (_, _, Some(Json::Array(edits))) if is_edit && !edits.is_empty() => {
            ("edits", text_diff::of_edits(edits, deadline)?)
        }
        _ => return None,
    };
    Some(Diff { argument: argument.into(), lines })
}
