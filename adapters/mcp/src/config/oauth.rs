//! A server's `oauth` table.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use url::Url;

/// How to sign in to a server. Most servers need none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OAuthConfig {
    /// The one authorization server to accept. Left out, the MCP server names it.
    pub issuer: Option<String>,
    /// The id of a client that was registered with `issuer` beforehand.
    pub client_id: Option<String>,
    /// The variable that holds that client's secret.
    pub client_secret_env: Option<String>,
    /// The address of a client ID metadata document, for authorization servers that take one as an id.
    pub client_metadata_url: Option<Url>,
    /// The scopes to ask for at first, in place of those that the server suggests.
    pub scopes: Option<Vec<String>>,
    /// The port in `http://127.0.0.1:PORT/callback`, where the browser comes back. Left out, any free one.
    pub port: Option<NonZeroU16>,
}

impl OAuthConfig {
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        if self.client_secret_env.is_some() && self.client_id.is_none() {
            return Err("`oauth.client_secret_env` goes with `oauth.client_id`. Give both");
        }
        // Or else the MCP server would choose who gets the client's secret.
        if self.client_id.is_some() && self.issuer.is_none() {
            return Err("`oauth.client_id` needs `oauth.issuer`. Name the authorization server that gave out the id");
        }
        if self
            .issuer
            .as_ref()
            .is_some_and(|issuer| !Url::parse(issuer).is_ok_and(|url| crate::address::is_secure(&url)))
        {
            return Err("`oauth.issuer` must start with https://, or with http:// on loopback only");
        }
        if self.client_metadata_url.as_ref().is_some_and(|url| url.scheme() != "https" || url.path() == "/") {
            return Err("`oauth.client_metadata_url` must start with https:// and have a path");
        }
        if self.scopes.iter().flatten().any(|scope| scope.is_empty() || !scope.chars().all(|c| c.is_ascii_graphic())) {
            return Err("each of `oauth.scopes` is one word of ASCII. Write `scopes = [\"read\", \"write\"]`");
        }
        Ok(())
    }

    /// Each key that is set, with its value, for the user to consent to.
    pub(crate) fn settings(&self) -> impl Iterator<Item = String> {
        let keys = serde_json::json!(self).as_object().cloned().unwrap_or_default();
        keys.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| format!("{key} = {value}"))
    }
}
