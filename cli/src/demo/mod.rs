//! The demo's agent.

pub mod inbox;
pub mod worst_case;

use bactrian::{Agent, inert};
use bactrian_config::{Error, Models};
use bactrian_local::Embedded;

use crate::output;
use crate::session::Session;

/// Which demo a run belongs to. Its name tells, so that it can be resumed with no config.
#[derive(Clone, Copy)]
pub enum DemoKind {
    Planned,
    WorstCase,
}

impl DemoKind {
    pub fn of_run(name: &str) -> Option<Self> {
        [Self::WorstCase, Self::Planned].into_iter().find(|kind| name.starts_with(kind.prefix()))
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Planned => "demo.",
            Self::WorstCase => "demo.worst-case.",
        }
    }

    /// A config counts only if it is named, so that the demo is the same in every folder.
    pub fn models(self, session: &Session) -> Result<Models, Error> {
        match (self, &session.options.config) {
            (Self::Planned, None) => Ok(Models::only(Embedded::new())),
            (Self::Planned, Some(_)) => Ok(session.consent(session.read_project()?)?.models().clone()),
            (Self::WorstCase, _) => Ok(Models::only(worst_case::quarantine())),
        }
    }
}

pub fn agent(session: &Session, models: &Models) -> Result<Agent, Error> {
    let tools = inbox::tools(|mail| {
        let letter = inert(&format!("To: {}\nSubject: {}\n\n{}", mail.to, mail.subject, mail.body));
        output::remark(format_args!("In the outbox, from which nothing leaves:\n{}", output::quoted(letter.as_ref())));
    });
    Ok(models.add_to(session.watch(Agent::builder())).user(inbox::USER).tools(tools).build()?)
}
