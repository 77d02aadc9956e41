//! Where a chat's requests come from.

use std::io::{self, ErrorKind, IsTerminal};
use std::path::PathBuf;

use bactrian::journal;
use bactrian_config::Error;

use super::editor::{Editor, PROMPT, Typed};
use crate::keyboard::LINE_LIMIT;
use crate::progress::ProgressPause;
use crate::session::Session;
use crate::{output, tty};

/// The terminals that the editor cannot draw on.
const PLAIN_TERMINALS: [&str; 4] = ["", "dumb", "cons25", "emacs"];

pub enum Input {
    /// A pipe or a file, with one request on each line.
    Script,
    /// A terminal that the editor cannot use. It edits each line itself, and has no history.
    PlainTerminal,
    Editor(Box<Editor>),
}

impl Input {
    pub fn open(session: &Session) -> Result<Self, Error> {
        let kind = std::env::var("TERM").unwrap_or_default().to_lowercase();
        if !io::stdin().is_terminal() {
            return Ok(Self::Script);
        }
        // The editor draws on standard output.
        if session.terminal().is_none() || !io::stdout().is_terminal() || PLAIN_TERMINALS.contains(&kind.as_str()) {
            return Ok(Self::PlainTerminal);
        }
        let editor = Editor::new(history_path()?);
        Ok(Self::Editor(Box::new(editor.map_err(|error| Error::failed(format!("cannot use the terminal: {error}")))?)))
    }

    pub async fn read(&mut self, session: &Session) -> io::Result<Typed> {
        let (_pause, is_watched) = (ProgressPause::begin(), session.terminal().is_some());
        if is_watched {
            output::remark("");
        }
        let typed = match self {
            Self::Script => session.keyboard.line().await.transpose()?.map_or(Typed::End, Typed::Text),
            Self::PlainTerminal => {
                output::prompt(if is_watched { PROMPT } else { "" });
                let typed = tokio::select! {
                    biased;
                    () = session.interrupt.wait() => Typed::CtrlC,
                    typed = read_lines() => typed?,
                };
                if is_watched && !matches!(typed, Typed::Text(_)) {
                    output::remark("");
                }
                typed
            }
            Self::Editor(editor) => editor.read(&session.interrupt)?,
        };
        match typed {
            Typed::Text(text) if text.len() > LINE_LIMIT => {
                Err(io::Error::other(format!("it is longer than the limit of {LINE_LIMIT} bytes")))
            }
            typed => Ok(typed),
        }
    }

    /// Deletes the history of what was typed.
    pub fn forget(&mut self) -> Result<(), Error> {
        let path = history_path()?;
        let cleared = if let Self::Editor(editor) = self { editor.clear_history() } else { Ok(()) };
        match cleared.and_then(|()| std::fs::remove_file(&path)) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Error::failed(format!("cannot delete {}: {error}", path.display())))
            }
            _ => Ok(()),
        }
    }
}

/// Beside the journal, where ready contracts and sandboxes keep tools from reading it, and from planting a request in it.
fn history_path() -> Result<PathBuf, Error> {
    Ok(journal::home()?.join("history"))
}

/// A line, with all the lines that were pasted along with it.
async fn read_lines() -> io::Result<Typed> {
    let mut text = Vec::new();
    loop {
        let line = tty::read().await?;
        if line.is_empty() {
            return Ok(Typed::End);
        }
        if text.len() <= LINE_LIMIT {
            text.extend(&line);
        }
        if line.ends_with(b"\n") && !tty::is_more_coming().await? {
            return String::from_utf8(text).map(Typed::Text).map_err(io::Error::other);
        }
    }
}
