//! Plans that are kept to be reused.
//!
//! Each request has a log for each user, with a record for each setting that it was planned in. Losing one costs only a new plan.

use std::io;

use bactrian_policy::{Inert, inert};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::digest::digest;
use crate::journal::{Journal, StoredPlan, record};

const PREFIX: &str = "plan/";
/// Part of a log's name, so that releases with different forms of [`Kept`] can share a journal.
const VERSION: u32 = 1;
/// How many plans one request can have. One more replaces them all.
const MOST_SETTINGS: usize = 16;

#[derive(Serialize, Deserialize)]
struct Kept {
    /// A digest of the planner and of all that it was shown.
    setting: String,
    request: String,
    at: Timestamp,
    plan: StoredPlan,
}

/// A plan that is kept for [reuse](crate::AgentBuilder::reuse_plans).
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct KeptPlan {
    /// The request that it is for.
    pub request: Inert,
    /// When the planner wrote it.
    pub written: Timestamp,
    /// The plan.
    pub source: Inert,
}

impl Journal {
    /// The plans that are kept for reuse, oldest first.
    pub fn plans(&self) -> Result<Vec<KeptPlan>, Error> {
        let mut plans = Vec::new();
        for log in self.storage().logs(&format!("{PREFIX}{VERSION}/"))? {
            plans.extend(self.kept(&log)?.into_iter().map(|Kept { request, at, plan, .. }| KeptPlan {
                request: inert(&request),
                written: at,
                source: inert(&plan.source),
            }));
        }
        plans.sort_by_key(|plan| plan.written);
        Ok(plans)
    }

    /// Forgets the plans that are kept for a request, or with `None` for any. Says how many there were.
    pub fn forget_plans(&self, request: Option<&str>) -> Result<usize, Error> {
        let mut count = 0;
        for log in request
            .map_or_else(|| self.storage().logs(PREFIX), |request| self.storage().logs(&log_of(request, None)))?
        {
            count += self.storage().read(&log)?.len();
            self.storage().remove(&log)?;
        }
        Ok(count)
    }

    pub(crate) fn kept_plan(&self, request: &str, user: Option<&str>, setting: &str) -> io::Result<Option<StoredPlan>> {
        Ok(self.kept(&log_of(request, user))?.into_iter().rfind(|kept| kept.setting == setting).map(|kept| kept.plan))
    }

    pub(crate) fn keep_plan(
        &self,
        request: &str,
        user: Option<&str>,
        setting: String,
        plan: StoredPlan,
    ) -> io::Result<()> {
        let log = log_of(request, user);
        let position = (self.kept(&log)?.len() % MOST_SETTINGS) as u64;
        if position == 0 {
            self.storage().remove(&log)?;
        }
        let kept = Kept { setting, request: request.into(), at: Timestamp::now(), plan };
        match self.storage().append(&log, position, &record::encode(&log, position, &kept)?, false) {
            // Another run has just kept its own.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            result => result,
        }
    }

    /// Forgets a request's plans, if this is one of them. The setting may have changed since it was kept.
    pub(crate) fn discard_plan(&self, request: &str, user: Option<&str>, source: &str) -> io::Result<()> {
        let log = log_of(request, user);
        if self.kept(&log)?.iter().any(|kept| kept.plan.source == source) {
            self.storage().remove(&log)
        } else {
            Ok(())
        }
    }

    /// A damaged log counts as empty, so the next plan replaces it.
    fn kept(&self, log: &str) -> io::Result<Vec<Kept>> {
        Ok(record::decode(log, self.storage().read(log)?).unwrap_or_default())
    }
}

/// The log of the agent's own user has the name that those of all the others start with.
fn log_of(request: &str, user: Option<&str>) -> String {
    let user = user.map(|user| format!("/{}", digest(&user)));
    format!("{PREFIX}{VERSION}/{}{}", digest(&request), user.unwrap_or_default())
}
