//! `bactrian pin`.

use std::collections::BTreeMap;

use bactrian_config::{Consented, Error, Project, ToolKind, warnings};
use bactrian_mcp::{Pinned, Review};
use serde_json::json;

use crate::describe::{self, Described};
use crate::output;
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
    /// Write a contract for a tool that has none, as in `db.list_tables=reads`. The choices are reads, changes, sends and critical
    #[arg(long, value_name = "TOOL=CHOICE", value_parser = tool_and_kind)]
    describe: Vec<(String, ToolKind)>,
}

impl PinArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        if !self.yes && !self.settings_only && session.terminal().is_some() {
            offer_ready_contracts(session)?;
        }
        let mut project = session.read_project()?.consent(|review| session.ask_consent(review, self.yes))?;
        if self.settings_only {
            self.describe_named(session, &mut project)?;
            return Ok(CommandReport::done(SETTINGS_AGREED).with("servers", json!([])));
        }
        let mut consent = |review: &Review| session.agrees(review, review.question(), self.yes);
        let pinned = session.host(&project)?.pin(&mut consent).await;
        let mut pinned = pinned.map_err(|error| failure(session, &project, error))?;

        self.describe_named(session, &mut project)?;
        if !self.yes && self.describe.is_empty() {
            describe_by_asking(session, &mut project).await?;
        }
        let undescribed = project.undescribed()?;
        for pin in &mut pinned {
            pin.keep_drafts(&undescribed);
        }

        let mut text: Vec<_> = pinned.iter().map(summary).collect();
        let unused = project.config().unused_ready_contracts();
        text.extend(unused.iter().map(|(server, ready)| {
            format!(
                "Bactrian has ready contracts for `{server}`. To use them, add `contracts = \"{ready}\"` to its table."
            )
        }));
        let servers: Vec<_> = pinned
            .iter()
            .map(|pin| json!({ "server": pin.server, "tools": pin.tools, "drafts": pin.drafts, "withheld": pin.withheld, "detector_tokens": pin.detector_usage }))
            .collect();
        let text = if text.is_empty() { format!("{SETTINGS_AGREED} It has no servers.") } else { text.join("\n\n") };
        let report = CommandReport::done(text).with("servers", servers);
        let report = report.with("unused_ready_contracts", json!(BTreeMap::from_iter(unused)));
        // Only now can the contracts and policies be checked against the tools.
        Ok(match session::offline(&project) {
            Ok(_) => report,
            Err(failure) => report.but(&failure),
        })
    }

    /// Writes the contracts that `--describe` asks for.
    fn describe_named(&self, session: &Session, project: &mut Consented) -> Result<(), Error> {
        if self.describe.is_empty() {
            return Ok(());
        }
        let (undescribed, mut described) = (project.undescribed()?, Described::new());
        for (name, kind) in &self.describe {
            let Some(tool) = undescribed.iter().find(|tool| tool.name == *name) else {
                let names: Vec<_> = undescribed.iter().map(|tool| tool.name.as_str()).collect();
                let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                return Err(Error::invalid(format!("`{name}` is not a pinned tool, or has a contract already"))
                    .help(format!("To change a contract, edit the config. The tools without one: {names}.")));
            };
            for warning in warnings(tool) {
                output::remark(format_args!("Warning: {name}: {warning}"));
            }
            described.push((tool.clone(), *kind));
        }
        session.save_described(project, &described)
    }
}

/// Asks about each server that Bactrian knows and whose table names no ready contracts, and saves the answers.
fn offer_ready_contracts(session: &Session) -> Result<(), Error> {
    let project = session.read_project()?;
    let mut wanted = project.config().unused_ready_contracts();
    wanted.retain(|(server, ready)| {
        let offer = format!("Bactrian has ready contracts for `{server}`. With them, everyday calls do not ask.");
        session.agrees(&offer, &format!("Add `contracts = \"{ready}\"` to the config?"), false)
    });
    if wanted.is_empty() { Ok(()) } else { project.config().use_ready_contracts(&wanted) }
}

/// On a terminal, asks once for each server that has tools with no contract.
async fn describe_by_asking(session: &Session, project: &mut Consented) -> Result<(), Error> {
    let Some(terminal) = session.terminal() else { return Ok(()) };
    for tools in project.undescribed()?.chunk_by(|a, b| a.server == b.server) {
        let Some(described) = describe::ask(terminal, tools, None).await else { break };
        session.save_described(project, &described)?;
    }
    Ok(())
}

fn tool_and_kind(word: &str) -> Result<(String, ToolKind), String> {
    let (tool, kind) = word.split_once('=').ok_or("write the tool's name, `=`, and then a choice")?;
    Ok((tool.into(), describe::kind(kind)?))
}

pub fn failure(session: &Session, project: &Project, error: bactrian_mcp::Error) -> Error {
    match error {
        bactrian_mcp::Error::Declined { .. } => session.declined(error.into()),
        error => project.server_error(error),
    }
}

fn summary(Pinned { server, tools, drafts, withheld, detector_usage, .. }: &Pinned) -> String {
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
        "{heading}\n\nA tool with no contract always asks. Say what it does with `bactrian pin --describe TOOL=CHOICE`, \
         or review these drafts and add them to the config:\n\n{}",
        drafts.trim_end()
    )
}
