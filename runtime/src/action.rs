//! What a request sent, skipped and left unknown.

use std::fmt;
use std::sync::Arc;

use bactrian_policy::{Inert, inert};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

/// The characters of a call's arguments that one line shows.
const SHOWN_CHARACTERS: usize = 200;
/// How many actions of each status a text lists.
const LISTED: usize = 20;

/// A call with an effect that was sent, or any call that the user skipped. It displays on one line, inert.
#[derive(Clone, Deserialize, derive_more::Debug)]
#[debug("Action {{ status: {:?}, tool: {:?}, .. }}", self.status, self.tool)]
pub struct Action {
    pub(crate) status: ActionStatus,
    pub(crate) tool: String,
    pub(crate) line: Option<u32>,
    pub(crate) args: Arc<Map<String, Json>>,
}

/// What became of an [`Action`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActionStatus {
    /// It was sent, and the tool or the user said that it happened.
    Sent,
    /// It was sent, and the tool answered with an error.
    Failed,
    /// The user skipped it, so it was never sent.
    Skipped,
    /// It was sent, and no result came. It may have happened.
    Unknown,
}

impl Action {
    /// What became of it.
    pub fn status(&self) -> ActionStatus {
        self.status
    }

    /// The tool, or `follow` for a text that the user did not endorse.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The line of its plan, if the journal has it.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// The exact arguments. They are *not* inert.
    pub fn args(&self) -> &Map<String, Json> {
        &self.args
    }

    /// A list under one heading for each status, safe to put on a terminal.
    pub fn list(actions: &[Self]) -> String {
        let headings = [
            (ActionStatus::Sent, "Sent"),
            (ActionStatus::Failed, "Sent, but the tool answered with an error"),
            (ActionStatus::Unknown, "Sent with no answer, so it may have happened"),
            (ActionStatus::Skipped, "Skipped"),
        ];
        let mut lines = Vec::new();
        if actions.iter().all(|action| action.status == ActionStatus::Skipped) {
            lines.push("No call with an effect was sent.".to_owned());
        }
        for (status, heading) in headings {
            let actions: Vec<_> = actions.iter().filter(|action| action.status == status).collect();
            if !actions.is_empty() {
                lines.push(format!("{heading}:"));
            }
            lines.extend(actions.iter().take(LISTED).map(|action| format!("  {action}")));
            if actions.len() > LISTED {
                lines.push(format!("  and {} more, which the run's audit lists", actions.len() - LISTED));
            }
        }
        lines.join("\n")
    }
}

impl Serialize for Action {
    /// The inert line stands beside the exact arguments, as `text`.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { status, tool, line, args } = self;
        serde_json::json!({ "status": status, "tool": tool, "line": line, "args": args, "text": self.to_string() })
            .serialize(serializer)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.tool, shorten(&self.args))?;
        self.line.map_or(Ok(()), |line| write!(f, ", on line {line}"))
    }
}

/// Arguments on one line.
pub(crate) fn shorten(args: &Map<String, Json>) -> Inert {
    let args: Vec<_> = args.iter().map(|(name, value)| format!("{}={}", name.escape_debug(), quote(value))).collect();
    let line = args.join(", ");
    match line.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => inert(&format!("{}…", line.split_at(end).0)),
        None => inert(&line),
    }
}

/// A text stands between quotes that it does not hold, so that only its line ends need escapes.
fn quote(value: &Json) -> String {
    let start: Option<String> = value.as_str().map(|text| text.chars().take(SHOWN_CHARACTERS).collect());
    let Some(text) = start else { return value.to_string() };
    match ['"', '\'', '`'].into_iter().find(|mark| !text.contains(*mark)) {
        Some(mark) => format!("{mark}{}{mark}", text.replace('\r', "\\r").replace('\n', "\\n")),
        None => Json::from(text).to_string(),
    }
}
