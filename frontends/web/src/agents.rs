//! The agent that may work on a run: one that is made from the run's own config, as that config is now.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use bactrian::journal::Summary;
use bactrian::{Agent, Conversation, Journal, Tool};
use bactrian_config::{Config, Consented, Error, Price, Project, ToolKind};
use bactrian_mcp::{Host, UndescribedTool};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

const NO_CONFIG: &str = "This run names no config, so its tools are not known here. Go on with it in the program that \
                         began it, or with `bactrian resume`.";

/// The agents of one server, which all have one journal.
pub struct Agents {
    pub(crate) journal: Journal,
    source: Source,
}

enum Source {
    Only(Box<Ready>),
    Configs { own: Place, home: PathBuf, opened: Mutex<HashMap<Place, Opened>> },
}

/// A config, and the folder that it serves if it is the user's own.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    config: PathBuf,
    folder: Option<PathBuf>,
}

/// An agent, and the means to say things to it.
#[derive(Clone)]
pub(crate) struct Ready {
    pub agent: Agent,
    /// It stands for this server, so that a user who says the same twice is not taken for a script that is run again.
    pub conversation: Conversation,
}

/// A config in use. Its servers end when the last run that uses them does.
struct Opened {
    project: Consented,
    host: Host,
    lock_file: Option<Vec<u8>>,
    ready: Ready,
}

impl Agents {
    /// One agent for every run on its journal. Nothing else may put runs there, unless workers carry them all out.
    pub fn only(agent: Agent) -> Self {
        Self { journal: agent.journal().clone(), source: Source::Only(Ready::new(agent).into()) }
    }

    /// New runs get this config. Any other run gets the one that it names, if the user has consented to that.
    pub fn of_configs(own: &Config, home: PathBuf, journal: Journal) -> Self {
        let own = Place { config: own.absolute_path(), folder: own.working_folder().map(Into::into) };
        Self { journal, source: Source::Configs { own, home, opened: Mutex::default() } }
    }

