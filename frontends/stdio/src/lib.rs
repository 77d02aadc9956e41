//! Serves an agent to a parent process, over standard input and output. `docs/reference/protocol.md` has the protocol.
//!
//! That process, the *client*, is the operator: it gives the settings, the tools and the user's answers. It never sees a
//! label that it could change, since every rule is applied on this side.

mod describe;
mod fault;
mod models;
mod peer;
mod recent;
mod service;
mod setup;
mod tools;
mod transport;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bactrian::Cancel;
use bactrian_config::{Consented, Error};
use bactrian_mcp::Host;
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio::task::{self, JoinSet};

use crate::fault::Fault;
use crate::peer::{Incoming, Peer, REQUEST, Request};
use crate::service::Service;

/// The protocol's version. It changes only when a client of the last one would break.
const VERSION: u64 = 1;
/// The most bytes in one line from the client.
const MESSAGE_BYTES: usize = 256 << 20;
/// The most requests that have no reply yet.
const OPEN_REQUESTS: usize = 10_000;
/// How long the end waits for cancelled runs, and then for the client to take the last replies.
const PATIENCE: Duration = Duration::from_secs(10);

/// Answers the client until it closes standard input or `stop` ends. Then every run is cancelled, and every server closed.
///
/// `project` is called if the client asks for a config. It must not read standard input.
pub async fn serve(
    project: impl Fn() -> Result<Consented, Error>,
    stop: impl Future<Output = ()>,
) -> Result<(), Error> {
    let cannot_open = |error| Error::failed(format!("cannot use standard input and output: {error}"));
    let (input, output) = transport::open().map_err(cannot_open)?;
    let (peer, lines) = Peer::new();
    let (sender, mut incoming) = mpsc::channel(64);
    // Tasks of their own share a thread with the runs that they wake, which saves two hops for each call of a tool.
    let mut reader = tokio::spawn(transport::read(input, peer.clone(), sender));
    let writer = tokio::spawn(transport::write(output, lines));

    let mut server = Server::new(peer.clone());
    let mut stop = pin!(stop);
    let ending = loop {
        tokio::select! {
            message = incoming.recv() => match message {
                Some(Incoming::Request(request)) => server.take(request, &project).await,
                Some(Incoming::Notification(method, params)) => server.notice(&method, params.get()),
                None => break (&mut reader).await.map_err(Error::failed).and_then(|read| read),
            },
            Some(ended) = server.tasks.join_next_with_id() => server.reply(ended),
            () = peer.unreachable() => break Ok(()),
            () = &mut stop => break Ok(()),
        }
    };
    reader.abort();
    server.close().await;
    peer.finish();
    let _ = tokio::time::timeout(PATIENCE, writer).await;
    ending
}

type Reply = Result<serde_json::Value, Fault>;

struct Server {
    peer: Peer,
    /// What `initialize` gave. Its fault is the reply to every later request, since a client need not wait for it.
    service: Option<Result<Arc<Service>, Fault>>,
    host: Option<Host>,
    tasks: JoinSet<Reply>,
    /// The request that each task works on.
    ids: HashMap<task::Id, u64>,
    open: HashMap<u64, Cancel>,
}

impl Server {
    fn new(peer: Peer) -> Self {
        Self { peer, service: None, host: None, tasks: JoinSet::new(), ids: HashMap::new(), open: HashMap::new() }
    }

    async fn take(&mut self, request: Request, project: impl Fn() -> Result<Consented, Error>) {
        let id = request.id;
        let reply = match &self.service {
            None if request.method == "initialize" => {
                let ready = setup::initialize(request.params.get(), &self.peer, project, &mut self.host).await;
                let (service, reply) = match ready {
                    Ok((service, reply)) => (Ok(Arc::new(service)), Ok(reply)),
                    Err(fault) => (Err(fault.clone()), Err(fault)),
                };
                self.service = Some(service);
                reply
            }
            None => Err(Fault::request("the first request must be `initialize`")),
            Some(Err(fault)) => Err(fault.clone()),
            Some(Ok(_)) if request.method == "initialize" => Err(Fault::request("`initialize` has been sent already")),
            Some(Ok(_)) if self.open.contains_key(&id) => Err(Fault::request(format!("the id {id} is in use"))),
            Some(Ok(_)) if self.open.len() >= OPEN_REQUESTS => {
                Err(Fault::busy(format!("{OPEN_REQUESTS} requests are open, which is the limit; wait for one to end")))
            }
            Some(Ok(service)) => {
                let cancel = Cancel::new();
                let task = self.tasks.spawn(REQUEST.scope(id, Arc::clone(service).answer(request, cancel.clone())));
                self.ids.insert(task.id(), id);
                self.open.insert(id, cancel);
                return;
            }
        };
        self.peer.reply(Some(id), reply);
    }

    /// A notification has no reply, so one that is unknown or late is passed over.
    fn notice(&self, method: &str, params: &str) {
        #[derive(Deserialize)]
        struct Params {
            id: u64,
        }
        if let ("cancel", Ok(Params { id })) = (method, serde_json::from_str(params))
            && let Some(cancel) = self.open.get(&id)
        {
            cancel.cancel();
        }
    }

    fn reply(&mut self, ended: Result<(task::Id, Reply), task::JoinError>) {
        let (task, reply) = ended.unwrap_or_else(|error| (error.id(), Err(Error::failed(error).into())));
        if let Some(id) = self.ids.remove(&task) {
            self.open.remove(&id);
            self.peer.reply(Some(id), reply);
        }
    }

    async fn close(mut self) {
        // In this order, or a run would try a read again that has lost its answer.
        self.open.values().for_each(Cancel::cancel);
        self.peer.expect_no_replies();
        let finish = async {
            while let Some(ended) = self.tasks.join_next_with_id().await {
                self.reply(ended);
            }
        };
        let _ = tokio::time::timeout(PATIENCE, finish).await;
        self.tasks.abort_all();
        if let Some(host) = &mut self.host {
            host.close().await;
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
