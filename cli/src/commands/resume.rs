//! `bactrian resume`.

use std::collections::BTreeMap;

use bactrian::{Agent, Decision, Journal, visible};
use bactrian_config::Error;
use serde_json::{Map, Value};

use crate::demo;
use crate::report::CommandReport;
use crate::session::Session;

/// Go on with a paused or interrupted run
#[derive(clap::Args)]
pub struct ResumeArgs {
    /// The run's name
    run: String,
    /// Send this call, once. Each flag that takes an ID may repeat
    #[arg(long, value_name = "ID")]
    approve: Vec<String>,
    /// Approve each call of the pause that has this id, but those that get another answer
    #[arg(long, value_name = "PAUSE")]
    approve_all: Option<String>,
    /// Approve this call, and give the grant that its question offers
    #[arg(long, value_name = "ID")]
    grant: Vec<String>,
    /// Approve this call, and give a grant of your own, written as in `--json`
    #[arg(long, num_args = 2, value_names = ["ID", "JSON"])]
    grant_as: Vec<String>,
    /// Send this call with an argument retyped: NAME=TEXT, or NAME:=JSON for any other value
    #[arg(long, num_args = 2, value_names = ["ID", "NAME=TEXT"])]
    edit: Vec<String>,
    /// Leave this call out, with the rest of its loop turn. Outside a loop, end the plan. The run is then incomplete
    #[arg(long, value_name = "ID")]
    skip: Vec<String>,
    /// End the run at this call
    #[arg(long, value_name = "ID")]
    reject: Vec<String>,
    /// End the plan at this call, and tell the planner what to do instead
    #[arg(long, num_args = 2, value_names = ["ID", "WORDS"])]
    reject_with: Vec<String>,
    /// Say that this call, which has an unknown outcome or repeats another, has happened already
    #[arg(long, value_name = "ID")]
    happened: Vec<String>,
}

impl ResumeArgs {
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        let decisions = self.decisions()?;
        let agent = match demo::DemoKind::of_run(&self.run) {
            Some(kind) => demo::agent(session, &kind.models(session)?)?.0,
            None => {
                let project = session.project().map_err(|failure| self.point_to_config(session, failure))?;
                session.connect(&project, Agent::builder()).await?
            }
        };
        let outcome = agent.resume(&self.run, decisions).await;
        session.finish(&agent, outcome).await
    }

    /// Where there is no config, the cure is the run's own and not a new one.
    fn point_to_config(&self, session: &Session, failure: Error) -> Error {
        if session.config_path().exists() {
            return failure;
        }
        let summary = Journal::open_default().ok().and_then(|journal| journal.summary(&self.run).ok()?);
        match summary.map(|summary| summary.config) {
            Some(Some(config)) => failure.help(format!("This run's config is {config}. Name it with --config.")),
            Some(None) => failure.help(
                "If a program with tools of its own began this run, resume it in that program. Otherwise name the \
                 run's config with --config.",
            ),
            None => failure,
        }
    }

    fn decisions(&self) -> Result<Vec<Decision>, Error> {
        let mut decisions: Vec<_> = (self.approve.iter().map(Decision::approve))
            .chain(self.approve_all.iter().map(Decision::approve_all))
            .chain(self.grant.iter().map(Decision::grant))
            .chain(self.skip.iter().map(Decision::skip))
            .chain(self.reject.iter().map(Decision::reject))
            .chain(self.reject_with.as_chunks().0.iter().map(|[id, words]| Decision::reject_with(id, words)))
            .chain(self.happened.iter().map(Decision::happened))
            .collect();
        for [id, json] in self.grant_as.as_chunks().0 {
            let grant = serde_json::from_str(json).map_err(|error| {
                Error::invalid(format!("cannot read the grant of --grant-as: {}", visible(&error.to_string())))
                    .help("Write it as `grant` stands in a question, with --json.")
            })?;
            decisions.push(Decision::grant_as(id, grant));
        }
        let mut edits = BTreeMap::<_, Map<_, _>>::new();
        for [id, assignment] in self.edit.as_chunks().0 {
            let (name, value) = retyped(assignment)?;
            if edits.entry(id).or_default().insert(name.into(), value).is_some() {
                return Err(Error::invalid(format!("--edit gives `{}` twice for one call", visible(name))));
            }
        }
        decisions.extend(edits.into_iter().map(|(id, args)| Decision::edit(id, args)));
        Ok(decisions)
    }
}

fn retyped(assignment: &str) -> Result<(&str, Value), Error> {
    let help = "Write NAME=TEXT, as in to=ann@example.com, or NAME:=JSON, as in amount:=12.5.";
    let (name, text) = assignment.split_once('=').ok_or_else(|| Error::invalid("--edit has no `=`").help(help))?;
    let Some(name) = name.strip_suffix(':') else { return Ok((name, text.into())) };
    let unreadable = |error| Error::invalid(format!("--edit has no JSON for `{}`: {error}", visible(name))).help(help);
    Ok((name, serde_json::from_str(text).map_err(unreadable)?))
}
