//! The authorization server that an MCP server names: finding it, signing in at it, and refreshing.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use rmcp::transport::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, StoredCredentials,
    WWWAuthenticateParams,
    auth::{AuthorizationMetadata, OAuthClientConfig, OAuthTokenResponse},
};
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;
use tracing::{instrument::WithSubscriber, subscriber::NoSubscriber};
use url::Url;

use super::{
    callback::{self, Callback, parameter},
    grant::{Grant, GrantTokens},
    guard::Guard,
};
use crate::{
    OAuthConfig,
    elicit::{SignInPrompt, User},
    error::with_causes,
    text::{line, shortened},
};

const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(60);
const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(600);

/// All that is known of a server before it names its authorization server.
pub(super) struct ProtectedResource {
    pub name: String,
    /// The server's address, less its query, which may hold a key.
    pub url: Url,
    pub config: OAuthConfig,
    /// The value of `client_secret_env`.
    pub secret: Option<String>,
    pub guard: Arc<Guard>,
}

/// An authorization server whose metadata passed every check.
pub(super) struct Provider<'a> {
    resource: &'a ProtectedResource,
    challenge: &'a str,
    issuer: String,
    metadata: AuthorizationMetadata,
    manager: AuthorizationManager,
}

#[derive(Deserialize)]
struct Issued {
    access_token: String,
    token_type: String,
    refresh_token: Option<String>,
    expires_in: Option<u64>,
    scope: Option<String>,
}

impl ProtectedResource {
    pub fn scopes_in(&self, challenge: &str) -> BTreeSet<String> {
        words(&WWWAuthenticateParams::parse(challenge, &self.url).scope.unwrap_or_default())
    }

    pub async fn discover<'a>(&'a self, challenge: &'a str) -> Result<Provider<'a>, String> {
        let manager = AuthorizationManager::new_with_oauth_http_client(self.url.clone(), self.guard.clone());
        let mut manager = manager.await.map_err(explain)?;
        if let Some(issuer) = &self.config.issuer {
            manager.set_expected_issuer(issuer).map_err(explain)?;
        }
        let found = timeout(DISCOVERY_TIMEOUT, manager.resolve_metadata_from_challenge(Some(challenge))).await;
        let found = found.map_err(|_| format!("its metadata took over {} s", DISCOVERY_TIMEOUT.as_secs()))?;
        let found = found.map_err(explain)?;
        // Where it finds nothing, rmcp guesses the endpoints.
        let issuer = found.metadata.issuer.clone().filter(|_| found.source.is_discovered());
        let issuer = issuer.ok_or("it publishes no OAuth metadata. Name a token with `api_key_env`")?;
        if !found.metadata.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256") {
            return Err("its authorization server does not declare PKCE with S256".into());
        }
        manager.set_metadata(found.metadata.clone());
        Ok(Provider { resource: self, challenge, issuer, metadata: found.metadata, manager })
    }
}

