//! `bactrian stdio`.

use bactrian_config::Error;

use crate::report::CommandReport;
use crate::session::Session;

/// Serve an agent to the parent process, as the Python and TypeScript packages have it do
#[derive(clap::Args)]
pub struct StdioArgs {}

impl StdioArgs {
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        // Standard input carries the protocol, so nobody can be asked there.
        session.options.json = true;
        bactrian_stdio::serve(|| session.project(), session.interrupt.wait()).await?;
        Ok(CommandReport::done(""))
    }
}
