//! What an HTTP error means, and its cure.

use reqwest::StatusCode;
use serde_json::Value;

use crate::Error;

/// Only [`Error::Unavailable`] is worth another attempt.
///
/// The server's own message is left out, because servers quote the request and the key in it.
pub(super) fn explain(place: &str, status: StatusCode, body: &[u8]) -> Error {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let field = |name| body.get("error")?.get(name)?.as_str().filter(|word| is_identifier(word));
    let code = field("code").or_else(|| field("type"));
    let mut answered = format!("{place} answered {}", status.as_u16());
    for (name, word) in [("code", code), ("field", field("param"))] {
        answered.extend(word.map(|word| format!(", {name} `{word}`")));
    }

    let (cause, cure) = match (status.as_u16(), code) {
        (413, _) | (_, Some("context_length_exceeded" | "exceed_context_size_error")) => {
            return Error::TooLarge(format!("the request is too long for the model ({answered}); give it less data"));
        }
        (402, _) | (_, Some("insufficient_quota")) => ("the account has no credit left", "check its billing"),
        (429, _) => {
            let cure = "lower the concurrency, or try again later";
            return Error::Unavailable(format!("the model's rate limit is reached ({answered}); {cure}"));
        }
        (408 | 500 | 502.., _) => {
            return Error::Unavailable(format!("the model's server failed ({answered}); try again later"));
        }
        (300..=399, _) => {
            ("the endpoint redirects, and no redirect is followed", "set `base_url` to the final address")
        }
        (401, _) => ("the API key is missing or wrong", "check the key, and that `api_key_env` names its variable"),
        (403, _) => ("access to the model is forbidden", "check that the key may use this model from this network"),
        (404, _) => {
            ("the model or the endpoint was not found", "check `model`, and `base_url`, which often ends in /v1")
        }
        _ => ("the request was refused", "check `model` and `body`, and that the model supports JSON schemas"),
    };
    Error::Rejected { status: status.as_u16(), message: format!("{cause} ({answered}); {cure}") }
}

fn is_identifier(word: &str) -> bool {
    (1..=40).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase() || b"_.".contains(&byte))
}
