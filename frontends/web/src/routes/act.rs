//! The requests that start, answer or stop a run.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bactrian::journal::Summary;
use bactrian::{Agent, Decision, Outcome, RunOptions, visible};
use bactrian_config::{ToolKind, warnings};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{App, Reply};
use crate::error::ApiError;
use crate::limits;
use crate::state::Shared;
use crate::work::Claim;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    #[serde(default)]
    wait: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    request: String,
    name: Option<String>,
    #[serde(default)]
    attachments: Vec<Attachment>,
    result_schema: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Attachment {
    name: String,
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answers {
    decisions: Vec<Decision>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    kind: String,
}

pub async fn start(
    State(shared): App,
    Query(Wait { wait }): Query<Wait>,
    Json(mut request): Json<Request>,
) -> Result<Response, ApiError> {
    let run = request.name.take().unwrap_or_else(bactrian::new_name);
    // `..` could not stand in a path, and the command line keeps the other two for flags and for its demo.
    let is_plain =
        (1..=128).contains(&run.len()) && run.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if !is_plain || run.starts_with(['.', '-']) || run.starts_with("demo.") {
        let rule = "is 1 to 128 letters, digits, `.`, `_` and `-`, and may not start with `.`, `-` or `demo.`";
        return Err(ApiError::invalid(format!("a run's name {rule}")));
    }
    let claim = shared.work.claim(&run)?;
    if find(&shared, &run).await?.is_some() {
        return Err(ApiError::conflict(format!("the run `{run}` exists; read it, or choose another name")));
    }
    send(&shared, claim, &run, None, request, wait).await
}

pub async fn say(
    State(shared): App,
    Path(run): Path<String>,
    Query(Wait { wait }): Query<Wait>,
    Json(request): Json<Request>,
) -> Result<Response, ApiError> {
    if request.name.is_some() {
        return Err(ApiError::invalid("the path names the run, so leave out `name`"));
    }
    let claim = shared.work.claim(&run)?;
    let summary = existing(&shared, &run).await?;
    // Whoever called a saved plan can read how its run ended, and must not get the answer to the user's own request.
    if summary.request.is_none() {
        return Err(ApiError::conflict("this is a saved plan's run, which takes no request; start a new run"));
    }
    send(&shared, claim, &run, Some(&summary), request, wait).await
}

pub async fn answer(
    State(shared): App,
    Path(run): Path<String>,
    Query(Wait { wait }): Query<Wait>,
    Json(Answers { decisions }): Json<Answers>,
) -> Result<Response, ApiError> {
    let claim = shared.work.claim(&run)?;
    let summary = existing(&shared, &run).await?;
    let agent = shared.agents.get(Some(&summary)).await?.agent;
    resume(claim, agent, &run, decisions, wait).await
}

pub async fn cancel(State(shared): App, Path(run): Path<String>) -> Result<Response, ApiError> {
    if !shared.work.cancel(&run) {
        return Err(ApiError::conflict("this server is not at work on that run"));
    }
    Ok(reply(&run, None))
}

pub async fn undescribed(State(shared): App, Path((run, question)): Path<(String, String)>) -> Reply {
    let (summary, tool) = asked_about(&shared, &run, question).await?;
    let tool = shared.agents.undescribed(&summary, &tool).await?;
    let remote = tool.host.iter().map(|host| format!("The server is at {}, which sees every call.", visible(host)));
    Ok(Json(json!({
        "name": tool.name,
        "description": visible(&tool.description),
        "warnings": remote.chain(warnings(&tool).into_iter().map(Into::into)).collect::<Vec<_>>(),
        "kinds": ToolKind::ALL.map(|kind| json!({ "kind": kind.word(), "meaning": kind.meaning() })),
    })))
}

pub async fn describe(
    State(shared): App,
    Path((run, question)): Path<(String, String)>,
    Query(Wait { wait }): Query<Wait>,
    Json(Description { kind }): Json<Description>,
) -> Result<Response, ApiError> {
    let unknown = || ApiError::invalid(format!("`kind` is one of {}", ToolKind::ALL.map(ToolKind::word).join(", ")));
    let kind = ToolKind::ALL.into_iter().find(|known| known.word() == kind).ok_or_else(unknown)?;
    let claim = shared.work.claim(&run)?;
    let (summary, tool) = asked_about(&shared, &run, question).await?;
    let agent = shared.agents.describe(&summary, &tool, kind).await?.agent;
    resume(claim, agent, &run, Vec::new(), wait).await
}

async fn send(
    shared: &Shared,
    claim: Claim,
    run: &str,
    summary: Option<&Summary>,
    Request { request, attachments, result_schema, .. }: Request,
    waits: bool,
) -> Result<Response, ApiError> {
    if request.trim().is_empty() {
        return Err(ApiError::invalid("the request is empty; say what to do"));
    }
    if request.len() > limits::REQUEST_BYTES {
        let why = format!("a request has at most {} MiB; attach a long text as a file", limits::REQUEST_BYTES >> 20);
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, why));
    }
    if attachments.len() > limits::ATTACHMENTS {
        let why = format!("a request takes at most {} files", limits::ATTACHMENTS);
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, why));
    }
    let options = attachments.into_iter().fold(RunOptions::new(), |options, file| options.attach(file.name, file.text));
    let options = result_schema.into_iter().fold(options, RunOptions::result_schema);
    let conversation = shared.agents.for_request(summary).await?.conversation.with_run(run);
    let job = move |options| async move { conversation.send(&request, options).await };
    Ok(reply(run, claim.start(options, waits, job).await?))
}

async fn resume(
    claim: Claim,
    agent: Agent,
    run: &str,
    decisions: Vec<Decision>,
    waits: bool,
) -> Result<Response, ApiError> {
    let name = run.to_owned();
    let job = move |options| async move { agent.resume_with(&name, decisions, options).await };
    Ok(reply(run, claim.start(RunOptions::new(), waits, job).await?))
}

fn reply(run: &str, outcome: Option<Outcome>) -> Response {
    match outcome {
        Some(outcome) => Json(outcome).into_response(),
        None => (StatusCode::ACCEPTED, Json(json!({ "run": run }))).into_response(),
    }
}

async fn find(shared: &Arc<Shared>, run: &str) -> Result<Option<Summary>, ApiError> {
    let run = run.to_owned();
    shared.read(move |shared| shared.journal().summary(&run)).await
}

async fn existing(shared: &Arc<Shared>, run: &str) -> Result<Summary, ApiError> {
    find(shared, run).await?.ok_or_else(|| ApiError::not_found(format!("the journal has no run named `{run}`")))
}

/// The run, and the tool that one of its open questions is about.
async fn asked_about(shared: &Arc<Shared>, run: &str, question: String) -> Result<(Summary, String), ApiError> {
    let (summary, run) = (existing(shared, run).await?, run.to_owned());
    let pause = shared.read(move |shared| shared.journal().pause(&run)).await?;
    let asked = pause.iter().flat_map(|pause| &pause.approvals).find(|approval| approval.id() == question);
    let asked = asked.ok_or_else(|| ApiError::conflict("the run has no open question with that id"))?;
    Ok((summary, asked.tool().into()))
}
