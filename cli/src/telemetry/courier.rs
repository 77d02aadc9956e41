//! The exporters' HTTP client. They call it on threads of their own, where no Tokio runtime is running.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use tokio::runtime::Runtime;

use crate::output;

pub const BAD_ENDPOINT: &str = "check that OTEL_EXPORTER_OTLP_ENDPOINT is the collector's OTLP/HTTP address";

#[derive(Debug)]
pub struct Courier {
    client: reqwest::Client,
    runtime: Runtime,
    trouble: Trouble,
}

/// What last went wrong with a request. It quotes neither the address nor the reply.
#[derive(Clone, Debug, Default)]
pub struct Trouble(Arc<Mutex<Option<String>>>);

impl Courier {
    pub fn new(timeout: Duration) -> Result<Self, HttpError> {
        // A redirect would take the operator's headers elsewhere, and between requests nothing tends a connection.
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(0);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client: client.timeout(timeout).build()?, runtime, trouble: Trouble::default() })
    }

    pub fn trouble(&self) -> Trouble {
        self.trouble.clone()
    }
}

#[bactrian::async_trait]
impl HttpClient for Courier {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let response = self.runtime.block_on(self.client.send_bytes(request));
        *self.trouble.0.lock().unwrap_or_else(PoisonError::into_inner) = match &response {
            Ok(response) if response.status().is_success() => None,
            Ok(response) => Some(format!("the collector answered {}", response.status())),
            Err(_) => Some("the collector gave no answer".into()),
        };
        response
    }
}

impl Trouble {
    pub fn tell(&self, signal: &str, is_flushed: bool) {
        let last = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(why) = last.or_else(|| (!is_flushed).then(|| "the collector gave no answer in time".into())) {
            output::remark(format_args!("Note: {signal} were lost: {why}; {BAD_ENDPOINT}"));
        }
    }
}
