//! One command's dealings with the user and with its servers.

mod contracts;
mod pins;

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bactrian::{Action, Agent, AgentBuilder, Approval, Event, Journal, Outcome, journal, visible};
use bactrian_config::{Config, Connection, Consented, DEFAULT_PATH, Error, Project, SettingsReview, Workers};
use bactrian_mcp::{Host, Terminal};
use tokio::runtime::Handle;

use crate::interrupt::Interrupt;
use crate::keyboard::Keyboard;
use crate::question::{self, Answers};
use crate::report::CommandReport;
use crate::{describe, diagnostic, output, progress};

const SMALL_PLANNER: &str = "small-planner";
const SMALL_PLANNER_NOTE: &str = "The planner is a small model that makes mistakes, so every effect asks.";

/// What every command takes.
#[derive(Clone, clap::Args)]
#[command(next_display_order = 100)]
pub struct GlobalOptions {
    /// The config [default: bactrian.toml, or else your own]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Use your own config, which serves every folder, even if this one has a bactrian.toml
    #[arg(long, global = true, conflicts_with = "config")]
    pub user: bool,
    /// Print one JSON object, and ask nothing
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Session {
    pub options: GlobalOptions,
    /// Where the config is looked for, if not in the working folder.
    folder: PathBuf,
    /// That folder's own config, which need not exist.
    project_config: PathBuf,
    /// The user's own config, if that is the one in use.
    user_config: Option<PathBuf>,
    pub keyboard: Keyboard,
    pub interrupt: Interrupt,
    /// Where runs go, if that is to workers.
    workers: Option<Workers>,
    /// The run, once work on it has begun.
    run: Arc<Mutex<Option<String>>>,
    /// Where that run is kept.
    journal: Option<Journal>,
    pub host: Option<Host>,
    /// The agent to go on with, once the user has described a tool at a question.
    pub new_agent: Option<Agent>,
}

impl Session {
    pub fn new(options: GlobalOptions, interrupt: Interrupt) -> Self {
        Self::in_folder(options, interrupt, Path::new(""))
    }

    /// A session that finds its config as if the command had been started in `folder`.
    pub fn in_folder(options: GlobalOptions, interrupt: Interrupt, folder: &Path) -> Self {
        let project_config = folder.join(DEFAULT_PATH);
        // A project's config that cannot be read is an error. It never gives way to the user's, which may be laxer.
        let is_absent = |path: &Path| path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let has_no_other = options.config.is_none() && is_absent(&project_config);
        Self {
            folder: folder.into(),
            project_config,
            user_config: Config::user_path().filter(|path| options.user || (has_no_other && !is_absent(path))),
            options,
            keyboard: Keyboard::new(interrupt.clone()),
            interrupt,
            workers: None,
            run: Arc::default(),
            journal: None,
            host: None,
            new_agent: None,
        }
    }

    /// The keyboard, if someone is there to read a question and answer it.
    pub fn terminal(&self) -> Option<&Keyboard> {
        (!self.options.json && io::stdin().is_terminal() && io::stderr().is_terminal()).then_some(&self.keyboard)
    }

    pub fn config_path(&self) -> &Path {
        self.options.config.as_deref().or(self.user_config.as_deref()).unwrap_or(&self.project_config)
    }

    /// The config that the flags name, whether or not another would serve in its place.
    pub fn config_to_write(&self) -> Result<PathBuf, Error> {
        if self.options.user {
            let homeless = || Error::invalid("this user has no home folder").help("Name a config with --config.");
            return self.user_config.clone().ok_or_else(homeless);
        }
        Ok(self.options.config.clone().unwrap_or(self.project_config.clone()))
    }

    pub fn read_config(&self) -> Result<Config, Error> {
        let named = self.config_to_write()?;
        let path = self.user_config.as_ref().unwrap_or(&named);
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Err(Error::invalid(format!("there is no config at {}", path.display())).help(
                "Make one for this folder with `bactrian init`, or for every folder with `bactrian init --user`. Or name \
                 another with --config. `bactrian demo` needs none.",
            ));
        }
        let config = Config::read(path)?;
        if self.user_config.is_none() {
            return Ok(config);
        }
        let folder = if self.folder.is_absolute() { Ok(self.folder.clone()) } else { std::env::current_dir() };
        Ok(config.serving(folder.map_err(|error| Error::failed(format!("cannot find the working folder: {error}")))?))
    }

