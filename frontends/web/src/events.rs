//! The streams of events. A reader gets every event in order, or else its stream ends.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::StatusCode;
use futures::channel::mpsc::{self, UnboundedSender};
use futures::{Stream, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::ApiError;
use crate::limits;

#[derive(Default)]
pub struct Events(Mutex<Vec<Reader>>);

/// Which events a reader wants.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    run: Option<String>,
    /// Whether it wants only each event's `run` and `type`.
    #[serde(default)]
    brief: bool,
}

struct Reader {
    filter: Filter,
    token: String,
    sender: UnboundedSender<String>,
    /// The bytes that it has not yet read.
    backlog: Arc<AtomicUsize>,
}

impl Events {
    pub fn subscribe(&self, filter: Filter, token: &str) -> Result<impl Stream<Item = String> + use<>, ApiError> {
        let mut readers = self.readers();
        if readers.len() >= limits::STREAMS {
            let why = format!("{} streams are open, which is the limit; close one", limits::STREAMS);
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, why));
        }
        let ((sender, receiver), backlog) = (mpsc::unbounded(), Arc::<AtomicUsize>::default());
        readers.push(Reader { filter, token: token.into(), sender, backlog: backlog.clone() });
        Ok(receiver.inspect(move |text| _ = backlog.fetch_sub(text.len(), Ordering::Relaxed)))
    }

    pub fn publish(&self, run: &str, event: &impl Serialize) {
        let mut event_json = None::<Value>;
        self.readers().retain(|reader| {
            if reader.filter.run.as_ref().is_some_and(|wanted| wanted != run) {
                return true;
            }
            let event = event_json.get_or_insert_with(|| json!(event));
            let text = match reader.filter.brief {
                true => json!({ "run": run, "type": event.get("type") }).to_string(),
                false => event.to_string(),
            };
            let backlog = reader.backlog.fetch_add(text.len(), Ordering::Relaxed);
            backlog < limits::STREAM_BACKLOG_BYTES && reader.sender.unbounded_send(text).is_ok()
        });
    }

    /// Tells that a run should be read again.
    pub fn changed(&self, run: &str) {
        self.publish(run, &json!({ "run": run, "type": "changed" }));
    }

    /// Ends the streams whose token is no longer good, and tells whether any is left.
    pub fn keep(&self, is_good: impl Fn(&str) -> bool) -> bool {
        let mut readers = self.readers();
        readers.retain(|reader| is_good(&reader.token));
        !readers.is_empty()
    }

    fn readers(&self) -> MutexGuard<'_, Vec<Reader>> {
        let mut readers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        readers.retain(|reader| !reader.sender.is_closed());
        readers
    }
}
