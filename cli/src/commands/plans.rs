//! `bactrian plans`.

use bactrian::journal::KeptPlan;
use bactrian_config::Error;

use crate::output;
use crate::report::CommandReport;
use crate::session::Session;

/// List the plans that `run --reuse-plan` has kept, or forget them
#[derive(clap::Args)]
pub struct PlansArgs {
    #[command(subcommand)]
    action: Option<PlansAction>,
}

#[derive(clap::Subcommand)]
enum PlansAction {
    /// List the kept plans, oldest first. This is the default
    List,
    /// Forget kept plans, so that the planner is asked again
    Forget {
        /// The request, exactly as it was given [default: all]
        request: Option<String>,
    },
}

impl PlansArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let journal = session.journal().await?;
        match self.action.unwrap_or(PlansAction::List) {
            PlansAction::List => {
                let plans = journal.plans()?;
                let text = plans.iter().map(describe).collect::<Vec<_>>().join("\n\n");
                Ok(CommandReport::done(if plans.is_empty() { "No plan is kept." } else { &text }).with("plans", plans))
            }
            PlansAction::Forget { request } => match journal.forget_plans(request.as_deref())? {
                0 if request.is_some() => Err(Error::invalid("no plan is kept for that request")
                    .help("Give the request exactly, or none to forget all. `bactrian plans` lists them.")),
                count => Ok(CommandReport::done(format!("Plans forgotten: {count}")).with("forgotten", count)),
            },
        }
    }
}

fn describe(KeptPlan { request, written, source, .. }: &KeptPlan) -> String {
    format!("{}  {}\n{}", super::local(*written), request.for_terminal(), output::quoted(source.for_terminal()))
}
