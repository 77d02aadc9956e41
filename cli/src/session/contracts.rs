//! Writing what the user says of a server's tools into the config, as contracts.

use bactrian::{Agent, visible};
use bactrian_config::{Consented, Error};
use bactrian_mcp::Terminal;

use super::Session;
use crate::describe::{self, Described};
use crate::output;

impl Session {
    /// Asks about the server of `tool`, whose call is waiting. If the user describes any of its tools, this gives an agent
    /// that has their contracts. Its servers are the ones that are running, so they keep what they hold in memory.
    pub async fn describe_during_run(
        &mut self,
        terminal: &impl Terminal,
        tool: &str,
        agent: &Agent,
    ) -> Result<Option<Agent>, Error> {
        let mut project = self.project()?;
        let mut tools = project.undescribed()?;
        let Some(server) = tools.iter().find(|other| other.name == tool).map(|tool| tool.server.clone()) else {
            return Err(Error::invalid(format!("the config has changed, and no longer lacks a contract for {tool}"))
                .help("Decide later, and resume the run, which then reads the new config."));
        };
        tools.retain(|tool| tool.server == server);
        let described = describe::ask(terminal, &tools, Some(tool)).await.unwrap_or_default();
        self.save_described(&mut project, &described)?;

        let Some(host) = self.host.as_mut().filter(|_| !described.is_empty()) else { return Ok(None) };
        for (tool, kind) in &described {
            host.describe(tool, kind.contract());
        }
        let builder = Agent::builder().tools(host.tools()?).journal(agent.journal().clone());
        project.build(self.watch_as_configured(&project, builder)).map(Some)
    }

    /// Writes the contracts, and says so.
    pub fn save_described(&self, project: &mut Consented, described: &Described) -> Result<(), Error> {
        if described.is_empty() {
            return Ok(());
        }
        project.describe(described)?;
        output::remark(format_args!("Saved in {}:", visible(&self.config_path().to_string_lossy())));
        for (tool, kind) in described {
            output::remark(format_args!("  {} {}.", tool.name, kind.meaning()));
        }
        Ok(())
    }
}
