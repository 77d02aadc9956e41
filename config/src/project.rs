//! A config with its policies read and its tables checked, ready to become an agent.

mod program;

use std::ops::Deref;
use std::path::{Path, PathBuf};

use bactrian::{Agent, AgentBuilder, Event, Journal, Limits, Plan, PolicyError, Tool, ToolSpec};
use bactrian_mcp::{Host, UndescribedTool};

use crate::config::Config;
use crate::consent::{self, SettingsReview};
use crate::describe::{self, ToolKind};
use crate::error::Error;
use crate::file::{self, TextFile};
use crate::json::visible_json;
use crate::location::Location;
use crate::models::Models;

/// A config with its policies read and its tables checked. Until it has [consent](Self::consent), it asks no model,
/// starts no server and reads no variable that the config names.
pub struct Project {
    config: Config,
    policies: Vec<TextFile>,
    /// Stand-ins, until the project is [`Consented`].
    models: Models,
    limits: Limits,
    home: PathBuf,
}

/// A project whose settings this user has agreed to. Only [`Project::consent`] makes one.
///
/// Whatever reaches a model or Temporal, starts a server or reads a variable that the config names demands one.
pub struct Consented(Project);

/// The text of a saved plan: its source, or the frozen form.
pub struct PlanFile(TextFile);

impl Project {
    /// Checks a config. Consent and the servers' logs are kept under `home`, which is usually
    /// [`bactrian::journal::home`]. It must be this user's own, and no part of a project that others can write.
    pub fn new(config: Config, home: impl Into<PathBuf>) -> Result<Self, Error> {
        let read = |path: &String| file::read("policy", &config.folder.join(path), file::LIMIT);
        let policies = config.keys.policies.iter().map(read).collect::<Result<_, _>>();
        let policies = policies.map_err(|error| error.at(config.locate(&["policies"])))?;
        let (models, limits) = (Models::stand_ins(&config)?, config.limits()?);
        let project = Self { config, policies, models, limits, home: home.into() };
        // Nobody is asked to consent to a table that cannot work.
        project.servers()?;
        Ok(project)
    }

    /// Compares the settings with what the user last agreed to. If they differ, `ask` must show the review to the user.
    /// Its `Ok` is recorded as their yes, and its error is returned.
    pub fn consent(self, ask: impl FnOnce(&SettingsReview) -> Result<(), Error>) -> Result<Consented, Error> {
        let proof = consent::check(&self.config, &self.policies, &self.home, ask)?;
        Ok(Consented(Self { models: Models::new(&self.config, &proof)?, ..self }))
    }

    /// The config itself.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Whether the config and its policies are still on the disk as they were read.
    pub fn is_up_to_date(&self) -> bool {
        let has = |path: &Path, text: &str| file::read("", path, file::LIMIT).is_ok_and(|now| now.content == text);
        let mut policies = self.config.keys.policies.iter().zip(&self.policies);
        has(&self.config.path(), self.config.text())
            && policies.all(|(path, policy)| has(&self.config.folder.join(path), &policy.content))
    }

    /// The models. Without consent they have their names, and refuse every request.
    pub fn models(&self) -> &Models {
        &self.models
    }

