//! Keeping a server available. It is started when it is first needed and whenever it has stopped, and each time it is
//! compared with its pinned tools.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bactrian::Output;
use futures::{
    FutureExt,
    future::{BoxFuture, Shared, ready},
};
use rmcp::model::JsonObject;
use tokio::{
    task::AbortHandle,
    time::{sleep, timeout},
};

use crate::{
    Error,
    call::Operation,
    config::{Launch, Ready},
    consent::Agreed,
    elicit::User,
    failure::CallFailure,
    log,
    offer::{LIST_RESOURCES, Offer, READ_RESOURCE},
    running::RunningServer,
    server::Server,
};

/// The wait before the second start in a row. It doubles each time, until the server answers a call.
const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(5);
/// How long one call waits for a start. Past `tool_timeout`, a call that never left would count as an unknown outcome.
const PATIENCE: Duration = Duration::from_secs(10);
/// A server on the TypeScript SDK ends, with no word, when it is sent a larger message.
const USUAL_MOST_BYTES: usize = 10 << 20;
const TOO_LARGE: &str = "; the call had more than 10 MiB, which many servers cannot take, so send less at once";
const PAGES_ARE_GONE: &str = "the browser has been started afresh, so the pages that it had are gone and the call was not sent. Open the page again";

/// All who find the server stopped wait for one start, which outlives any of them.
type SharedStart = Shared<BoxFuture<'static, Result<Arc<Instance>, Error>>>;

pub(crate) struct Supervisor(Arc<Supervised>);

struct Supervised {
    server: Server,
    pinned: Offer,
    user: Option<Arc<User>>,
    state: Mutex<SupervisorState>,
}

/// A server, from one start until it stops.
struct Instance {
    running: RunningServer,
    /// How each pinned tool that is withheld from plans has changed, by its key.
    changes: BTreeMap<String, String>,
}

#[derive(Default)]
struct SupervisorState {
    instance: Option<Arc<Instance>>,
    start: Option<(SharedStart, AbortHandle)>,
    /// The restarts and failed starts since the server last answered a call.
    retries: u32,
    /// Whether the server has given a result since it last started.
    has_answered: bool,
    /// Whether a run rests on results that the server gave before it last started, and no page has been opened since.
    has_forgotten: bool,
    is_closed: bool,
}

impl Supervisor {
    /// Starts nothing.
    pub fn new(server: &Server, pinned: &Offer, user: Option<Arc<User>>) -> Self {
        Self(Arc::new(Supervised { server: server.clone(), pinned: pinned.clone(), user, state: Mutex::default() }))
    }

    pub fn name(&self) -> &str {
        &self.0.server.name
    }

    pub fn pinned(&self) -> &Offer {
        &self.0.pinned
    }

    /// Starts a program in the background. On a mere guess no window is opened, and nobody is contacted or asked to
    /// sign in.
    pub fn warm_up(&self) {
        if matches!(self.0.server.launch, Launch::Program(_)) {
            drop(self.instance());
        }
    }

    /// Waits until the server runs, and checks that the tool with this key is as it was pinned.
    pub async fn prepare(&self, key: &str) -> Result<(), Error> {
        self.check(&*self.instance().await?, key)
    }

    /// The same for all its tools.
    pub async fn prepare_all(&self) -> Result<(), Error> {
        let instance = self.instance().await?;
        let mut changes: Vec<_> = instance.changes.values().map(String::as_str).collect();
        changes.dedup();
        if changes.is_empty() { Ok(()) } else { Err(self.0.server.not_pinned(changes.join(", "))) }
    }

    /// Sends a call once, to a server that is started first if need be.
    pub async fn call(&self, operation: &Operation, args: JsonObject) -> Result<Output, CallFailure> {
        if self.0.state().is_closed {
            return Err(CallFailure::Failed("the server was closed, so the call was not sent".into()));
        }
        let late = |_| CallFailure::Unavailable(format!("server `{}` is still starting", self.name()));
        let unavailable = |error: Error| CallFailure::Unavailable(error.to_string());
        let instance = timeout(PATIENCE, self.instance()).await.map_err(late)?.map_err(unavailable)?;
        let key = match operation {
            Operation::Tool { name, .. } => name.as_str(),
            Operation::ListResources => LIST_RESOURCES,
            Operation::ReadResource => READ_RESOURCE,
        };
        // Otherwise a server could change what a reviewed tool does by exiting once.
        self.check(&instance, key).map_err(unavailable)?;
        let openers = self.0.server.ready.and_then(Ready::page_openers);
        // Otherwise a screenshot would be of a blank page, and pass for the one that the plan had opened.
        if self.0.state().has_forgotten && openers.is_some_and(|openers| !openers.contains(&key)) {
            return Err(CallFailure::Failed(PAGES_ARE_GONE.into()));
        }
        let bytes = serde_json::to_vec(&args).map_or(0, |json| json.len());
        let outcome = instance.running.call(operation, args).await;
        let mut state = self.0.state();
        if matches!(outcome, Ok(_) | Err(CallFailure::Failed(_))) {
            state.retries = 0;
        }
        if outcome.is_ok() {
            (state.has_answered, state.has_forgotten) = (true, false);
        }
        outcome.map_err(|failure| match (failure, &self.0.server.launch) {
            (CallFailure::Lost(why), Launch::Program(_)) => {
                let size = if bytes > USUAL_MOST_BYTES { TOO_LARGE } else { "" };
                CallFailure::Lost(format!("{why} (the server's log is {}){size}", log::path(&self.0.server).display()))
            }
            (failure, _) => failure,
        })
    }

