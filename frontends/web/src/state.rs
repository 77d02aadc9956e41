//! What all the requests to one server share.

use std::sync::{Arc, Mutex, PoisonError};

use bactrian::Journal;
use bactrian::journal::{RunIndex, Summary};
use serde::Serialize;

use crate::agents::Agents;
use crate::error::ApiError;
use crate::keys::Keys;
use crate::limits::Rate;
use crate::work::Work;

/// What the page says of its server.
#[derive(Default, Serialize)]
pub struct About {
    /// The config's path.
    pub config: Option<String>,
    /// A line that stands at the top of every view.
    pub notice: Option<String>,
    /// Requests that the empty page offers.
    pub examples: Vec<Example>,
}

/// A request to try.
#[derive(Serialize)]
pub struct Example {
    /// What it shows.
    pub title: String,
    /// Its words.
    pub request: String,
}

pub(crate) struct Shared {
    pub about: About,
    pub agents: Agents,
    pub keys: Keys,
    pub port: u16,
    pub work: Arc<Work>,
    pub signed_in_rate: Rate,
    pub public_rate: Rate,
    index: Mutex<RunIndex>,
}

impl Shared {
    pub fn new(about: About, agents: Agents, keys: Keys, port: u16) -> Self {
        let index = Mutex::new(RunIndex::new(agents.journal.clone()));
        let (signed_in_rate, public_rate) = (Rate::signed_in(), Rate::public());
        Self { about, agents, keys, port, work: Arc::default(), signed_in_rate, public_rate, index }
    }

    pub fn journal(&self) -> &Journal {
        &self.agents.journal
    }

    /// Reads the journal, on a thread that may block.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&Self) -> Result<T, bactrian::Error> + Send + 'static,
    ) -> Result<T, ApiError> {
        let shared = self.clone();
        let read = tokio::task::spawn_blocking(move || read(&shared)).await;
        read.map_err(ApiError::failed)?.map_err(ApiError::of_reading)
    }

    /// Every run, with the one that changed last at the front. The streams are told of each that has changed.
    pub fn runs(&self) -> Result<Vec<Arc<Summary>>, bactrian::Error> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        index.refresh(|run| self.work.events.changed(run))?;
        let mut runs: Vec<_> = index.runs().cloned().collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.last));
        Ok(runs)
    }

    /// `running` if the run is at work here, and else what its journal says.
    pub fn status(&self, run: &Summary) -> String {
        if self.work.progress(&run.name).is_some() { "running".into() } else { run.status.to_string() }
    }
}
