//! `bactrian plan`.

use std::path::PathBuf;

use serde_json::json;

use crate::failure::Failure;
use crate::output;
use crate::report::Report;
use crate::session::Session;

/// Plan a request, and call no tool
#[derive(clap::Args)]
pub struct Plan {
    /// What to do, in your own words
    #[arg(value_parser = super::request)]
    request: String,
    /// Print the planner's messages, and call no model
    #[arg(long, conflicts_with = "freeze")]
    prompt: bool,
    /// Also write the frozen plan, for `run --plan`. It is refused once the tools have changed
    #[arg(long, value_name = "FILE")]
    freeze: Option<PathBuf>,
}

impl Plan {
    pub async fn execute(self, session: &Session) -> Result<Report, Failure> {
        let project = session.read_project()?;
        let planner = project.models.planner()?;
        if self.prompt {
            let messages = project.offline()?.prompt(&self.request)?;
            let parts = messages.iter().map(|message| {
                format!("[{}]\n{}", json!(message.role).as_str().unwrap_or_default(), output::source(&message.content))
            });
            return Ok(Report::done(parts.collect::<Vec<_>>().join("\n\n")).with("messages", messages));
        }
        let project = session.consent(project)?;
        // The planner trusts the descriptions in the lock file, which a `git pull` can change as well.
        if let Err(error) = project.host()?.check_consent() {
            session.pin_in_place(&project, error).await?;
        }
        project.models.need_planner()?;
        let plan = project.offline()?.plan(&self.request).await?;
        let mut report =
            Report::done(output::source(plan.source())).with("plan", plan.source()).with("hash", plan.hash());
        if planner.is_small() {
            report = report
                .notice("A small model wrote this plan. Read it before you run it: a saved plan counts as yours.");
        }
        if let Some(path) = &self.freeze
            && let Err(error) = std::fs::write(path, plan.freeze())
        {
            report = report.but(&Failure::failed(format!("cannot write {}: {error}", path.display())));
        }
        Ok(report)
    }
}
