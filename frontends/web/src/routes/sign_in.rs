//! The two requests that need no token.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::{App, Reply};
use crate::error::ApiError;
use crate::guard::header;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    code: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    id: String,
    nonce: String,
}

pub async fn redeem(State(shared): App, Json(Code { code }): Json<Code>) -> Reply {
    let spent = || ApiError::new(StatusCode::UNAUTHORIZED, "That link has been used, or is more than ten minutes old.");
    let token = shared.keys.redeem(&code).map_err(ApiError::failed)?.ok_or_else(spent)?;
    Ok(Json(json!({ "token": token })))
}

pub async fn prove(State(shared): App, headers: HeaderMap, Json(Challenge { id, nonce }): Json<Challenge>) -> Reply {
    let unknown = || ApiError::new(StatusCode::UNAUTHORIZED, "that token has expired, or was revoked");
    let proof = shared.keys.proof(&id, header(&headers, "host"), &nonce).ok_or_else(unknown)?;
    Ok(Json(json!({ "proof": proof })))
}