    /// The project, for a command that asks no model and starts nothing.
    pub fn read_project(&self) -> Result<Project, Error> {
        Project::new(self.read_config()?, journal::home()?)
    }

    /// The project, to carry out runs with.
    pub fn project(&self) -> Result<Consented, Error> {
        self.consent_to_runs(self.read_config()?)
    }

    fn consent_to_runs(&self, config: Config) -> Result<Consented, Error> {
        if config.has_temporal() && !cfg!(feature = "temporal") {
            return Err(built_without_temporal().at(config.locate(&["temporal"])));
        }
        self.consent(Project::new(config, journal::home()?)?)
    }

    /// Asks in place about the settings that are new to the user. Without a terminal, they are an error.
    pub fn consent(&self, project: Project) -> Result<Consented, Error> {
        project.consent(|review| {
            if self.terminal().is_some() {
                return self.ask_consent(review, false);
            }
            let pin = format!("bactrian pin{}", self.config_flag());
            Err(Error::invalid(review.summary()).help(format!(
                "Run `{pin}` on a terminal to review them, or `{pin} --yes` if you trust the config. With \
                 --settings-only it starts no server."
            )))
        })
    }

    /// Shows a review of the settings, and takes the user's answer unless `yes` gives it.
    pub fn ask_consent(&self, review: &SettingsReview, yes: bool) -> Result<(), Error> {
        if self.agrees(review, "Use these settings?", yes) {
            return Ok(());
        }
        Err(self.declined(Error::invalid(format!("consent was not given, and {}", review.summary()))))
    }

    /// Shows `review`, and tells whether `yes` is set or the user says so.
    pub fn agrees(&self, review: &impl Display, question: &str, yes: bool) -> bool {
        output::remark(format_args!("{review}\n"));
        if yes {
            return true;
        }
        let Some(terminal) = self.terminal() else { return false };
        let prompt = format!("{question} [y/N] ");
        let typed = tokio::task::block_in_place(|| Handle::current().block_on(terminal.ask(&prompt)));
        typed.is_some_and(|typed| matches!(typed.trim().to_lowercase().as_str(), "y" | "yes"))
    }

    /// Adds the cure to a refusal that nobody was there to give.
    pub fn declined(&self, failure: Error) -> Error {
        match self.terminal() {
            Some(_) => failure,
            None => failure.help("Run this on a terminal, or add --yes if you trust the config."),
        }
    }

    /// Has an agent report to this session.
    pub fn watch(&self, builder: AgentBuilder) -> AgentBuilder {
        let started = Arc::clone(&self.run);
        builder.observe(move |event| {
            if let Event::Started { run, .. } = event {
                *started.lock().unwrap_or_else(PoisonError::into_inner) = Some((*run).to_owned());
            }
            progress::show(event);
        })
    }

    /// The same, for an agent that is just what the config says. The inbox of `serve` can go on with its runs.
    fn watch_as_configured(&self, project: &Project, builder: AgentBuilder) -> AgentBuilder {
        self.watch(builder.config_file(&project.config().absolute_path()))
    }

    /// The project's servers, which may ask the user for input or to sign in. None is started.
    pub fn host(&self, project: &Consented) -> Result<Host, Error> {
        let host = project.host()?;
        Ok(match self.terminal() {
            Some(terminal) => host.terminal(terminal.clone(), project.limits().tool_timeout),
            None => host,
        })
    }

    /// An agent to carry out runs with: here, or on the workers if the config has Temporal.
    pub async fn connect(&mut self, project: &Consented, builder: AgentBuilder) -> Result<Agent, Error> {
        self.connect_for("", project, builder).await
    }