    /// The config of a run, if that is not the server's own.
    pub(crate) fn other_config<'a>(&self, run: &'a Summary) -> Option<&'a str> {
        let Source::Configs { own, .. } = &self.source else { return None };
        run.config.as_deref().filter(|_| Place::of(run).as_ref() != Some(own))
    }

    /// Why this server cannot go on with a run, if that is known without reading its config.
    pub(crate) fn obstacle(&self, run: &Summary) -> Option<&'static str> {
        (self.can_describe() && run.config.is_none()).then_some(NO_CONFIG)
    }

    pub(crate) fn can_describe(&self) -> bool {
        matches!(self.source, Source::Configs { .. })
    }

    /// The agent for a run, or for a new one.
    pub(crate) async fn get(&self, run: Option<&Summary>) -> Result<Ready, Error> {
        match &self.source {
            Source::Only(ready) => Ok(Ready::clone(ready)),
            Source::Configs { .. } => Ok(self.open(run).await?.ready.clone()),
        }
    }

    /// The same, if it has the models that a request needs.
    pub(crate) async fn for_request(&self, run: Option<&Summary>) -> Result<Ready, Error> {
        if let Source::Only(ready) = &self.source {
            return Ok(Ready::clone(ready));
        }
        let opened = self.open(run).await?;
        opened.project.models().need_for_request()?;
        Ok(opened.ready.clone())
    }

    /// Why the server's own config cannot use some of its servers.
    pub(crate) async fn unusable_servers(&self) -> Result<Vec<String>, Error> {
        match &self.source {
            Source::Only(_) => Ok(Vec::new()),
            Source::Configs { .. } => Ok(self.open(None).await?.host.unusable().map(ToString::to_string).collect()),
        }
    }

    /// The prices in the server's own config. A run's record does without them if that cannot be read.
    pub(crate) fn prices(&self) -> BTreeMap<String, Price> {
        let Source::Configs { own, .. } = &self.source else { return BTreeMap::new() };
        own.read().map(|config| config.prices().clone()).unwrap_or_default()
    }

    pub(crate) async fn undescribed(&self, run: &Summary, tool: &str) -> Result<UndescribedTool, Error> {
        self.open(Some(run)).await?.undescribed(tool)
    }

    /// Writes a contract into the run's config. Its servers keep running, with what they hold in memory.
    pub(crate) async fn describe(&self, run: &Summary, tool: &str, kind: ToolKind) -> Result<Ready, Error> {
        let mut opened = self.open(Some(run)).await?;
        let tool = opened.undescribed(tool)?;
        opened.project.describe(&[(tool.clone(), kind)])?;
        opened.host.describe(&tool, kind.contract());
        opened.ready = build(&opened.project, opened.host.tools()?, &self.journal)?;
        Ok(opened.ready.clone())
    }

    /// Stops every server.
    pub(crate) async fn close(&self) {
        let Source::Configs { opened, .. } = &self.source else { return };
        futures::future::join_all(opened.lock().await.values_mut().map(|opened| opened.host.close())).await;
    }

    /// Looks at the config's files each time. Otherwise a rule that the user has added since would not apply.
    async fn open(&self, run: Option<&Summary>) -> Result<MappedMutexGuard<'_, Opened>, Error> {
        let Source::Configs { own, home, opened } = &self.source else {
            return Err(Error::invalid("this server's contracts cannot be changed from here"));
        };
        let place = run.map_or_else(|| Some(own.clone()), Place::of).ok_or_else(|| Error::invalid(NO_CONFIG))?;
        let mut all = opened.lock().await;
        let lock_file = std::fs::read(place.config.with_file_name("bactrian.lock")).ok();
        match all.get_mut(&place).filter(|opened| opened.project.is_up_to_date()) {
            Some(opened) if opened.lock_file == lock_file && opened.host.unusable().next().is_none() => {}
            Some(opened) => {
                let tools = opened.host.open().await.map_err(|error| opened.project.server_error(error))?;
                (opened.ready, opened.lock_file) = (build(&opened.project, tools, &self.journal)?, lock_file);
            }
            None => {
                let project = place.consent(Project::new(place.read()?, home)?)?;
                let mut host = project.host()?;
                let tools = host.open().await.map_err(|error| project.server_error(error))?;
                let ready = build(&project, tools, &self.journal)?;
                all.insert(place.clone(), Opened { project, host, lock_file, ready });
            }
        }
        MutexGuard::try_map(all, |all| all.get_mut(&place)).map_err(|_| Error::failed("the config was not opened"))
    }
}

impl Place {
    fn of(run: &Summary) -> Option<Self> {
        Some(Self { config: run.config.as_ref()?.into(), folder: run.folder.as_ref().map(Into::into) })
    }

    fn read(&self) -> Result<Config, Error> {
        let config = Config::read(&self.config)?;
        if config.has_temporal() {
            let problem = format!("{} now sends its runs to Temporal", self.config.display());
            return Err(Error::invalid(problem).help("Start `bactrian serve` anew, with that config."));
        }
        Ok(self.folder.iter().fold(config, |config, folder| config.serving(folder)))
    }

    /// The page never asks for consent. It is given on a terminal.
    fn consent(&self, project: Project) -> Result<Consented, Error> {
        let cure = format!("Review them with `bactrian pin --config {}`, and try again.", self.config.display());
        project.consent(|review| Err(Error::invalid(review.summary()).help(cure)))
    }
}

impl Ready {
    fn new(agent: Agent) -> Self {
        Self { conversation: agent.conversation(), agent }
    }
}

impl Opened {
    fn undescribed(&self, name: &str) -> Result<UndescribedTool, Error> {
        let tool = self.project.undescribed()?.into_iter().find(|tool| tool.name == name);
        let cure = "Answer the question, and the call is checked under the config as it is now.";
        tool.ok_or_else(|| Error::invalid(format!("the config no longer lacks a contract for {name}")).help(cure))
    }
}

fn build(project: &Consented, tools: Vec<Tool>, journal: &Journal) -> Result<Ready, Error> {
    let builder = Agent::builder().tools(tools).journal(journal.clone());
    project.build(builder.config_file(&project.config().absolute_path())).map(Ready::new)
}
