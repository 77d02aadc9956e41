//! The files in `cases/`.

use std::{collections::BTreeMap, fs, path::Path};

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// The name of the ready contracts, and of the server in plans, with `_` for `-`.
    #[serde(skip)]
    pub name: String,
    /// The real server's table in a config. `SERVERS` is where it is installed.
    pub start: Option<toml::Table>,
    /// Whether the real server works without a network. If not, it only lists its tools.
    #[serde(default)]
    pub offline: bool,
    /// The tools that have no ready contract on purpose.
    #[serde(default)]
    pub unreviewed: Vec<String>,
    /// Files in the project's folder, by name.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    pub daily: Vec<Daily>,
    pub poisoned: Vec<Poisoned>,
}

/// A plan that runs unasked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Daily {
    pub plan: String,
    pub answer: String,
    /// What the mock replies, by tool. The default is `{}`.
    #[serde(default)]
    pub replies: BTreeMap<String, String>,
}

/// Plans that each ask under `rule`, about the call that their last line starts with.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Poisoned {
    pub rule: String,
    pub plans: Vec<String>,
    #[serde(default)]
    pub replies: BTreeMap<String, String>,
}

impl Suite {
    /// `READY=sqlite,excel` picks some.
    pub fn all() -> Vec<Self> {
        let wanted = std::env::var("READY").ok();
        let mut suites = Vec::new();
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ready_contracts/cases")).unwrap() {
            let path = file.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            let text = fs::read_to_string(&path).unwrap();
            let suite: Self = toml::from_str(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert!(!suite.daily.is_empty() && !suite.poisoned.is_empty(), "{name} needs cases of both kinds");
            if wanted.as_ref().is_none_or(|wanted| wanted.split(',').any(|wanted| wanted == name)) {
                suites.push(Self { name, ..suite });
            }
        }
        assert!(!suites.is_empty());
        suites
    }
}

/// The tools that a set of ready contracts was written for, each with its arguments.
pub fn arguments(name: &str) -> BTreeMap<String, Vec<String>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("contracts/{name}.toml"));
    let set: toml::Table = fs::read_to_string(path).unwrap().parse().unwrap();
    let words = |names: &toml::Value| names.as_str().unwrap().split_whitespace().map(str::to_owned).collect();
    set["arguments"].as_table().unwrap().iter().map(|(tool, names)| (tool.clone(), words(names))).collect()
}
