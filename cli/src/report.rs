//! What a command has to say when it ends: an exit code, and either text or one JSON object.

use std::process::ExitCode;

use bactrian::{Action, Outcome, Status, visible};
use bactrian_config::{Error, visible_json};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{diagnostic, output};

const ENDED: &str =
    "This request has ended and cannot go on: to resume it only repeats this report. Ask anew for what is left.";

/// The exit code, and the `status` that goes with it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Invalid = 2,
    NeedsApproval = 3,
    Denied = 4,
    Incomplete = 5,
}

#[must_use]
pub struct CommandReport {
    pub exit: Exit,
    /// For standard output, unless `--json` is given.
    text: String,
    /// For standard error, unless `--json` is given.
    remarks: Vec<String>,
    object: Value,
}

impl CommandReport {
    /// A command that did its job. `text` must be safe on a terminal.
    pub fn done(text: impl Into<String>) -> Self {
        let object = json!({
            "run": null, "status": Exit::Done, "answer": "", "exact": "", "error": null, "pause": null, "approvals": [], "actions": null, "notices": [],
            "can_resume": false, "result": null, "usage": null,
        });
        Self { exit: Exit::Done, text: text.into(), remarks: Vec::new(), object }
    }

    /// Bad usage, or the text that `--help` or `--version` asks for.
    pub fn usage(error: &clap::Error) -> Self {
        let text = visible(error.render().to_string().trim_end());
        if !error.use_stderr() {
            return Self::done(text);
        }
        let problem = text.as_ref().trim_start_matches("error: ");
        Self { remarks: vec![text.to_string()], ..Error::invalid(problem).into() }
    }

    /// Sets a key of the JSON object.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        if let Value::Object(object) = &mut self.object {
            object.insert(key.into(), json!(value));
        }
        self
    }

    /// Adds words for a person, which the JSON object has no need of.
    pub fn remark(mut self, text: impl Into<String>) -> Self {
        self.remarks.push(text.into());
        self
    }

    /// Adds something that both a person and a program should hear.
    pub fn notice(mut self, text: &str) -> Self {
        if let Some(Value::Array(notices)) = self.object.get_mut("notices") {
            notices.push(text.into());
        }
        self.remark(format!("Note: {text}"))
    }

    /// Ends in a failure, but keeps the result so far.
    pub fn but(self, failure: &Error) -> Self {
        let exit = if failure.is_invalid { Exit::Invalid } else { Exit::Failed };
        let report = self.with("status", exit).with("error", failure.to_string()).remark(diagnostic::draw(failure));
        Self { exit, ..report }
    }

    pub fn object(&self) -> &Value {
        &self.object
    }

    /// Prints the text now, and keeps the rest.
    pub fn print(&mut self) {
        let text = std::mem::take(&mut self.text);
        if !text.is_empty() {
            self.write(&text);
        }
        self.remarks.drain(..).for_each(output::remark);
    }

    pub fn deliver(mut self, json: bool) -> ExitCode {
        if json {
            self.write(&visible_json(&self.object));
        } else {
            self.print();
        }
        ExitCode::from(self.exit as u8)
    }

    fn write(&mut self, text: &str) {
        if let Err(error) = output::result(text) {
            output::remark(diagnostic::draw(&Error::failed(format!("cannot write to standard output: {error}"))));
            self.exit = Exit::Failed;
        }
    }
}

impl From<Error> for CommandReport {
    fn from(failure: Error) -> Self {
        Self::done("").but(&failure)
    }
}

impl From<&Outcome> for CommandReport {
    fn from(outcome: &Outcome) -> Self {
        let exit = match outcome.status() {
            Status::Done => Exit::Done,
            Status::NeedsApproval => Exit::NeedsApproval,
            Status::Denied => Exit::Denied,
            Status::Incomplete => Exit::Incomplete,
            _ => Exit::Failed,
        };
        let notices = outcome.terminal_notices().into_iter().map(|notice| format!("Note: {notice}"));
        let remarks = notices.chain(ending(outcome)).collect();
        let text = match (outcome.answer().for_terminal(), outcome.result()) {
            ("", Some(result)) => visible_json(result.inert()),
            (answer, _) => answer.into(),
        };
        Self { exit, text, remarks, object: json!(outcome) }
    }
}

/// How a run stopped, without its answer, which goes to standard output.
fn ending(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Done(_) => None,
        Outcome::Incomplete(stopped) => {
            Some(format!("Incomplete: {}\n{}", stopped.error(), Action::list(stopped.actions())))
        }
        Outcome::Failed(stopped) if !stopped.can_resume() => Some(format!("{}\n{ENDED}", outcome.for_terminal())),
        _ => Some(outcome.for_terminal()),
    }
}
