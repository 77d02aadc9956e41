//! The threads on which this crate talks to Temporal.
//!
//! A journal's storage blocks its caller, so the connection cannot live on the caller's runtime.

use std::io;
use std::sync::{LazyLock, mpsc};

use tokio::runtime::Runtime;
use tokio::sync::oneshot;

/// As much as a program's main thread has, where a run in one process is carried out.
const STACK_BYTES: usize = 8 << 20;

pub(crate) fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(Runtime::new);
    RUNTIME.as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))
}

/// Blocks this thread until `work` is done.
pub(crate) fn wait<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    runtime()?.spawn(async move { sender.send(work.await).is_ok() });
    receiver.recv().map_err(io::Error::other)?
}

/// Runs a future that blocks, or is not `Send`, on a thread of its own. Dropping this drops that. It gives `None` after
/// a panic, whose message may be private.
pub(crate) async fn on_thread<T, F>(work: impl FnOnce() -> F + Send + 'static) -> io::Result<Option<T>>
where
    T: Send + 'static,
    F: Future<Output = T>,
{
    let (runtime, (mut sender, receiver)) = (runtime()?, oneshot::channel());
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                () = sender.closed() => {}
                result = work() => drop(sender.send(result)),
            }
        });
    })?;
    Ok(receiver.await.ok())
}
