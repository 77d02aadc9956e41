//! A config made from the MCP servers of Claude Desktop, Cursor or VS Code.

mod arguments;
pub(crate) mod known;
mod server;
mod server_list;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bactrian::ToolSpec;
use bactrian_mcp::Host;

pub use self::server::ImportedServer;
use self::server_list::ServerList;
pub use self::server_list::{users_files, usual_files};
use crate::error::Error;

const HEADING: &str = r#"# Choose a model, such as "anthropic:claude-sonnet-4-6" or "ollama:qwen3", and set its provider's key:
#
# [planner]
# model = "openai:gpt-5"
"#;

const USER_HEADING: &str = r#"
# This config serves every folder that has no bactrian.toml of its own. A server's argument that is just "." stands for
# the folder that you work in:
#
# [servers.files]
# command = "npx"
# args = ["-y", "@modelcontextprotocol/server-filesystem", "."]
# contracts = "filesystem"
"#;

/// Other programs' servers. Nothing that may be a secret is copied.
#[derive(Default)]
pub struct Import {
    /// The servers, by their names in the config.
    pub servers: BTreeMap<String, ImportedServer>,
    /// What was left out and why, and what the user has to do by hand.
    pub notices: Vec<String>,
    /// The servers' names as plans write them.
    identifiers: BTreeSet<String>,
    serves_every_folder: bool,
}

impl Import {
    /// Reads JSON files with `mcpServers` or `servers`, and starts nothing. `home` is as for a [`Project`](crate::Project).
    pub fn read(files: &[PathBuf], home: &Path) -> Result<Self, Error> {
        Self::from_files(files, home, false)
    }

    /// Like [`read`](Self::read), for the user's own config, which serves every folder.
    pub fn read_for_user(files: &[PathBuf], home: &Path) -> Result<Self, Error> {
        Self::from_files(files, home, true)
    }

    fn from_files(files: &[PathBuf], home: &Path, serves_every_folder: bool) -> Result<Self, Error> {
        let mut import = Self { serves_every_folder, ..Self::default() };
        for file in files {
            let mut list = ServerList::read(file)?;
            if serves_every_folder {
                list.serve_every_folder();
            }
            for (name, entry) in &list.servers {
                let server = ImportedServer::convert(name, entry, &list.placeholders);
                if let Err(why) = server.and_then(|server| import.add(name, server, home)) {
                    import.notices.push(format!("`{name}` of {} was left out: {why}.", file.display()));
                }
            }
        }
        Ok(import)
    }

    fn add(&mut self, name: &str, server: ImportedServer, home: &Path) -> Result<(), String> {
        if self.servers.values().any(|other| other.table == server.table && other.variables == server.variables) {
            return Ok(());
        }
        for (other, ImportedServer { variables, .. }) in &self.servers {
            let differs = |(name, value): &(&String, &String)| variables.get(*name).is_some_and(|held| held != *value);
            if let Some((variable, _)) = server.variables.iter().find(differs) {
                return Err(format!("`{other}` has another value for {variable}, and one would get the other's"));
            }
        }
        let name = self.take_name(name);
        let config = server.table.clone().try_into().map_err(|error: toml::de::Error| error.message().to_owned())?;
        Host::new([(name.clone(), config)].into(), ".", home).map_err(|error| match error {
            bactrian_mcp::Error::Config { problem, .. } => problem,
            error => error.to_string(),
        })?;
        self.notices.extend(server.notices.iter().map(|notice| format!("`{name}`: {notice}.")));
        self.servers.insert(name, server);
        Ok(())
    }

    /// A name that needs no quotes, and that plans can tell from the others.
    fn take_name(&mut self, wanted: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let stem: String = wanted.chars().map(plain).take(56).collect();
        let stem = Some(stem.trim_matches('-')).filter(|stem| !stem.is_empty()).unwrap_or("server");
        let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
        names.find(|name| self.identifiers.insert(ToolSpec::new(name, "", ().into()).name())).unwrap_or_default()
    }

    /// The text of the config.
    pub fn to_toml(&self) -> String {
        let table = |(name, server): (&String, &ImportedServer)| {
            let lines: String = server.table.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
            format!("\n[servers.{name}]\n{lines}")
        };
        HEADING.to_owned()
            + if self.serves_every_folder { USER_HEADING } else { "" }
            + &self.servers.iter().map(table).collect::<String>()
    }
}
