//! A `[servers.NAME]` table, and its checks.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use bactrian::Contract;
use serde::Deserialize;

use crate::{
    Error, OAuthConfig, Ready, Sandbox,
    launch::{Launch, Program, Remote},
    stored,
    text::line,
};

/// One server, as the operator describes it. It has a `command`, a `url` or a `page`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The program to run. A path starts at the config's folder, and a bare name is looked up in `PATH`.
    pub command: Option<String>,
    /// The program's arguments. No shell reads them.
    pub args: Vec<String>,
    /// Variables to set for the program.
    pub env: BTreeMap<String, String>,
    /// Variables of the host's own to hand to the program, so that no secret stands in the config.
    pub pass_env: BTreeSet<String>,
    /// What the program may reach. Left out, it has the user's rights.
    pub sandbox: Option<Sandbox>,
    /// The address of a streamable HTTP server: HTTPS, or HTTP on loopback.
    pub url: Option<String>,
    /// Headers for each request to `url`.
    pub headers: BTreeMap<String, String>,
    /// The variable that holds a bearer token for `url`.
    pub api_key_env: Option<String>,
    /// How to sign in to `url`, if it wants OAuth.
    pub oauth: OAuthConfig,
    /// The address of a web page that offers tools through WebMCP: HTTPS, or HTTP on loopback.
    pub page: Option<String>,
    /// More origins whose frames may offer tools in `page`, and to which it may navigate.
    pub other_origins: Vec<String>,
    /// The Chromium to open `page` in. Left out, it is looked for under its usual names.
    pub browser: Option<String>,
    /// The folder in which that browser keeps its cookies. Left out, one of this server's own in the host's home.
    pub profile: Option<PathBuf>,
    /// The debugging port of a running browser to open `page` in, such as `http://127.0.0.1:9222`.
    pub attach: Option<String>,
    /// Whether the user sees `page`, and answers its dialogs and submits its forms.
    pub show: bool,
    /// Tools to leave out, by the server's names for them.
    pub exclude: BTreeSet<String>,
    /// The most bytes in one message from the server. Left out, 16 MiB.
    pub max_result_bytes: Option<std::num::NonZeroUsize>,
    /// The most tokens in one result. Left out, the agent's `result_tokens`.
    pub max_result_tokens: Option<std::num::NonZeroU64>,
    /// The ready contracts to use for tools that have none in `tools`.
    pub contracts: Option<Ready>,
    /// Contracts, by the server's names for its tools.
    pub tools: BTreeMap<String, Contract>,
}

/// `env`, `headers` and `url` may hold keys, so only the tools are shown.
impl std::fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ServerConfig").field("tools", &self.tools).finish_non_exhaustive()
    }
}

/// How much a server may send back.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub bytes: usize,
    pub tokens: Option<u64>,
}

/// A server whose config was checked, in its place on this machine.
#[derive(Clone)]
pub(crate) struct Server {
    pub name: String,
    /// The config's folder, absolute and free of links.
    pub folder: PathBuf,
    /// Where this user's consent and logs are kept.
    pub home: PathBuf,
    pub launch: Launch,
    pub limits: Limits,
    pub exclude: BTreeSet<String>,
    pub contracts: BTreeMap<String, Contract>,
    pub ready: Option<Ready>,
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
            home: home.to_owned(),
            limits: Limits {
                bytes: config.max_result_bytes.map_or(16 << 20, Into::into),
                tokens: config.max_result_tokens.map(Into::into),
            },
            exclude: config.exclude,
            contracts: config.tools,
            ready: config.contracts,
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
        match (path.strip_prefix("~"), std::env::home_dir().and_then(|home| home.canonicalize().ok())) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(path),
        }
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

impl ServerConfig {
    fn launch(&self) -> Result<Launch, String> {
        match (&self.command, &self.url, &self.page) {
            (None, None, Some(page)) => self.web_page(page).map(Launch::Page),
            (_, _, Some(_)) => Err("give `page`, or else `command` or `url`, not both".into()),
            _ if self.has_keys_of_page() => {
                Err("`other_origins`, `browser`, `profile`, `attach` and `show` go with `page`".into())
            }
            (Some(command), None, _) => self.program(command).map(Launch::Program),
            (None, Some(url), _) => self.remote(url).map(Launch::Remote),
            (Some(_), Some(_), _) => Err("give `command` or `url`, not both".into()),
            (None, None, _) => {
                Err("give `command` (a program to run), `url` (a server to reach) or `page` (a web page to open)"
                    .into())
            }
        }
    }

    fn program(&self, command: &str) -> Result<Program, String> {
        if !self.headers.is_empty() || self.api_key_env.is_some() || self.oauth != OAuthConfig::default() {
            return Err("`headers`, `api_key_env` and `oauth` go with `url`. Give a command `env` or `pass_env`".into());
        }
        if command.is_empty() {
            return Err("`command` is empty. Name the program to run".into());
        }
        if let Some(name) = self.env.keys().chain(&self.pass_env).find(|n| n.is_empty() || n.contains(['=', '\0'])) {
            return Err(format!(
                "`{}` is not the name of a variable. Write `env = {{ NAME = \"value\" }}`",
                line(name)
            ));
        }
        if let Some(name) = self.pass_env.iter().find(|name| self.env.contains_key(*name)) {
            return Err(format!("{} is in both `env` and `pass_env`. Keep one", line(name)));
        }
        Ok(Program {
            command: command.to_owned(),
            args: self.args.clone(),
            env: self.env.clone(),
            pass_env: self.pass_env.clone(),
            sandbox: self.sandbox.clone(),
        })
    }

    fn remote(&self, url: &str) -> Result<Remote, String> {
        if !(self.args.is_empty() && self.env.is_empty() && self.pass_env.is_empty() && self.sandbox.is_none()) {
            return Err("`args`, `env`, `pass_env` and `sandbox` go with `command`, and do nothing to a `url`".into());
        }
        let url =
            url::Url::parse(url).map_err(|error| format!("`url` is not an address ({error}). Write https://…"))?;
        if !crate::http::is_secure(&url) {
            return Err("`url` must start with https://, or with http:// on loopback only".into());
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("`url` holds a user name or a password. Use `api_key_env` or `headers`".into());
        }
        crate::http::headers(&self.headers)?;
        self.oauth.check()?;
        let (headers, api_key_env, oauth) = (self.headers.clone(), self.api_key_env.clone(), self.oauth.clone());
        let remote = Remote { url, headers, api_key_env, oauth };
        if remote.has_token() && remote.oauth != OAuthConfig::default() {
            return Err("`oauth` does nothing beside `api_key_env` or an Authorization header. Keep one".into());
        }
        Ok(remote)
    }
}
