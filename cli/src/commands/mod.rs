//! The commands. Each has a file here, a variant of [`Command`] and a line in [`Command::execute`].

mod acp;
mod chat;
mod check;
mod demo;
mod doctor;
mod init;
mod mcp;
mod pin;
mod plan;
mod plans;
mod resume;
mod run;
mod runs;
mod sample;
mod serve;
mod show;
mod sign_in;
mod stdio;
mod stores;
mod tools;
mod worker;

use bactrian_config::Error;

use crate::report::CommandReport;
use crate::session::Session;

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(demo::DemoArgs),
    Init(init::InitArgs),
    Pin(pin::PinArgs),
    Doctor(doctor::DoctorArgs),
    SignIn(sign_in::SignInArgs),
    Tools(tools::ToolsArgs),
    Sample(sample::SampleArgs),
    Plan(plan::PlanArgs),
    Check(check::CheckArgs),
    Run(run::RunArgs),
    Chat(chat::ChatArgs),
    Serve(serve::ServeArgs),
    Acp(acp::AcpArgs),
    Mcp(mcp::McpArgs),
    Resume(resume::ResumeArgs),
    Show(show::ShowArgs),
    Runs(runs::RunsArgs),
    Plans(plans::PlansArgs),
    Stores(stores::StoresArgs),
    Stdio(stdio::StdioArgs),
    Worker(worker::WorkerArgs),
}

impl Command {
    /// Whether it waits for models or servers, and then ends.
    pub fn shows_progress(&self) -> bool {
        matches!(
            self,
            Self::Demo(_)
                | Self::Pin(_)
                | Self::Doctor(_)
                | Self::Sample(_)
                | Self::Plan(_)
                | Self::Run(_)
                | Self::Chat(_)
                | Self::Resume(_)
        )
    }

    /// Whether a signal makes it hand its work over and end.
    pub fn stops_by_itself(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Acp(_) | Self::Mcp(_) | Self::Stdio(_) | Self::Worker(_))
    }

    pub async fn execute(self, session: &mut Session) -> Result<CommandReport, Error> {
        match self {
            Self::Demo(command) => command.execute(session).await,
            Self::Init(command) => command.execute(session).await,
            Self::Pin(command) => command.execute(session).await,
            Self::Doctor(command) => command.execute(session).await,
            Self::SignIn(command) => command.execute(session).await,
            Self::Tools(command) => command.execute(session),
            Self::Sample(command) => command.execute(session).await,
            Self::Plan(command) => command.execute(session).await,
            Self::Check(command) => command.execute(session),
            Self::Run(command) => command.execute(session).await,
            Self::Chat(command) => command.execute(session).await,
            Self::Serve(command) => command.execute(session).await,
            Self::Acp(command) => command.execute(session).await,
            Self::Mcp(command) => command.execute(session).await,
            Self::Resume(command) => command.execute(session).await,
            Self::Show(command) => command.execute(session).await,
            Self::Runs(command) => command.execute(session).await,
            Self::Plans(command) => command.execute(session).await,
            Self::Stores(command) => command.execute(session).await,
            Self::Stdio(command) => command.execute(session).await,
            Self::Worker(command) => command.execute(session).await,
        }
    }
}

/// Checks a request on the command line.
fn request(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("the request is empty; say what to do") } else { Ok(text.into()) }
}

/// Checks a name that the caller gives a run. The library has more rules.
fn run_name(name: &str) -> Result<String, &'static str> {
    match name {
        _ if crate::demo::DemoKind::of_run(name).is_some() => Err("names that start with `demo.` are the demo's own"),
        _ if name.starts_with('-') => Err("a name that starts with `-` would pass for a flag"),
        _ => Ok(name.into()),
    }
}

/// A time on the user's clock.
fn local(time: jiff::Timestamp) -> impl std::fmt::Display {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}
