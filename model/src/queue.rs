//! Time-outs that do not count the wait in a server's queue, for models and tools alike.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep};

/// How many later calls a server may answer first, before the clock of a call runs on regardless.
const MOST_OVERTAKING: u64 = 64;

/// The calls that are waiting for one server. Clones share them.
///
/// A server that answers one call at a time keeps the others waiting, and must not fail for that. So the clock of a
/// call starts again each time that the server answers another.
#[derive(Clone, Default)]
pub struct Queue(Arc<Mutex<QueueState>>);

#[derive(Default)]
struct QueueState {
    waiting: u64,
    /// The most that were waiting at once, since none were.
    peak: u64,
    answers: u64,
    last_answer: Option<Instant>,
}

/// One call's place in a [`Queue`]. Dropping it gives the place up.
pub struct Ticket {
    queue: Queue,
    joined: Instant,
    answers_before: u64,
    /// How many calls were waiting when it joined, itself included.
    position: u64,
}

/// Why a call was given up.
#[derive(Debug, PartialEq)]
pub(crate) enum Late {
    /// The server answered nobody for the whole time.
    Silent,
    /// The server answers later calls, so this one is lost, or its queue is not fair.
    Overtaken,
}

impl Queue {
    /// All the models of one server share its queue, whatever their keys and paths.
    pub(crate) fn of(server: String) -> Self {
        static QUEUES: Mutex<BTreeMap<String, Weak<Mutex<QueueState>>>> = Mutex::new(BTreeMap::new());
        let mut queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = queues.get(&server).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(server, Arc::downgrade(&queue));
        Self(queue)
    }

    /// Adds a call that is being sent now.
    pub fn join(&self) -> Ticket {
        let mut state = self.state();
        state.waiting += 1;
        state.peak = state.peak.max(state.waiting);
        Ticket { queue: self.clone(), joined: Instant::now(), answers_before: state.answers, position: state.waiting }
    }

    /// Waits for a model's answer. Its request can safely be sent again, so it counts as lost sooner than a tool's call.
    pub(crate) async fn wait<T, E>(
        &self,
        limit: Duration,
        answer: impl Future<Output = Result<T, E>>,
    ) -> Result<Result<T, E>, Late> {
        let ticket = self.join();
        let is_overtaken = |state: &QueueState, answers| state.waiting > 1 && answers > 2 * state.peak;
        let result = tokio::select! {
            biased;
            result = answer => result,
            late = ticket.late(limit, is_overtaken) => return Err(late),
        };
        if result.is_ok() {
            ticket.answered();
        }
        Ok(result)
    }

    /// How many calls the server has answered.
    pub(crate) fn answers(&self) -> u64 {
        self.state().answers
    }

    fn state(&self) -> MutexGuard<'_, QueueState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ticket {
    /// Ends once the call has had `limit` to itself.
    pub async fn expired(&self, limit: Duration) {
        self.late(limit, |_, answers| answers > self.position + MOST_OVERTAKING).await;
    }

    /// Says that the server has answered the call.
    pub fn answered(self) {
        let mut state = self.queue.state();
        (state.answers, state.last_answer) = (state.answers + 1, Some(Instant::now()));
    }

    /// `is_overtaken` is told how many answers there have been since this call joined. Without it, a lost call would
    /// wait for as long as others keep coming.
    async fn late(&self, limit: Duration, is_overtaken: impl Fn(&QueueState, u64) -> bool) -> Late {
        let mut since = self.joined;
        loop {
            sleep(limit.saturating_sub(since.elapsed())).await;
            let state = self.queue.state();
            match state.last_answer.filter(|answer| answer.elapsed() < limit) {
                None => return Late::Silent,
                Some(_) if is_overtaken(&state, state.answers - self.answers_before) => return Late::Overtaken,
                Some(answer) => since = answer,
            }
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = self.queue.state();
        state.waiting -= 1;
        if state.waiting == 0 {
            state.peak = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    //! The clock is Tokio's paused one, so these count seconds without taking any.

    use tokio::task::JoinSet;

    use super::*;

    /// A request with a limit of 10 s, which is answered after `seconds`.
    async fn request(queue: Queue, seconds: u64) -> Result<(), Late> {
        let answer = async {
            sleep(Duration::from_secs(seconds)).await;
            Ok::<_, ()>(())
        };
        queue.wait(Duration::from_secs(10), answer).await.map(drop)
    }

    #[tokio::test(start_paused = true)]
    async fn a_queue_that_moves_fails_nobody_in_whatever_order() {
        let queue = Queue::default();
        let requests = JoinSet::from_iter((1..=40).rev().map(|turn| request(queue.clone(), 9 * turn)));
        assert!(requests.join_all().await.iter().all(Result::is_ok));
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_server_fails_everybody_after_one_limit() {
        let (queue, start) = (Queue::default(), Instant::now());
        let ends = JoinSet::from_iter([4, 900, 900].map(|seconds| request(queue.clone(), seconds))).join_all().await;
        assert_eq!((ends, start.elapsed().as_secs()), (vec![Ok(()), Err(Late::Silent), Err(Late::Silent)], 14));
    }

    #[tokio::test(start_paused = true)]
    async fn steady_traffic_does_not_keep_a_lost_request_waiting() {
        let queue = Queue::default();
        let traffic = async { while request(queue.clone(), 3).await.is_ok() {} };
        tokio::select! {
            end = request(queue.clone(), 900) => assert_eq!(end, Err(Late::Overtaken)),
            () = traffic => panic!("the traffic ended"),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_ticket_expires_once_64_later_calls_have_overtaken_it() {
        let (queue, start) = (Queue::default(), Instant::now());
        let ticket = queue.join();
        let traffic = async { while request(queue.clone(), 3).await.is_ok() {} };
        tokio::select! {
            () = ticket.expired(Duration::from_secs(10)) => {}
            () = traffic => panic!("the traffic ended"),
        }
        assert_eq!((queue.answers(), start.elapsed().as_secs()), (66, 199));
    }
}
