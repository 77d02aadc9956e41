//! Runs on Temporal. In a build without that feature, `absent.rs` takes this module's place.

use bactrian::{AgentBuilder, Journal};
use bactrian_temporal::{Keys, Settings, Temporal, Tls};

use crate::config::{Config, TemporalTable, TlsTable};
use crate::error::Error;
use crate::file;
use crate::project::Consented;

const KEY_VARIABLE: &str = "BACTRIAN_TEMPORAL_KEY";

pub async fn journal(project: &Consented) -> Result<Journal, Error> {
    let config = project.temporal()?;
    Ok(Temporal::connect(&config.settings()?, config.keys()?).await?.journal())
}

/// Has an agent's runs go to the workers.
pub async fn client(project: &Consented, builder: AgentBuilder) -> Result<(AgentBuilder, Workers), Error> {
    let config = project.temporal()?;
    let settings = config.settings()?;
    let temporal = Temporal::connect(&settings, config.keys()?).await?;
    let quarantine = project.config().has_quarantine().then(|| settings.quarantine_queue());
    let mut unserved_queue = None;
    for queue in [settings.task_queue.clone()].into_iter().chain(quarantine) {
        if !temporal.is_served(&queue).await? {
            unserved_queue = Some(queue);
            break;
        }
    }
    Ok((builder.remote(temporal), Workers { settings, unserved_queue }))
}

/// The workers that an agent's runs go to.
pub struct Workers {
    settings: Settings,
    unserved_queue: Option<String>,
}

impl Workers {
    /// A queue that no worker had served lately when the agent connected. Its work waits for one.
    pub fn unserved_queue(&self) -> Option<&str> {
        self.unserved_queue.as_deref()
    }

    /// The shell command that cancels a run on Temporal.
    pub fn cancel_command(&self, run: &str) -> String {
        let (Settings { address, namespace, .. }, id) = (&self.settings, Temporal::workflow_id(run));
        let flags = shlex::try_join(["--address", address, "--namespace", namespace, "--workflow-id", &id]);
        format!("temporal workflow cancel {}", flags.unwrap_or_default())
    }
}

/// The `[temporal]` table of a config that has consent.
pub struct TemporalConfig<'a> {
    config: &'a Config,
    table: &'a TemporalTable,
}

impl Consented {
    /// The `[temporal]` table, for a worker to connect with.
    pub fn temporal(&self) -> Result<TemporalConfig<'_>, Error> {
        let config = self.config();
        let table = config.keys.temporal.as_ref().ok_or_else(|| {
            Error::invalid("a worker needs Temporal, and the config has no [temporal] table")
                .help("Add one, with the server's `address`, such as \"127.0.0.1:7233\".")
        })?;
        Ok(TemporalConfig { config, table })
    }
}

impl TemporalConfig<'_> {
    /// All but the keys that encrypt, since each machine reads only those that it needs.
    pub fn settings(&self) -> Result<Settings, Error> {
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

    /// The keys that encrypt runs.
    pub fn keys(&self) -> Result<Keys, Error> {
        Keys::from_env(self.table.key_env.as_deref().unwrap_or(KEY_VARIABLE))
            .map_err(|error| self.refuse("key_env", error))
    }

    /// The keys that encrypt the quarantine's work.
    pub fn quarantine_keys(&self) -> Result<Keys, Error> {
        let Some(variable) = &self.table.quarantine_key_env else { return self.keys() };
        Keys::from_env(variable).map_err(|error| self.refuse("quarantine_key_env", error))
    }

    fn tls(&self, table: &TlsTable) -> Result<Tls, Error> {
        let read = |kind, path: &Option<String>| {
            let text = path.as_ref().map(|path| file::read(kind, &self.config.folder.join(path), file::LIMIT));
            let text = text.transpose().map_err(|error| error.at(self.config.locate(&["temporal", "tls"])))?;
            Ok::<_, Error>(text.map(|text| text.content))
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

    fn refuse(&self, key: &str, problem: impl std::fmt::Display) -> Error {
        self.config.refuse(&["temporal", key], problem)
    }
}
