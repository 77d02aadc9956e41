//! A server's wish that the user sign in.

use url::Url;

use super::{User, UserAnswer, UserDialogue, link};
use crate::text::{line, shortened};

/// A sign-in page that passed the address guard.
pub(crate) struct SignInPrompt<'a> {
    pub server: &'a str,
    pub issuer: &'a str,
    pub scopes: &'a [&'a str],
    pub page: &'a Url,
}

impl User {
    /// Opens the page if the user agrees, and ends only if they refuse or paste an address that `answers` it.
    /// The caller drops this future when the browser comes back by itself.
    pub async fn sign_in(&self, request: SignInPrompt<'_>, answers: impl Fn(&Url) -> bool) -> Option<Url> {
        let terminal = self.terminal.lock().await;
        let dialogue = UserDialogue { terminal: terminal.as_ref(), server: request.server };
        converse(&dialogue, request, answers).await.ok()
    }
}

async fn converse(
    dialogue: &UserDialogue<'_>,
    request: SignInPrompt<'_>,
    answers: impl Fn(&Url) -> bool,
) -> UserAnswer<Url> {
    let SignInPrompt { server, issuer, scopes, page } = request;
    let scopes = if scopes.is_empty() { "the issuer's default".into() } else { line(&scopes.join(" ")) };
    let issuer = line(&shortened(issuer));
    let text = format!("Server `{server}` wants you to sign in.\n  issuer   {issuer}\n  scopes   {scopes}\n");
    dialogue.choose(&(text + &link::describe(page)), &["open"]).await?;

    let mut news = match dialogue.terminal.open(page.as_str()).await {
        Ok(()) => "Waiting for your browser.".to_owned(),
        Err(error) => format!("No browser could be started ({error}). Open the address yourself."),
    };
    loop {
        let prompt = format!("{news}\nIf it is on another machine, paste the address that it ends at. Or /cancel.\n");
        match Url::parse(&dialogue.read(&prompt).await?) {
            Ok(address) if answers(&address) => return Ok(address),
            _ => news = "That is not the answer to this sign-in. Waiting for your browser.".into(),
        }
    }
}
