//! `bactrian worker`.

use crate::failure::Failure;
use crate::report::Report;
use crate::session::Session;
use crate::temporal;

/// Carry out the runs that other machines send through Temporal, until stopped
#[derive(clap::Args)]
pub struct Worker {
    /// Serve one queue, and not both
    #[arg(long, value_name = "QUEUE")]
    only: Option<Share>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Share {
    /// Plan, check and call tools
    Runs,
    /// Answer extractions. No server is started, and no tool's credentials are needed
    Quarantine,
}

impl Worker {
    pub async fn execute(self, session: &mut Session) -> Result<Report, Failure> {
        temporal::work(session, self.only).await?;
        Ok(Report::done(""))
    }
}
