//! The user's standing with one server: when to refresh, when to ask, and when a request may go again.

use std::sync::Arc;

use tokio::{
    sync::{Mutex, watch},
    time::Instant,
};

use super::{
    grant::{Grant, GrantStore},
    guard::{Guard, Internet, Network},
    provider::ProtectedResource,
};
use crate::{
    Error,
    config::RemoteLaunch,
    elicit::User,
    failure::{CallFailure, TokenRefusal},
    server::Server,
};

/// For one request. That is enough for a refresh, a sign-in and a step-up.
const MAX_RENEWALS: usize = 3;

pub(crate) struct Account {
    resource: ProtectedResource,
    store: GrantStore,
    user: Option<Arc<User>>,
    grant: watch::Sender<Option<Grant>>,
    /// Held during a renewal. It keeps the last failure for the calls that waited, so that the user declines once.
    turn: Mutex<Option<(Instant, String)>>,
}

impl Account {
    /// The account at a server, unless the operator gave it a token.
    pub fn open(server: &Server, remote: &RemoteLaunch, user: Option<Arc<User>>) -> Result<Option<Arc<Self>>, Error> {
        if remote.has_token() { Ok(None) } else { Self::over(Arc::new(Internet), server, remote, user).map(Some) }
    }

    pub(super) fn over(
        network: Arc<dyn Network>,
        server: &Server,
        remote: &RemoteLaunch,
        user: Option<Arc<User>>,
    ) -> Result<Arc<Self>, Error> {
        let (mut url, config) = (remote.url.clone(), remote.oauth.clone());
        url.set_query(None);
        url.set_fragment(None);
        let secret = config.client_secret_env.as_ref().map(|name| server.variable("oauth.client_secret_env", name));
        let secret = secret.transpose()?.map(|secret| secret.trim().to_owned());
        let guard = Arc::new(Guard::new(&url, network));
        let resource = ProtectedResource { name: server.name.clone(), url, config, secret, guard };
        let store = GrantStore::new(server, remote);
        let grant = watch::Sender::new(store.grant()?);
        Ok(Arc::new(Self { resource, store, user, grant, turn: Mutex::default() }))
    }

    pub(super) fn token(&self) -> Option<String> {
        self.grant.borrow().as_ref().map(|grant| grant.tokens.access.clone())
    }

    /// Offers the sign-in that an earlier run had no terminal for.
    pub async fn catch_up(&self) -> Result<(), CallFailure> {
        if self.user.is_some()
            && let Some(challenge) =
                self.store.take_waiting().map_err(|error| CallFailure::Failed(error.to_string()))?
        {
            self.sign_in(&challenge).await.map_err(CallFailure::Failed)?;
        }
        Ok(())
    }

    /// Runs `request`, and runs it again with a better token only if the server refused it.
    pub async fn attempt<T, F>(self: &Arc<Self>, request: impl Fn() -> F) -> Result<T, CallFailure>
    where
        F: Future<Output = Result<T, CallFailure>>,
    {
        self.refresh_if_due().await;
        let mut renewals = 0;
        loop {
            let (token, since) = (self.token(), Instant::now());
            let refusal = match request().await {
                Err(CallFailure::Refused(refusal)) => refusal,
                outcome => return outcome,
            };
            if renewals == MAX_RENEWALS {
                return Err(CallFailure::Failed(format!("the server refused {MAX_RENEWALS} new tokens in a row")));
            }
            let mut failure = self.turn.lock().await;
            if let Some((_, problem)) = failure.as_ref().filter(|(time, _)| *time > since) {
                return Err(CallFailure::Failed(problem.clone()));
            }
            // If a new token was refused, another from the same grant would be too.
            if let Err(problem) = self.renew(token, &refusal, renewals == 0).await {
                *failure = Some((Instant::now(), problem.clone()));
                return Err(CallFailure::Failed(problem));
            }
            if refusal.midway {
                return Err(CallFailure::Failed(
                    "the server refused the token in mid-call. There is a new one now".into(),
                ));
            }
            renewals += 1;
        }
    }

    async fn renew(
        self: &Arc<Self>,
        refused: Option<String>,
        refusal: &TokenRefusal,
        may_refresh: bool,
    ) -> Result<(), String> {
        let grant = self.reload()?;
        // Another call or process has renewed it since.
        if self.token() != refused {
            return Ok(());
        }
        if refusal.forbidden {
            let held = grant.map(|grant| grant.scopes).unwrap_or_default();
            if self.resource.scopes_in(&refusal.challenge).is_subset(&held) {
                return Err("the server does not allow this, and names no further scope to ask for".into());
            }
        } else if may_refresh && let Some(grant) = grant.filter(|grant| grant.tokens.refresh.is_some()) {
            let Err(problem) = self.refresh(Grant { challenge: refusal.challenge.clone(), ..grant }).await else {
                return Ok(());
            };
            let outcome = self.sign_in(&refusal.challenge).await;
            return outcome.map_err(|next| format!("the token could not be refreshed ({problem}), and {next}"));
        }
        self.sign_in(&refusal.challenge).await
    }

    async fn refresh_if_due(self: &Arc<Self>) {
        let due = || self.grant.borrow().clone().filter(|grant| grant.tokens.are_due());
        if due().is_none() {
            return;
        }
        let _turn = self.turn.lock().await;
        if let Some(grant) = due()
            && self.refresh(grant.clone()).await.is_err()
        {
            // The token may still be good. If it is not, the server's refusal brings another try, and an error.
            self.grant.send_replace(Some(Grant { tokens: grant.tokens.never_due(), ..grant }));
        }
    }

    async fn refresh(self: &Arc<Self>, stale: Grant) -> Result<(), String> {
        let account = self.clone();
        // A task outlives a cancelled call, which would lose the new refresh token after the old one was spent.
        let task = tokio::spawn(async move {
            let _lock = account.store.lock().await.map_err(|error| error.to_string())?;
            if account.reload()?.is_none_or(|grant| grant.tokens.access != stale.tokens.access) {
                return Ok(());
            }
            let challenge = stale.challenge.clone();
            account.keep(account.resource.discover(&challenge).await?.refresh(stale).await?)
        });
        task.await.map_err(|error| error.to_string())?
    }

    async fn sign_in(&self, challenge: &str) -> Result<(), String> {
        let Some(user) = &self.user else {
            self.store.put_off(challenge).map_err(|error| error.to_string())?;
            return Err("the server wants you to sign in. Run `bactrian pin` in a terminal to do so, or name a token \
                        with `api_key_env`"
                .into());
        };
        let before = self.grant.borrow().clone();
        let grant = async { self.resource.discover(challenge).await?.sign_in(user, before.as_ref()).await };
        self.keep(grant.await.map_err(|problem| format!("you were not signed in to the server: {problem}"))?)
    }

    fn reload(&self) -> Result<Option<Grant>, String> {
        let grant = self.store.grant().map_err(|error| error.to_string())?;
        self.grant.send_replace(grant.clone());
        Ok(grant)
    }

    fn keep(&self, grant: Grant) -> Result<(), String> {
        self.store.keep(&grant).map_err(|error| error.to_string())?;
        self.grant.send_replace(Some(grant));
        Ok(())
    }
}
