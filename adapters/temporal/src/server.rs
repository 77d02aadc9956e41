//! The calls to Temporal's server. Each outlasts a restart of the server, and is safe to repeat.

use std::io;
use std::time::{Duration, Instant};

use bactrian::Error;
use futures::future::BoxFuture;
use secrecy::ExposeSecret;
use temporalio_client::errors::ClientConnectError;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request, Response, Status};
use temporalio_client::{Client, ClientOptions, ClientTlsOptions, ConnectionOptions, GrpcCompression, TlsOptions, Url};
use temporalio_common::protos::temporal::api::common::v1::{Payload, Payloads, WorkflowExecution, WorkflowType};
use temporalio_common::protos::temporal::api::enums::v1::{HistoryEventFilterType, TaskQueueType};
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflow::v1::WorkflowExecutionInfo;
use temporalio_common::protos::temporal::api::workflowservice::v1 as api;

use crate::{Settings, Tls, background};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a server that was reached may be away.
const PATIENCE: Duration = Duration::from_secs(120);

type Method<Q, A> = fn(&mut Client, Request<Q>) -> BoxFuture<'_, Result<Response<A>, Status>>;

#[derive(Clone)]
pub(crate) struct TemporalServer {
    pub client: Client,
    address: String,
}

impl TemporalServer {
    pub async fn connect(settings: &Settings) -> Result<Self, Error> {
        settings.check()?;
        let address = settings.address.clone();
        let tls = settings.tls.clone().or_else(|| settings.api_key.as_ref().map(|_| Tls::default()));
        let url = Url::parse(&format!("{}://{address}", if tls.is_some() { "https" } else { "http" }));
        let options =
            ConnectionOptions::new(url.map_err(|error| Error::Setup(format!("Temporal's `address`: {error}")))?)
                .maybe_tls_options(tls.map(tls_options))
                .maybe_api_key(settings.api_key.as_ref().map(|key| key.expose_secret().to_owned()))
                .connect_timeout(CONNECT_TIMEOUT)
                .dns_load_balancing(None)
                // Encrypted data does not compress.
                .grpc_compression(GrpcCompression::None)
                .build();
        let connect = Client::connect(options, ClientOptions::new(&settings.namespace).build());
        let client = background::runtime()?.spawn(connect).await.map_err(io::Error::other)?.map_err(|error| {
            Error::Remote(format!(
                "cannot reach Temporal at {address}: {}; check that it runs, and the address, TLS and API key",
                cause(&error)
            ))
        })?;
        let server = Self { client, address };
        let request = api::DescribeNamespaceRequest { namespace: server.namespace(), ..Default::default() };
        match server.call(WorkflowService::describe_namespace, request).await {
            Ok(_) => Ok(server),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Error::Setup(format!("{error} Create it, or set another `namespace`")))
            }
            Err(error) => Err(Error::Remote(error.to_string())),
        }
    }

    fn namespace(&self) -> String {
        self.client.options().namespace.clone()
    }

    async fn call<Q: Clone, A>(&self, method: Method<Q, A>, request: Q) -> io::Result<A> {
        let (mut client, mut first_failure) = (self.client.clone(), None);
        loop {
            let status = match method(&mut client, Request::new(request.clone())).await {
                Ok(response) => return Ok(response.into_inner()),
                Err(status) => status,
            };
            let kind = match status.code() {
                Code::NotFound => io::ErrorKind::NotFound,
                Code::AlreadyExists => io::ErrorKind::AlreadyExists,
                Code::Unavailable
                | Code::DeadlineExceeded
                | Code::Cancelled
                | Code::Unknown
                | Code::ResourceExhausted
                    if first_failure.is_none_or(|first: Instant| first.elapsed() < PATIENCE) =>
                {
                    if first_failure.is_none() && status.code() == Code::Unavailable {
                        tracing::warn!(address = %self.address, "Temporal is away; waiting for it");
                    }
                    first_failure.get_or_insert_with(Instant::now);
                    tokio::time::sleep(Duration::from_millis(500)).await;
                    continue;
                }
                _ => io::ErrorKind::Other,
            };
            return Err(io::Error::new(kind, format!("Temporal at {}: {}", self.address, status.message())));
        }
    }

    /// Starts a workflow, with what else `request` says. Fails with `AlreadyExists` if one with this id is open.
    pub async fn start(
        &self,
        id: &str,
        kind: &str,
        queue: &str,
        request: api::StartWorkflowExecutionRequest,
    ) -> io::Result<WorkflowExecution> {
        let request = api::StartWorkflowExecutionRequest {
            namespace: self.namespace(),
            workflow_id: id.into(),
            workflow_type: Some(WorkflowType { name: kind.into() }),
            task_queue: Some(TaskQueue { name: queue.into(), ..Default::default() }),
            request_id: new_id(),
            ..request
        };
        let started = self.call(WorkflowService::start_workflow_execution, request).await?;
        Ok(WorkflowExecution { workflow_id: id.into(), run_id: started.run_id })
    }

    pub async fn signal(&self, execution: &WorkflowExecution, name: &str, input: Payload) -> io::Result<()> {
        let request = api::SignalWorkflowExecutionRequest {
            namespace: self.namespace(),
            workflow_execution: Some(execution.clone()),
            signal_name: name.into(),
            input: Some(Payloads { payloads: vec![input] }),
            request_id: new_id(),
            ..Default::default()
        };
        self.call(WorkflowService::signal_workflow_execution, request).await.map(drop)
    }

    /// The events after the one numbered `seen`, oldest first.
    pub async fn events(&self, execution: &WorkflowExecution, seen: i64) -> io::Result<Vec<HistoryEvent>> {
        if seen == 0 {
            return self.history(execution, Default::default()).await;
        }
        let mut request = api::GetWorkflowExecutionHistoryReverseRequest {
            namespace: self.namespace(),
            execution: Some(execution.clone()),
            // There is rarely more than one.
            maximum_page_size: 1,
            next_page_token: Vec::new(),
        };
        let mut events = Vec::new();
        loop {
            let page = self.call(WorkflowService::get_workflow_execution_history_reverse, request.clone()).await?;
            events.extend(page.history.unwrap_or_default().events);
            if page.next_page_token.is_empty() || events.last().is_some_and(|event| event.event_id <= seen + 1) {
                return Ok(events.into_iter().rev().filter(|event| event.event_id > seen).collect());
            }
            request.next_page_token = page.next_page_token;
        }
    }

    /// Waits for a workflow's last event.
    pub async fn end(&self, execution: &WorkflowExecution) -> io::Result<Option<HistoryEvent>> {
        let request = api::GetWorkflowExecutionHistoryRequest {
            wait_new_event: true,
            history_event_filter_type: HistoryEventFilterType::CloseEvent.into(),
            ..Default::default()
        };
        Ok(self.history(execution, request).await?.pop())
    }

    async fn history(
        &self,
        execution: &WorkflowExecution,
        mut request: api::GetWorkflowExecutionHistoryRequest,
    ) -> io::Result<Vec<HistoryEvent>> {
        (request.namespace, request.execution, request.skip_archival) =
            (self.namespace(), Some(execution.clone()), true);
        let mut events = Vec::new();
        loop {
            let page = self.call(WorkflowService::get_workflow_execution_history, request.clone()).await?;
            events.extend(page.history.unwrap_or_default().events);
            if page.next_page_token.is_empty() {
                return Ok(events);
            }
            request.next_page_token = page.next_page_token;
        }
    }

    pub async fn is_open(&self, id: &str) -> io::Result<bool> {
        let request =
            api::DescribeWorkflowExecutionRequest { namespace: self.namespace(), execution: Some(latest(id)) };
        let described = found(self.call(WorkflowService::describe_workflow_execution, request).await)?;
        Ok(described.and_then(|it| it.workflow_execution_info).is_some_and(|info| info.close_time.is_none()))
    }

    /// Closes a workflow at once. The server then deletes it in its own time.
    pub async fn delete(&self, execution: &WorkflowExecution, reason: &str) -> io::Result<()> {
        let (namespace, workflow_execution) = (self.namespace(), Some(execution.clone()));
        let request = api::TerminateWorkflowExecutionRequest {
            namespace: namespace.clone(),
            workflow_execution: workflow_execution.clone(),
            reason: reason.into(),
            ..Default::default()
        };
        found(self.call(WorkflowService::terminate_workflow_execution, request).await)?;
        let request = api::DeleteWorkflowExecutionRequest { namespace, workflow_execution };
        found(self.call(WorkflowService::delete_workflow_execution, request).await).map(drop)
    }

    /// The workflows that match a query. The list can be a moment behind.
    pub async fn list(&self, query: String) -> io::Result<Vec<WorkflowExecutionInfo>> {
        let mut request =
            api::ListWorkflowExecutionsRequest { namespace: self.namespace(), query, ..Default::default() };
        let mut all = Vec::new();
        loop {
            let page = self.call(WorkflowService::list_workflow_executions, request.clone()).await?;
            all.extend(page.executions);
            if page.next_page_token.is_empty() {
                return Ok(all);
            }
            request.next_page_token = page.next_page_token;
        }
    }

    /// Whether a worker has asked for this queue's work in the last few minutes.
    pub async fn is_polled(&self, queue: &str) -> io::Result<bool> {
        let request = api::DescribeTaskQueueRequest {
            namespace: self.namespace(),
            task_queue: Some(TaskQueue { name: queue.into(), ..Default::default() }),
            task_queue_type: TaskQueueType::Workflow.into(),
            ..Default::default()
        };
        Ok(!self.call(WorkflowService::describe_task_queue, request).await?.pollers.is_empty())
    }
}

