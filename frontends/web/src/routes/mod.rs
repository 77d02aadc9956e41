//! The HTTP API. openapi.json describes it.

mod act;
mod read;
mod sign_in;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router, middleware};
use serde_json::Value;

use crate::error::ApiError;
use crate::state::Shared;
use crate::{assets, guard, limits};

type App = State<Arc<Shared>>;
type Reply = Result<Json<Value>, ApiError>;

fn api() -> Vec<(&'static str, MethodRouter<Arc<Shared>>)> {
    let small = || DefaultBodyLimit::max(limits::PUBLIC_BODY_BYTES);
    vec![
        ("/api/sign-in", post(sign_in::redeem).layer(small())),
        ("/api/proof", post(sign_in::prove).layer(small())),
        ("/api/openapi.json", get(read::description)),
        ("/api/server", get(read::server)),
        ("/api/tools", get(read::tools)),
        ("/api/events", get(read::events)),
        ("/api/inbox", get(read::inbox)),
        ("/api/runs", get(read::runs).post(act::start)),
        ("/api/runs/{run}", get(read::run)),
        ("/api/runs/{run}/page", get(read::page)),
        ("/api/runs/{run}/source", get(read::source)),
        ("/api/runs/{run}/requests", post(act::say)),
        ("/api/runs/{run}/answers", post(act::answer)),
        ("/api/runs/{run}/cancel", post(act::cancel)),
        ("/api/runs/{run}/questions/{question}/tool", get(act::undescribed).post(act::describe)),
    ]
}

/// The paths that are served, which the OpenAPI description must list.
pub fn api_paths() -> Vec<&'static str> {
    api().into_iter().map(|(path, _)| path).collect()
}

pub(crate) fn router(shared: Arc<Shared>) -> Router {
    let router = api().into_iter().fold(Router::new(), |router, (path, methods)| router.route(path, methods));
    router
        .fallback(assets::serve)
        .layer(DefaultBodyLimit::max(limits::BODY_BYTES))
        .layer(middleware::from_fn_with_state(shared.clone(), guard::guard))
        .with_state(shared)
}
