//! The exporters' HTTP client. They call it on threads of their own, where no Tokio runtime is running.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use tokio::runtime::Runtime;

use crate::output;

pub const BAD_ENDPOINT: &str = "check that OTEL_EXPORTER_OTLP_ENDPOINT is the collector's OTLP/HTTP address";

#[derive(Debug)]
pub struct OtlpClient {
    client: reqwest::Client,
    runtime: Runtime,
    last_error: LastError,
}

/// What last went wrong with a request. It quotes neither the address nor the reply.
#[derive(Clone, Debug, Default)]
pub struct LastError(Arc<Mutex<Option<String>>>);

impl OtlpClient {
    pub fn new(timeout: Duration) -> Result<Self, HttpError> {
        // A redirect would take the operator's headers elsewhere, and between requests nothing tends a connection.
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(0);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client: client.timeout(timeout).build()?, runtime, last_error: LastError::default() })
    }

    pub fn last_error(&self) -> LastError {
        self.last_error.clone()
    }
}

#[bactrian::async_trait]
impl HttpClient for OtlpClient {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let response = self.runtime.block_on(self.client.send_bytes(request));
        *self.last_error.0.lock().unwrap_or_else(PoisonError::into_inner) = match &response {
            Ok(response) if response.status().is_success() => None,
            Ok(response) => Some(format!("the collector answered {}", response.status())),
            Err(_) => Some("the collector gave no answer".into()),
        };
        response
    }
}

impl LastError {
    pub fn tell(&self, signal: &str, is_flushed: bool) {
        let last = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(why) = last.or_else(|| (!is_flushed).then(|| "the collector gave no answer in time".into())) {
            output::remark(format_args!("Note: {signal} were lost: {why}; {BAD_ENDPOINT}"));
        }
    }
}
