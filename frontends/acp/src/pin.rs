//! Consent to a server that the editor supplies: first to its command, and then to its tools.
//!
//! A project's own settings can name such a server, and consent outlasts the session. So it is never a permission request, which a
//! client could answer by itself. The user types `/agree`, and that covers only the very text that they were last shown.

use bactrian::inert;
use bactrian_config::Error;
use bactrian_mcp::Review;

use crate::editor::{Editor, fenced};
use crate::workspace::Setup;

pub struct Pinning {
    server: String,
    /// The reviews that the user has been shown. They have agreed to all but the last.
    shown: Vec<String>,
}

impl Pinning {
    /// Begins with the server of this name, or with no name the first that is `unpinned`.
    pub fn of(name: &str, setup: &Setup, unpinned: &[String]) -> Result<Self, String> {
        let name = if name.is_empty() { unpinned.first().map_or(name, String::as_str) } else { name };
        if setup.supplied.contains_key(name) {
            return Ok(Self { server: name.into(), shown: Vec::new() });
        }
        let names: Vec<_> = setup.supplied.keys().map(|name| format!("`{name}`")).collect();
        let names = if names.is_empty() { "none".into() } else { inert(&names.join(", ")).to_string() };
        Err(format!(
            "Name one of the editor's servers: {names}. For the config's own, run `bactrian pin` on a terminal."
        ))
    }

    /// Goes as far as the user has agreed. It shows the next review, and gives itself back, or else the server is pinned.
    pub async fn go_on(mut self, setup: &Setup, editor: &Editor) -> Result<Option<Self>, Error> {
        let project = setup.project(setup.supplied.clone())?;
        let mut next = None;
        let mut consent = |review: &Review| {
            let text = review.to_string();
            let is_agreed = self.shown.contains(&text);
            if !is_agreed {
                next = Some((text, review.question().to_owned()));
            }
            is_agreed
        };
        let outcomes = project.host()?.pin_each(std::slice::from_ref(&self.server), &mut consent).await?;
        if let Some((text, question)) = next {
            editor.say(&format!(
                "{}\n\n{question} Send `/agree` for yes. Anything else is no.",
                fenced("", inert(&text).as_ref())
            ));
            self.shown.push(text);
            return Ok(Some(self));
        }
        for (_, outcome) in outcomes {
            let pinned = outcome?;
            editor.say(inert(&format!("`{}` is pinned, with {} tools.", pinned.server, pinned.tools.len())).as_ref());
            if !pinned.drafts.is_empty() {
                editor.say(
                    "Those that have no contract ask at every call. To give them one, add the server to the config.",
                );
            }
        }
        Ok(None)
    }
}

/// Tells the user that a server needs a review.
pub fn invitation(server: &str) -> String {
    inert(&format!(
        "The editor's server `{server}` is not pinned, so plans cannot use it. To review it, send `/pin {server}`."
    ))
    .into()
}
