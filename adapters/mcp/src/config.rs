//! A `[servers.NAME]` table, and its checks.

mod headers;
mod launch;
mod oauth;
mod page;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use bactrian::Contract;
use serde::{Deserialize, Serialize};

pub(crate) use self::launch::{Launch, PageLaunch, ProgramLaunch, RemoteLaunch};
pub use self::{launch::Sandbox, oauth::OAuthConfig};
use crate::{address::is_secure, text::line};

/// One server, as the operator describes it. It has a `command`, a `url` or a `page`.
#[derive(Clone, Default, Deserialize, derive_more::Debug)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
// `env`, `headers` and `url` may hold keys, so only the tools are shown.
#[debug("ServerConfig {{ tools: {:?}, .. }}", self.tools)]
pub struct ServerConfig {
    /// The program to run. A path starts at the config's folder, and a bare name is looked up in `PATH`.
    pub command: Option<String>,
    /// The program's arguments. No shell reads them.
    pub args: Vec<String>,
    /// Variables to set for the program.
    pub env: BTreeMap<String, String>,
    /// Variables of the host's own to hand to the program, so that no secret stands in the config.
    pub pass_env: BTreeSet<String>,
    /// Like `pass_env`, for variables that need not be set. One that is set takes the place of its value in `env`.
    pub optional_env: BTreeSet<String>,
    /// What the program may reach. Left out, it has the user's rights.
    pub sandbox: Option<Sandbox>,
    /// The folders that the server is told to work in. Some servers then reach them, whatever their arguments say.
    pub roots: Vec<PathBuf>,
    /// The address of a streamable HTTP server: HTTPS, or HTTP on loopback.
    pub url: Option<String>,
    /// Headers for each request to `url`.
    pub headers: BTreeMap<String, String>,
    /// Headers whose values come from variables: each a variable's name, or text such as `Token ${NAME}`.
    pub header_env: BTreeMap<String, String>,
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
    /// The only tools to take, by the server's names for them. Left out, all are taken.
    pub include: Option<BTreeSet<String>>,
    /// Tools to leave out, by the server's names for them.
    pub exclude: BTreeSet<String>,
    /// The most bytes in one message from the server. Left out, 256 MiB.
    pub max_result_bytes: Option<std::num::NonZeroUsize>,
    /// The most tokens in one result. Left out, the agent's `result_tokens`.
    pub max_result_tokens: Option<std::num::NonZeroU64>,
    /// The ready contracts to use for tools that have none in `tools`.
    pub contracts: Option<Ready>,
    /// Contracts, by the server's names for its tools.
    pub tools: BTreeMap<String, Contract>,
    /// Set if another program supplies it, and no config file.
    #[serde(skip)]
    pub supplied: Option<Supplied>,
}

/// Marks a server that another program supplies, as an editor does. It is this user's alone, so its pin is kept with their
/// consent, and not in the project's lock file.
#[derive(Clone, Debug)]
pub struct Supplied {
    /// The variables and headers that hold keys. Its review goes back to that program, and does not show their values.
    pub keys: BTreeSet<String>,
}

/// A server that Bactrian has contracts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ready {
    /// `@modelcontextprotocol/server-filesystem`.
    Filesystem,
    /// `mcp-server-git`.
    Git,
    /// `mcp-server-fetch`.
    Fetch,
    /// `@modelcontextprotocol/server-memory`.
    Memory,
    /// `mcp-server-time`.
    Time,
    /// GitHub's own server.
    GitHub,
    /// `mcp-server-sqlite`.
    Sqlite,
    /// `mcp-server-motherduck`.
    DuckDb,
    /// `@modelcontextprotocol/server-postgres`.
    Postgres,
    /// `excel-mcp-server`.
    Excel,
    /// `mcp-server-commands`.
    Shell,
    /// `@playwright/mcp`.
    Playwright,
    /// `chrome-devtools-mcp`.
    #[serde(rename = "chrome-devtools")]
    ChromeDevTools,
    /// `@upstash/context7-mcp`.
    Context7,
    /// `@modelcontextprotocol/server-sequential-thinking`.
    #[serde(rename = "sequential-thinking")]
    SequentialThinking,
    /// `markitdown-mcp`.
    MarkItDown,
    /// `@brave/brave-search-mcp-server`.
    Brave,
    /// `tavily-mcp`.
    Tavily,
    /// `exa-mcp-server`.
    Exa,
    /// `firecrawl-mcp`.
    Firecrawl,
    /// `figma-developer-mcp`.
    Figma,
    /// `@modelcontextprotocol/server-slack`.
    Slack,
    /// `@notionhq/notion-mcp-server`.
    Notion,
    /// `@supabase/mcp-server-supabase`.
    Supabase,
    /// `@zereight/mcp-gitlab`.
    GitLab,
    /// `mcp-atlassian`.
    Atlassian,
    /// `workspace-mcp`.
    #[serde(rename = "google-workspace")]
    GoogleWorkspace,
}