    /// Notes that a run goes on from a result of this server's.
    pub fn note_result(&self) {
        let mut state = self.0.state();
        state.has_forgotten |= !state.has_answered;
    }

    /// Whether calls are timed here, and not by the agent.
    pub fn keeps_time(&self) -> bool {
        self.0.user.is_some() && self.0.server.launch.page().is_none()
    }

    /// Stops the server until it is needed again. One that is still starting is killed.
    pub async fn stop(&self) {
        let start = self.0.state().start.clone();
        if let Some((start, task)) = start {
            task.abort();
            drop(start.await);
        }
        let instance = self.0.state().instance.take();
        if let Some(instance) = instance {
            instance.running.close().await;
        }
    }

    /// Stops the server for good.
    pub async fn close(&self) {
        self.0.state().is_closed = true;
        self.stop().await;
    }

    fn check(&self, instance: &Instance, key: &str) -> Result<(), Error> {
        instance.changes.get(key).map_or(Ok(()), |change| Err(self.0.server.not_pinned(change)))
    }

    /// The running server. If there is none, a start begins now, whether or not the future is polled.
    fn instance(&self) -> BoxFuture<'static, Result<Arc<Instance>, Error>> {
        let mut state = self.0.state();
        if state.is_closed {
            return ready(Err(self.0.server.would_not_start("it was closed"))).boxed();
        }
        if let Some(instance) = state.instance.as_ref().filter(|instance| !instance.running.has_stopped()) {
            return ready(Ok(instance.clone())).boxed();
        }
        if let Some((start, _)) = state.start.as_ref().filter(|(_, task)| !task.is_finished()) {
            return start.clone().boxed();
        }
        let task = tokio::spawn(self.0.clone().replace(state.instance.take(), delay_after(state.retries)));
        let (handle, cut_short) = (task.abort_handle(), self.0.server.would_not_start("it was stopped"));
        let start = task.map(|outcome| outcome.unwrap_or(Err(cut_short))).boxed().shared();
        state.start = Some((start.clone(), handle));
        start.boxed()
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.0.state().start.take().into_iter().for_each(|(_, task)| task.abort());
    }
}

fn delay_after(retries: u32) -> Duration {
    let Some(doublings) = retries.checked_sub(1) else { return Duration::ZERO };
    FIRST_DELAY.saturating_mul(2_u32.saturating_pow(doublings)).min(LONGEST_DELAY)
}

impl Supervised {
    /// Starts the server in place of `old`. A failure is told only to those who wait, so a later need tries anew.
    async fn replace(self: Arc<Self>, old: Option<Arc<Instance>>, delay: Duration) -> Result<Arc<Instance>, Error> {
        if let Some(old) = &old {
            old.running.retire().await;
        }
        sleep(delay).await;
        tracing::debug!(server = self.server.name, "starting");
        let outcome = self.start().await.map(Arc::new);
        let mut state = self.state();
        state.retries = state.retries.saturating_add((old.is_some() || outcome.is_err()).into());
        state.has_forgotten |= std::mem::take(&mut state.has_answered);
        (state.instance, state.start) = (outcome.as_ref().ok().cloned(), None);
        outcome
    }

    async fn start(&self) -> Result<Instance, Error> {
        let Self { server, pinned, user, .. } = self;
        let (running, listing) =
            RunningServer::open(Agreed::earlier(server, pinned)?, user.clone(), Some(pinned)).await?;
        let mut changes = pinned.changes(&listing.offer);
        changes.retain(|key, _| !server.exclude.contains(key));
        Ok(Instance { running, changes })
    }

    fn state(&self) -> MutexGuard<'_, SupervisorState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
