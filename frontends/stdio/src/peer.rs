//! The client, as JSON-RPC shows it: its messages, and requests to it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};

use crate::fault::Fault;
use crate::lock;

/// The lines to write. `None` follows the last.
pub type Lines = mpsc::UnboundedReceiver<Option<Vec<u8>>>;
type Waiting = HashMap<u64, oneshot::Sender<Result<Box<RawValue>, Fault>>>;

tokio::task_local! {
    /// The id of the client's request that this task works on. A run polls its calls on its own task.
    pub static REQUEST: u64;
}

/// Which request a call is for, so that the client can give a tool that caller's own state.
pub fn current_request() -> Option<u64> {
    REQUEST.try_with(|id| *id).ok()
}

#[derive(Clone)]
pub struct Peer(Arc<Shared>);

struct Shared {
    lines: mpsc::UnboundedSender<Option<Vec<u8>>>,
    next_id: AtomicU64,
    /// The requests that await a reply. `None` once no reply can come.
    waiting: Mutex<Option<Waiting>>,
}

/// What the client starts.
pub enum Incoming {
    Request(Request),
    Notification(String, Box<RawValue>),
}

pub struct Request {
    pub id: u64,
    pub method: String,
    pub params: Box<RawValue>,
}

/// Why a request to the client has no result.
pub enum NoResult {
    NotSent,
    /// It was sent, and the client went away.
    Lost,
    Refused(Fault),
}

/// The parts stay unread, so that a result that is nested too deeply, or is not Unicode, fails its own call and no more.
#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct Outgoing<'a, P> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    params: P,
}

impl Peer {
    pub fn new() -> (Self, Lines) {
        let (lines, receiver) = mpsc::unbounded_channel();
        let shared = Shared { lines, next_id: AtomicU64::new(1), waiting: Mutex::new(Some(HashMap::new())) };
        (Self(Arc::new(shared)), receiver)
    }

    /// Takes in one line. A reply goes straight to whoever awaits it.
    pub fn receive(&self, line: &[u8]) -> Option<Incoming> {
        let message = serde_json::from_slice(line).map_err(|error| {
            self.reply(None, Err(Fault::syntax(format_args!("a line is no message of this protocol: {error}"))));
        });
        let Message { id, method, params, result, error } = message.ok()?;
        match (id, method) {
            (Some(id), Some(method)) => {
                Some(Incoming::Request(Request { id, method, params: params.unwrap_or_default() }))
            }
            (None, Some(method)) => Some(Incoming::Notification(method, params.unwrap_or_default())),
            (Some(id), None) => {
                let reply = error.map_or_else(|| Ok(result.unwrap_or_default()), |error| Err(Fault::read(error.get())));
                // Nobody waits for a call that has timed out.
                let _ = self.take_waiter(id)?.send(reply);
                None
            }
            (None, None) => {
                self.reply(None, Err(Fault::request("a message needs an `id` or a `method`")));
                None
            }
        }
    }

    pub fn reply(&self, id: Option<u64>, reply: Result<serde_json::Value, Fault>) {
        let (key, value) = match reply {
            Ok(result) => ("result", result),
            Err(fault) => ("error", json!(fault)),
        };
        self.send(&serde_json::Value::from_iter([("jsonrpc", "2.0".into()), ("id", id.into()), (key, value)]));
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(&Outgoing { jsonrpc: "2.0", id: None, method, params });
    }

    /// Asks the client. If the future is dropped before the reply, the client is told to cancel.
    pub async fn request(&self, method: &str, params: impl Serialize) -> Result<Box<RawValue>, NoResult> {
        let (id, (sender, receiver)) = (self.0.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        lock(&self.0.waiting).as_mut().ok_or(NoResult::NotSent)?.insert(id, sender);
        let _open = OpenRequest { peer: self, id };
        if !self.send(&Outgoing { jsonrpc: "2.0", id: Some(id), method, params }) {
            return Err(NoResult::NotSent);
        }
        receiver.await.map_err(|_| NoResult::Lost)?.map_err(NoResult::Refused)
    }

    /// Ends every wait for a reply, now and later.
    pub fn expect_no_replies(&self) {
        lock(&self.0.waiting).take();
    }

    /// Ends once nothing can be written to the client.
    pub async fn unreachable(&self) {
        self.0.lines.closed().await;
    }

    /// Says that no more lines come.
    pub fn finish(&self) {
        let _ = self.0.lines.send(None);
    }

    fn take_waiter(&self, id: u64) -> Option<oneshot::Sender<Result<Box<RawValue>, Fault>>> {
        lock(&self.0.waiting).as_mut()?.remove(&id)
    }

    /// Tells whether the message may reach the client.
    fn send(&self, message: &impl Serialize) -> bool {
        serde_json::to_vec(message).is_ok_and(|mut line| {
            line.push(b'\n');
            self.0.lines.send(Some(line)).is_ok()
        })
    }
}

struct OpenRequest<'a> {
    peer: &'a Peer,
    id: u64,
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        if self.peer.take_waiter(self.id).is_some() {
            self.peer.notify("cancel", json!({ "id": self.id }));
        }
    }
}
