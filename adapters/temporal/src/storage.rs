//! A journal's logs, by their names.

use std::io;

use aws_lc_rs::hmac;
use bactrian::journal::Storage;
use temporalio_common::protos::temporal::api::common::v1::Memo;

use crate::Temporal;
use crate::background::wait;
use crate::keys::damaged;
use crate::log::{ENCRYPTED, HistoryLog};
use crate::server::proto_payload;

pub(crate) const RUNS: &str = "run/";
const IDS: &str = "bactrian/log/";
/// The key of a log's encrypted name in its memo.
const NAME: &str = "name";

impl Temporal {
    pub(crate) async fn log(&self, name: &str) -> io::Result<HistoryLog> {
        // Other names hold a digest of an argument or a request, which could be guessed from it.
        let id = match name.starts_with(RUNS) {
            true => format!("{IDS}{name}"),
            false => format!("{IDS}{}{}", kind(name), hex::encode(hmac::sign(&self.names, name.as_bytes()))),
        };
        let mut log = HistoryLog::read(&self.client.server, &self.client.keys, &id).await?;
        let name = self.client.keys.seal(&format!("name {id}"), name.into())?;
        log.memo = Some(Memo { fields: [(NAME.into(), proto_payload(ENCRYPTED, name))].into() });
        Ok(log)
    }

    async fn names(&self, prefix: &str) -> io::Result<Vec<String>> {
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || "/._-".contains(*c);
        let start: String = prefix.chars().take_while(is_plain).collect();
        let start = if start.starts_with(RUNS) { &start } else { kind(&start) };
        let query = format!("WorkflowId STARTS_WITH '{IDS}{start}' AND ExecutionStatus = 'Running'");
        let mut names = Vec::new();
        for workflow in self.client.server.list(query).await? {
            let Some(name) = workflow.memo.and_then(|mut memo| memo.fields.remove(NAME)) else { continue };
            let place = format!("name {}", workflow.execution.unwrap_or_default().workflow_id);
            names.push(String::from_utf8(self.client.keys.open(&place, &name.data)?).map_err(|_| damaged())?);
        }
        names.retain(|name| name.starts_with(prefix));
        names.sort();
        Ok(names)
    }

    fn with<T, F>(&self, name: &str, work: impl FnOnce(Self, String) -> F) -> io::Result<T>
    where
        T: Send + 'static,
        F: Future<Output = io::Result<T>> + Send + 'static,
    {
        wait(work(self.clone(), name.into()))
    }
}

/// The start of a log's name, such as `store/`.
fn kind(name: &str) -> &str {
    name.split_inclusive('/').next().filter(|kind| kind.ends_with('/')).unwrap_or_default()
}

/// Each call blocks until the server has answered, and each append is durable.
impl Storage for Temporal {
    fn read(&self, log: &str) -> io::Result<Vec<String>> {
        self.with(log, async |this, name| Ok(this.log(&name).await?.records))
    }

    fn append(&self, log: &str, position: u64, record: &str, durable: bool) -> io::Result<()> {
        self.append_all(log, position, &[record.into()], durable)
    }

    fn append_all(&self, log: &str, position: u64, records: &[String], _: bool) -> io::Result<()> {
        let records = records.to_vec();
        self.with(log, async move |this, name| this.log(&name).await?.append("", position, &records).await)
    }

    fn logs(&self, prefix: &str) -> io::Result<Vec<String>> {
        self.with(prefix, async |this, prefix| this.names(&prefix).await)
    }

    fn remove(&self, log: &str) -> io::Result<()> {
        self.with(log, async |this, name| this.log(&name).await?.remove().await)
    }

    /// A run's claim is its workflow, so this only looks. A worker that starts just afterwards cannot add to a log that
    /// is then removed, and so sends no effect.
    fn try_claim(&self, log: &str) -> io::Result<Option<Box<dyn Send + Sync>>> {
        let Some(run) = log.strip_prefix(RUNS) else { return Ok(Some(Box::new(()))) };
        let is_at_work = self.with(&Self::workflow_id(run), async |this, id| this.client.server.is_open(&id).await)?;
        Ok((!is_at_work).then(|| Box::new(()) as _))
    }
}
