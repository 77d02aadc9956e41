//! `bactrian sign-in`.

use bactrian_config::Error;
use bactrian_mcp::Review;

use super::pin;
use crate::output;
use crate::report::CommandReport;
use crate::session::Session;

/// Open a server's web page in a window, to sign in there once
#[derive(clap::Args)]
pub struct SignInArgs {
    /// A server that has a `page`
    server: String,
    /// Consent without being asked. This runs the config's browser
    #[arg(long)]
    yes: bool,
}

impl SignInArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let project = session.read_project()?.consent(|review| session.ask_consent(review, self.yes))?;
        output::remark("Sign in in the window that opens, and then close the browser.\n");
        let mut consent = |review: &Review| session.agrees(review, review.question(), self.yes);
        let closed = project.host()?.sign_in(&self.server, &mut consent).await;
        closed.map_err(|error| pin::failure(session, &project, error))?;
        Ok(CommandReport::done("The browser has closed, and its profile is kept for later runs."))
    }
}
