//! Work that blocks, on Tokio's threads for that.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::sync::Semaphore;
use tokio::task::{JoinError, JoinHandle, spawn_blocking};

/// Without a bound, a thousand runs that wait for one disk would take hundreds of threads.
const MOST_THREADS: usize = 8;

/// One journal's share of those threads.
#[derive(Clone)]
pub(crate) struct Threads(Arc<Semaphore>);

/// Work that has been handed over. It goes on if this is dropped.
pub(crate) struct Task<T>(JoinHandle<Result<T, JoinError>>);

impl Default for Threads {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MOST_THREADS)))
    }
}

impl Threads {
    /// The wait for a thread is a task of its own. A run does not poll its calls while it saves, so a call that had been
    /// given the last thread would keep it for good.
    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let threads = self.0.clone();
        Task(tokio::spawn(async move {
            let _permit = threads.acquire().await;
            spawn_blocking(work).await
        }))
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        match ready!(Pin::new(&mut self.0).poll(context)).flatten().map_err(JoinError::try_into_panic) {
            Ok(value) => Poll::Ready(value),
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // The runtime is shutting down, and is about to drop whoever waits here.
            Err(Err(_)) => Poll::Pending,
        }
    }
}
