//! `bactrian run`.

use std::path::PathBuf;

use crate::report::CommandReport;
use crate::session::Session;
use bactrian::{Agent, RunOptions};
use bactrian_config::Error;

/// Plan a request and carry it out, or carry out a saved plan
#[derive(clap::Args)]
pub struct RunArgs {
    /// What to do, in your own words
    #[arg(value_parser = super::request, required_unless_present = "plan")]
    request: Option<String>,
    /// A plan's source, or a frozen plan. No planner is called
    #[arg(long, value_name = "FILE", conflicts_with = "request")]
    plan: Option<PathBuf>,
    /// A text for the plan, of which the planner sees only the name. It is untrusted, unless a saved plan says otherwise
    #[arg(long, value_name = "NAME=VALUE", value_parser = named)]
    input: Vec<(String, String)>,
    /// The same, with the text of a file
    #[arg(long, value_name = "NAME=FILE", value_parser = named)]
    input_file: Vec<(String, String)>,
    /// Ask for a result that fits the JSON Schema in this file. --json has it as `result`
    #[arg(long, value_name = "FILE")]
    result_schema: Option<PathBuf>,
    /// Reuse the plan that is kept for this request and these tools, or else keep the new one
    #[arg(long, conflicts_with = "plan")]
    reuse_plan: bool,
    /// Name the run. If it exists, it goes on and repeats nothing
    #[arg(long, value_name = "NAME", value_parser = super::run_name)]
    id: Option<String>,
}

impl RunArgs {
    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        let project = session.project()?;
        let mut options = RunOptions::new().name(self.id.unwrap_or_else(bactrian::new_name));
        for (name, text) in self.input {
            options = options.input(name, text);
        }
        for (name, path) in self.input_file {
            options = options.input(name, project.read_input(path.as_ref())?);
        }
        if let Some(path) = &self.result_schema {
            let text = project.read_input(path)?;
            let unreadable = |error| Error::invalid(format!("the file of --result-schema is no JSON: {error}"));
            options =
                options.result_schema(serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(unreadable)?);
        }
        let builder = Agent::builder().reuse_plans(self.reuse_plan);
        let (agent, outcome);
        if let Some(path) = &self.plan {
            let text = project.read_plan(path)?;
            agent = session.connect_for(text.text(), &project, builder).await?;
            let plan = text.compile(&agent).map_err(|error| project.blame_unpinned(error))?;
            project.models().need_for_plan(&plan)?;
            outcome = agent.execute_with(&plan, options).await;
        } else {
            project.models().need_for_request()?;
            agent = session.connect(&project, builder).await?;
            outcome = agent.run_with(&self.request.unwrap_or_default(), options).await;
        }
        session.finish(&agent, outcome).await
    }
}

fn named(word: &str) -> Result<(String, String), &'static str> {
    let (name, value) = word.split_once('=').ok_or("write the input's name, `=`, and then its value")?;
    Ok((name.into(), value.into()))
}
