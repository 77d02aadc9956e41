//! Where Temporal is, and how much a worker takes on.

use std::time::Duration;

use bactrian::Error;
use secrecy::SecretString;

use crate::Keys;

/// Where Temporal is, and how much a worker takes on. Start from [`Settings::new`] and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The server's `host:port`.
    pub address: String,
    /// Holds the runs and the labels of stores, as one journal file does.
    pub namespace: String,
    /// With `None` and no API key, the connection is plain.
    pub tls: Option<Tls>,
    /// It is sent only over TLS, which it turns on.
    pub api_key: Option<SecretString>,
    /// The queue of runs.
    pub task_queue: String,
    /// The queue of the quarantine's work. The default is `task_queue` and `-quarantine`.
    pub quarantine_queue: Option<String>,
    /// Encrypt the quarantine's work, so that its workers need no key to the journal. The default is the journal's.
    pub quarantine_keys: Option<Keys>,
    /// How long a worker may be silent before its work goes to another.
    pub worker_timeout: Duration,
    /// The runs that one worker works on at once. A paused run takes no place.
    pub runs: usize,
    /// The batches of the quarantine's work that one worker answers at once.
    pub batches: usize,
    /// The most requests in one batch. They go to the model together.
    pub batch_size: usize,
}

/// How to check the server, and be known to it. Certificates and keys are PEM.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tls {
    /// The authority that signed the server's certificate. The default is any that the system trusts.
    pub ca: Option<String>,
    /// The name in the server's certificate, if it is not the host's.
    pub server_name: Option<String>,
    /// This client's certificate and its private key.
    pub identity: Option<(String, SecretString)>,
}

impl Settings {
    /// The defaults, for the server at `host:port`.
    pub fn new(address: impl Into<String>) -> Self {
        Self {
            address: address.into(),
            namespace: "default".into(),
            tls: None,
            api_key: None,
            task_queue: "bactrian".into(),
            quarantine_queue: None,
            quarantine_keys: None,
            worker_timeout: Duration::from_secs(30),
            runs: 64,
            batches: 16,
            batch_size: 16,
        }
    }

    /// The name of the quarantine's queue.
    pub fn quarantine_queue(&self) -> String {
        self.quarantine_queue.clone().unwrap_or_else(|| format!("{}-quarantine", self.task_queue))
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let is_address = self.address.rsplit_once(':').is_some_and(|(host, port)| {
            !host.is_empty() && !host.contains(['/', '@', '?', '#']) && port.parse::<u16>().is_ok()
        });
        let problem = if !is_address {
            "`address` must be a host and a port, such as \"127.0.0.1:7233\""
        } else if [&self.namespace, &self.task_queue, &self.quarantine_queue()].iter().any(|name| name.is_empty()) {
            "`namespace`, `task_queue` and `quarantine_queue` cannot be empty"
        } else if self.quarantine_queue() == self.task_queue {
            "`quarantine_queue` must differ from `task_queue`"
        } else if [self.runs, self.batches, self.batch_size].iter().any(|count| !(1..=10_000).contains(count)) {
            "`runs`, `batches` and `batch_size` must be from 1 to 10000"
        } else if !(1..=3600).contains(&self.worker_timeout.as_secs()) {
            "`worker_timeout` must be from a second to an hour"
        } else {
            return Ok(());
        };
        Err(Error::Setup(format!("Temporal's {problem}")))
    }
}
