//! The `[temporal]` table.

use bactrian_temporal::{Keys, Settings, Tls};
use serde::Deserialize;

use crate::config::{Config, Timeout};
use crate::consent::Consented;
use crate::failure::Failure;
use crate::file;

const KEY_VARIABLE: &str = "BACTRIAN_TEMPORAL_KEY";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `address`")]
pub struct Table {
    address: String,
    namespace: Option<String>,
    tls: Option<TlsTable>,
    api_key_env: Option<String>,
    key_env: Option<String>,
    quarantine_key_env: Option<String>,
    task_queue: Option<String>,
    quarantine_queue: Option<String>,
    worker_timeout: Option<Timeout>,
    runs: Option<usize>,
    batches: Option<usize>,
    batch_size: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table; `tls = {}` turns TLS on")]
struct TlsTable {
    ca: Option<String>,
    server_name: Option<String>,
    certificate: Option<String>,
    private_key: Option<String>,
}

/// A config that has the table, and the user's consent.
pub(super) struct Section<'a> {
    config: &'a Config,
    table: &'a Table,
}

impl<'a> Section<'a> {
    pub fn of(project: &'a Consented) -> Result<Self, Failure> {
        let config = &project.config;
        let table = config.keys.temporal.as_ref().ok_or_else(|| {
            Failure::invalid("a worker needs Temporal, and the config has no [temporal] table")
                .help("Add one, with the server's `address`, such as \"127.0.0.1:7233\".")
        })?;
        Ok(Self { config, table })
    }

    /// All but the keys that encrypt, since each machine reads only those that it needs.
    pub fn settings(&self) -> Result<Settings, Failure> {
        let (table, mut settings) = (self.table, Settings::new(&self.table.address));
        settings.namespace = table.namespace.clone().unwrap_or(settings.namespace);
        settings.task_queue = table.task_queue.clone().unwrap_or(settings.task_queue);
        settings.quarantine_queue.clone_from(&table.quarantine_queue);
        settings.worker_timeout = table.worker_timeout.map_or(settings.worker_timeout, |timeout| timeout.0);
        settings.runs = table.runs.unwrap_or(settings.runs);
        settings.batches = table.batches.unwrap_or(settings.batches);
        settings.batch_size = table.batch_size.unwrap_or(settings.batch_size);
        settings.tls = table.tls.as_ref().map(|tls| self.tls(tls)).transpose()?;
        if let Some(variable) = &table.api_key_env {
            let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
            let unset = || self.refuse("api_key_env", "the variable that `api_key_env` names is not set; set it");
            settings.api_key = Some(key.ok_or_else(unset)?.trim().into());
        }
        Ok(settings)
    }

    pub fn keys(&self) -> Result<Keys, Failure> {
        Keys::from_env(self.table.key_env.as_deref().unwrap_or(KEY_VARIABLE))
            .map_err(|error| self.refuse("key_env", error))
    }

    pub fn quarantine_keys(&self) -> Result<Keys, Failure> {
        let Some(variable) = &self.table.quarantine_key_env else { return self.keys() };
        Keys::from_env(variable).map_err(|error| self.refuse("quarantine_key_env", error))
    }

    fn tls(&self, table: &TlsTable) -> Result<Tls, Failure> {
        let read = |kind, path: &Option<String>| {
            let text = path.as_ref().map(|path| file::read(kind, &self.config.folder.join(path), file::LIMIT));
            let text = text.transpose().map_err(|failure| failure.at(self.config.place(&["temporal", "tls"])))?;
            Ok::<_, Failure>(text.map(|text| text.content))
        };
        let mut tls = Tls::default();
        (tls.ca, tls.server_name) = (read("certificate", &table.ca)?, table.server_name.clone());
        tls.identity = match (read("certificate", &table.certificate)?, read("private key", &table.private_key)?) {
            (Some(certificate), Some(key)) => Some((certificate, key.into())),
            (None, None) => None,
            _ => return Err(self.refuse("tls", "`certificate` and `private_key` go together; set both or neither")),
        };
        Ok(tls)
    }

    fn refuse(&self, key: &str, problem: impl std::fmt::Display) -> Failure {
        Failure::invalid(problem).at(self.config.place(&["temporal", key]))
    }
}
