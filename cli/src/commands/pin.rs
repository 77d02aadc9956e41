//! `bactrian pin`.

use bactrian_mcp::{Error, Pinned, Review, Terminal};
use serde_json::json;
use tokio::runtime::Handle;

use crate::failure::Failure;
use crate::output;
use crate::project::Project;
use crate::report::Report;
use crate::session::Session;

/// Review each server's command and tools, give consent, sign in, and write bactrian.lock
#[derive(clap::Args)]
pub struct Pin {
    /// Consent to everything without being asked. This runs the config's commands
    #[arg(long)]
    yes: bool,
}

impl Pin {
    pub async fn execute(self, session: &Session) -> Result<Report, Failure> {
        let project = session.project()?;
        let mut consent = |review: &Review| consents(session, self.yes, review);
        let pinned = session.host(&project)?.pin(&mut consent).await;
        let pinned = pinned.map_err(|error| failure(session, &project, error))?;

        let text: Vec<_> = pinned.iter().map(describe).collect();
        let servers: Vec<_> = pinned
            .iter()
            .map(|pin| json!({ "server": pin.server, "tools": pin.tools, "drafts": pin.drafts, "withheld": pin.withheld, "detector_tokens": pin.detector_usage }))
            .collect();
        let text = if text.is_empty() { "The config has no servers.".into() } else { text.join("\n\n") };
        let report = Report::done(text).with("servers", servers);
        // Only now can the contracts and policies be checked against the tools.
        Ok(match project.offline() {
            Ok(_) => report,
            Err(failure) => report.but(&failure),
        })
    }
}

pub fn consents(session: &Session, yes: bool, review: &Review) -> bool {
    output::remark(format_args!("{review}\n"));
    yes || session.terminal().is_some_and(|terminal| agrees(terminal, review.question()))
}

pub fn failure(session: &Session, project: &Project, error: Error) -> Failure {
    match error {
        Error::Declined { .. } if session.terminal().is_none() => {
            Failure::from(error).help("Run this on a terminal, or add --yes if you trust the config.")
        }
        error => project.server_failure(error),
    }
}

fn agrees(terminal: &impl Terminal, question: &str) -> bool {
    let prompt = format!("{question} [y/N] ");
    let typed = tokio::task::block_in_place(|| Handle::current().block_on(terminal.ask(&prompt)));
    typed.is_some_and(|typed| matches!(typed.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn describe(Pinned { server, tools, drafts, withheld, detector_usage, .. }: &Pinned) -> String {
    let mut heading =
        format!("Pinned `{server}`: {}", if tools.is_empty() { "no tools".into() } else { tools.join(", ") });
    if let Some(usage) = detector_usage {
        let withheld = if withheld.is_empty() { "no tool".into() } else { withheld.join(", ") };
        heading += &format!("\nThe detector withheld {withheld}. Its tokens: {} in, {} out", usage.input, usage.output);
    }
    if drafts.is_empty() {
        return heading;
    }
    format!(
        "{heading}\n\nA tool with no contract always asks. Review these drafts, and add them to the config:\n\n{}",
        drafts.trim_end()
    )
}