    /// The `[limits]` table, with the defaults filled in.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    fn servers(&self) -> Result<Host, Error> {
        let mut servers = self.config.keys.servers.clone();
        for server in servers.values_mut() {
            server.fit_memory(self.limits.memory_bytes);
        }
        let host = Host::new(servers, &self.config.folder, &self.home);
        let host = match &self.config.working_folder {
            Some(folder) => host.and_then(|host| host.working_in(folder)),
            None => host,
        };
        let files = self.config.file_name().into_iter().chain(self.config.keys.policies.iter().map(String::as_str));
        Ok(host.map_err(|error| self.server_error(error))?.protect(files))
    }

    /// An agent to plan and check with, which reports to `observer`. It starts no server and creates no journal.
    pub fn offline(&self, observer: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Result<Agent, Error> {
        self.configure(Agent::builder().tools(self.pinned_tools()?).journal(Journal::in_memory()).observe(observer))
    }

    /// The tools in the lock file, which cannot be called.
    pub(crate) fn pinned_tools(&self) -> Result<Vec<Tool>, Error> {
        self.servers()?.pinned_tools().map_err(|error| self.server_error(error))
    }

    /// The pinned tools that have no contract, and so ask at every call. [`Consented::describe`] gives them one.
    pub fn undescribed(&self) -> Result<Vec<UndescribedTool>, Error> {
        self.servers()?.undescribed().map_err(|error| self.server_error(error))
    }

    /// The operator's instructions, and the working folder if a server runs on this machine.
    fn instructions(&self) -> Option<String> {
        let Config { keys, folder, working_folder, .. } = &self.config;
        let mut paragraphs = Vec::from_iter(keys.instructions.as_deref().map(|text| text.trim().to_owned()));
        if keys.servers.values().any(|server| server.command.is_some())
            && let Ok(folder) = Path::new(".").join(working_folder.as_ref().unwrap_or(folder)).canonicalize()
        {
            let folder = visible_json(&folder.to_string_lossy().into());
            paragraphs.push(format!("The working folder is {folder}. Relative paths, and \"here\", start there."));
        }
        if paragraphs.is_empty() { None } else { Some(paragraphs.join("\n\n")) }
    }

    fn configure(&self, builder: AgentBuilder) -> Result<Agent, Error> {
        let keys = &self.config.keys;
        let mut grants = keys.grants.clone();
        if !grants.is_empty() {
            // No plan can call such a tool, and its grant cannot be checked.
            let unpinned = self.unpinned()?;
            grants.retain(|grant| !unpinned.iter().any(|(server, _)| grant.tool.starts_with(&prefix_of(server))));
        }
        let mut builder = (self.models.add_to(builder).limits(self.limits))
            .trust(&keys.trust)
            .disable(&keys.disable)
            .allow_links(&keys.allow_links)
            .spotlight(keys.spotlight)
            .grants(grants)
            .confirm_all(keys.confirm_all);
        builder = keys.origins.iter().fold(builder, AgentBuilder::origins);
        // Workers have a folder each, and any of them may go on with a run.
        if let Some(folder) = self.config.working_folder.as_ref().filter(|_| keys.temporal.is_none()) {
            builder = builder.tie_runs_to(folder);
        }
        for (model, price) in &keys.prices {
            let (input, output) = price.per_million();
            builder = builder.price(model, input, output);
        }
        builder = keys.user.iter().fold(builder, AgentBuilder::user);
        builder = self.instructions().into_iter().fold(builder, AgentBuilder::instructions);
        builder = keys.groups.iter().fold(builder, |builder, (name, members)| builder.group(name, members));
        builder = self.policies.iter().fold(builder, |builder, policy| builder.policy(&policy.name, &policy.content));
        let agent = builder.build().map_err(|error| match error {
            bactrian::Error::Policy(error) => self.blame_unpinned(self.policy_error(&error)),
            error => error.into(),
        })?;
        self.check_bare_names(&agent).map(|()| agent)
    }

    /// The servers that the lock file does not have, each with the error that says so.
    pub fn unpinned(&self) -> Result<Vec<(String, bactrian_mcp::Error)>, Error> {
        self.servers()?.unpinned().map_err(|error| self.server_error(error))
    }

    /// Gives the real cure to an error in a plan or a policy that names a server which is not pinned.
    pub fn blame_unpinned(&self, error: Error) -> Error {
        let is_named = |server: &str| {
            let prefix = prefix_of(server);
            let name = prefix.trim_end_matches('.');
            [format!("`{name}`"), format!("`{prefix}"), format!("\"{prefix}")]
                .iter()
                .any(|it| error.message.contains(it))
        };
        match self.unpinned().into_iter().flatten().find(|(server, _)| is_named(server)) {
            Some((_, cause)) => error.help(format!("The {cause}.")),
            None => error,
        }
    }

    /// `trust = ["ann"]` means Ann on the one server whose contracts hold names. If that server's tools are not known,
    /// it could come to mean a stranger of that name on another.
    fn check_bare_names(&self, agent: &Agent) -> Result<(), Error> {
        let keys = &self.config.keys;
        let mut people = keys.user.iter().chain(&keys.trust).chain(keys.groups.values().flatten());
        let Some(name) = people.find(|who| !who.contains(['@', ':']) && !keys.groups.contains_key(*who)) else {
            return Ok(());
        };
        for (server, cause) in self.unpinned()? {
            let has_contracts =
                keys.servers.get(&server).is_some_and(|it| it.contracts.is_some() || !it.tools.is_empty());
            if has_contracts && agent.catalogue().tools().iter().all(|tool| tool.server() != Some(server.as_str())) {
                return Err(Error::invalid(cause).help(format!(
                    "To go on without it, say on which server `{name}` is a name, as in `{server}:{name}`."
                )));
            }
        }
        Ok(())
    }

    /// Reads a saved plan, within the limit on a plan's size.
    pub fn read_plan(&self, path: &Path) -> Result<PlanFile, Error> {
        // The frozen form holds the source as a JSON string, in which one byte can take six.
        file::read("plan", path, self.limits.source_bytes.saturating_mul(6).saturating_add(file::LIMIT)).map(PlanFile)
    }

    /// Reads the text of a plan's input, within the limit on a value's size.
    pub fn read_input(&self, path: &Path) -> Result<String, Error> {
        Ok(file::read("input", path, self.limits.value_bytes)?.content)
    }

    /// An error of the [`Host`]'s, with its line if the config is at fault.
    pub fn server_error(&self, error: bactrian_mcp::Error) -> Error {
        let location = match &error {
            bactrian_mcp::Error::Config { server, problem } => {
                // A problem with one key starts with its name.
                let key = problem.strip_prefix('`').and_then(|rest| rest.split('`').next());
                self.config.locate(&["servers", server, key.unwrap_or_default()])
            }
            _ => None,
        };
        Error::from(error).at(location)
    }

    fn policy_error(&self, error: &PolicyError) -> Error {
        let location = match error {
            PolicyError::Policy { file, line, problem, help } => {
                let Some(policy) = self.policies.iter().find(|policy| policy.name == *file) else {
                    return Error::invalid(error);
                };
                return Error::invalid(problem).help(help).at(Location::of_line(&policy.name, &policy.content, *line));
            }
            PolicyError::Setting { key, .. } => self.config.locate(&[key]),
            PolicyError::Contract { tool, key, .. } => self.locate_contract(tool, key),
            _ => None,
        };
        Error::invalid(error).at(location)
    }

    /// Where a key stands in the contract of the tool that plans call `name`.
    fn locate_contract(&self, name: &str, key: &str) -> Option<Location> {
        let servers = self.config.keys.servers.iter();
        let mut tools = servers.flat_map(|(server, config)| config.tools.keys().map(move |tool| (server, tool)));
        let (server, tool) =
            tools.find(|(server, tool)| ToolSpec::new(*tool, "", ().into()).server(*server).name() == name)?;
        self.config.locate(&["servers", server, "tools", tool, key.split(['.', '[']).next()?])
    }
}

