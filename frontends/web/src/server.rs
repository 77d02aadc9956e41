//! A server's life, from its first request until it is stopped.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::agents::Agents;
use crate::keys::Keys;
use crate::port::Listener;
use crate::routes;
use crate::state::{About, Shared};

/// How often the journal is looked at for what other processes have done.
const POLL: Duration = Duration::from_millis(500);
/// With a large journal it is less often, so that looking takes at most one part in this many of the time.
const POLL_SHARE: u32 = 20;

/// Serves until `stop` ends. It then cancels the runs that are at work, each of which can be resumed.
pub async fn serve(
    listener: Listener,
    about: About,
    agents: Agents,
    keys: Keys,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let Listener { socket, port, lock: _lock } = listener;
    let shared = Arc::new(Shared::new(about, agents, keys, port));
    let stopped = async {
        stop.await;
        shared.work.close().await;
    };
    let served = tokio::select! {
        served = axum::serve(socket, routes::router(shared.clone())).into_future() => served,
        () = watch_journal(&shared) => Ok(()),
        () = stopped => Ok(()),
    };
    shared.work.events.keep(|_| false);
    shared.agents.close().await;
    served
}

async fn watch_journal(shared: &Arc<Shared>) {
    loop {
        let start = Instant::now();
        if shared.work.events.keep(|token| shared.keys.accepts(token))
            && let Err(error) = shared.read(Shared::runs).await
        {
            tracing::warn!(error = error.message, "the journal cannot be read");
        }
        tokio::time::sleep(POLL.max(start.elapsed() * POLL_SHARE)).await;
    }
}
