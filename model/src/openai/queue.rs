//! A time-out that does not count the wait in a server's queue.
//!
//! A server that answers one request at a time keeps the others waiting, and does not say so. Its answers show that
//! the queue moves, so each one starts the clock of the waiting requests again.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::time::{Instant, timeout};

/// This process's requests to one server.
#[derive(Default)]
pub(super) struct Queue(Mutex<State>);

#[derive(Default)]
struct State {
    in_flight: u64,
    /// The most that were in flight at once, since none were.
    peak: u64,
    answers: u64,
    last_answer: Option<Instant>,
}

/// Why a request was given up.
#[derive(Debug, PartialEq)]
pub(super) enum Late {
    /// The server answered nobody for the whole time.
    Silent,
    /// The server answers later requests, so this one is lost, or its queue is not fair.
    Overtaken,
}

/// One request in flight.
struct Place<'a>(&'a Queue);

impl Queue {
    /// All the models of one server share its queue, whatever their keys and paths.
    pub fn of(server: String) -> Arc<Self> {
        static QUEUES: Mutex<BTreeMap<String, Weak<Queue>>> = Mutex::new(BTreeMap::new());
        let mut queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = queues.get(&server).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(server, Arc::downgrade(&queue));
        queue
    }

    /// Waits for the server's answer to a request, until it has answered nobody for `limit`.
    pub async fn wait<T, E>(
        &self,
        limit: Duration,
        answer: impl Future<Output = Result<T, E>>,
    ) -> Result<Result<T, E>, Late> {
        let (_place, answers_before) = (Place::take(self), self.answers());
        let (mut answer, mut left) = (pin!(answer), limit);
        loop {
            let result = timeout(left, &mut answer).await;
            let mut state = self.state();
            if let Ok(result) = result {
                if result.is_ok() {
                    state.answers += 1;
                    state.last_answer = Some(Instant::now());
                }
                return Ok(result);
            }
            left = state.last_answer.map_or(Duration::ZERO, |last| limit.saturating_sub(last.elapsed()));
            if left.is_zero() {
                return Err(Late::Silent);
            }
            // Without this, a lost request would wait for as long as others keep coming.
            if state.in_flight > 1 && state.answers - answers_before > 2 * state.peak {
                return Err(Late::Overtaken);
            }
        }
    }

    /// How many requests the server has answered.
    pub fn answers(&self) -> u64 {
        self.state().answers
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Place<'a> {
    fn take(queue: &'a Queue) -> Self {
        let mut state = queue.state();
        state.in_flight += 1;
        state.peak = state.peak.max(state.in_flight);
        Self(queue)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.in_flight -= 1;
        if state.in_flight == 0 {
            state.peak = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    //! The clock is Tokio's paused one, so these count seconds without taking any.

    use tokio::task::JoinSet;
    use tokio::time::sleep;

    use super::*;

    /// A request with a limit of 10 s, which is answered after `seconds`.
    async fn request(queue: Arc<Queue>, seconds: u64) -> Result<(), Late> {
        let answer = async {
            sleep(Duration::from_secs(seconds)).await;
            Ok::<_, ()>(())
        };
        queue.wait(Duration::from_secs(10), answer).await.map(drop)
    }

    #[tokio::test(start_paused = true)]
    async fn a_queue_that_moves_fails_nobody_in_whatever_order() {
        let queue = Arc::new(Queue::default());
        let requests = JoinSet::from_iter((1..=40).rev().map(|turn| request(queue.clone(), 9 * turn)));
        assert!(requests.join_all().await.iter().all(Result::is_ok));
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_server_fails_everybody_after_one_limit() {
        let (queue, start) = (Arc::new(Queue::default()), Instant::now());
        let ends = JoinSet::from_iter([4, 900, 900].map(|seconds| request(queue.clone(), seconds))).join_all().await;
        assert_eq!((ends, start.elapsed().as_secs()), (vec![Ok(()), Err(Late::Silent), Err(Late::Silent)], 14));
    }

    #[tokio::test(start_paused = true)]
    async fn steady_traffic_does_not_keep_a_lost_request_waiting() {
        let queue = Arc::new(Queue::default());
        let traffic = async { while request(queue.clone(), 3).await.is_ok() {} };
        tokio::select! {
            end = request(queue.clone(), 900) => assert_eq!(end, Err(Late::Overtaken)),
            () = traffic => panic!("the traffic ended"),
        }
    }
}