impl Provider<'_> {
    pub async fn refresh(mut self, grant: Grant) -> Result<Grant, String> {
        if grant.issuer != self.issuer {
            return Err("the server has changed its authorization server".into());
        }
        let old = json!({"access_token": "", "token_type": "bearer", "refresh_token": grant.tokens.refresh});
        let old = serde_json::from_value(old).map_err(explain)?;
        let old = StoredCredentials::new(grant.client_id.clone(), Some(old), Vec::new(), None);
        let store = InMemoryCredentialStore::new();
        store.save(old.with_issuer(Some(grant.issuer.clone()))).await.map_err(explain)?;
        self.manager.set_credential_store(store);
        self.act_as(&grant.client_id, grant.client_secret.as_ref(), &self.resource.url)?;
        let (tokens, _) = issued(self.manager.refresh_token()).await?;
        Ok(Grant { tokens, challenge: self.challenge.to_owned(), ..grant })
    }

    pub async fn sign_in(mut self, user: &User, before: Option<&Grant>) -> Result<Grant, String> {
        let scopes = self.scopes(before).await;
        let asked: Vec<_> = scopes.iter().map(String::as_str).collect();
        self.allowed("token endpoint", &self.metadata.token_endpoint).await?;
        let callback = Callback::listen(self.resource.config.port).await;
        let callback = callback.map_err(|error| format!("no port is free for the browser to come back to: {error}"))?;
        let (client_id, client_secret) = self.client(&callback.url, &asked).await?;
        self.act_as(&client_id, client_secret.as_ref(), &callback.url)?;
        let page = self.manager.get_authorization_url(&asked).await.map_err(explain)?;
        let page = self.allowed("sign-in page", &page).await?;

        let request = SignInPrompt { server: &self.resource.name, issuer: &self.issuer, scopes: &asked, page: &page };
        let address = async {
            tokio::select! {
                address = callback.wait(&page) => address.map_err(explain),
                pasted = user.sign_in(request, |address| callback::answers(&page, address)) => {
                    pasted.ok_or_else(|| "you declined".to_owned())
                }
            }
        };
        let address = timeout(SIGN_IN_TIMEOUT, address).await;
        let address = address.map_err(|_| format!("it took over {} s", SIGN_IN_TIMEOUT.as_secs()))??;

        let (tokens, granted) = self.redeem(&address).await?;
        let (challenge, scopes) = (self.challenge.to_owned(), granted.unwrap_or(scopes));
        Ok(Grant { challenge, issuer: self.issuer, client_id, client_secret, scopes, tokens })
    }

    /// The least that will do: what was granted before, and what the server asks for now.
    async fn scopes(&self, before: Option<&Grant>) -> BTreeSet<String> {
        let challenged = self.resource.scopes_in(self.challenge);
        let mut scopes = match (before.filter(|grant| grant.issuer == self.issuer), &self.resource.config.scopes) {
            (Some(grant), _) => &grant.scopes | &challenged,
            (None, Some(chosen)) => chosen.iter().cloned().collect(),
            (None, None) => self.manager.select_initial_scopes(&[]).await.into_iter().collect(),
        };
        // Alone, it would take the place of the issuer's default scopes.
        if !scopes.is_empty() {
            scopes.extend(self.metadata.scopes_supported.iter().flatten().find(|s| *s == "offline_access").cloned());
        }
        scopes
    }

    async fn allowed(&self, what: &str, url: &str) -> Result<Url, String> {
        let url = Url::parse(url).map_err(|error| format!("its {what} is not an address ({error})"))?;
        self.resource.guard.check(&url).await.map_err(|reason| format!("its {what} is refused: {reason}"))?;
        Ok(url)
    }

    /// A client's id, and its secret if the issuer made one. Registering each time suits a port that changes, and
    /// an issuer that forgets its clients.
    async fn client(&mut self, redirect: &Url, scopes: &[&str]) -> Result<(String, Option<String>), String> {
        let takes_documents = self.metadata.additional_fields.get("client_id_metadata_document_supported");
        let document =
            self.resource.config.client_metadata_url.as_ref().filter(|_| takes_documents == Some(&json!(true)));
        if let Some(id) = self.resource.config.client_id.clone().or(document.map(Url::to_string)) {
            return Ok((id, None));
        }
        if self.metadata.registration_endpoint.is_none() {
            return Err(format!(
                "its authorization server registers no clients. Register one there, and set `oauth.client_id` and \
                 `oauth.issuer`. The issuer is {}",
                line(&shortened(&self.issuer))
            ));
        }
        let client = self.manager.register_client("Bactrian", redirect.as_str(), scopes).await.map_err(explain)?;
        Ok((client.client_id, client.client_secret))
    }

    fn act_as(&mut self, id: &str, secret: Option<&String>, redirect: &Url) -> Result<(), String> {
        let mut client = OAuthClientConfig::new(id, redirect.as_str());
        client.client_secret = secret.or(self.resource.secret.as_ref()).cloned();
        self.manager.configure_client(client).map_err(explain)
    }

    async fn redeem(&self, address: &Url) -> Result<(GrantTokens, Option<BTreeSet<String>>), String> {
        let [code, state, issuer, error] = ["code", "state", "iss", "error"].map(|name| parameter(address, name));
        if issuer.as_ref().is_some_and(|issuer| *issuer != self.issuer) {
            return Err("the answer came from another issuer".into());
        }
        let (Some(code), Some(state), None) = (code, state, &error) else {
            return Err(format!("the authorization server said: {}", shortened(error.as_deref().unwrap_or("nothing"))));
        };
        issued(self.manager.exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref())).await
    }
}

/// The tokens that an exchange gave, and their scopes if the issuer names them.
async fn issued(
    exchange: impl Future<Output = Result<OAuthTokenResponse, AuthError>>,
) -> Result<(GrantTokens, Option<BTreeSet<String>>), String> {
    // rmcp logs the code, and the reply's `id_token`.
    let reply = exchange.with_subscriber(NoSubscriber::new()).await.map_err(explain)?;
    let reply: Issued = serde_json::to_value(reply).and_then(serde_json::from_value).map_err(explain)?;
    if !reply.token_type.eq_ignore_ascii_case("bearer") {
        return Err("the authorization server gave a token that is not a bearer token".into());
    }
    Ok((GrantTokens::new(reply.access_token, reply.refresh_token, reply.expires_in), reply.scope.as_deref().map(words)))
}

fn words(scope: &str) -> BTreeSet<String> {
    scope.split_whitespace().map(String::from).collect()
}

fn explain(error: impl std::error::Error + 'static) -> String {
    shortened(&with_causes(&error))
}