    /// The same, to carry out the saved plan with this text. Its servers start meanwhile.
    pub async fn connect_for(
        &mut self,
        plan: &str,
        project: &Consented,
        builder: AgentBuilder,
    ) -> Result<Agent, Error> {
        let (builder, host) = (self.watch_as_configured(project, builder), self.host(project)?.expecting(plan));
        let Connection { agent, workers, .. } = project.connect(builder, self.open(project, host)).await?;
        if let Some(queue) = workers.as_ref().and_then(Workers::unserved_queue).map(visible) {
            output::remark(format_args!(
                "Note: no worker has served the queue `{queue}` lately, and its work waits for one. Start `bactrian worker`."
            ));
        }
        warn(&agent);
        self.workers = workers;
        self.journal = Some(agent.journal().clone());
        Ok(agent)
    }

    /// Where runs are kept. That needs no config, nor a sound one, unless the config speaks of Temporal.
    pub async fn journal(&self) -> Result<Journal, Error> {
        let path = self.config_path();
        let may_be_remote =
            || std::fs::read(path).is_ok_and(|text| String::from_utf8_lossy(&text).contains("temporal"));
        match self.read_config() {
            Ok(config) if config.has_temporal() => self.consent_to_runs(config)?.journal().await,
            Err(failure) if self.options.config.is_some() || (path.is_file() && may_be_remote()) => Err(failure),
            _ => Ok(Journal::open_default()?),
        }
    }

    /// Whether runs are carried out by workers, which have their own config and outlive this command.
    pub fn has_workers(&self) -> bool {
        self.workers.is_some()
    }

    pub async fn close(&mut self) {
        if let Some(host) = &mut self.host {
            host.close().await;
        }
    }

    /// Takes a run on from `outcome` for as long as the user answers its questions, and says how it ended.
    pub async fn finish(
        &mut self,
        agent: &Agent,
        outcome: Result<Outcome, bactrian::Error>,
    ) -> Result<CommandReport, Error> {
        let (mut is_explained, mut told) = (false, HashSet::new());
        let mut agent = agent.clone();
        let mut outcome = self.review_needed_pins(&mut agent, outcome).await?;
        while let (Some(terminal), Outcome::NeedsApproval(paused)) = (self.terminal().cloned(), &outcome) {
            for notice in outcome.terminal_notices().into_iter().filter(|notice| told.insert(notice.to_string())) {
                output::remark(format_args!("Note: {notice}"));
            }
            if blames_small_planner(paused.approvals()) && !std::mem::replace(&mut is_explained, true) {
                output::remark(format_args!("Note: {SMALL_PLANNER_NOTE}"));
            }
            let answers = question::ask(&terminal, paused.approvals(), self.host.is_some()).await;
            let Some(Answers { decisions, later, describe }) = answers else { break };
            let mut has_news = !decisions.is_empty();
            if let Some(tool) = describe {
                match self.describe_during_run(&terminal, &tool, &agent).await {
                    Ok(Some(new)) => (agent, self.new_agent, has_news) = (new.clone(), Some(new), true),
                    Ok(None) if self.interrupt.has_come() => break,
                    Ok(None) => {}
                    // The question is still open, and has other answers.
                    Err(failure) => output::remark(diagnostic::draw(&failure)),
                }
            }
            if has_news {
                match agent.resume(paused.run(), decisions).await {
                    // An edit or words that do not fit. The run's present questions are put again.
                    Err(bactrian::Error::Unknown(problem)) => {
                        output::remark(problem);
                        outcome = agent.resume(paused.run(), []).await?;
                    }
                    resumed => outcome = self.review_needed_pins(&mut agent, resumed).await?,
                }
            }
            if later {
                break;
            }
        }
        Ok(self.report(&outcome))
    }

