//! Work that blocks, on Tokio's threads for that.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

/// Without a bound, a thousand runs that wait for one disk would take hundreds of threads.
const MOST_THREADS: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

/// One journal's share of those threads.
///
/// Each takes jobs until none is left. Tokio starts a thread whenever it finds none idle, and one that has just given its
/// result is not idle yet. So with a Tokio task for each job, threads would pile up even if few jobs ran at once.
#[derive(Clone, Default)]
pub(crate) struct Threads(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    /// Each thread at work holds a clone. A runtime that shuts down drops those that it has not started.
    workers: Arc<()>,
}

/// Work that has been handed over. It goes on if this is dropped.
pub(crate) struct Task<T>(oneshot::Receiver<std::thread::Result<T>>);

impl Threads {
    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let (result, task) = oneshot::channel();
        let mut queue = self.lock();
        queue.jobs.push_back(Box::new(move || _ = result.send(catch_unwind(AssertUnwindSafe(work)))));
        if Arc::strong_count(&queue.workers) <= MOST_THREADS {
            let (threads, worker) = (self.clone(), queue.workers.clone());
            drop(queue);
            spawn_blocking(move || threads.work(worker));
        }
        Task(task)
    }

    fn work(&self, worker: Arc<()>) {
        loop {
            let mut queue = self.lock();
            // It must stop counting as a worker before another job can be added.
            let Some(job) = queue.jobs.pop_front() else { return drop(worker) };
            drop(queue);
            job();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        match ready!(Pin::new(&mut self.0).poll(context)) {
            Ok(result) => Poll::Ready(result.unwrap_or_else(|panic| resume_unwind(panic))),
            // The runtime is shutting down, and is about to drop whoever waits here.
            Err(_) => Poll::Pending,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::{Arc, Barrier};

    use futures::future::join_all;

    use super::{MOST_THREADS, Threads};

    #[tokio::test]
    async fn jobs_that_wait_share_a_few_threads() {
        let (threads, all_queued) = (Threads::default(), Arc::new(Barrier::new(MOST_THREADS + 1)));
        let job = |number| {
            let first = (number < MOST_THREADS).then(|| all_queued.clone());
            threads.spawn(move || {
                first.as_deref().map(Barrier::wait);
                std::thread::current().id()
            })
        };
        let tasks: Vec<_> = (0..5000).map(job).collect();
        all_queued.wait();
        assert_eq!(HashSet::<_>::from_iter(join_all(tasks).await).len(), MOST_THREADS);
    }
}
