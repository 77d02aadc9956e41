//! Everything that decides what runs and what it is given. Consent covers all of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{OAuthConfig, Sandbox, config::Server};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Launch {
    Program(Program),
    Remote(Remote),
    Page(Page),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub pass_env: BTreeSet<String>,
    pub sandbox: Option<Sandbox>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Remote {
    pub url: Url,
    pub headers: BTreeMap<String, String>,
    pub api_key_env: Option<String>,
    #[serde(default)]
    pub oauth: OAuthConfig,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Page {
    pub url: Url,
    pub other_origins: Vec<Url>,
    pub browser: Option<String>,
    pub profile: Option<PathBuf>,
    pub attach: Option<Url>,
    pub show: bool,
}

impl Page {
    /// The folder in which a browser that Bactrian starts keeps its cookies.
    pub fn profile(&self, server: &Server) -> PathBuf {
        self.profile.as_ref().map_or_else(|| server.private_file("profiles", "chromium"), |path| server.path(path))
    }

    /// The page's address, and then the other origins.
    pub fn listed(&self) -> impl Iterator<Item = &Url> {
        std::iter::once(&self.url).chain(&self.other_origins)
    }
}

impl Remote {
    /// Whether the operator gives the token, so that nobody signs in.
    pub fn has_token(&self) -> bool {
        self.api_key_env.is_some() || self.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
    }
}

impl Launch {
    pub fn page(&self) -> Option<&Page> {
        if let Self::Page(page) = self { Some(page) } else { None }
    }

    /// The command and its arguments, or the address: the part that may stand in a shared lock file.
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Program(program) => [&program.command].into_iter().chain(&program.args).cloned().collect(),
            Self::Remote(remote) => vec![remote.url.to_string()],
            Self::Page(page) => page.listed().map(Url::to_string).collect(),
        }
    }
}
