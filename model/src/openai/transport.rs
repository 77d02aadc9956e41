//! Sends a request: time-outs, retries and size limits.
//!
//! `async-openai` logs any body that it cannot parse and any server error, so it is handed only bodies that parse.

use std::error::Error as _;
use std::iter;
use std::sync::Arc;
use std::time::Duration;

use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Request, Response, StatusCode, redirect};
use tokio::time::sleep;

use super::completion::Completion;
use super::endpoint::Endpoint;
use super::pace::{LONGEST_WAIT, Pace};
use super::status;
use crate::Error;
use crate::queue::{Late, Queue};

const MAX_REQUEST_MIB: usize = 16;
const MAX_REPLY_MIB: usize = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(super) struct Transport {
    pub(super) http: reqwest::Client,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
    pub(super) pace: Arc<Pace>,
    queue: Queue,
    /// The endpoint, as errors name it.
    place: String,
}

/// Why one attempt failed.
enum AttemptError {
    Lasting(Error),
    Passing {
        error: Error,
        asked_wait: Option<Duration>,
        /// Whether the server did not take the request at all.
        is_turned_away: bool,
    },
    RateLimited {
        message: String,
        asked_wait: Option<Duration>,
    },
}

impl Transport {
    pub(super) fn new(endpoint: &Endpoint) -> Result<Self, Error> {
        let http = reqwest::Client::builder()
            // A redirect would take the data, and any key in a provider's own header, to another address.
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .user_agent(concat!("bactrian/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| Error::Setup(format!("cannot set up an HTTP client: {}", root_cause(error))))?;
        let (pace, queue) = (Arc::new(Pace::new()), Queue::of(endpoint.origin()));
        Ok(Self { http, timeout: Duration::from_secs(300), retries: 4, pace, queue, place: endpoint.to_string() })
    }

    pub(super) async fn serve(self, request: HttpRequestFactory) -> Result<Response, OpenAIError> {
        let (since, mut retried, mut answers) = (self.pace.round(), 0, self.queue.answers());
        let error = loop {
            let built = request.build().await?;
            let admission = match self.pace.admit(since, self.retries).await {
                Ok(admission) => admission,
                Err(refusal) => break Error::Unavailable(refusal),
            };
            match self.attempt(built).await {
                Ok(body) => {
                    admission.served();
                    return Ok(http::Response::new(body).into());
                }
                Err(AttemptError::RateLimited { message, asked_wait }) => admission.refused(asked_wait, message),
                Err(AttemptError::Passing { error, asked_wait, is_turned_away }) => {
                    drop(admission);
                    // A server that serves others meanwhile is healthy, and only its queue is full.
                    let answers_before = std::mem::replace(&mut answers, self.queue.answers());
                    if is_turned_away && answers > answers_before {
                        retried = 0;
                    }
                    if retried >= self.retries {
                        break error;
                    }
                    let wait = wait(retried, asked_wait);
                    tracing::warn!(%error, ?wait, "retrying a request to the model");
                    sleep(wait).await;
                    retried += 1;
                }
                Err(AttemptError::Lasting(error)) => break error,
            }
        };
        Err(OpenAIError::Boxed(Box::new(error)))
    }

    async fn attempt(&self, request: Request) -> Result<Vec<u8>, AttemptError> {
        if request.body().and_then(reqwest::Body::as_bytes).is_some_and(|body| body.len() > MAX_REQUEST_MIB << 20) {
            let message = format!("the request to the model is over {MAX_REQUEST_MIB} MiB; give it less data at once");
            return Err(AttemptError::Lasting(Error::TooLarge(message)));
        }
        self.queue.wait(self.timeout, self.exchange(request)).await.map_err(|late| self.late(late))?
    }

    async fn exchange(&self, request: Request) -> Result<Vec<u8>, AttemptError> {
        let place = &self.place;
        let response = self.http.execute(request).await.map_err(|error| self.broken(error))?;
        let (status, asked_wait) = (response.status(), retry_after(response.headers()));
        let body = self.read(response).await?;
        if !status.is_success() {
            return Err(match status::explain(place, status, &body) {
                Error::Unavailable(message) if status == StatusCode::TOO_MANY_REQUESTS => {
                    AttemptError::RateLimited { message, asked_wait }
                }
                error @ Error::Unavailable(_) => AttemptError::Passing {
                    error,
                    asked_wait,
                    is_turned_away: status == StatusCode::SERVICE_UNAVAILABLE,
                },
                error => AttemptError::Lasting(error),
            });
        }
        if serde_json::from_slice::<Completion>(&body).is_err() {
            let message = format!("{place} did not answer with a chat completion; check `base_url`");
            return Err(AttemptError::Lasting(Error::Malformed(message)));
        }
        Ok(body)
    }

    async fn read(&self, mut response: Response) -> Result<Vec<u8>, AttemptError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            if body.len() + chunk.len() > MAX_REPLY_MIB << 20 {
                let message = format!("the reply from {} is over {MAX_REPLY_MIB} MiB; set `max_tokens`", self.place);
                return Err(AttemptError::Lasting(Error::TooLarge(message)));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn late(&self, late: Late) -> AttemptError {
        let Self { place, timeout, .. } = self;
        let message = format!("{place} gave no reply in {timeout:?}; raise `timeout` if the model needs longer");
        let error = Error::Unavailable(message);
        match late {
            // A model that was too slow would be too slow again, and each attempt is billed.
            Late::Silent => AttemptError::Lasting(error),
            Late::Overtaken => AttemptError::Passing { error, asked_wait: None, is_turned_away: false },
        }
    }

    fn broken(&self, error: reqwest::Error) -> AttemptError {
        let (place, is_turned_away) = (&self.place, error.is_connect());
        let cause = root_cause(error);
        let message = format!("cannot reach {place}: {cause}; check `base_url`, and that the server is running");
        AttemptError::Passing { error: Error::Unavailable(message), asked_wait: None, is_turned_away }
    }
}

fn wait(retried: u32, asked: Option<Duration>) -> Duration {
    asked.unwrap_or_else(|| FIRST_WAIT.saturating_mul(2u32.saturating_pow(retried))).min(LONGEST_WAIT)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    Duration::try_from_secs_f64(headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?).ok()
}

/// The innermost cause is the one that tells a user something, such as "Connection refused".
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    iter::successors(error.source(), |&cause| cause.source()).last().unwrap_or(&error).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_or_follow_the_server_and_are_capped() {
        let cases = [
            (0, "", 0.5),
            (3, "", 4.0),
            (u32::MAX, "", 60.0),
            (0, "7", 7.0),
            (0, "0.25", 0.25),
            (0, "86400", 60.0),
            (1, "-3", 1.0),
            (1, "NaN", 1.0),
            (1, "Fri, 31 Dec 2100 23:59:59 GMT", 1.0),
        ];
        for (retried, header, seconds) in cases {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, header.parse().unwrap())]);
            assert_eq!(wait(retried, retry_after(&headers)), Duration::from_secs_f64(seconds), "{header}");
        }
    }
}
