//! What one check found.

use std::fmt;

use bactrian::{inert, visible};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    /// It works, and the model's answer was wrong.
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Finding {
    /// The config's table.
    subject: String,
    check: &'static str,
    pub result: Verdict,
    /// What was seen, and what to change.
    detail: String,
}

impl Finding {
    pub fn new(subject: &str, check: &'static str, (result, detail): (Verdict, String)) -> Self {
        Self { subject: subject.into(), check, result, detail: inert(&detail).into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match self.result {
            Verdict::Ok => "ok",
            Verdict::Warning => "warning",
            Verdict::Failed => "FAILED",
        };
        write!(f, "{mark:8}{}, {}", visible(&self.subject), self.check)?;
        self.detail.lines().try_for_each(|line| write!(f, "\n        {line}"))
    }
}