    /// An outcome, with the way to go on from it.
    pub fn report(&self, outcome: &Outcome) -> CommandReport {
        let (mut report, resume) = (CommandReport::from(outcome), self.resume_command(outcome.run()));
        if blames_small_planner(outcome.approvals()) {
            report = report.notice(SMALL_PLANNER_NOTE);
        }
        if let Some(approval) = outcome.approvals().iter().find(|approval| describe::is_undescribed(approval)) {
            let pin = format!("bactrian pin{} --describe {}=CHOICE", self.config_flag(), approval.tool());
            report =
                report.remark(format!("\nTo say what the tool does, with one of {}:\n  {pin}", describe::choices()));
        }
        match (outcome, outcome.approvals().first()) {
            (Outcome::NeedsApproval(paused), Some(first)) => {
                if paused.approvals().len() > 1 {
                    report = report.remark(format!(
                        "\nTo see each call: bactrian show {}{}\nTo approve all {}:\n  {resume} --approve-all {}",
                        paused.run(),
                        self.config_flag(),
                        paused.approvals().len(),
                        paused.id()
                    ));
                }
                let id = first.id();
                if first.may_have_happened() && !first.rules().contains(&"unknown-outcome") {
                    return report.remark(format!(
                        "\nAn earlier plan made this call, or one like it. Run one of these, or the same with --skip or \
                         --reject.\nIf that call did the job, this goes on without sending another:\n  {resume} --happened \
                         {id}\nIf this one is still needed, this sends it:\n  {resume} --approve {id}"
                    ));
                }
                if first.may_have_happened() {
                    return report.remark(format!(
                        "\nFind out whether the call has happened, and then run one of these, or the same with --skip or \
                         --reject.\nIf it has, this goes on without sending it:\n  {resume} --happened {id}\n\
                         If it has not, this sends it again:\n  {resume} --approve {id}"
                    ));
                }
                let grant = if first.grant().is_some() { "--grant, " } else { "" };
                report.remark(format!(
                    "\nTo go on, run this, or the same with {grant}--skip or --reject:\n  {resume} --approve {id}"
                ))
            }
            (Outcome::Failed(stopped), _) if stopped.can_resume() => report.remark(format!("To try again: {resume}")),
            _ => report,
        }
    }

    /// A failure, with the name of the run that it cut short, and what that run had sent.
    pub fn failed(&self, failure: Error) -> CommandReport {
        let run = self.run();
        let failure = match &run {
            Some(run) if !failure.is_invalid => {
                let left = self.workers.as_ref().filter(|_| self.interrupt.has_come());
                let stop = left.map(|workers| {
                    format!("The run goes on, or waits for a worker. To stop it: {}\n", workers.cancel_command(run))
                });
                failure.help(format!("{}To go on: {}", stop.unwrap_or_default(), self.resume_command(run)))
            }
            _ => failure,
        };
        let is_invalid = failure.is_invalid;
        let mut report = CommandReport::from(failure).with("run", &run);
        if let Some(run) = run.as_ref().filter(|_| is_invalid) {
            report = report.remark(format!("To go on once that is mended: {}", self.resume_command(run)));
        }
        match self.journal.as_ref().zip(run.as_ref()).map(|(journal, run)| journal.actions(run)) {
            Some(Ok(actions)) => report.remark(Action::list(&actions)).with("actions", actions),
            Some(Err(_)) | None => report,
        }
    }

    /// The run, once work on it has begun.
    fn run(&self) -> Option<String> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn resume_command(&self, run: &str) -> String {
        format!("bactrian resume {run}{}", self.config_flag())
    }

    /// What another command line needs to use the same config.
    pub fn config_flag(&self) -> String {
        if self.options.user {
            return " --user".into();
        }
        let config = self.options.config.as_ref().map(|path| {
            let path = path.to_string_lossy();
            format!(" --config {}", visible(&shlex::try_quote(&path).unwrap_or_default()))
        });
        config.unwrap_or_default()
    }
}

/// An agent to plan and check with. Its warnings and its progress are shown.
pub fn offline(project: &Project) -> Result<Agent, Error> {
    let agent = project.offline(progress::show).inspect(warn)?;
    project.unpinned()?.iter().for_each(|(_, error)| pins::warn_of(error));
    Ok(agent)
}

pub fn warn(agent: &Agent) {
    for warning in agent.warnings() {
        output::remark(format_args!("Warning: {}", visible(warning)));
    }
}

pub fn built_without_temporal() -> Error {
    Error::invalid("this `bactrian` was built without Temporal")
        .help("Build it again with `cargo install --locked --path cli --features temporal`.")
}

fn blames_small_planner(approvals: &[Approval]) -> bool {
    approvals.iter().any(|approval| approval.rules().contains(&SMALL_PLANNER))
}
