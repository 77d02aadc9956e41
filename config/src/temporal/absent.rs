//! What stands in for Temporal in a build without it.

use bactrian::{AgentBuilder, Journal};

use crate::error::Error;
use crate::project::Consented;

pub async fn journal(project: &Consented) -> Result<Journal, Error> {
    Err(absent(project))
}

pub async fn client(project: &Consented, _: AgentBuilder) -> Result<(AgentBuilder, Workers), Error> {
    Err(absent(project))
}

/// The workers that an agent's runs go to. Without the feature `temporal` there are none.
pub enum Workers {}

#[expect(missing_docs, reason = "nothing can call these")]
impl Workers {
    pub fn unserved_queue(&self) -> Option<&str> {
        match *self {}
    }

    pub fn cancel_command(&self, _: &str) -> String {
        match *self {}
    }
}

fn absent(project: &Consented) -> Error {
    let error = project.config().refuse(&["temporal"], "this program was built without Temporal");
    error.help("Build it with the feature `temporal` of `bactrian-config`.")
}
