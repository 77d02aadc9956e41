//! `bactrian pin`.

use bactrian_config::{Error, Project};
use bactrian_mcp::{Pinned, Review};
use serde_json::json;

use crate::report::CommandReport;
use crate::session::{self, Session};

const SETTINGS_AGREED: &str = "The config's settings have your consent.";

/// Review the config's settings and each server's command and tools, give consent, sign in, and write bactrian.lock
#[derive(clap::Args)]
pub struct PinArgs {
    /// Consent to everything without being asked. This runs the config's commands
    #[arg(long)]
    yes: bool,
    /// Review the settings alone. No server is started, and bactrian.lock stays as it is
    #[arg(long)]
    settings_only: bool,
}

impl PinArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let project = session.read_project()?.consent(|review| session.ask_consent(review, self.yes))?;
        if self.settings_only {
            return Ok(CommandReport::done(SETTINGS_AGREED).with("servers", json!([])));
        }
        let mut consent = |review: &Review| session.agrees(review, review.question(), self.yes);
        let pinned = session.host(&project)?.pin(&mut consent).await;
        let pinned = pinned.map_err(|error| failure(session, &project, error))?;

        let text: Vec<_> = pinned.iter().map(describe).collect();
        let servers: Vec<_> = pinned
            .iter()
            .map(|pin| json!({ "server": pin.server, "tools": pin.tools, "drafts": pin.drafts, "withheld": pin.withheld, "detector_tokens": pin.detector_usage }))
            .collect();
        let text = if text.is_empty() { format!("{SETTINGS_AGREED} It has no servers.") } else { text.join("\n\n") };
        let report = CommandReport::done(text).with("servers", servers);
        // Only now can the contracts and policies be checked against the tools.
        Ok(match session::offline(&project) {
            Ok(_) => report,
            Err(failure) => report.but(&failure),
        })
    }
}

pub fn failure(session: &Session, project: &Project, error: bactrian_mcp::Error) -> Error {
    match error {
        bactrian_mcp::Error::Declined { .. } => session.declined(error.into()),
        error => project.server_error(error),
    }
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