/// Its name in a config.
impl std::fmt::Display for Ready {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The default of `max_result_bytes`, and the least that a small `memory_bytes` makes of it.
pub(crate) const RESULT_BYTES: usize = 256 << 20;
const LEAST_RESULT_BYTES: usize = 16 << 20;

impl ServerConfig {
    /// Lowers the default of `max_result_bytes` for an agent with little memory. Parsing a message can take eight times
    /// its size.
    pub fn fit_memory(&mut self, memory_bytes: usize) {
        let fitting = (memory_bytes / 8).clamp(LEAST_RESULT_BYTES, RESULT_BYTES);
        self.max_result_bytes = self.max_result_bytes.or(std::num::NonZeroUsize::new(fitting));
    }

    pub(crate) fn launch(&self) -> Result<Launch, String> {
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

    fn has_keys_of_url(&self) -> bool {
        let has_headers = !self.headers.is_empty() || !self.header_env.is_empty();
        has_headers || self.api_key_env.is_some() || self.oauth != OAuthConfig::default()
    }

    fn has_keys_of_program(&self) -> bool {
        let has_variables = !(self.env.is_empty() && self.pass_env.is_empty() && self.optional_env.is_empty());
        has_variables || !self.args.is_empty() || self.sandbox.is_some()
    }

    fn program(&self, command: &str) -> Result<ProgramLaunch, String> {
        if self.has_keys_of_url() {
            return Err("`headers`, `header_env`, `api_key_env` and `oauth` go with `url`. Give a command `env` or \
                        `pass_env`"
                .into());
        }
        if command.is_empty() {
            return Err("`command` is empty. Name the program to run".into());
        }
        let mut names = self.env.keys().chain(&self.pass_env).chain(&self.optional_env);
        if let Some(name) = names.find(|name| name.is_empty() || name.contains(['=', '\0'])) {
            return Err(format!(
                "`{}` is not the name of a variable. Write `env = {{ NAME = \"value\" }}`",
                line(name)
            ));
        }
        if let Some(name) = self.pass_env.iter().find(|name| self.env.contains_key(*name)) {
            return Err(format!("{} is in both `env` and `pass_env`. Keep one", line(name)));
        }
        Ok(ProgramLaunch {
            command: command.to_owned(),
            args: self.args.clone(),
            env: self.env.clone(),
            pass_env: self.pass_env.clone(),
            optional_env: self.optional_env.clone(),
            sandbox: self.sandbox.clone(),
            roots: self.roots.clone(),
        })
    }

    fn remote(&self, url: &str) -> Result<RemoteLaunch, String> {
        if self.has_keys_of_program() {
            return Err(
                "`args`, `env`, `pass_env`, `optional_env` and `sandbox` go with `command`, and do nothing to a \
                        `url`"
                    .into(),
            );
        }
        let url =
            url::Url::parse(url).map_err(|error| format!("`url` is not an address ({error}). Write https://…"))?;
        if !is_secure(&url) {
            return Err("`url` must start with https://, or with http:// on loopback only".into());
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("`url` holds a user name or a password. Use `api_key_env` or `header_env`".into());
        }
        let Self { headers, header_env, api_key_env, oauth, roots, .. } = self.clone();
        let remote = RemoteLaunch { url, headers, header_env, api_key_env, oauth, roots };
        remote.check_headers()?;
        remote.oauth.check()?;
        if remote.has_token() && remote.oauth != OAuthConfig::default() {
            return Err("`oauth` does nothing beside `api_key_env` or an Authorization header. Keep one".into());
        }
        Ok(remote)
    }
}
