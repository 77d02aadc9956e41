//! A connection to Temporal, for the machines that order runs and for those that carry them out.

use std::io;
use std::sync::Arc;

use aws_lc_rs::hmac;
use bactrian::remote::{Order, Receipt, Remote};
use bactrian::{Error, Journal, async_trait};

use crate::job::JobQueue;
use crate::log::HistoryLog;
use crate::payload::EncryptedClient;
use crate::server::{TemporalServer, new_id};
use crate::{Keys, Settings};

/// The log whose one record is the secret under which the names of logs are hashed.
const NAMES: &str = "bactrian/log/names";

/// A connection to one namespace. Clones share it.
///
/// Give it to [`AgentBuilder::remote`](bactrian::AgentBuilder::remote) to have runs carried out by workers, and call
/// [`serve`](Self::serve) to be one.
#[derive(Clone)]
pub struct Temporal {
    pub(crate) client: EncryptedClient,
    pub(crate) settings: Arc<Settings>,
    pub(crate) names: hmac::Key,
}

impl Temporal {
    /// Connects, and checks that `keys` open what the namespace holds. In an empty one, they become its keys.
    pub async fn connect(settings: &Settings, keys: Keys) -> Result<Self, Error> {
        let client = EncryptedClient { server: TemporalServer::connect(settings).await?, keys };
        let secret = secret(&client).await.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => Error::Setup(error.to_string()),
            _ => Error::Remote(error.to_string()),
        })?;
        let names = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        Ok(Self { client, settings: Arc::new(settings.clone()), names })
    }

    /// The namespace's runs, and the labels of its stores. It needs no worker.
    pub fn journal(&self) -> Journal {
        Journal::new(self.clone())
    }

    /// Whether a worker has asked for the work of a queue in the last few minutes. Without one, a run waits.
    pub async fn is_served(&self, queue: &str) -> Result<bool, Error> {
        self.client.server.is_polled(queue).await.map_err(|error| Error::Remote(error.to_string()))
    }

    /// The id of the workflow that is open while a run is at work. Cancelling that stops the run, as a crash would.
    pub fn workflow_id(run: &str) -> String {
        format!("bactrian/run/{run}")
    }
}

/// It outlasts a change of keys, which a secret made from a key would not.
async fn secret(EncryptedClient { server, keys }: &EncryptedClient) -> io::Result<String> {
    let mut log = HistoryLog::read(server, keys, NAMES).await?;
    if log.records.is_empty() {
        match log.append("", 0, &[new_id() + &new_id()]).await {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            result => result?,
        }
    }
    log.records.pop().ok_or_else(crate::keys::damaged)
}

#[async_trait]
impl Remote for Temporal {
    fn journal(&self) -> Journal {
        self.journal()
    }

    async fn send(&self, order: Order) -> Result<Receipt, Error> {
        let queue = JobQueue {
            client: self.client.clone(),
            name: self.settings.task_queue.clone(),
            workflow: "bactrian-run",
            worker_timeout: self.settings.worker_timeout,
            deadline: None,
        };
        let reply = queue.submit(&Self::workflow_id(order.run()), &order).await;
        reply
            .map_err(|error| Error::Remote(error.to_string()))?
            .map_err(|reason| Error::Setup(format!("the workers of `{}` refused the run: {reason}", queue.name)))
    }
}
