//! `bactrian init`.

mod arguments;
mod known;
mod server;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bactrian::{ToolSpec, journal, visible};
use bactrian_mcp::Host;
use serde_json::json;

use self::server::Server;
use self::source::Source;
use crate::failure::Failure;
use crate::report::Report;
use crate::session::Session;

const HEADING: &str = r#"# Choose a model, at any OpenAI-compatible endpoint:
#
# [planner]
# model = "gpt-5"
# base_url = "https://api.openai.com/v1"
# api_key_env = "OPENAI_API_KEY"
"#;

/// Write a config from the MCP servers of Claude Desktop, Cursor or VS Code
#[derive(clap::Args)]
pub struct Init {
    /// JSON files with `mcpServers` or `servers` [default: those programs' usual files]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Default)]
struct Import {
    servers: BTreeMap<String, Server>,
    /// The servers' names as plans write them.
    identifiers: BTreeSet<String>,
    notices: Vec<String>,
}

impl Init {
    pub fn execute(self, session: &Session) -> Result<Report, Failure> {
        let path = session.config_path();
        if path.symlink_metadata().is_ok() {
            return Err(Failure::invalid(format!("{} exists, and was left as it is", path.display()))
                .help("Write another with --config FILE, and copy what you need from it."));
        }
        let files = if self.files.is_empty() { source::usual_files()? } else { self.files };
        let (mut import, home) = (Import::default(), journal::home()?);
        for file in &files {
            let source = Source::read(file)?;
            for (name, entry) in &source.servers {
                let server = Server::convert(name, entry, &source.places);
                if let Err(why) = server.and_then(|server| import.add(name, server, &home)) {
                    import.notices.push(format!("`{name}` of {} was left out: {why}.", file.display()));
                }
            }
        }

        let report = if import.servers.is_empty() {
            let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
            Failure::invalid(format!("no server could be imported from {}", files.join(", ")))
                .help("Name a file that lists servers under `mcpServers` or `servers`.")
                .into()
        } else {
            create(path, &import.config())
                .map_err(|error| Failure::failed(format!("cannot write {}: {error}", path.display())))?;
            import.report(session, &files)
        };
        Ok(import.notices.iter().fold(report, |report, notice| report.notice(visible(notice).as_ref())))
    }
}

impl Import {
    fn add(&mut self, name: &str, server: Server, home: &Path) -> Result<(), String> {
        if self.servers.values().any(|other| other.table == server.table && other.variables == server.variables) {
            return Ok(());
        }
        for (other, Server { variables, .. }) in &self.servers {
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

    fn config(&self) -> String {
        let table = |(name, server): (&String, &Server)| {
            let lines: String = server.table.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
            format!("\n[servers.{name}]\n{lines}")
        };
        HEADING.to_owned() + &self.servers.iter().map(table).collect::<String>()
    }

    fn report(&self, session: &Session, files: &[PathBuf]) -> Report {
        let config = session.config_path().display();
        let mut lines: Vec<_> = files.iter().map(|file| format!("Read {}", file.display())).collect();
        lines.push(format!("Wrote {config}, and started nothing.\n"));
        let (mut objects, mut settings) = (Vec::new(), Vec::new());
        for (name, server) in &self.servers {
            let contracts = server.table.get("contracts").and_then(toml::Value::as_str);
            lines.push(match contracts {
                Some(set) => format!("  {name}: has the ready contracts \"{set}\""),
                None => format!("  {name}: has no contracts, so every call asks until you write them"),
            });
            let variables: Vec<_> = server.variables.keys().collect();
            settings.extend(variables.iter().map(|variable| format!("       {variable}, for {name}")));
            objects.push(json!({ "server": name, "contracts": contracts, "variables": variables }));
        }

        let flag = session.config_flag();
        let variables = format!("Set these variables, whose values were not copied:\n{}", settings.join("\n"));
        let steps = [
            Some(format!("Read {config}, and name your model under [planner].")),
            (!settings.is_empty()).then_some(variables),
            Some(format!("Review the settings and each server: bactrian pin{flag}")),
            Some(format!("Give it a task: bactrian run{flag} \"…\"")),
        ];
        lines.push("\nNext:".into());
        lines.extend(steps.into_iter().flatten().zip(1..).map(|(step, number)| format!("  {number}. {step}")));
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        Report::done(visible(&lines.join("\n"))).with("files", files).with("servers", objects)
    }
}

/// Only its owner may read it, in case an argument is a secret that does not look like one.
fn create(path: &Path, text: &str) -> io::Result<()> {
    std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?.write_all(text.as_bytes())
}
