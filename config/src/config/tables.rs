//! The tables that name an address or a variable. They are only read here, since using them takes consent.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;

use crate::duration::Timeout;

/// `[planner]`, `[quarantine]`, `[explorer]`, `[detector]` or `[critic]`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `model`")]
pub struct ModelTable {
    pub model: String,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub timeout: Option<Timeout>,
    pub retries: Option<u32>,
    pub max_tokens: Option<NonZeroU32>,
    pub headers: Option<BTreeMap<String, String>>,
    pub body: Option<toml::Table>,
}

#[cfg(feature = "temporal")]
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `address`")]
pub struct TemporalTable {
    pub address: String,
    pub namespace: Option<String>,
    pub tls: Option<TlsTable>,
    pub api_key_env: Option<String>,
    pub key_env: Option<String>,
    pub quarantine_key_env: Option<String>,
    pub task_queue: Option<String>,
    pub quarantine_queue: Option<String>,
    pub worker_timeout: Option<Timeout>,
    pub runs: Option<usize>,
    pub batches: Option<usize>,
    pub batch_size: Option<usize>,
}

#[cfg(feature = "temporal")]
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table; `tls = {}` turns TLS on")]
pub struct TlsTable {
    pub ca: Option<String>,
    pub server_name: Option<String>,
    pub certificate: Option<String>,
    pub private_key: Option<String>,
}

/// A build without Temporal only needs to know that the table is there.
#[cfg(not(feature = "temporal"))]
pub type TemporalTable = toml::Table;
