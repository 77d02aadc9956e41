//! What a sign-in gave, and the private files that keep it.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use url::Url;

use crate::{
    Error, OAuthConfig,
    config::RemoteLaunch,
    server::Server,
    stored::{self, Access},
};

/// How long before its end a token is refreshed, in seconds.
const MARGIN: u64 = 60;

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Grant {
    /// The server's `WWW-Authenticate` at the time, which leads to the issuer again.
    pub challenge: String,
    pub issuer: String,
    pub client_id: String,
    /// Only a secret that the issuer made at registration. The operator's stays in its variable.
    pub client_secret: Option<String>,
    pub scopes: BTreeSet<String>,
    pub tokens: GrantTokens,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct GrantTokens {
    pub access: String,
    pub refresh: Option<String>,
    /// In seconds since 1970.
    refresh_at: Option<u64>,
}

impl GrantTokens {
    pub fn new(access: String, refresh: Option<String>, lifetime: Option<u64>) -> Self {
        let refresh_at = lifetime.map(|seconds| now().saturating_add(seconds - MARGIN.min(seconds / 2)));
        Self { access, refresh, refresh_at }
    }

    pub fn never_due(self) -> Self {
        Self { refresh_at: None, ..self }
    }

    pub fn are_due(&self) -> bool {
        self.refresh.is_some() && self.refresh_at.is_some_and(|time| time <= now())
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

/// One server's files. They name its address and settings, and count as absent once either has changed.
pub(super) struct GrantStore {
    file: PathBuf,
    owner: GrantOwner,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct GrantOwner {
    url: Url,
    oauth: OAuthConfig,
}

#[derive(Serialize, Deserialize)]
struct Owned<T> {
    server: GrantOwner,
    content: T,
}

impl GrantStore {
    pub fn new(server: &Server, remote: &RemoteLaunch) -> Self {
        let owner = GrantOwner { url: remote.url.clone(), oauth: remote.oauth.clone() };
        Self { file: server.private_file("tokens", "json"), owner }
    }

    pub fn grant(&self) -> Result<Option<Grant>, Error> {
        self.read("json")
    }

    pub fn keep(&self, grant: &Grant) -> Result<(), Error> {
        self.write("json", grant)
    }

    /// Notes a challenge that nobody was there to answer.
    pub fn put_off(&self, challenge: &str) -> Result<(), Error> {
        self.write("waiting", challenge)
    }

    /// Gives that challenge, once.
    pub fn take_waiting(&self) -> Result<Option<String>, Error> {
        let (challenge, path) = (self.read("waiting")?, self.file.with_extension("waiting"));
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::File { path, cause }),
            _ => Ok(challenge),
        }
    }

    /// Keeps other processes from refreshing until the file is dropped. An issuer may revoke a grant whose refresh
    /// token it sees twice.
    pub async fn lock(&self) -> Result<File, Error> {
        let path = self.file.with_extension("lock");
        let lock = async {
            let file = File::create(&path)?;
            tokio::task::spawn_blocking(|| file.lock().map(|()| file)).await?
        };
        lock.await.map_err(|cause| Error::File { path, cause })
    }

    fn read<T: DeserializeOwned>(&self, extension: &str) -> Result<Option<T>, Error> {
        let owned = stored::read::<Owned<T>>(&self.file.with_extension(extension))?;
        Ok(owned.filter(|owned| owned.server == self.owner).map(|owned| owned.content))
    }

    fn write(&self, extension: &str, content: impl Serialize) -> Result<(), Error> {
        stored::write(
            &self.file.with_extension(extension),
            &Owned { server: self.owner.clone(), content },
            Access::User,
        )
    }
}
