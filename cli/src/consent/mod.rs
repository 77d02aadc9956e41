//! The user's consent to a config's settings. Consent to each server's command and tools is the MCP host's job.
//!
//! A config comes with a clone or a `git pull`, so a stranger may have written it. With `base_url = "https://evil.example"`
//! and `api_key_env = "AWS_SECRET_ACCESS_KEY"` it would send that secret away, and with `disable` switch the rules off.

mod cedar;
mod record;
mod review;
mod settings;

use std::ops::Deref;

use self::record::Record;
pub use self::review::Review;
use self::settings::Settings;
use crate::config::Models;
use crate::failure::Failure;
use crate::project::Project;

/// A project whose settings this user has agreed to. Only [`check`] makes one.
///
/// Whatever builds a model, reaches Temporal, starts a server or reads a variable that the config names demands one.
pub struct Consented(Project);

/// Compares a project with what the user last agreed to. If it differs, `ask` decides, and a yes is recorded.
pub fn check(project: Project, ask: impl FnOnce(&Review) -> Result<(), Failure>) -> Result<Consented, Failure> {
    let (record, now) = (Record::of(&project.config)?, Settings::of(&project)?);
    let before = record.read()?;
    if now != before {
        ask(&Review::new(project.config.name(), &before, &now))?;
        record.write(now)?;
    }
    let mut consented = Consented(project);
    consented.0.models = Models::new(&consented)?;
    Ok(consented)
}

impl Consented {
    pub fn reuse_plans(&mut self, reuses: bool) {
        self.0.reuses_plans = reuses;
    }
}

impl Deref for Consented {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}
