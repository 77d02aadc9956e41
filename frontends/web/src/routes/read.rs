//! The requests that change nothing.

use std::convert::Infallible;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse};
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;

use super::{App, Reply};
use crate::error::ApiError;
use crate::events::Filter;
use crate::state::{About, Shared};
use crate::{guard, view};

const WAITING: &str = "needs_approval";
const RUNS_PAGE: usize = 100;
const INBOX_PAGE: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    limit: Option<usize>,
    status: Option<String>,
    #[serde(default)]
    search: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    id: String,
}

pub async fn description() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], include_str!("../../openapi.json"))
}

pub async fn server(State(shared): App) -> Reply {
    let About { config, notice, examples } = &shared.about;
    Ok(Json(json!({ "version": env!("CARGO_PKG_VERSION"), "config": config, "notice": notice, "examples": examples })))
}

pub async fn tools(State(shared): App) -> Reply {
    let agent = shared.agents.get(None).await?.agent;
    Ok(Json(view::tools(&agent, &shared.agents.unusable_servers().await?)))
}

pub async fn events(
    State(shared): App,
    headers: HeaderMap,
    Query(filter): Query<Filter>,
) -> Result<impl IntoResponse, ApiError> {
    let events = shared.work.events.subscribe(filter, guard::bearer(&headers).unwrap_or_default())?;
    // Some clients tell of a reply only once its body has begun.
    let events = stream::iter([Event::default().comment("open")]).chain(events.map(|text| Event::default().data(text)));
    Ok(Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()))
}

pub async fn runs(State(shared): App, Query(Selection { limit, status, search }): Query<Selection>) -> Reply {
    let mut runs: Vec<_> = shared.read(Shared::runs).await?.into_iter().map(|run| (shared.status(&run), run)).collect();
    let (waiting, search) = (runs.iter().filter(|(status, _)| status == WAITING).count(), search.to_lowercase());
    let has_words = |text: &str| search.is_empty() || text.to_lowercase().contains(&search);
    runs.retain(|(own, run)| {
        let is_found = has_words(&run.name) || run.request.as_ref().is_some_and(|text| has_words(text.as_ref()));
        is_found && status.as_ref().is_none_or(|status| status == own)
    });
    let listed: Vec<_> =
        runs.iter().take(limit.unwrap_or(RUNS_PAGE)).map(|(status, run)| view::summary(run, status)).collect();
    Ok(Json(json!({ "runs": listed, "total": runs.len(), "waiting": waiting })))
}

pub async fn inbox(State(shared): App, Query(Limit { limit }): Query<Limit>) -> Reply {
    let inbox = move |shared: &Shared| {
        let mut runs = shared.runs()?;
        runs.retain(|run| shared.status(run) == WAITING);
        let mut pauses = Vec::new();
        // The oldest come first, so that a new one moves no card that the user is reading.
        for run in runs.iter().rev().take(limit.unwrap_or(INBOX_PAGE)) {
            pauses.extend(view::pause(shared, run)?);
        }
        Ok(Json(json!({ "pauses": pauses, "total": runs.len() })))
    };
    shared.read(inbox).await
}

pub async fn run(State(shared): App, Path(run): Path<String>) -> Reply {
    shared.read(move |shared| view::run(shared, &run).map(Json)).await
}

pub async fn page(State(shared): App, Path(run): Path<String>) -> Result<Html<String>, ApiError> {
    let prices = shared.agents.prices();
    let price = move |model: &str, input, output| Some(prices.get(model)?.of(input, output));
    shared.read(move |shared| shared.journal().page(&run, price).map(Html)).await
}

pub async fn source(State(shared): App, Path(run): Path<String>, Query(Source { id }): Query<Source>) -> Reply {
    let source = shared.read(move |shared| view::source(shared.journal(), &run, &id)).await?;
    source.map(Json).ok_or_else(|| ApiError::not_found("the run's journal has no text with that id"))
}
