//! `bactrian.toml`.

mod limits;
mod price;
mod settings;
mod tables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bactrian::{Grant, Spotlight};
use bactrian_mcp::ServerConfig;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::DeValue;

pub use self::price::Price;
pub use self::tables::*;
use crate::error::Error;
use crate::file::{self, TextFile};
use crate::location::Location;

/// The usual name of a config.
pub const DEFAULT_PATH: &str = "bactrian.toml";
const VERSION: u64 = 1;

/// A `bactrian.toml` whose keys and types are right. A [`Project`](crate::Project) checks the rest.
pub struct Config {
    pub(crate) keys: TopLevel,
    /// Where relative paths start.
    pub(crate) folder: PathBuf,
    /// Where the user works, if this is the config that serves every folder.
    pub(crate) working_folder: Option<PathBuf>,
    text: TextFile,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TopLevel {
    #[serde(rename = "version")]
    _version: u64,
    pub user: Option<String>,
    pub trust: Vec<String>,
    pub groups: BTreeMap<String, Vec<String>>,
    pub policies: Vec<String>,
    pub disable: Vec<String>,
    pub allow_links: Vec<String>,
    pub confirm_all: bool,
    pub grants: Vec<Grant>,
    pub instructions: Option<String>,
    pub origins: Option<Vec<String>>,
    pub spotlight: Spotlight,
    pub planner: Option<ModelTable>,
    pub quarantine: Option<ModelTable>,
    pub detector: Option<ModelTable>,
    pub critic: Option<ModelTable>,
    pub explorer: Option<ModelTable>,
    pub prices: BTreeMap<String, Price>,
    limits: limits::LimitsTable,
    pub servers: BTreeMap<String, ServerConfig>,
    pub temporal: Option<TemporalTable>,
}

/// Read first and alone, since a later version may have keys that this one does not know.
#[derive(Deserialize)]
struct Versioned {
    version: Option<toml::Spanned<u64>>,
}

impl Config {
    /// Reads the file at `path`, and no other.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::of_text(file::read("config", path, file::LIMIT)?, path.parent().unwrap_or(path))
    }

    /// Where the user's own config is, which serves every folder. It need not exist.
    pub fn user_path() -> Option<PathBuf> {
        Some(directories::ProjectDirs::from("", "", "bactrian")?.config_dir().join(DEFAULT_PATH))
    }

    /// Has it serve `folder`, as the user's own config does. A call's relative paths then start there, and a server's
    /// argument that is just `.` stands for it. The config's other paths, its lock file and its consent stay where they are.
    #[must_use]
    pub fn serving(self, folder: impl Into<PathBuf>) -> Self {
        Self { working_folder: Some(folder.into()), ..self }
    }

    /// The folder that it [serves](Self::serving), if that is not its own.
    pub fn working_folder(&self) -> Option<&Path> {
        self.working_folder.as_deref()
    }

    /// Its path, which is the same from every folder. The file itself may be a link, as its own folder is what counts.
    pub fn absolute_path(&self) -> PathBuf {
        let folder = Path::new(".").join(&self.folder);
        folder.canonicalize().unwrap_or(folder).join(self.file_name().unwrap_or_default())
    }

    /// The same config after an edit, which is not saved yet.
    pub(crate) fn with_text(&self, content: String) -> Result<Self, Error> {
        let edited = Self::of_text(TextFile { name: self.text.name.clone(), content }, &self.folder)?;
        Ok(Self { working_folder: self.working_folder.clone(), ..edited })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text.content
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.folder.join(self.file_name().unwrap_or_default())
    }

    fn of_text(text: TextFile, folder: &Path) -> Result<Self, Error> {
        if let Some(version) = parse::<Versioned>(&text)?.version.filter(|version| *version.get_ref() != VERSION) {
            return Err(Error::invalid(format!("this Bactrian reads configs of version {VERSION} only"))
                .help("Upgrade Bactrian to read a later one.")
                .at(Location::of_span(&text.name, &text.content, version.span())));
        }
        Ok(Self { keys: parse(&text)?, folder: folder.to_owned(), working_folder: None, text })
    }

