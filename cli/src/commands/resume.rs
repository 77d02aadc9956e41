//! `bactrian resume`.

use bactrian::Decision;

use crate::demo;
use crate::failure::Failure;
use crate::report::Report;
use crate::session::Session;

/// Go on with a paused or interrupted run
#[derive(clap::Args)]
pub struct Resume {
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

impl Resume {
    pub async fn execute(self, session: &mut Session) -> Result<Report, Failure> {
        let agent = match demo::Kind::of_run(&self.run) {
            Some(kind) => demo::agent(session, &kind.models(session)?)?,
            None => session.connect(&session.project()?).await?,
        };
        let decisions = (self.approve.into_iter().map(Decision::approve))
            .chain(self.skip.into_iter().map(Decision::skip))
            .chain(self.reject.into_iter().map(Decision::reject))
            .chain(self.happened.into_iter().map(Decision::happened));
        let outcome = agent.resume(&self.run, decisions).await?;
        session.finish(&agent, outcome).await
    }
}
