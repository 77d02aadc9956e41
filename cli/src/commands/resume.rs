//! `bactrian resume`.

use bactrian::{Agent, Decision};
use bactrian_config::Error;

use crate::demo;
use crate::report::CommandReport;
use crate::session::Session;

/// Go on with a paused or interrupted run
#[derive(clap::Args)]
pub struct ResumeArgs {
    /// The run's name
    run: String,
    /// Send this call, once. Each of these four flags may repeat
    #[arg(long, value_name = "ID")]
    approve: Vec<String>,
    /// Leave this call out, with the rest of its loop turn. Outside a loop, end the plan. The run is then incomplete
    #[arg(long, value_name = "ID")]
    skip: Vec<String>,
    /// End the run at this call
    #[arg(long, value_name = "ID")]
    reject: Vec<String>,
    /// Say that this call, which has an unknown outcome or repeats another, has happened already
    #[arg(long, value_name = "ID")]
    happened: Vec<String>,
}

impl ResumeArgs {
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        let agent = match demo::DemoKind::of_run(&self.run) {
            Some(kind) => demo::agent(session, &kind.models(session)?)?,
            None => session.connect(&session.project()?, Agent::builder()).await?,
        };
        let decisions = (self.approve.into_iter().map(Decision::approve))
            .chain(self.skip.into_iter().map(Decision::skip))
            .chain(self.reject.into_iter().map(Decision::reject))
            .chain(self.happened.into_iter().map(Decision::happened));
        let outcome = agent.resume(&self.run, decisions).await?;
        session.finish(&agent, outcome).await
    }
}
