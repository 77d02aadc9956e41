//! `bactrian.toml`.

mod limits;
mod models;
mod price;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bactrian::Spotlight;
use bactrian_mcp::ServerConfig;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use toml::de::DeValue;

pub use self::models::Models;
pub use self::price::Price;
use crate::failure::Failure;
use crate::file::{self, Text};
use crate::place::Place;

pub const DEFAULT_PATH: &str = "bactrian.toml";
const VERSION: u64 = 1;

pub struct Config {
    pub keys: Keys,
    /// Where relative paths start.
    pub folder: PathBuf,
    text: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    #[serde(rename = "version")]
    _version: u64,
    pub user: Option<String>,
    pub trust: Vec<String>,
    pub groups: BTreeMap<String, Vec<String>>,
    pub policies: Vec<String>,
    pub disable: Vec<String>,
    pub allow_links: Vec<String>,
    pub confirm_all: bool,
    pub instructions: Option<String>,
    pub origins: Option<Vec<String>>,
    pub spotlight: Spotlight,
    planner: Option<models::Table>,
    quarantine: Option<models::Table>,
    detector: Option<models::Table>,
    critic: Option<models::Table>,
    pub prices: BTreeMap<String, Price>,
    limits: limits::Table,
    pub servers: BTreeMap<String, ServerConfig>,
    pub temporal: Option<crate::temporal::Table>,
}

/// Read first and alone, since a later version may have keys that this one does not know.
#[derive(Deserialize)]
struct Versioned {
    version: Option<toml::Spanned<u64>>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Err(Failure::invalid(format!("there is no config at {}", path.display())).help(
                "Write one, make one with `bactrian init`, or name another with --config. `bactrian demo` needs none.",
            ));
        }
        let text = file::read("config", path, file::LIMIT)?;
        if let Some(version) = parse::<Versioned>(&text)?.version.filter(|version| *version.get_ref() != VERSION) {
            return Err(Failure::invalid(format!("this Bactrian reads configs of version {VERSION} only"))
                .help("Upgrade Bactrian to read a later one.")
                .at(Place::of_span(&text, version.span())));
        }
        Ok(Self { keys: parse(&text)?, folder: path.parent().unwrap_or(path).to_owned(), text })
    }

    /// Whether it has a model for the quarantine, if only the planner's.
    #[cfg(feature = "temporal")]
    pub fn has_quarantine(&self) -> bool {
        self.keys.quarantine.is_some() || self.keys.planner.is_some()
    }

    /// Its path, as the user gave it.
    pub fn name(&self) -> &str {
        &self.text.name
    }

    /// Its name in `folder`.
    pub fn file_name(&self) -> Option<&str> {
        Path::new(&self.text.name).file_name()?.to_str()
    }

    /// Every key as plain data, the same whichever line ends the file has.
    pub fn document(&self) -> Result<BTreeMap<String, serde_json::Value>, Failure> {
        parse(&Text { name: self.text.name.clone(), content: self.text.content.replace("\r\n", "\n") })
    }

    /// The line of the key at `path`, or else of the deepest table on the way to it.
    pub fn place(&self, path: &[&str]) -> Option<Place> {
        let root = toml::de::DeTable::parse(&self.text.content).ok()?;
        let (mut table, mut span) = (Some(root.get_ref()), None);
        for name in path {
            let Some((key, value)) = table.and_then(|table| table.get_key_value(*name)) else { break };
            (table, span) = (DeValue::as_table(value.get_ref()), Some(key.span()));
        }
        Place::of_span(&self.text, span?).map(Place::without_values)
    }

    fn refuse(&self, path: &[&str], problem: impl std::fmt::Display) -> Failure {
        Failure::invalid(problem).at(self.place(path))
    }
}

fn parse<T: DeserializeOwned>(text: &Text) -> Result<T, Failure> {
    toml::from_str(&text.content).map_err(|error| {
        let mut failure = misspelt(error.message()).unwrap_or_else(|| Failure::invalid(unquoted(error.message())));
        let span = error.span().unwrap_or_default();
        let before = text.content.get(..span.start).and_then(|before| before.rsplit('\n').next());
        let after = text.content.get(span.start..).and_then(|after| after.lines().next());
        if before.into_iter().chain(after).any(|part| part.contains('\u{a0}')) {
            failure = failure.help("This line has a no-break space, as text from a web page may. Type a plain one.");
        }
        failure.at(Place::of_span(text, span).map(Place::without_values))
    })
}

/// Serde lists what it expected only in its message: ``unknown field `a`, expected one of `b`, `c` ``.
fn misspelt(message: &str) -> Option<Failure> {
    let (kind, rest) = message.strip_prefix("unknown ")?.split_once(" `")?;
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    let name: String = name.chars().take(100).collect();
    let known: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
    let likeness = |known: &str| strsim::jaro_winkler(&name.to_lowercase(), known);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    let is_top_level =
        toml::from_str::<Keys>(&format!("{name} = 1")).is_err_and(|error| error.message().starts_with("invalid type"));
    let (kind, hint) = match kind {
        "field" if is_top_level => ("key", format!("`{name}` belongs above the first table. ")),
        "field" => ("key", format!("Did you mean `{nearest}`? ")),
        // The nearest value need not be the safe one: `send` is nearest to `read`.
        _ => ("value", String::new()),
    };
    let help = format!("{hint}The {kind}s here are {}.", known.join(", "));
    Some(Failure::invalid(format!("unknown {kind} `{name}`")).help(help))
}

/// Serde quotes a string that stands where something else belongs, and that string may be a secret.
fn unquoted(message: &str) -> String {
    match message.strip_prefix("invalid type: string ").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, expected)) => format!("invalid type: a string, expected {expected}"),
        None => message.into(),
    }
}

/// A time limit, such as `"60s"`.
#[derive(Clone, Copy)]
pub struct Timeout(pub Duration);

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        match crate::duration::parse(value.as_str().unwrap_or_default()).map_err(D::Error::custom)? {
            Duration::ZERO => Err(D::Error::custom("nothing can be done in no time; write a longer limit")),
            length => Ok(Self(length)),
        }
    }
}
