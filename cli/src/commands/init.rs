//! `bactrian init`.

use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use bactrian::{journal, visible};
use bactrian_config::Error;
use bactrian_config::import::{self, Import};
use serde_json::json;

use crate::report::CommandReport;
use crate::session::Session;

/// Write a config from the MCP servers of Claude Desktop, Cursor or VS Code. With --user, it serves every folder
#[derive(clap::Args)]
pub struct InitArgs {
    /// JSON files with `mcpServers` or `servers` [default: those programs' usual files]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl InitArgs {
    pub fn execute(self, session: &Session) -> Result<CommandReport, Error> {
        let (path, is_for_user) = (&session.config_to_write()?, session.options.user);
        if path.symlink_metadata().is_ok() {
            return Err(Error::invalid(format!("{} exists, and was left as it is", path.display()))
                .help("Write another with --config FILE, and copy what you need from it."));
        }
        let is_named = !self.files.is_empty();
        let files = match (is_named, is_for_user) {
            (true, _) => self.files,
            (false, true) => import::users_files().into_iter().filter(|file| file.is_file()).collect(),
            (false, false) => import::usual_files()?,
        };
        let read = if is_for_user { Import::read_for_user } else { Import::read };
        let import = read(&files, &journal::home()?)?;

        // Few know where the user's config belongs, so it is written even with no server in it.
        let report = if import.servers.is_empty() && (is_named || !is_for_user) {
            let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
            Error::invalid(format!("no server could be imported from {}", files.join(", ")))
                .help("Name a file that lists servers under `mcpServers` or `servers`.")
                .into()
        } else {
            create(path, &import.to_toml(), is_for_user)
                .map_err(|error| Error::failed(format!("cannot write {}: {error}", path.display())))?;
            summary(&import, session, path, &files)
        };
        Ok(import.notices.iter().fold(report, |report, notice| report.notice(visible(notice).as_ref())))
    }
}

fn summary(import: &Import, session: &Session, path: &Path, files: &[PathBuf]) -> CommandReport {
    let config = path.display();
    let mut lines: Vec<_> = files.iter().map(|file| format!("Read {}", file.display())).collect();
    lines.push(format!("Wrote {config}, and started nothing.\n"));
    let (mut objects, mut settings) = (Vec::new(), Vec::new());
    for (name, server) in &import.servers {
        let contracts = server.contracts();
        lines.push(match contracts {
            Some(set) => format!("  {name}: has the ready contracts \"{set}\""),
            None => format!("  {name}: has no contracts, so every call asks until you describe its tools"),
        });
        let variables: Vec<_> = server.variables().collect();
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
    CommandReport::done(visible(&lines.join("\n"))).with("files", files).with("servers", objects)
}

/// Only its owner may read it, in case an argument is a secret that does not look like one.
fn create(path: &Path, text: &str, with_folder: bool) -> io::Result<()> {
    if let Some(folder) = path.parent().filter(|_| with_folder) {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    std::fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?.write_all(text.as_bytes())
}
