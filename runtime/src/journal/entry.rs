//! What a run writes down. This is a stored format: a change to it needs a new version in `record.rs`.

use std::collections::BTreeMap;
use std::sync::Arc;

use bactrian_model::Usage;
use bactrian_policy::{Label, Output, ResolvedPath, Shown, Written};
use bactrian_quarantine::Finding;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::{Addition, Choice, Layer, Opinion, Question};
use crate::result::StoredResult;
use crate::terms::Terms;
use crate::{RunLimits, Status};

/// Names one request of a run:
///
/// - a plan is `TURN/PLAN`, each counted from 0;
/// - the time is `TURN/PLAN/ADDRESS`;
/// - a call or a `follow` is `TURN/PLAN/ADDRESS#DIGEST`, with a digest of the tool and its arguments;
/// - a question to the quarantine, the detector or the critic is the digest alone, so that the same one is asked once.
pub(crate) type Key = String;

/// Each input's text, by name. It is stored without labels, which come from the plan's declarations.
pub(crate) type Inputs = BTreeMap<String, String>;

/// One record of a run. Its annotation is only for reports, so a replay never reads it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stamped<A = serde::de::IgnoredAny> {
    pub at: Timestamp,
    pub entry: Entry,
    #[serde(rename = "aside", skip_serializing_if = "Option::is_none")]
    pub annotation: Option<A>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    /// The user asks for something: in words, as a plan, or both.
    Turn {
        request: Option<String>,
        plan: Option<StoredPlan>,
        #[serde(default, skip_serializing_if = "Inputs::is_empty")]
        inputs: Inputs,
        /// The same for all the requests that one `Conversation` value made.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opening: Option<String>,
        cost: Option<Cost>,
        #[serde(default, skip_serializing_if = "Terms::is_empty")]
        terms: Box<Terms>,
    },
    /// The turn goes on under these limits of its own.
    Limited(RunLimits),
    /// The run goes on under the tools and policies that have this fingerprint.
    Checked {
        fingerprint: String,
        /// The folder that the run is tied to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        folder: Option<String>,
        /// The config that its agent was made from, if that has all of the agent's tools and settings.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        config: Option<String>,
    },
    /// A call is about to leave. `approved` has the rules that asked.
    Sent {
        key: Key,
        line: u32,
        tool: String,
        args: Map<String, Json>,
        effect: bool,
        audience: Vec<String>,
        approved: Vec<String>,
        /// The id of the grant that it is sent on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        grant: Option<String>,
    },
    /// A request has its result.
    Answered {
        key: Key,
        result: Arc<Recorded>,
        cost: Option<Cost>,
    },
    /// The planner spent tokens and gave no plan.
    Spent {
        cost: Cost,
    },
    /// A layer kept these parts of a call's result from the plan. `$` is all of it.
    Withheld {
        key: Key,
        layer: Layer,
        line: u32,
        tool: String,
        parts: Vec<String>,
    },
    /// Spotlighting made a question to the quarantine longer by this many tokens.
    Encoded {
        model: String,
        extra: u64,
    },
    /// The run stops to ask. The questions that were open stay so, but those whose ids are `withdrawn`. Up to version 3
    /// there is no such list, and each pause has all its questions.
    Paused {
        questions: Vec<Question>,
        withdrawn: Option<Vec<String>>,
    },
    Decided {
        id: String,
        choice: Choice,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        with: Option<Addition>,
    },
    Ended(Ending),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Recorded {
    Plan(StoredPlan),
    /// The planner wrote no new plan that compiles.
    NoPlan,
    /// A tool's result or error, the label of its store just afterwards, and its resolved `paths` arguments.
    Tool {
        output: Result<Output, String>,
        stored: Label,
        /// The labels of its server's other stores.
        #[serde(default, skip_serializing_if = "Written::is_plain")]
        written: Written,
        paths: Vec<ResolvedPath>,
    },
    /// Why a call with an effect never reached its tool. It can be sent again.
    Unsent(String),
    /// A tool's error that ends the run.
    Fatal(String),
    /// The quarantine found a value.
    Found(Json),
    /// The quarantine found no value.
    NotFound,
    /// The quarantine gave no valid reply.
    Garbled(String),
    /// What the detector made of a text.
    Finding(Finding),
    /// What the critic made of a call, if its reply was valid.
    Opinion(Option<Opinion>),
    Now(ZonedDateTime),
}

impl Recorded {
    /// An error that the plan can catch, of a call that no tool answered.
    pub fn tool_error(error: String) -> Self {
        Self::Tool { output: Err(error), stored: Label::LITERAL, written: Written::default(), paths: Vec::new() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredPlan {
    pub source: String,
    /// Whether its planner was too small to be trusted.
    pub small: bool,
    /// Whether it was written to go on from the plans before it. In version 2, a plan that followed a failure started
    /// afresh.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub goes_on: bool,
    /// Whether the constructors of its models convert and check. In version 2 they did not, and a replay must compute
    /// the same arguments as before.
    #[serde(default)]
    pub converts: bool,
}

impl StoredPlan {
    /// A plan that has none before it.
    pub fn first(source: &str, small: bool) -> Self {
        Self { source: source.into(), small, goes_on: false, converts: true }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub model: String,
    pub usage: Usage,
}

/// How a turn ended. Its error is inert.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub status: Status,
    #[serde(flatten)]
    pub answer: Shown,
    pub error: Option<String>,
    /// The rules that denied a call.
    pub rules: Vec<String>,
    /// Whether resuming tries again.
    pub resumable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Box<StoredResult>>,
}
