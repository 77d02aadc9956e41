//! Other programs' lists of MCP servers: where they are, and how they are read.

use std::path::{Path, PathBuf};

use directories::BaseDirs;
use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use crate::error::Error;
use crate::file;

const MOST_SERVERS: usize = 1000;

pub struct ServerList {
    pub servers: Map<String, Value>,
    pub placeholders: Placeholders,
}

/// What the editors' placeholders for folders stand for.
pub struct Placeholders(Vec<(&'static str, String)>);

/// The other programs' files that serve every folder. They need not exist.
pub fn users_files() -> Vec<PathBuf> {
    let Some(user) = BaseDirs::new() else { return Vec::new() };
    vec![
        user.config_dir().join("Claude/claude_desktop_config.json"),
        user.home_dir().join(".cursor/mcp.json"),
        user.config_dir().join("Code/User/mcp.json"),
    ]
}

/// The other programs' files that exist, with the project's own first.
pub fn usual_files() -> Result<Vec<PathBuf>, Error> {
    let mut places = [".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"].map(PathBuf::from).to_vec();
    places.extend(users_files());
    let found: Vec<_> = places.iter().filter(|place| place.is_file()).cloned().collect();
    if found.is_empty() {
        let places: Vec<_> = places.iter().map(|place| place.display().to_string()).collect();
        return Err(Error::invalid("found no list of MCP servers")
            .help(format!("Name one: bactrian init FILE. The usual places are:\n{}", places.join("\n"))));
    }
    Ok(found)
}

impl ServerList {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = file::read("list of servers", path, file::LIMIT)?;
        let refuse = |problem: &str| Error::invalid(format!("cannot read {}: {problem}", text.name));
        // Without its comma, one argument could pass for two.
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        // The line is not shown, since it may hold a key.
        let root: Value = jsonc_parser::parse_to_serde_value(&text.content, &options).map_err(|error| {
            refuse(&format!("line {}, column {}: {}", error.line_display(), error.column_display(), error.kind()))
                .help("Mend the JSON there. Comments and trailing commas are fine.")
        })?;
        let mut servers = Map::new();
        for (place, list) in ["/mcpServers", "/servers", "/mcp/servers"].map(|place| (place, root.pointer(place))) {
            match list {
                Some(Value::Object(list)) => servers.extend(list.clone()),
                None | Some(Value::Null) => {}
                Some(_) => return Err(refuse(&format!("{place} must be an object, with a key for each server"))),
            }
        }
        if servers.len() > MOST_SERVERS {
            return Err(refuse(&format!("it lists more than {MOST_SERVERS} servers")));
        }
        Ok(Self { servers, placeholders: Placeholders::of(path) })
    }

    /// Spells the editor's open folder as a config that serves every folder does.
    pub fn serve_every_folder(&mut self) {
        let args = self.servers.values_mut().filter_map(|server| server.get_mut("args")?.as_array_mut());
        for arg in args.flatten().filter(|arg| **arg == "${workspaceFolder}") {
            *arg = ".".into();
        }
    }
}

impl Placeholders {
    fn of(file: &Path) -> Self {
        let home = BaseDirs::new().map(|user| user.home_dir().to_owned());
        let file = std::path::absolute(file).ok();
        let editor =
            file.as_deref().and_then(Path::parent).filter(|f| f.ends_with(".vscode") || f.ends_with(".cursor"));
        let project = editor.and_then(Path::parent).filter(|project| Some(*project) != home.as_deref());
        let project = project.map(Path::to_owned).or_else(|| std::env::current_dir().ok());
        let places = [
            ("${workspaceFolderBasename}", project.as_deref().and_then(Path::file_name).map(PathBuf::from)),
            ("${workspaceFolder}", project),
            ("${userHome}", home.clone()),
            ("${env:HOME}", home.clone()),
            ("${HOME}", home),
            ("${pathSeparator}", Some("/".into())),
            ("${/}", Some("/".into())),
        ];
        Self(places.into_iter().filter_map(|(name, path)| Some((name, path?.to_str()?.to_owned()))).collect())
    }

    pub fn fill(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (name, path)| text.replace(name, path))
    }
}
