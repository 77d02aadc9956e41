//! A config with its policies read and its tables checked, ready to become an agent.

use bactrian::{Agent, AgentBuilder, Journal, Limits, Plan, PolicyError, Tool, ToolSpec, journal};
use bactrian_mcp::Host;

use crate::config::{Config, Models};
use crate::consent::Consented;
use crate::failure::Failure;
use crate::file::{self, Text};
use crate::place::Place;
use crate::{output, progress};

pub struct Project {
    /// Stand-ins, until the project is [`Consented`].
    pub models: Models,
    pub limits: Limits,
    pub reuses_plans: bool,
    pub config: Config,
    pub policies: Vec<Text>,
}

impl Project {
    pub fn new(config: Config) -> Result<Self, Failure> {
        let read = |path: &String| file::read("policy", &config.folder.join(path), file::LIMIT);
        let policies = config.keys.policies.iter().map(read).collect::<Result<_, _>>();
        let policies = policies.map_err(|failure| failure.at(config.place(&["policies"])))?;
        let (models, limits) = (Models::stand_ins(&config)?, config.limits()?);
        let project = Self { models, limits, reuses_plans: false, policies, config };
        // Nobody is asked to consent to a table that cannot work.
        project.servers()?;
        Ok(project)
    }

    fn servers(&self) -> Result<Host, Failure> {
        let host = Host::new(self.config.keys.servers.clone(), &self.config.folder, journal::home()?);
        let files = self.config.file_name().into_iter().chain(self.config.keys.policies.iter().map(String::as_str));
        Ok(host.map_err(|error| self.server_failure(error))?.protect(files))
    }

    /// An agent to plan and check with. It starts no server and creates no journal.
    pub fn offline(&self) -> Result<Agent, Failure> {
        self.build(Agent::builder().tools(self.pinned_tools()?).journal(Journal::in_memory()).observe(progress::show))
    }

    /// The tools in the lock file, which cannot be called.
    pub fn pinned_tools(&self) -> Result<Vec<Tool>, Failure> {
        self.servers()?.pinned_tools().map_err(|error| self.server_failure(error))
    }

    /// Adds all that the config says, but the tools.
    pub fn build(&self, builder: AgentBuilder) -> Result<Agent, Failure> {
        let keys = &self.config.keys;
        let mut builder = (self.models.add_to(builder).limits(self.limits))
            .trust(&keys.trust)
            .disable(&keys.disable)
            .allow_links(&keys.allow_links)
            .spotlight(keys.spotlight)
            .reuse_plans(self.reuses_plans)
            .confirm_all(keys.confirm_all);
        builder = keys.origins.iter().fold(builder, AgentBuilder::origins);
        builder = keys.user.iter().fold(builder, AgentBuilder::user);
        builder = keys.instructions.iter().fold(builder, AgentBuilder::instructions);
        builder = keys.groups.iter().fold(builder, |builder, (name, members)| builder.group(name, members));
        builder = self.policies.iter().fold(builder, |builder, policy| builder.policy(&policy.name, &policy.content));
        let agent = builder.build().map_err(|error| match error {
            bactrian::Error::Policy(error) => self.policy_failure(&error),
            error => error.into(),
        })?;
        for warning in agent.warnings() {
            output::remark(format_args!("Warning: {}", bactrian::visible(warning)));
        }
        Ok(agent)
    }

    /// Reads a plan's file: its source, or the frozen form.
    pub fn read_plan(&self, path: &std::path::Path) -> Result<Text, Failure> {
        // The frozen form holds the source as a JSON string, in which one byte can take six.
        file::read("plan", path, self.limits.source_bytes.saturating_mul(6).saturating_add(file::LIMIT))
    }

    pub fn server_failure(&self, error: bactrian_mcp::Error) -> Failure {
        let place = match &error {
            bactrian_mcp::Error::Config { server, problem } => {
                // A problem with one key starts with its name.
                let key = problem.strip_prefix('`').and_then(|rest| rest.split('`').next());
                self.config.place(&["servers", server, key.unwrap_or_default()])
            }
            _ => None,
        };
        Failure::from(error).at(place)
    }

    fn policy_failure(&self, error: &PolicyError) -> Failure {
        let place = match error {
            PolicyError::Policy { file, line, problem, help } => {
                let Some(policy) = self.policies.iter().find(|policy| policy.name == *file) else {
                    return Failure::invalid(error);
                };
                return Failure::invalid(problem).help(help).at(Place::of_line(policy, *line));
            }
            PolicyError::Setting { key, .. } => self.config.place(&[key]),
            PolicyError::Contract { tool, key, .. } => self.contract_place(tool, key),
            _ => None,
        };
        Failure::invalid(error).at(place)
    }

    /// Where a key stands in the contract of the tool that plans call `name`.
    fn contract_place(&self, name: &str, key: &str) -> Option<Place> {
        let servers = self.config.keys.servers.iter();
        let mut tools = servers.flat_map(|(server, config)| config.tools.keys().map(move |tool| (server, tool)));
        let (server, tool) =
            tools.find(|(server, tool)| ToolSpec::new(*tool, "", ().into()).server(*server).name() == name)?;
        self.config.place(&["servers", server, "tools", tool, key.split(['.', '[']).next()?])
    }
}

impl Consented {
    /// The servers, none of them started.
    pub fn host(&self) -> Result<Host, Failure> {
        Ok(self.models.detector().into_iter().fold(self.servers()?, Host::detector))
    }
}

/// Compiles a plan's file against an agent's tools.
pub fn compile(agent: &Agent, plan: &Text) -> Result<Plan, Failure> {
    agent.load(&plan.content).map_err(|error| Failure::of_plan(error, &plan.name))
}
