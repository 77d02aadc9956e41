//! A program's standard input and output, with one message on each line and the replies of all calls in one pipe.

use std::{
    collections::{HashMap, HashSet},
    io, mem,
    time::Duration,
};

use rmcp::{
    ErrorData, RoleClient,
    model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage},
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader, Empty},
    time::{Instant, sleep_until},
};

use super::{
    envelope::Envelope,
    message::{decode, is_handshake, number},
};
use crate::failure::{CallFailure, unusable_reply};

/// How long a call waits for a proper reply, after a line that is probably its reply and may be something else.
const GRACE: Duration = Duration::from_secs(1);
/// The same, if the line may answer a notification. Some servers answer each with an error that has no id.
const LONG_GRACE: Duration = Duration::from_secs(10);
/// What a pipe holds on Linux.
const PIPE_BYTES: usize = 64 << 10;

pub(crate) struct StdioTransport<R, W: AsyncWrite> {
    lines: Lines<R>,
    /// Only its writing half is used.
    input: AsyncRwTransport<RoleClient, Empty, W>,
    calls: Calls,
}

impl<R: AsyncRead + Unpin, W: AsyncWrite + Send + Unpin + 'static> StdioTransport<R, W> {
    pub fn new(output: R, input: W, max_bytes: usize) -> Self {
        Self {
            lines: Lines { output: BufReader::with_capacity(PIPE_BYTES, output), max_bytes, line: Line::default() },
            input: AsyncRwTransport::new_client(tokio::io::empty(), input),
            calls: Calls::default(),
        }
    }

    /// The message to hand on for a line, if there is one.
    fn accept(&mut self, Line { bytes, length, envelope }: Line) -> Option<ServerJsonRpcMessage> {
        let id = envelope.number();
        if envelope.has_prefix || !envelope.has("jsonrpc") {
            // A log may quote a stranger's text, so nothing in it is believed.
            if envelope.has("result") || envelope.has("error") {
                let problem = "the server's reply is not a JSON-RPC message on a line of its own. If the server \
                               writes a log to standard output, have it use standard error";
                self.calls.doubt(id?, problem.into(), GRACE);
            }
            return None;
        }
        let max_bytes = self.lines.max_bytes;
        let decoded =
            if length > max_bytes { Err(CallFailure::too_large(max_bytes).text().to_owned()) } else { decode(&bytes) };
        if !envelope.is_reply() {
            if let (Err(_), Some(id)) = (&decoded, envelope.id()) {
                let refusal = ErrorData::invalid_request("the request could not be read", None);
                tokio::spawn(self.input.send(JsonRpcMessage::error(refusal, Some(id))));
            }
            return decoded.ok();
        }
        match (id.filter(|id| self.calls.was_sent(*id)), decoded) {
            (Some(id), decoded) => {
                self.calls.end(id);
                Some(decoded.unwrap_or_else(|problem| unusable_reply(RequestId::Number(id), problem)))
            }
            // In a handshake there is one request, and rmcp matches an error with no id to it.
            (None, Ok(JsonRpcMessage::Error(reply))) if let Some(id) = self.calls.handshake => {
                self.calls.end(id);
                Some(JsonRpcMessage::error(reply.error, Some(RequestId::Number(id))))
            }
            (None, decoded) => {
                self.calls.add_stray(match decoded {
                    Ok(JsonRpcMessage::Error(reply)) => {
                        format!("the server gave an error that names no call: {}", reply.error.message)
                    }
                    Ok(_) => "the server's reply names no call".into(),
                    Err(problem) => problem,
                });
                None
            }
        }
    }
}

impl<R, W> Transport<RoleClient> for StdioTransport<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.calls.note(&message);
        self.input.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let due = self.calls.next_due();
            tokio::select! {
                biased;
                line = self.lines.next() => {
                    if let Some(message) = self.accept(line?) {
                        return Some(message);
                    }
                }
                () = sleep_until(due.map_or_else(Instant::now, |(time, _)| time)), if due.is_some() => {
                    let (_, id) = due?;
                    return Some(unusable_reply(RequestId::Number(id), self.calls.end(id).unwrap_or_default()));
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.input.close().await
    }
}

