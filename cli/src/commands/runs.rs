//! `bactrian runs`.

use std::time::Duration;

use bactrian::journal::Summary;
use bactrian_config::Error;

use crate::report::CommandReport;
use crate::session::Session;

/// List the runs in the journal, or delete some
#[derive(clap::Args)]
pub struct RunsArgs {
    #[command(subcommand)]
    action: Option<RunsAction>,
}

#[derive(clap::Subcommand)]
enum RunsAction {
    /// List the runs, oldest first. This is the default
    List,
    /// Delete runs, and with them the memory that their effects happened
    #[command(override_usage = "bactrian runs prune <RUN>...\n       bactrian runs prune --older-than <AGE>")]
    Prune {
        /// The runs to delete, even if they could still go on
        #[arg(value_name = "RUN", required_unless_present = "older_than", conflicts_with = "older_than")]
        names: Vec<String>,
        /// Delete the runs that ended longer ago than this, such as 30d. Any that can go on, or is damaged, is kept
        #[arg(long, value_name = "AGE", value_parser = bactrian_config::parse_duration)]
        older_than: Option<Duration>,
    },
}

impl RunsArgs {
    pub async fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let journal = session.journal().await?;
        match self.action.unwrap_or(RunsAction::List) {
            RunsAction::List => {
                let runs = journal.runs()?;
                Ok(note_damage(CommandReport::done(table(&runs)), &runs).with("runs", runs))
            }
            RunsAction::Prune { older_than: Some(age), .. } => {
                let report = pruned(&journal.prune(age)?);
                Ok(note_damage(report, &journal.runs()?))
            }
            RunsAction::Prune { names, .. } => {
                let mut gone = Vec::new();
                for name in names {
                    if let Err(error) = journal.remove(&name) {
                        return Ok(pruned(&gone).but(&error.into()));
                    }
                    gone.push(name);
                }
                Ok(pruned(&gone))
            }
        }
    }
}

fn pruned(names: &[String]) -> CommandReport {
    let lines: Vec<_> = names.iter().map(|name| format!("Deleted {name}")).collect();
    CommandReport::done(if lines.is_empty() { "No run was deleted.".into() } else { lines.join("\n") })
        .with("pruned", names)
}

fn note_damage(mut report: CommandReport, runs: &[Summary]) -> CommandReport {
    for Summary { name, damage, .. } in runs {
        if let Some(damage) = damage {
            let cure = format!("It is kept until you delete it with `bactrian runs prune {name}`.");
            report = report.notice(&format!("The run {name} is damaged: {damage}. {cure}"));
        }
    }
    report
}

fn table(runs: &[Summary]) -> String {
    let Some(width) = runs.iter().map(|run| run.name.len()).max() else { return "There are no runs.".into() };
    let row = |run: &Summary| {
        if run.damage.is_some() {
            return format!("{:width$}  {}", run.name, run.status);
        }
        let request = run.request.as_ref().map_or("(a saved plan)", AsRef::as_ref);
        let request: String = request.lines().next().unwrap_or_default().chars().take(60).collect();
        format!("{:width$}  {:14}  {}  {request}", run.name, run.status.to_string(), super::local(run.last))
    };
    runs.iter().map(row).collect::<Vec<_>>().join("\n")
}