fn tls_options(Tls { ca, server_name, identity }: Tls) -> TlsOptions {
    let identity = identity.map(|(certificate, key)| {
        ClientTlsOptions::builder()
            .client_cert(certificate.into())
            .client_private_key(key.expose_secret().into())
            .build()
    });
    TlsOptions::builder()
        .maybe_server_root_ca_cert(ca.map(Into::into))
        .maybe_domain(server_name)
        .maybe_client_tls_options(identity)
        .build()
}

/// The SDK's own messages are dumps of structures.
fn cause(error: &ClientConnectError) -> String {
    let first: &dyn std::error::Error = match error {
        ClientConnectError::SystemInfoCallError(status) if std::error::Error::source(status).is_none() => {
            return status.message().into();
        }
        ClientConnectError::SystemInfoCallError(status) => status,
        error => error,
    };
    std::iter::successors(Some(first), |error| error.source()).last().unwrap_or(first).to_string()
}

pub(crate) fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Whichever workflow had this id last.
pub(crate) fn latest(id: &str) -> WorkflowExecution {
    WorkflowExecution { workflow_id: id.into(), run_id: String::new() }
}

pub(crate) fn proto_payload(encoding: &str, data: Vec<u8>) -> Payload {
    Payload { metadata: [("encoding".into(), encoding.into())].into(), data, ..Default::default() }
}

pub(crate) fn new_id() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}
