//! JSON-RPC's errors, in both directions.

use std::fmt::Display;

use bactrian::visible;
use bactrian_config::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The code of every error that JSON-RPC has none for. Its `kind` tells them apart.
const APPLICATION: i64 = -32_000;

/// Why a request has no result.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fault {
    #[serde(default)]
    code: i64,
    pub message: String,
    #[serde(default)]
    pub data: FaultData,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FaultData {
    #[serde(default)]
    pub kind: String,
    /// In seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<f64>,
}

impl Fault {
    fn new(code: i64, kind: &str, message: impl Display) -> Self {
        let data = FaultData { kind: kind.into(), retry_after: None };
        Self { code, message: visible(&message.to_string()).into(), data }
    }

    pub fn syntax(message: impl Display) -> Self {
        Self::new(-32_700, "invalid", message)
    }

    pub fn request(message: impl Display) -> Self {
        Self::new(-32_600, "invalid", message)
    }

    pub fn method(name: &str) -> Self {
        Self::new(-32_601, "invalid", format_args!("there is no method `{name}`"))
    }

    pub fn params(message: impl Display) -> Self {
        Self::new(-32_602, "invalid", message)
    }

    pub fn busy(message: impl Display) -> Self {
        Self::new(APPLICATION, "busy", message)
    }

    pub fn cancelled() -> Self {
        Self::new(APPLICATION, "cancelled", "the request was cancelled")
    }

    /// An error of the client's. One that cannot be read has no kind, which is the most careful reading.
    pub fn read(text: &str) -> Self {
        let unreadable = |_| Self { message: "the client's error cannot be read".into(), ..Self::default() };
        serde_json::from_str(text).unwrap_or_else(unreadable)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(APPLICATION, if error.is_invalid { "invalid" } else { "failed" }, error)
    }
}

impl From<bactrian::Error> for Fault {
    fn from(error: bactrian::Error) -> Self {
        match error {
            bactrian::Error::Busy(_) => Self::busy(error),
            error => Error::from(error).into(),
        }
    }
}

/// A request's parameters. An error has no position, which would mean nothing to the client's user.
pub fn params<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        Fault::params(message.rsplit_once(" at line ").map_or(message.as_str(), |(problem, _)| problem))
    })
}
