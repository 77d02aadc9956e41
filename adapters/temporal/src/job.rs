//! A job: what one workflow has its one activity do. A workflow sees only encrypted data, and keeps no state that an
//! upgrade could break. The JSON of these types is a stored format.

use std::io;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use temporalio_common::protos::temporal::api::common::v1::Payloads;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_common::protos::temporal::api::workflowservice::v1::StartWorkflowExecutionRequest;
use temporalio_common::{ActivityDefinition, RetryPolicy};
use temporalio_sdk::{ActivityOptions, WorkflowContext, WorkflowResult};

use crate::keys::damaged;
use crate::payload::{EncryptedClient, EncryptedPayload};
use crate::server::{latest, new_id, proto_payload};

/// How many workers may die or fail on one job, before its sender hears of it.
const MOST_ATTEMPTS: u32 = 50;
/// How often a job that a worker refuses is offered, since during an upgrade another worker may take it.
const MOST_OFFERS: u32 = 12;
const BETWEEN_OFFERS: Duration = Duration::from_millis(250);
/// Temporal wants some limit. It is the heartbeats that find a dead worker.
const LONGEST_ATTEMPT: Duration = Duration::from_secs(365 * 24 * 3600);

/// What a workflow and its activity are given.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WorkflowJob {
    /// Tells this job from every other.
    #[serde(rename = "ticket")]
    pub id: String,
    #[serde(rename = "parcel")]
    payload: EncryptedPayload,
    worker_timeout: Duration,
}

/// What they give back.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum JobReply {
    Done(EncryptedPayload),
    /// The reason, which is plain text and so must hold nothing private.
    Refused(String),
}

impl JobReply {
    pub fn refuse(reason: String) -> Self {
        tracing::warn!(reason, "refused a job");
        Self::Refused(reason)
    }
}

impl WorkflowJob {
    /// The inner error is the reason to refuse it.
    pub async fn open<T: DeserializeOwned>(&self, client: &EncryptedClient) -> io::Result<Result<T, String>> {
        match client.unpack(&format!("job/{}", self.id), &self.payload).await {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Ok(Err(error.to_string())),
            result => result.map(Ok),
        }
    }

    pub async fn reply(&self, client: &EncryptedClient, value: &impl Serialize) -> io::Result<JobReply> {
        client.pack(&format!("reply/{}", self.id), value).await.map(JobReply::Done)
    }
}

/// Where the jobs of one kind are sent.
#[derive(Clone)]
pub(crate) struct JobQueue {
    pub client: EncryptedClient,
    pub name: String,
    pub workflow: &'static str,
    pub worker_timeout: Duration,
    /// When a job is given up.
    pub deadline: Option<Duration>,
}

impl JobQueue {
    /// Has the workflow `id` do a job, after any that it is doing now. The inner error is why the workers refused it.
    pub async fn submit<T: DeserializeOwned>(&self, id: &str, value: &impl Serialize) -> io::Result<Result<T, String>> {
        let (server, job_id) = (&self.client.server, new_id());
        let payload = self.client.pack(&format!("job/{job_id}"), value).await?;
        let job =
            serde_json::to_vec(&WorkflowJob { id: job_id.clone(), payload, worker_timeout: self.worker_timeout })?;
        let request = StartWorkflowExecutionRequest {
            input: Some(Payloads { payloads: vec![proto_payload("json/plain", job)] }),
            workflow_execution_timeout: self.deadline.and_then(|deadline| deadline.try_into().ok()),
            workflow_task_timeout: self.worker_timeout.min(Duration::from_secs(10)).try_into().ok(),
            ..Default::default()
        };
        let execution = loop {
            match server.start(id, self.workflow, &self.name, request.clone()).await {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => server.end(&latest(id)).await?,
                started => break started?,
            };
        };
        let how = match server.end(&execution).await?.and_then(|event| event.attributes) {
            Some(Attributes::WorkflowExecutionCompletedEventAttributes(end)) => {
                let reply = end.result.and_then(|mut result| result.payloads.pop()).ok_or_else(damaged)?;
                return match serde_json::from_slice(&reply.data)? {
                    JobReply::Done(payload) => self.client.unpack(&format!("reply/{job_id}"), &payload).await.map(Ok),
                    JobReply::Refused(reason) => Ok(Err(bactrian::inert(&reason).into())),
                };
            }
            Some(Attributes::WorkflowExecutionTimedOutEventAttributes(_)) => "found no worker in time",
            Some(Attributes::WorkflowExecutionFailedEventAttributes(_)) => "failed, and its history says why",
            _ => "was stopped",
        };
        Err(io::Error::other(format!("the workflow {id} on Temporal's queue `{}` {how}", self.name)))
    }
}

/// The whole of a workflow: has `activity` do the job.
pub(crate) async fn offer<W, A>(
    context: &WorkflowContext<W>,
    activity: fn() -> A,
    job: WorkflowJob,
) -> WorkflowResult<JobReply>
where
    A: ActivityDefinition<Input = WorkflowJob, Output = JobReply>,
{
    let retries = RetryPolicy::builder().maximum_interval(Duration::from_secs(10)).maximum_attempts(MOST_ATTEMPTS);
    let options = ActivityOptions::with_start_to_close_timeout(LONGEST_ATTEMPT)
        .heartbeat_timeout(job.worker_timeout)
        .retry_policy(retries.build())
        // Or else the worker that has the workflow's task would always get the activity too.
        .do_not_eagerly_execute(true)
        .build();
    for _ in 1..MOST_OFFERS {
        match context.execute_activity(activity(), job.clone(), options.clone()).await? {
            JobReply::Refused(_) => context.timer(BETWEEN_OFFERS).await,
            done @ JobReply::Done(_) => return Ok(done),
        };
    }
    Ok(context.execute_activity(activity(), job, options).await?)
}

#[cfg(test)]
mod tests {
    use super::{JobReply, WorkflowJob};

    #[test]
    fn stored_jobs_and_replies_keep_their_keys() {
        let job = r#"{"ticket":"a1","parcel":{"log":"b2"},"worker_timeout":{"secs":30,"nanos":0}}"#;
        assert_eq!(serde_json::to_string(&serde_json::from_str::<WorkflowJob>(job).unwrap()).unwrap(), job);
        for reply in [r#"{"done":{"sealed":"AQ=="}}"#, r#"{"refused":"why"}"#] {
            assert_eq!(serde_json::to_string(&serde_json::from_str::<JobReply>(reply).unwrap()).unwrap(), reply);
        }
    }
}
