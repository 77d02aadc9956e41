//! What is written beside an entry, only for the page of a run. A replay never reads it, and older journals have none.

use bactrian_check::Diagram;
use bactrian_policy::{Call, Influence, Label, Provenance, Reason};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::journal::{Key, stored_reasons};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Annotation {
    /// Beside a plan. `began` is when the planner was asked, if this run asked it.
    Plan {
        #[serde(rename = "sketch")]
        diagram: Diagram,
        began: Option<Timestamp>,
        /// A line for each value that the planner was given by a `look`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        seen: Vec<String>,
    },
    /// Beside another model's reply.
    Model { began: Timestamp, line: Option<u32> },
    /// Beside a call that is sent.
    Sent(Trail),
    /// Beside a pause, with one trail for each question.
    Asked(Vec<Trail>),
    /// Beside the end of a turn that a denial ended.
    Denied(Box<Denial>),
}

/// Where the parts of one call came from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trail {
    pub line: u32,
    pub args: Vec<(String, Provenance)>,
    pub control: Provenance,
}

impl Trail {
    pub fn of(call: &Call, line: u32) -> Self {
        Self { line, args: call.arguments_provenance(), control: call.control_provenance() }
    }

    /// That of a text to follow.
    pub fn of_text(label: &Label, control: &Influence, line: u32) -> Self {
        let control = Label::from(control.clone()).provenance();
        Self { line, args: vec![("text".into(), label.provenance())], control }
    }
}

/// A call that the policy forbade.
#[derive(Serialize, Deserialize)]
pub(crate) struct Denial {
    pub key: Key,
    pub tool: String,
    pub args: Map<String, Json>,
    #[serde(with = "stored_reasons")]
    pub reasons: Vec<Reason>,
    pub trail: Trail,
}

impl Denial {
    pub fn of(key: &str, call: &Call, line: u32, reasons: Vec<Reason>) -> Box<Self> {
        let (tool, args) = (call.tool().into(), call.args().clone());
        Box::new(Self { key: key.into(), tool, args, reasons, trail: Trail::of(call, line) })
    }
}
