//! The commands that the user types into a prompt.

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, SessionUpdate, UnstructuredCommandInput,
};
use bactrian::{Approval, Decision};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Resume,
    Pin,
    Agree,
    Answer(Answer),
}

/// An answer to the question that was left open.
#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Approve,
    Grant,
    Edit,
    Happened,
    Skip,
    Reject,
    Instead,
}

/// Each command's name, what follows it, and what it does.
const COMMANDS: [(Command, &str, &str, &str); 10] = [
    (Command::Resume, "resume", "", "Go on with the last request, or see its questions again"),
    (Command::Answer(Answer::Approve), "approve", "", "Send the call of the open question, once"),
    (Command::Answer(Answer::Grant), "grant", "", "Approve it, and give the grant that the question offers"),
    (
        Command::Answer(Answer::Edit),
        "edit",
        "NAME=TEXT",
        "Send it with an argument retyped. NAME:=JSON gives any other value",
    ),
    (Command::Answer(Answer::Happened), "happened", "", "Say that it has happened already, and go on"),
    (Command::Answer(Answer::Skip), "skip", "", "Leave it out"),
    (Command::Answer(Answer::Reject), "reject", "", "End the request there"),
    (Command::Answer(Answer::Instead), "instead", "WORDS", "Reject it, and say what to do instead"),
    (Command::Pin, "pin", "SERVER", "Review a server that the editor supplies"),
    (Command::Agree, "agree", "", "Consent to the review that was just shown"),
];

impl Command {
    /// The command that a prompt starts with, and the words after it. Any other prompt is a request, as `/tmp is full` is.
    pub fn parse(words: &str) -> Result<Option<(Self, &str)>, String> {
        let Some(words) = words.trim().strip_prefix('/') else { return Ok(None) };
        let (name, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        match COMMANDS.iter().find(|(_, known, ..)| *known == name) {
            // In `/approve only the first`, the user means less than the command would do.
            Some((_, _, "", _)) if !rest.is_empty() => Err(format!("`/{name}` takes no words, so nothing was done.")),
            found => Ok(found.map(|(command, ..)| (*command, rest.trim_start()))),
        }
    }

    /// Tells the editor of them all.
    pub fn list() -> SessionUpdate {
        let commands = COMMANDS.iter().map(|&(_, name, hint, description)| {
            let input = AvailableCommandInput::Unstructured(UnstructuredCommandInput::new(hint));
            AvailableCommand::new(name, description).input(Some(input).filter(|_| !hint.is_empty()))
        });
        SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.collect()))
    }
}

impl Answer {
    pub fn decision(self, approval: &Approval, words: &str) -> Result<Decision, String> {
        let id = approval.id();
        Ok(match self {
            Self::Approve => Decision::approve(id),
            Self::Grant => Decision::grant(id),
            Self::Edit => Decision::edit(id, [retyped(words).ok_or(HOW_TO_EDIT)?]),
            Self::Happened => Decision::happened(id),
            Self::Skip => Decision::skip(id),
            Self::Reject => Decision::reject(id),
            Self::Instead => Decision::reject_with(id, words),
        })
    }

    /// The answers that fit a question, as a list.
    pub fn menu(approval: &Approval) -> String {
        let fits = |command: Command| match command {
            Command::Answer(Self::Grant) => approval.grant().is_some(),
            Command::Answer(Self::Edit) => approval.can_be_edited(),
            Command::Answer(Self::Happened) => approval.may_have_happened(),
            Command::Answer(_) | Command::Resume => true,
            Command::Pin | Command::Agree => false,
        };
        let line = |(_, name, hint, description): &(Command, &str, &str, &str)| {
            format!("- `{}`: {description}.\n", format!("/{name} {hint}").trim_end())
        };
        COMMANDS.iter().filter(|(command, ..)| fits(*command)).map(line).collect()
    }
}

const HOW_TO_EDIT: &str =
    "Write `/edit NAME=TEXT`, as in `/edit to=ann@example.com`, or `/edit NAME:=JSON`, as in `/edit amount:=12`.";

fn retyped(assignment: &str) -> Option<(&str, Value)> {
    let (name, text) = assignment.split_once('=')?;
    match name.strip_suffix(':') {
        Some(name) => Some((name, serde_json::from_str(text).ok()?)),
        None => Some((name, text.into())),
    }
}
