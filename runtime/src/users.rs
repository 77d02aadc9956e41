//! The parts of an agent that depend on who the user is.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bactrian_model::Model;
use bactrian_planner::{Briefing, Planner};
use bactrian_policy::{Catalogue, Policy, Settings};
use indexmap::IndexMap;

use crate::result_schema::check_draft;
use crate::{Error, Limits};

/// How many users' parts are remembered. Those of any other are made again.
const MOST_USERS: usize = 256;

/// What each user's parts are made from.
pub(crate) struct Users {
    pub catalogue: Catalogue,
    /// The tools that the planner is shown.
    pub shown: Catalogue,
    pub settings: Settings,
    pub planner: Option<Arc<dyn Model>>,
    pub instructions: Option<String>,
    pub limits: Limits,
    /// The least recently used first.
    pub known: Mutex<IndexMap<String, UserParts>>,
}

#[derive(Clone)]
pub(crate) struct UserParts {
    pub policy: Policy,
    pub planner: Option<Planner>,
    /// The tools that have no effect and never ask, once that is needed.
    pub quiet: Arc<OnceLock<HashSet<String>>>,
}

impl Users {
    pub fn make(&self, user: Option<String>) -> Result<UserParts, Error> {
        let policy = Policy::new(self.catalogue.clone(), Settings { user: user.clone(), ..self.settings.clone() })?;
        let briefing = Briefing { user, instructions: self.instructions.clone() };
        let planner = self.planner.clone().map(|model| {
            Planner::new(model, self.shown.clone(), briefing, self.limits.source(), self.limits.plan_attempts)
                .checked_by(check_draft)
        });
        Ok(UserParts { policy, planner, quiet: Arc::default() })
    }

    pub fn get(&self, user: &str) -> Result<UserParts, Error> {
        let lock = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let remembered = lock().shift_remove(user);
        let parts = remembered.map_or_else(|| self.make(Some(user.into())), Ok)?;
        let mut known = lock();
        if known.len() >= MOST_USERS {
            known.shift_remove_index(0);
        }
        known.insert(user.into(), parts.clone());
        Ok(parts)
    }
}