/// How the names of a server's tools begin in a plan, as `my_mail.` does.
fn prefix_of(server: &str) -> String {
    ToolSpec::new(server, "", ().into()).name() + "."
}

impl Consented {
    /// The servers, none of them started.
    pub fn host(&self) -> Result<Host, Error> {
        Ok(self.models.detector().into_iter().fold(self.servers()?, Host::detector))
    }

    /// Writes a contract for each tool into the config, and records the user's consent to it. Only the user may have
    /// chosen the kinds. The lock file holds no contracts, so it stays valid.
    ///
    /// To go on with servers that are running, tell their [`Host::describe`], and [`build`](Self::build) a new agent.
    pub fn describe(&mut self, tools: &[(UndescribedTool, ToolKind)]) -> Result<(), Error> {
        let edited = self.with_text(describe::with_contracts(&self.config, tools)?)?;
        self.save(edited, tools.iter().map(|(tool, _)| (&*tool.server, &*tool.key)))
    }

    /// This project with another text for its config, which differs in contracts alone. Nothing is saved.
    pub(crate) fn with_text(&self, text: String) -> Result<Self, Error> {
        let Project { config, policies, models, limits, home } = &self.0;
        let (policies, models, home) = (policies.clone(), models.clone(), home.clone());
        Ok(Self(Project { config: config.with_text(text)?, policies, models, limits: *limits, home }))
    }

    /// Becomes `edited`, saves its config, and records the user's consent to the contracts of these servers' tools.
    pub(crate) fn save<'a>(
        &mut self,
        edited: Self,
        tools: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<(), Error> {
        // A config that would no longer load is not saved.
        edited.offline(|_| {})?;
        describe::save(&self.config, edited.config.text())?;
        consent::add_contracts(&edited.config, &self.home, tools)?;
        *self = edited;
        Ok(())
    }

    /// Adds all that the config says to `builder`, but the tools and Temporal. [`connect`](Self::connect) adds those too.
    pub fn build(&self, builder: AgentBuilder) -> Result<Agent, Error> {
        self.configure(builder)
    }
}

impl Deref for Consented {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl PlanFile {
    /// The file's text.
    pub fn text(&self) -> &str {
        &self.0.content
    }

    /// Compiles it against an agent's tools. An error has its line in the file.
    pub fn compile(&self, agent: &Agent) -> Result<Plan, Error> {
        agent.load(&self.0.content).map_err(|error| Error::of_plan(error, &self.0.name))
    }
}
