//! A server whose config was checked, and its files on this machine.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    path::{Path, PathBuf},
};

use bactrian::Contract;

use crate::{
    Error, Ready, ServerConfig, Supplied,
    config::{Launch, PageLaunch},
    stored,
    text::line,
};

/// How much a server may send back.
#[derive(Clone, Copy)]
pub(crate) struct ResultLimits {
    pub bytes: usize,
    pub tokens: Option<u64>,
}

/// The tools that the operator has left out.
#[derive(Clone)]
pub(crate) struct Exclusions {
    /// The config's `exclude`.
    pub named: BTreeSet<String>,
    /// Its `include`.
    all_but: Option<BTreeSet<String>>,
}

impl Exclusions {
    pub fn contains(&self, key: &str) -> bool {
        self.named.contains(key) || self.all_but.as_ref().is_some_and(|included| !included.contains(key))
    }
}

/// A server whose config was checked, in its place on this machine.
#[derive(Clone)]
pub(crate) struct Server {
    pub name: String,
    /// The config's folder, absolute and free of links.
    pub folder: PathBuf,
    /// Where a call's relative paths start, and what a lone `.` in the config stands for. It is `folder`, unless the
    /// config serves every folder.
    pub working_folder: PathBuf,
    /// Where this user's consent and logs are kept.
    pub home: PathBuf,
    pub launch: Launch,
    pub limits: ResultLimits,
    pub exclude: Exclusions,
    pub contracts: BTreeMap<String, Contract>,
    pub ready: Option<Ready>,
    pub supplied: Option<Supplied>,
    /// Bactrian's own files and folders, which ready contracts protect.
    pub own: Vec<PathBuf>,
    /// The files that the config's servers run, which ready contracts protect too.
    pub scripts: Vec<PathBuf>,
}

impl Server {
    pub fn new(name: String, config: ServerConfig, folder: &Path, home: &Path) -> Result<Self, Error> {
        let launch = check_name(&name).and_then(|()| config.launch());
        Ok(Self {
            launch: launch.map_err(|problem| Error::Config { server: name.clone(), problem })?,
            name,
            folder: folder.to_owned(),
            working_folder: folder.to_owned(),
            home: home.to_owned(),
            limits: ResultLimits {
                bytes: config.max_result_bytes.map_or(crate::config::RESULT_BYTES, Into::into),
                tokens: config.max_result_tokens.map(Into::into),
            },
            exclude: Exclusions { named: config.exclude, all_but: config.include },
            contracts: config.tools,
            ready: config.contracts,
            supplied: config.supplied,
            own: vec![home.to_owned()],
            scripts: Vec::new(),
        })
    }

    /// This server's own file in one of the home's folders. Servers of one name in two projects share nothing.
    pub fn private_file(&self, kind: &str, extension: &str) -> PathBuf {
        self.home.join(kind).join(format!("{}-{}.{extension}", self.name, stored::fingerprint(&self.folder)))
    }

    /// Where a path in the config leads. It starts at the config's folder, or with `~` at the user's.
    pub fn path(&self, path: &Path) -> PathBuf {
        if path == Path::new(".") {
            return self.working_folder.clone();
        }
        match (path.strip_prefix("~"), std::env::home_dir().and_then(|home| home.canonicalize().ok())) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(path),
        }
    }

    /// One of the program's arguments, as it is passed.
    pub fn argument<'a>(&'a self, word: &'a str) -> &'a OsStr {
        if word == "." && self.working_folder != self.folder { self.working_folder.as_os_str() } else { word.as_ref() }
    }

    /// The folder in which a browser that Bactrian starts for `page` keeps its cookies.
    pub fn profile(&self, page: &PageLaunch) -> PathBuf {
        page.profile.as_ref().map_or_else(|| self.private_file("profiles", "chromium"), |path| self.path(path))
    }

    /// The value of one of the host's variables, which the config names under `key`.
    pub fn variable(&self, key: &str, name: &str) -> Result<String, Error> {
        std::env::var(name).map_err(|_| {
            self.misconfigured(format!("`{key}` names {}, which is not set. Set it, or take it out", line(name)))
        })
    }

    pub fn misconfigured(&self, problem: impl Into<String>) -> Error {
        Error::Config { server: self.name.clone(), problem: problem.into() }
    }

    pub fn not_pinned(&self, problem: impl Into<String>) -> Error {
        Error::NotPinned { server: self.name.clone(), problem: problem.into() }
    }

    pub fn would_not_start(&self, problem: impl Into<String>) -> Error {
        Error::Start { server: self.name.clone(), problem: problem.into() }
    }
}

/// The name goes into file names and messages as it is.
fn check_name(name: &str) -> Result<(), String> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-. ".contains(c));
    if plain && (1..=64).contains(&name.len()) {
        return Ok(());
    }
    Err("name the server with 1 to 64 ASCII letters, digits, spaces, `_`, `-` or `.`".into())
}

/// A label knows a site by its host, so it could not tell apart two origins that share one.
pub(crate) fn check_hosts(servers: &[Server]) -> Result<(), Error> {
    let mut hosts = BTreeMap::new();
    for server in servers {
        for url in server.launch.page().into_iter().flat_map(PageLaunch::listed) {
            let (host, origin) =
                (url.host_str().map(|host| host.trim_end_matches('.')), url.origin().ascii_serialization());
            if let Some(other) = hosts.insert(host, origin.clone()).filter(|other| *other != origin) {
                return Err(server.misconfigured(format!(
                    "{origin} and {other} have one host, so labels could not tell them apart. Give one another name, \
                     such as localhost for 127.0.0.1"
                )));
            }
        }
    }
    Ok(())
}
