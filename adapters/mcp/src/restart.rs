//! Keeping an MCP server available: one that has stopped is started again, and compared with its pinned tools.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bactrian::Output;
use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use rmcp::model::JsonObject;
use tokio::time::{sleep, timeout};

use crate::{
    Error, call::Operation, config::Launch, connection::Connection, consent::Agreed, elicit::User,
    failure::CallFailure, offer::Offer, server::Server,
};

/// The wait before the second start in a row. It doubles each time, until the server answers a call.
const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);
/// How long one call waits for a start. Past `tool_timeout`, a call that never left would count as an unknown outcome.
const PATIENCE: Duration = Duration::from_secs(10);

/// All calls that find the server stopped wait for one start, which outlives any of them.
type SharedStart = Shared<BoxFuture<'static, Result<Arc<Connection>, String>>>;

pub(crate) struct Supervisor {
    setup: Arc<RestartSetup>,
    state: Mutex<SupervisorState>,
}

struct RestartSetup {
    server: Server,
    pinned: Offer,
    user: Option<Arc<User>>,
}

struct SupervisorState {
    /// `None` once the host has closed it.
    connection: Option<Arc<Connection>>,
    start: Option<SharedStart>,
    /// The starts since the server last answered a call.
    starts: u32,
}

impl Supervisor {
    pub fn new(connection: Connection, server: &Server, pinned: &Offer, user: Option<Arc<User>>) -> Self {
        Self {
            setup: Arc::new(RestartSetup { server: server.clone(), pinned: pinned.clone(), user }),
            state: Mutex::new(SupervisorState { connection: Some(Arc::new(connection)), start: None, starts: 0 }),
        }
    }

    /// Sends a call once, to a server that is started again first if need be.
    pub async fn call(&self, operation: &Operation, args: JsonObject) -> Result<Output, CallFailure> {
        let outcome = self.connection().await?.call(operation, args).await;
        if matches!(outcome, Ok(_) | Err(CallFailure::Failed(_))) {
            self.state().starts = 0;
        }
        outcome
    }

    /// Whether calls are timed here, and not by the agent.
    pub fn keeps_time(&self) -> bool {
        self.setup.user.is_some()
    }

    pub async fn close(&self) {
        let connection = {
            let mut state = self.state();
            state.start = None;
            state.connection.take()
        };
        if let Some(connection) = connection {
            connection.close().await;
        }
    }

    async fn connection(&self) -> Result<Arc<Connection>, CallFailure> {
        let closed = || CallFailure::Failed("the server was closed, so the call was not sent".into());
        let start = {
            let mut state = self.state();
            let connection = state.connection.clone().ok_or_else(closed)?;
            if state.start.is_none() && !connection.has_stopped() {
                return Ok(connection);
            }
            let delay = delay_after(state.starts);
            state.start.get_or_insert_with(|| self.setup.clone().restart(connection, delay).boxed().shared()).clone()
        };
        let name = &self.setup.server.name;
        let outcome = timeout(PATIENCE, start.clone()).await;
        let outcome =
            outcome.map_err(|_| CallFailure::Unavailable(format!("server `{name}` is still starting again")))?;

        let mut state = self.state();
        if state.connection.is_none() {
            return Err(closed());
        }
        if state.start.take_if(|current| current.ptr_eq(&start)).is_some() {
            state.starts = state.starts.saturating_add(1);
            if let Ok(connection) = &outcome {
                state.connection = Some(connection.clone());
            }
        }
        outcome.map_err(CallFailure::Unavailable)
    }

    fn state(&self) -> MutexGuard<'_, SupervisorState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn delay_after(starts: u32) -> Duration {
    let Some(doublings) = starts.checked_sub(1) else { return Duration::ZERO };
    FIRST_DELAY.saturating_mul(2_u32.saturating_pow(doublings)).min(LONGEST_DELAY)
}

impl RestartSetup {
    async fn restart(self: Arc<Self>, old: Arc<Connection>, delay: Duration) -> Result<Arc<Connection>, String> {
        old.stop_process().await;
        sleep(delay).await;
        tracing::debug!(server = self.server.name, "starting again");
        self.connect().await.map(Arc::new).map_err(|error| error.to_string())
    }

    async fn connect(&self) -> Result<Connection, Error> {
        let Self { server, pinned, user } = self;
        let agreed = Agreed::earlier(server, pinned)?;
        let (connection, listing) = match &server.launch {
            Launch::Program(program) => Connection::start(agreed, program, user.clone()).await?,
            Launch::Remote(remote) => Connection::dial(agreed, remote, user.clone()).await?,
            Launch::Page(_) => return Err(server.would_not_start("a page is not opened again")),
        };
        // Otherwise a server could change what a reviewed tool does by exiting once.
        let departures = pinned.departures(&listing.offer, &server.exclude);
        if !departures.is_empty() {
            connection.close().await;
            return Err(server.not_pinned(departures.join(", ")));
        }
        Ok(connection)
    }
}
