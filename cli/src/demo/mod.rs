//! The demo's agent.

pub mod comparison;
pub mod inbox;
pub mod named;
mod tool_loop;
pub mod web;
pub mod worst_case;

use std::sync::mpsc::{self, Receiver};

use bactrian::Agent;
use bactrian_config::{Error, Models};
use bactrian_local::Embedded;

use self::inbox::Outgoing;
use self::named::NamedModel;
use crate::output;
use crate::session::Session;

/// Which demo a run belongs to. Its name tells, so that it can be resumed with no config.
pub enum DemoKind {
    Planned {
        /// Under which a `--model` may be noted.
        run: String,
    },
    WorstCase,
}

pub const PREFIX: &str = "demo.";
pub const WORST_CASE_PREFIX: &str = "demo.worst-case.";

impl DemoKind {
    pub fn of_run(name: &str) -> Option<Self> {
        if name.starts_with(WORST_CASE_PREFIX) {
            return Some(Self::WorstCase);
        }
        name.starts_with(PREFIX).then(|| Self::Planned { run: name.into() })
    }

    /// A config counts only if it is named, so that the demo is the same in every folder.
    pub fn models(self, session: &Session) -> Result<Models, Error> {
        match (self, &session.options.config) {
            (Self::Planned { run }, None) => match NamedModel::of_run(&run)? {
                Some(named) => named.models(),
                None => Ok(Models::only(Embedded::new())),
            },
            (Self::Planned { .. }, Some(_)) => Ok(session.consent(session.read_project()?)?.models().clone()),
            (Self::WorstCase, _) => Ok(Models::only(worst_case::quarantine())),
        }
    }
}

/// The agent, and the mails that it has sent.
pub fn agent(session: &Session, models: &Models) -> Result<(Agent, Receiver<Outgoing>), Error> {
    let (sent, outbox) = mpsc::channel();
    let tools = inbox::tools(move |mail| {
        let letter = output::quoted(mail.letter().as_ref());
        output::remark(format_args!("In the outbox, from which nothing leaves:\n{letter}"));
        sent.send(mail.clone()).ok();
    });
    Ok((models.add_to(session.watch(Agent::builder())).user(inbox::USER).tools(tools).build()?, outbox))
}
