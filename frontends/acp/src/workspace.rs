//! A folder's agent: its config, with those of the editor's servers that the user has pinned.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_client_protocol::v1::schema::McpServer;
use bactrian::{Agent, inert};
use bactrian_config::{Config, Consented, Error, Project};
use bactrian_mcp::{Host, ServerConfig};

const MOST_SERVERS: usize = 100;

/// Gives the config for a folder that the editor has open.
pub type FindConfig = Arc<dyn Fn(&Path) -> Result<Config, Error> + Send + Sync>;

/// What a session is opened with.
pub struct Setup {
    find_config: FindConfig,
    pub folder: PathBuf,
    /// The editor's servers that could be used, pinned or not.
    pub supplied: BTreeMap<String, ServerConfig>,
}

pub struct Workspace {
    pub agent: Agent,
    pub host: Host,
    /// The names of the editor's servers that are left out until they are pinned.
    pub unpinned: Vec<String>,
    /// What the user has not been told yet.
    pub warnings: Vec<String>,
}

impl Setup {
    pub fn new(find_config: FindConfig, folder: PathBuf) -> Self {
        Self { find_config, folder, supplied: BTreeMap::new() }
    }

    /// Takes the editor's servers, and starts none. It gives a warning for each that cannot be used.
    pub fn supply(&mut self, servers: Vec<McpServer>) -> Result<Vec<String>, Error> {
        if servers.len() > MOST_SERVERS {
            return Err(Error::invalid(format!("the editor supplies more than {MOST_SERVERS} servers")));
        }
        let (project, mut warnings) = (self.project(BTreeMap::new())?, Vec::new());
        for (name, server) in servers.into_iter().filter_map(convert) {
            // `bactrian init` takes an editor's servers into the config, where they have their contracts.
            if project.config().has_server(&name) {
                continue;
            }
            let mut supplied = self.supplied.clone();
            let checked = match server {
                None => Err("it uses the old SSE transport".into()),
                Some(_) if project.config().has_temporal() => Err("workers have their own servers".into()),
                Some(server) => {
                    supplied.insert(name.clone(), server);
                    self.project(supplied.clone()).map_err(|error| error.message)
                }
            };
            match checked {
                Ok(_) => self.supplied = supplied,
                Err(why) => warnings.push(inert(&format!("The editor's server `{name}` is left out: {why}.")).into()),
            }
        }
        Ok(warnings)
    }

    /// The folder's project, with these servers too. Consent to its settings is given on a terminal, never here.
    pub fn project(&self, servers: BTreeMap<String, ServerConfig>) -> Result<Consented, Error> {
        let config = (self.find_config)(&self.folder)?.with_servers(servers);
        Project::new(config, bactrian::journal::home()?)?.consent(|review| {
            Err(Error::invalid(review.summary())
                .help("Run `bactrian pin` with that config on a terminal, and then start a new session."))
        })
    }

    pub async fn open(&self) -> Result<Workspace, Error> {
        let all = self.project(self.supplied.clone())?.host()?;
        let (pinned, unpinned): (_, BTreeMap<_, _>) =
            self.supplied.clone().into_iter().partition(|(name, _)| all.is_pinned(name));
        let project = self.project(pinned)?;
        project.models().need_for_request()?;
        let mut host = project.host()?;
        let tools = async { host.open().await.map_err(|error| project.server_error(error)) };
        // The inbox of `bactrian serve` has none of the editor's servers, so it could not go on with a run that has some.
        let builder = match project.config() {
            config if config.has_supplied_servers() => Agent::builder(),
            config => Agent::builder().config_file(&config.absolute_path()),
        };
        let agent = project.connect(builder, tools).await?.agent;
        let unusable = host.unusable().map(|error| format!("Plans must do without a server: {error}"));
        let warnings = agent.warnings().iter().cloned().chain(unusable).map(|it| inert(&it).into()).collect();
        Ok(Workspace { agent, host, unpinned: unpinned.into_keys().collect(), warnings })
    }
}

/// A server's name, and the server if it has a transport that Bactrian speaks.
fn convert(server: McpServer) -> Option<(String, Option<ServerConfig>)> {
    let mut config = ServerConfig::default();
    match server {
        McpServer::Stdio(server) => {
            (config.command, config.args) = (Some(server.command.to_string_lossy().into()), server.args);
            config.env = server.env.into_iter().map(|variable| (variable.name, variable.value)).collect();
            Some((server.name, Some(config)))
        }
        McpServer::Http(server) => {
            config.url = Some(server.url);
            config.headers = server.headers.into_iter().map(|header| (header.name, header.value)).collect();
            Some((server.name, Some(config)))
        }
        McpServer::Sse(server) => Some((server.name, None)),
        _ => None,
    }
}