struct Lines<R> {
    output: BufReader<R>,
    max_bytes: usize,
    /// It is kept here, since rmcp drops a read whenever it has something to send.
    line: Line,
}

#[derive(Default)]
struct Line {
    /// No more than `max_bytes`.
    bytes: Vec<u8>,
    length: usize,
    envelope: Envelope,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// A whole message ends its line too, since a server may forget the line break.
    async fn next(&mut self) -> Option<Line> {
        loop {
            let chunk = self.output.fill_buf().await.ok().filter(|chunk| !chunk.is_empty())?;
            let Line { bytes, length, envelope } = &mut self.line;
            let end = envelope.take_line(chunk);
            let taken = end.unwrap_or(chunk.len());
            *length = length.saturating_add(taken);
            if *length <= self.max_bytes {
                bytes.extend_from_slice(chunk.get(..taken).unwrap_or_default());
            }
            self.output.consume(taken);
            if end.is_some() {
                return Some(mem::take(&mut self.line));
            }
        }
    }
}

/// The requests that await a reply, by their numbers.
#[derive(Default)]
struct Calls {
    waiting: HashSet<i64>,
    latest: Option<i64>,
    /// The latest request, if it is part of a handshake.
    handshake: Option<i64>,
    /// The latest request at the time of the latest notification, until a later request has ended.
    notified_after: Option<i64>,
    /// The calls that have probably had their reply: when each is given up, and why.
    doubted: HashMap<i64, (Instant, String)>,
    strays: Option<Strays>,
}

/// Replies that name no call. Each belongs to one of `suspects`, which are known once the others have been answered.
struct Strays {
    count: usize,
    suspects: HashSet<i64>,
    problem: String,
    grace: Duration,
}

impl Calls {
    fn note(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(request) => {
                let id = number(&request.id);
                self.waiting.extend(id);
                self.latest = self.latest.max(id);
                self.handshake = id.filter(|_| is_handshake(message));
            }
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = cancelled.params.request_id.as_ref().and_then(number)
                {
                    self.end(id);
                }
                (self.handshake, self.notified_after) = (None, self.latest);
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
    }

    fn was_sent(&self, id: i64) -> bool {
        self.latest.is_some_and(|latest| (0..=latest).contains(&id))
    }

    /// Gives the reason for which the call was doubted, if it was.
    fn end(&mut self, id: i64) -> Option<String> {
        self.waiting.remove(&id);
        self.notified_after.take_if(|before| *before < id);
        if let Some(strays) = &mut self.strays {
            strays.suspects.remove(&id);
        }
        self.settle_strays();
        self.doubted.remove(&id).map(|(_, problem)| problem)
    }

    fn doubt(&mut self, id: i64, problem: String, grace: Duration) {
        if self.waiting.contains(&id) {
            self.doubted.entry(id).or_insert((Instant::now() + grace, problem));
        }
    }

    fn add_stray(&mut self, problem: String) {
        self.strays = Some(Strays {
            count: self.strays.as_ref().map_or(0, |strays| strays.count) + 1,
            suspects: self.waiting.iter().copied().filter(|id| !self.doubted.contains_key(id)).collect(),
            problem,
            grace: if self.notified_after.is_some() { LONG_GRACE } else { GRACE },
        });
        self.settle_strays();
    }

    fn settle_strays(&mut self) {
        let Some(strays) = self.strays.take_if(|strays| strays.suspects.len() <= strays.count) else { return };
        for id in strays.suspects {
            self.doubt(id, strays.problem.clone(), strays.grace);
        }
    }

    fn next_due(&self) -> Option<(Instant, i64)> {
        self.doubted.iter().map(|(id, (time, _))| (*time, *id)).min()
    }
}
