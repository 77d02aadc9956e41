//! Servers that are not as pinned: reviewing them in the middle of a command, or going on without them.

use bactrian::{Agent, Outcome, Tool};
use bactrian_config::{Consented, Error};
use bactrian_mcp::{Host, Review};

use super::Session;
use crate::output;

impl Session {
    /// The tools of the project's servers. Each starts when a plan needs it, and runs until [`close`](Self::close).
    ///
    /// If no server is pinned, a user at a terminal reviews them all here.
    pub async fn open(&mut self, project: &Consented, mut host: Host) -> Result<Vec<Tool>, Error> {
        let tools = match host.open().await {
            Err(bactrian_mcp::Error::NotPinned { .. }) if self.terminal().is_some() => {
                self.pin_in_place(project, &host, &[]).await?;
                host.open().await
            }
            opened => opened.inspect(|_| host.unusable().for_each(warn_of)),
        };
        self.host = Some(host);
        tools.map_err(|error| project.server_error(error))
    }

    /// If a run has stopped for want of a pin, lets a user at a terminal review that server, and goes on with the run under
    /// a new `agent`. The other servers keep running, with what they hold in memory.
    pub(super) async fn review_needed_pins(
        &mut self,
        agent: &mut Agent,
        mut outcome: Result<Outcome, bactrian::Error>,
    ) -> Result<Outcome, Error> {
        let mut reviewed = Vec::new();
        while let (Some(_), Some(host), Some(run)) = (self.terminal(), &self.host, self.run()) {
            let mut names = host.take_needed_pins();
            names.retain(|name| !reviewed.contains(name));
            if names.is_empty() {
                break;
            }
            let project = self.project()?;
            if let Err(failure) = self.pin_in_place(&project, host, &names).await {
                output::remark(format_args!("Warning: {failure}"));
                break;
            }
            reviewed.extend(names);
            let Some(host) = &mut self.host else { break };
            let builder = Agent::builder().tools(host.open().await?).journal(agent.journal().clone());
            *agent = project.build(self.watch_as_configured(&project, builder))?;
            self.new_agent = Some(agent.clone());
            outcome = agent.resume(&run, []).await;
        }
        Ok(outcome?)
    }

    /// Reviews the servers with these names, or all. It is an error only if none of them gets pinned.
    async fn pin_in_place(&self, project: &Consented, host: &Host, names: &[String]) -> Result<(), Error> {
        let mut consent = |review: &Review| self.agrees(review, review.question(), false);
        let outcomes = host.pin_each(names, &mut consent).await.map_err(|error| project.server_error(error))?;
        let count = outcomes.len();
        let mut failures: Vec<_> = outcomes.into_iter().filter_map(|(_, outcome)| outcome.err()).collect();
        let fatal = if failures.len() == count { failures.pop() } else { None };
        failures.iter().for_each(warn_of);
        if let Some(error) = fatal {
            return Err(project.server_error(error));
        }
        output::remark("The tools that you agreed to are now pinned in bactrian.lock.");
        Ok(())
    }
}

pub(super) fn warn_of(error: &bactrian_mcp::Error) {
    output::remark(format_args!("Warning: plans must do without a server: {error}"));
}
