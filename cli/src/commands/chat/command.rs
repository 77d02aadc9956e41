//! The commands that a chat takes in place of a request.

use std::path::PathBuf;

use bactrian_config::Error;

/// Each command's name, what follows it, and what it does.
pub const COMMANDS: [(&str, &str, &str); 7] = [
    ("/attach", "FILE…", "Attach text files to the next request. The planner learns only their names"),
    ("/tools", "", "List the tools"),
    ("/resume", "", "Go on with a request that was cancelled or cut short"),
    ("/new", "", "Start a new conversation, which knows nothing of this one"),
    ("/forget", "", "Delete the history of what you typed. `bactrian runs` deletes conversations"),
    ("/help", "", "Show this"),
    ("/quit", "", "End the chat"),
];

const KEYS: &str = "\
  Enter          Send the request. A paste of several lines is one request
  Alt-Enter      Start a new line
  Up, Ctrl-R     Recall or search earlier requests. One that starts with a space is not kept
  Tab            Complete a command or a file's name
  Ctrl-C         Cancel the request
  Ctrl-D         End the chat

What you type or paste counts as your own words. Attach a stranger's text instead.";

pub enum Line {
    Request(String),
    Attach(Vec<PathBuf>),
    Tools,
    Resume,
    New,
    Forget,
    Help,
    Quit,
}

impl Line {
    /// A mistyped command is an error, and not a request. A path such as `/etc/hosts` is no command.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if !name.strip_prefix('/').is_some_and(|word| word.chars().all(|c| c.is_ascii_alphabetic() || c == '?')) {
            return Ok(Self::Request(text.into()));
        }
        let command = match name {
            "/attach" if !text.contains('\n') => return files(rest.trim()).map(Self::Attach),
            "/attach" => return Err(Error::invalid("/attach takes one line").help("Send the request after it.")),
            "/tools" => Self::Tools,
            "/resume" => Self::Resume,
            "/new" => Self::New,
            "/forget" => Self::Forget,
            "/help" | "/?" | "/" => Self::Help,
            "/quit" | "/exit" => Self::Quit,
            _ => {
                return Err(Error::invalid(format!("there is no command {name}"))
                    .help("/help lists them. If this is a request, start it with another word."));
            }
        };
        if rest.is_empty() { Ok(command) } else { Err(Error::invalid(format!("{name} takes nothing after it"))) }
    }
}

/// One file's name as it is, or several as a shell takes them. Completing or dropping a file gives the latter form.
fn files(text: &str) -> Result<Vec<PathBuf>, Error> {
    let expand = |word: &str| match (word.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(word),
    };
    if expand(text).exists() {
        return Ok(vec![expand(text)]);
    }
    match shlex::split(text) {
        Some(words) if words.is_empty() => Err(Error::invalid("/attach needs a file").help("Type /attach notes.txt")),
        Some(words) => Ok(words.iter().map(|word| expand(word)).collect()),
        None => Ok(vec![expand(text)]),
    }
}

pub fn help() -> String {
    let rows = COMMANDS.map(|(name, takes, meaning)| format!("  {:15}{meaning}", format!("{name} {takes}")));
    format!("{}\n\n  {KEYS}", rows.join("\n"))
}
