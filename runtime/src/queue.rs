//! Time-outs that do not count the wait in a server's queue.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

/// How many later calls a server may answer first, before the clock of a call runs on regardless.
const MOST_OVERTAKING: u64 = 64;

/// The calls that are waiting for one server. Clones share them.
///
/// A server that answers one call at a time keeps the others waiting, and must not fail for that. So the clock of a
/// call starts again each time that the server answers another.
#[derive(Clone, Default)]
pub struct Queue(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    waiting: u64,
    answers: u64,
    last_answer: Option<Instant>,
}

/// One call's place in a [`Queue`]. Dropping it gives the place up.
pub struct Ticket {
    queue: Queue,
    joined: Instant,
    /// The count of answers by which this call must have had its turn.
    turn: u64,
}

impl Queue {
    /// Adds a call that is being sent now.
    pub fn join(&self) -> Ticket {
        let mut state = self.state();
        state.waiting += 1;
        Ticket { queue: self.clone(), joined: Instant::now(), turn: state.answers + state.waiting + MOST_OVERTAKING }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ticket {
    /// Ends once the call has had `limit` to itself.
    pub async fn expired(&self, limit: Duration) {
        let mut since = self.joined;
        loop {
            tokio::time::sleep(limit.saturating_sub(since.elapsed())).await;
            let state = self.queue.state();
            match state.last_answer {
                Some(answer) if answer > since && state.answers <= self.turn => since = answer,
                _ => return,
            }
        }
    }

    /// Says that the server has answered the call.
    pub fn answered(self) {
        let mut state = self.queue.state();
        (state.answers, state.last_answer) = (state.answers + 1, Some(Instant::now()));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.queue.state().waiting -= 1;
    }
}
