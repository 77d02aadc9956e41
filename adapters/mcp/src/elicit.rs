//! A server's questions to the user. The whole dialogue is written here, so a terminal only shows and reads lines.

mod field;
mod form;
mod link;
mod sign_in;

use std::{io, process::Stdio, time::Duration};

use async_trait::async_trait;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use tokio::sync::Mutex;

pub(crate) use link::punycode_warning;
pub(crate) use sign_in::SignInPrompt;

use crate::text::{quoted, shortened};

/// Where the user answers a server's questions, and agrees to sign in.
#[async_trait]
pub trait Terminal: Send + Sync {
    /// Shows `prompt`, which is safe to print as it is, and reads one line. `None` is the end of input, and cancels.
    ///
    /// The future is dropped if the server withdraws its question. It must then leave the next line unread.
    async fn ask(&self, prompt: &str) -> Option<String>;

    /// Opens an address that the user has just read and agreed to. It is HTTPS, or HTTP on loopback.
    async fn open(&self, url: &str) -> io::Result<()> {
        let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
        let mut command = tokio::process::Command::new(opener);
        command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
    }
}

/// The one user, whom all servers share.
pub(crate) struct User {
    /// Held for a whole dialogue, so that an answer cannot reach another server's question.
    terminal: Mutex<Box<dyn Terminal>>,
    pub tool_timeout: Duration,
}

impl User {
    pub fn new(terminal: impl Terminal + 'static, tool_timeout: Duration) -> Self {
        Self { terminal: Mutex::new(Box::new(terminal)), tool_timeout }
    }

    pub async fn answer(&self, server: &str, request: ElicitRequestParams) -> ElicitResult {
        let terminal = self.terminal.lock().await;
        let dialogue = UserDialogue { terminal: terminal.as_ref(), server };
        let answer = match request {
            ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } => {
                form::fill(&dialogue, &message, &requested_schema).await.map(Some)
            }
            ElicitRequestParams::UrlElicitationParams { message, url, .. } => {
                link::visit(&dialogue, &message, &url).await.map(|()| None)
            }
            _ => Err(ElicitationAction::Decline),
        };
        match answer {
            Ok(Some(content)) => ElicitResult::new(ElicitationAction::Accept).with_content(content),
            Ok(None) => ElicitResult::new(ElicitationAction::Accept),
            Err(refusal) => ElicitResult::new(refusal),
        }
    }
}

/// An answer, or the way in which the user refused.
type UserAnswer<T> = Result<T, ElicitationAction>;

struct UserDialogue<'a> {
    terminal: &'a dyn Terminal,
    server: &'a str,
}

impl UserDialogue<'_> {
    /// Names the server by the operator's name for it, and sets its words apart.
    fn introduce(&self, wish: &str, message: &str) -> String {
        format!("Server `{}` {wish}. It says:\n{}", self.server, quoted(bactrian::inert(&shortened(message)).as_ref()))
    }

    /// Reads a line. The user can refuse at any prompt.
    async fn read(&self, prompt: &str) -> UserAnswer<String> {
        let line = self.terminal.ask(prompt).await.ok_or(ElicitationAction::Cancel)?;
        match line.trim() {
            "/decline" => Err(ElicitationAction::Decline),
            "/cancel" => Err(ElicitationAction::Cancel),
            line => Ok(line.to_owned()),
        }
    }

    /// Has the user pick one of `options` or refuse, by the word or its first letter. There is no default.
    async fn choose(&self, text: &str, options: &[&'static str]) -> UserAnswer<&'static str> {
        let menu = format!("{}, decline or cancel? ", options.join(", "));
        let mut prompt = format!("{text}{menu}");
        loop {
            let typed = self.read(&prompt).await?.to_lowercase();
            let mut words = options.iter().chain(&["decline", "cancel"]);
            match words.find(|word| **word == typed || (typed.len() == 1 && word.starts_with(&typed))) {
                Some(&"decline") => return Err(ElicitationAction::Decline),
                Some(&"cancel") => return Err(ElicitationAction::Cancel),
                Some(word) => return Ok(word),
                None => prompt.clone_from(&menu),
            }
        }
    }
}
