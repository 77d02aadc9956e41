//! A request that is refused, or that failed.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bactrian::visible;
use serde_json::json;

#[derive(Clone, Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: visible(&message.to_string()).into() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// The request is sound, and does not fit the present state of a run or a config.
    pub fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn failed(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    /// An error of reading a run.
    pub fn of_reading(error: bactrian::Error) -> Self {
        if matches!(error, bactrian::Error::Unknown(_)) { Self::not_found(error) } else { Self::failed(error) }
    }

    /// An error of working on a run that exists, or is new.
    pub fn of_work(error: bactrian::Error) -> Self {
        match error {
            bactrian::Error::Unknown(_) | bactrian::Error::Busy(_) => Self::conflict(error),
            bactrian::Error::Input(_) => Self::invalid(error),
            bactrian::Error::Planner(_) | bactrian::Error::Plan { .. } => {
                Self::new(StatusCode::BAD_GATEWAY, bactrian_config::Error::from(error))
            }
            error => bactrian_config::Error::from(error).into(),
        }
    }
}

impl From<bactrian_config::Error> for ApiError {
    fn from(error: bactrian_config::Error) -> Self {
        if error.is_invalid { Self::conflict(error) } else { Self::failed(error) }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(json!({ "error": self.message }))).into_response()
    }
}
