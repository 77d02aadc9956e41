//! What a program adds to a project in its own code. That is the operator's own word, so it needs no consent.

use std::path::PathBuf;
use std::sync::Arc;

use bactrian::model::Model;
use bactrian::{Agent, Plan};
use serde_json::{Map, Value};

use super::{Consented, Project};
use crate::config::Config;
use crate::error::Error;

impl Consented {
    /// A project with no config, and so with nothing to consent to. `home` is as for [`Project::new`].
    pub fn empty(home: impl Into<PathBuf>) -> Result<Self, Error> {
        Ok(Self(Project::new(Config::empty()?, home)?))
    }

    /// Lays settings over the config's. They have the keys of `bactrian.toml`, less `servers`, `policies` and `temporal`.
    ///
    /// This reads the keys of the models that they name, so they must be the program's own, and never a file's or a model's.
    pub fn with_settings(self, settings: &Map<String, Value>) -> Result<Self, Error> {
        let Project { config, models, .. } = self.0;
        let models = models.replaced_by(&Config::empty()?.with_settings(settings)?)?;
        let config = config.with_settings(settings)?;
        Ok(Self(Project { limits: config.limits()?, config, models, ..self.0 }))
    }

    /// Puts a model in one of the roles `planner`, `quarantine`, `explorer`, `detector` and `critic`.
    pub fn with_model(mut self, role: &str, model: Arc<dyn Model>) -> Result<Self, Error> {
        self.0.models.set(role, model)?;
        Ok(self)
    }
}

impl Project {
    /// Compiles a saved plan that is in no file. An error has its line in the text.
    pub fn compile(&self, agent: &Agent, text: &str) -> Result<Plan, Error> {
        agent.load(text).map_err(|error| self.blame_unpinned(Error::of_plan(error, "plan")))
    }
}