    /// What each model costs, by its name.
    pub fn prices(&self) -> &BTreeMap<String, Price> {
        &self.keys.prices
    }

    /// Whether it has a `[temporal]` table, which sends its runs to workers.
    pub fn has_temporal(&self) -> bool {
        self.keys.temporal.is_some()
    }

    /// Whether it has a model for the quarantine, if only the planner's.
    pub fn has_quarantine(&self) -> bool {
        self.keys.quarantine.is_some() || self.keys.planner.is_some()
    }

    /// Its path, as the user gave it.
    pub(crate) fn name(&self) -> &str {
        &self.text.name
    }

    /// Its name in `folder`.
    pub(crate) fn file_name(&self) -> Option<&str> {
        Path::new(&self.text.name).file_name()?.to_str()
    }

    /// Every key as plain data, the same whichever line ends the file has.
    pub(crate) fn document(&self) -> Result<BTreeMap<String, serde_json::Value>, Error> {
        parse(&TextFile { name: self.text.name.clone(), content: self.text.content.replace("\r\n", "\n") })
    }

    /// The line of the key at `path`, or else of the deepest table on the way to it.
    pub fn locate(&self, path: &[&str]) -> Option<Location> {
        let root = toml::de::DeTable::parse(&self.text.content).ok()?;
        let (mut table, mut span) = (Some(root.get_ref()), None);
        for name in path {
            let Some((key, value)) = table.and_then(|table| table.get_key_value(*name)) else { break };
            (table, span) = (DeValue::as_table(value.get_ref()), Some(key.span()));
        }
        Location::of_span(&self.text.name, &self.text.content, span?).map(Location::without_values)
    }

    pub(crate) fn refuse(&self, path: &[&str], problem: impl std::fmt::Display) -> Error {
        Error::invalid(problem).at(self.locate(path))
    }
}

fn parse<T: DeserializeOwned>(text: &TextFile) -> Result<T, Error> {
    toml::from_str(&text.content).map_err(|error| {
        let mut refusal = misspelt(error.message()).unwrap_or_else(|| Error::invalid(unquoted(error.message())));
        let span = error.span().unwrap_or_default();
        let before = text.content.get(..span.start).and_then(|before| before.rsplit('\n').next());
        let after = text.content.get(span.start..).and_then(|after| after.lines().next());
        if before.into_iter().chain(after).any(|part| part.contains('\u{a0}')) {
            refusal = refusal.help("This line has a no-break space, as text from a web page may. Type a plain one.");
        }
        refusal.at(Location::of_span(&text.name, &text.content, span).map(Location::without_values))
    })
}

/// Serde lists what it expected only in its message: ``unknown field `a`, expected one of `b`, `c` ``.
fn misspelt(message: &str) -> Option<Error> {
    let (kind, rest) = message.strip_prefix("unknown ")?.split_once(" `")?;
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    let name: String = name.chars().take(100).collect();
    let known: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
    let nearest = bactrian_schema::nearest(&name, known.iter().copied())?;
    let is_top_level = toml::from_str::<TopLevel>(&format!("{name} = 1"))
        .is_err_and(|error| error.message().starts_with("invalid type"));
    let (kind, hint) = match kind {
        "field" if is_top_level => ("key", format!("`{name}` belongs above the first table. ")),
        "field" => ("key", format!("Did you mean `{nearest}`? ")),
        // The nearest value need not be the safe one: `send` is nearest to `read`.
        _ => ("value", String::new()),
    };
    let help = format!("{hint}The {kind}s here are {}.", known.join(", "));
    Some(Error::invalid(format!("unknown {kind} `{name}`")).help(help))
}

/// Serde quotes a string that stands where something else belongs, and that string may be a secret.
fn unquoted(message: &str) -> String {
    match message.strip_prefix("invalid type: string ").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, expected)) => format!("invalid type: a string, expected {expected}"),
        None => message.into(),
    }
}
