//! All that a caller is told of a job.
//!
//! A [`Reply`] has no field for printed text, an error's text or a question. Its `result` comes only from
//! [`TypedResult::for_agent`](bactrian::TypedResult::for_agent).

use bactrian::{Outcome, Status};
use rmcp::model::{CallToolResult, JsonObject};
use serde::Serialize;
use serde_json::{Value, json};

/// The tool that gives a job's reply later.
pub const GET_RESULT: &str = "get_result";

/// Where a job stands.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Done,
    Running,
    NeedsApproval,
    Interrupted,
    Incomplete,
    Denied,
    Failed,
}

const STATUSES: [JobStatus; 7] = {
    use JobStatus::*;
    [Done, Running, NeedsApproval, Interrupted, Incomplete, Denied, Failed]
};

#[derive(Serialize)]
pub struct Reply {
    status: JobStatus,
    job: String,
    run: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

impl JobStatus {
    /// The status of a run that nobody is working on.
    pub fn of(status: Status) -> Self {
        match status {
            Status::Done => Self::Done,
            Status::NeedsApproval => Self::NeedsApproval,
            Status::Cancelled | Status::Unfinished => Self::Interrupted,
            Status::Incomplete => Self::Incomplete,
            Status::Denied => Self::Denied,
            _ => Self::Failed,
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::NeedsApproval)
    }
}

impl Reply {
    pub fn new(status: JobStatus, job: &str, run: &str) -> Self {
        let later = format!("Call `{GET_RESULT}` with this `job` later. Do not start the job again.");
        let note = match status {
            JobStatus::Done => None,
            JobStatus::Running => Some(format!("The job is still running. {later}")),
            JobStatus::NeedsApproval => Some(format!(
                "The job waits for the user, who alone can answer: in the inbox of `bactrian serve`, or with `bactrian \
                 resume {run}`. Tell them so. {later}"
            )),
            JobStatus::Interrupted => Some(format!(
                "The job was stopped, and part of it may have been done. The user can go on with `bactrian resume {run}`."
            )),
            JobStatus::Incomplete | JobStatus::Denied | JobStatus::Failed => Some(format!(
                "The job did not finish, and part of it may have been done. The user can see why with `bactrian show {run}`."
            )),
        };
        Self { status, job: job.into(), run: run.into(), result: None, note }
    }

    /// The reply for a job that has ended so.
    pub fn ended(job: &str, outcome: &Outcome) -> Self {
        let reply = Self::new(JobStatus::of(outcome.status()), job, outcome.run());
        match outcome.result().map(|result| result.for_agent()) {
            Some(Ok(result)) => Self { result: Some(result.clone()), ..reply },
            Some(Err(withheld)) => {
                Self { note: Some(format!("The job is done, so do not start it again. But {withheld}.")), ..reply }
            }
            None => reply,
        }
    }

    pub fn is_open(&self) -> bool {
        self.status.is_open()
    }
}

impl From<Reply> for CallToolResult {
    fn from(reply: Reply) -> Self {
        if reply.status == JobStatus::Done || reply.is_open() {
            Self::structured(json!(reply))
        } else {
            Self::structured_error(json!(reply))
        }
    }
}

/// The schema of a reply whose result, if there can be one, has this schema.
pub fn schema(result: Option<Value>) -> JsonObject {
    let text = |description: &str| json!({"type": "string", "description": description});
    let mut properties = rmcp::model::object(json!({
        "status": {"type": "string", "enum": STATUSES},
        "job": text(&format!("Give this to `{GET_RESULT}`.")),
        "run": text("The user's name for the job."),
        "note": text("What to do next."),
    }));
    if let Some(mut result) = result {
        loosen(&mut result);
        properties.insert("result".into(), result);
    }
    rmcp::model::object(json!({"type": "object", "properties": properties, "required": ["status", "job", "run"]}))
}

/// A client refuses a reply that does not fit its schema, though the job is done. An inert text may no longer fit its pattern or
/// its length, and clients want a zone in each time.
fn loosen(schema: &mut Value) {
    match schema {
        Value::Object(keywords) if keywords.get("type").is_some_and(|kind| kind == "string") => {
            keywords.retain(|keyword, _| !["pattern", "maxLength", "format"].contains(&keyword.as_str()));
        }
        Value::Object(parts) => parts.values_mut().for_each(loosen),
        Value::Array(parts) => parts.iter_mut().for_each(loosen),
        _ => {}
    }
}
