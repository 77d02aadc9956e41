//! A list of runs that is kept up to date, for a program that stays open.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;

use super::Summary;
use crate::Error;
use crate::digest::digest;
use crate::journal::{Journal, log_of};

/// The runs of a journal. Unlike [`Journal::runs`], a refresh reads only the last record of a run that has not changed.
pub struct RunIndex {
    journal: Journal,
    runs: HashMap<String, (End, Arc<Summary>)>,
}

/// The position of a log's last record, and its digest. That tells a run from a deleted one of the same name.
#[derive(Default, PartialEq)]
struct End(u64, String);

impl RunIndex {
    /// It has no runs until it is refreshed.
    pub fn new(journal: Journal) -> Self {
        Self { journal, runs: HashMap::new() }
    }

    /// Catches up with the journal, and tells `changed` of each run that is new, has gone on, or is deleted.
    pub fn refresh(&mut self, mut changed: impl FnMut(&str)) -> Result<(), Error> {
        let mut now = HashMap::new();
        for name in self.journal.names()? {
            let known = self.runs.get(&name);
            let end = self.end(&name, known.map_or(0, |(End(position, _), _)| *position))?;
            if let Some((_, summary)) = known.filter(|(before, _)| *before == end) {
                now.insert(name, (end, summary.clone()));
            } else if let Some(summary) = self.journal.summary(&name)? {
                changed(&name);
                now.insert(name, (end, Arc::new(summary)));
            }
        }
        self.runs.keys().filter(|name| !now.contains_key(*name)).for_each(|name| changed(name));
        self.runs = now;
        Ok(())
    }

    /// The runs as of the last refresh, in no order.
    pub fn runs(&self) -> impl Iterator<Item = &Arc<Summary>> {
        self.runs.values().map(|(_, summary)| summary)
    }

    fn end(&self, name: &str, from: u64) -> Result<End, Error> {
        let records = match self.journal.storage().read_from(&log_of(name), from) {
            Err(error) if error.kind() == ErrorKind::InvalidData => Vec::new(),
            records => records?,
        };
        Ok(records.last().map(|last| End(from + records.len() as u64 - 1, digest(last))).unwrap_or_default())
    }
}
