//! What the engine asks of the outside, and the replies that it takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use bactrian_label::{Influence, Label, Labelled};
use serde::Serialize;
use serde_json::Value as Json;

/// A request, and where the plan stands when it makes it.
#[derive(Clone)]
pub struct Wanted {
    /// The turn of each loop and the site of each function call around the request, and then its own site. It is
    /// the same whenever the plan is run over the same results.
    pub address: String,
    /// The line of the source.
    pub line: u32,
    /// What decided that the request is made.
    pub control: Influence,
    /// What is wanted.
    pub request: EngineRequest,
}

/// What a plan can ask for.
#[derive(Clone)]
pub enum EngineRequest {
    /// A call to a tool.
    Call(Invocation),
    /// An `extract`, a `choose` or a round of `explore`.
    Quarantine(Query),
    /// A `follow`.
    Follow(FollowedText),
    /// The time.
    Now,
}

/// A text to follow. Its label is for the audit: whatever that says, the user is asked.
#[derive(Clone)]
pub struct FollowedText {
    /// The text.
    pub words: Arc<String>,
    /// Where it came from.
    pub label: Label,
}

/// A call to a tool, as the plan makes it.
#[derive(Clone)]
pub struct Invocation {
    /// The tool's name.
    pub tool: String,
    /// The arguments, by name.
    pub args: Vec<(String, Labelled)>,
    /// Whether the plan wrote it wholly in literals, outside any loop.
    pub spelled_out: bool,
    /// Whether the quarantine asked for it straight from the menu of an `explore`.
    pub on_menu: bool,
    /// The literals that the plan writes into the arguments. They are given only if a stranger wrote some of the rest.
    pub own_words: Vec<Arc<String>>,
}

/// All that the quarantine is shown.
#[derive(Clone, Serialize)]
#[expect(missing_docs, reason = "the fields are the arguments of `extract` and `choose`")]
pub enum Query {
    Extract { instruction: Arc<String>, data: Arc<String>, schema: Arc<Json> },
    Choose { instruction: Arc<String>, options: Vec<String>, data: Option<Arc<String>> },
    Explore(Exploration),
}

/// An `explore`, as far as it has got.
#[derive(Clone, Serialize)]
pub struct Exploration {
    /// What it is for.
    pub goal: Arc<String>,
    /// What it starts from.
    pub data: Option<Arc<String>>,
    /// What it may call.
    pub menu: Arc<Json>,
    /// The type of its result.
    pub schema: Arc<Json>,
    /// How many rounds it may take.
    pub steps: usize,
    /// The calls of each round so far.
    pub rounds: Vec<Json>,
    /// The result or the error of each call, by its number. One that the user skipped has neither.
    pub outcomes: BTreeMap<u64, Result<String, String>>,
}

/// The answer to a request.
pub enum EngineReply {
    /// A tool's result.
    Result(Labelled),
    /// The user says that a call with an unknown outcome took effect. The label is that of the call's errors.
    Happened(Label),
    /// The current time.
    Time(jiff::ZonedDateTime),
    /// The followed text was carried out.
    Followed,
    /// A tool's result that the detector let through, and the label of what it read to decide so.
    Screened(Labelled, Influence),
    /// A tool's error text, and its label.
    ToolError(String, Label),
    /// The quarantine's value, which its schema admits. `None` says that it found none.
    Said(Option<Json>),
    /// The quarantine gave no value that its schema admits.
    Garbled(String),
    /// The user skipped the call.
    Skip,
    /// The lookahead has no result.
    Unknown,
}
