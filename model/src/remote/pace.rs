//! One pace for all the requests that share a rate limit.
//!
//! A refusal starts a pause, and with it a new *round*. When the pause is over, one request goes, and each reply lets
//! two more go. Until the first refusal nothing waits.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout};

pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// With the default retries, the pauses that grow from this outlast a limit by the minute.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
/// Refusals come quickly. After this long with none, one more request may go, however slow the replies are.
const TRICKLE: Duration = Duration::from_secs(1);

pub(super) struct Pace {
    state: Mutex<PaceState>,
    /// Requests wait their turn here, so that only the first watches the state.
    queue: tokio::sync::Mutex<()>,
    changed: Notify,
}

struct PaceState {
    paused_until: Instant,
    /// How many more requests may go now.
    room: usize,
    in_flight: usize,
    round: u64,
    /// The round in which a reply last came.
    served: u64,
    /// What the last refusal said.
    refusal: String,
}

/// The right to send one request.
pub(super) struct Admission<'a> {
    pace: &'a Pace,
    round: u64,
}

impl Pace {
    pub fn new() -> Self {
        let (paused_until, refusal) = (Instant::now(), String::new());
        let state = PaceState { paused_until, room: usize::MAX, in_flight: 0, round: 0, served: 0, refusal };
        Self { state: Mutex::new(state), queue: tokio::sync::Mutex::new(()), changed: Notify::new() }
    }

    pub fn round(&self) -> u64 {
        self.state().round
    }

    /// Waits for the turn of a request that was first made in the round `since`.
    ///
    /// It gives up, with the last refusal, only when the endpoint has served nobody after `retries` pauses in a row.
    pub async fn admit(&self, since: u64, retries: u32) -> Result<Admission<'_>, String> {
        let _first = self.queue.lock().await;
        let mut trickles_in = None;
        loop {
            let changed = self.changed.notified();
            let (paused_until, round) = {
                let mut state = self.state();
                if state.in_flight == 0 && state.round - since.max(state.served) > retries.into() {
                    return Err(state.refusal.clone());
                }
                if state.paused_until <= Instant::now() && (state.room > 0 || trickles_in == Some(state.round)) {
                    state.room = state.room.saturating_sub(1);
                    state.in_flight += 1;
                    return Ok(Admission { pace: self, round: state.round });
                }
                (state.paused_until, state.round)
            };
            if paused_until > Instant::now() {
                sleep_until(paused_until).await;
            } else if timeout(TRICKLE, changed).await.is_err() {
                trickles_in = Some(round);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, PaceState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Admission<'_> {
    pub fn served(self) {
        let mut state = self.pace.state();
        state.served = state.round;
        self.give_room(&mut state);
    }

    /// Pauses everyone, for at least as long as the endpoint `asked`.
    pub fn refused(self, asked: Option<Duration>, refusal: String) {
        let mut state = self.pace.state();
        let mut wait = pause(0, asked);
        // Requests that were already on their way when the pause began say nothing new.
        if self.round == state.round {
            wait = pause(state.round - state.served, asked);
            tracing::warn!(error = refusal, ?wait, "pausing all requests to the model");
            (state.round, state.room, state.refusal) = (state.round + 1, 1, refusal);
        }
        state.paused_until = state.paused_until.max(Instant::now() + wait);
    }

    fn give_room(&self, state: &mut PaceState) {
        if self.round == state.round {
            state.room = state.room.saturating_add(1);
        }
    }
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        let mut state = self.pace.state();
        state.in_flight -= 1;
        self.give_room(&mut state);
        self.pace.changed.notify_waiters();
    }
}

/// The length of a pause that follows `in_vain` others, after which nobody was served.
fn pause(in_vain: u64, asked: Option<Duration>) -> Duration {
    let factor = 4u32.saturating_pow(in_vain.try_into().unwrap_or(u32::MAX));
    asked.unwrap_or(FIRST_PAUSE).max(SHORTEST_PAUSE).saturating_mul(factor).min(LONGEST_WAIT)
}

#[cfg(test)]
mod tests {
    //! The clock is Tokio's paused one, so these count seconds without taking any.

    use std::sync::Arc;

    use tokio::task::JoinSet;
    use tokio::time::sleep;

    use super::*;

    /// Makes `count` requests at once. Given the second, `endpoint` says how many seconds it takes to serve one, or
    /// refuses it. Gives how many were served, and the second at which each attempt was sent.
    async fn simulate(count: usize, endpoint: impl FnMut(u64) -> Option<u64> + Send + 'static) -> (usize, Vec<u64>) {
        let (pace, start, shared) = (Arc::new(Pace::new()), Instant::now(), Arc::new(Mutex::new((endpoint, vec![]))));
        let request = |_| {
            let (pace, shared) = (pace.clone(), shared.clone());
            async move {
                while let Ok(admission) = pace.admit(0, 4).await {
                    let answer = {
                        let (endpoint, sent) = &mut *shared.lock().unwrap();
                        sent.push(start.elapsed().as_secs());
                        endpoint(start.elapsed().as_secs())
                    };
                    sleep(answer.map_or(Duration::from_millis(1), Duration::from_secs)).await;
                    if answer.is_some() {
                        admission.served();
                        return 1;
                    }
                    admission.refused(None, String::new());
                }
                0
            }
        };
        let served = JoinSet::from_iter((0..count).map(request)).join_all().await.into_iter().sum();
        (served, shared.lock().unwrap().1.clone())
    }

    #[tokio::test(start_paused = true)]
    async fn nothing_waits_until_something_is_refused() {
        assert_eq!(simulate(1000, |_| Some(5)).await, (1000, vec![0; 1000]));
    }

    #[tokio::test(start_paused = true)]
    async fn one_request_tries_after_each_pause_and_all_give_up_together() {
        let (served, sent) = simulate(100, |_| None).await;
        assert_eq!((served, &sent[99..]), (0, &[0, 1, 5, 21, 81][..]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_limit_by_the_minute_fails_no_request() {
        let mut taken = std::collections::HashMap::new();
        let (served, sent) = simulate(1000, move |second| {
            let taken: &mut u32 = taken.entry(second / 60).or_default();
            *taken += 1;
            (*taken <= 20).then_some(2)
        })
        .await;
        // All are sent at first. After that, fewer than ten a minute are sent in vain.
        assert!(served == 1000 && sent.len() < 2500, "{served} of {}", sent.len());
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_reply_neither_holds_the_others_up_nor_makes_them_give_up() {
        let (_, sent) = simulate(3, |second| (second > 0).then_some(300)).await;
        assert_eq!(sent, [0, 0, 0, 1, 2, 3]);

        let mut busy_until = 0;
        let one_at_a_time = move |second| {
            (second >= busy_until).then(|| {
                busy_until = second + 200;
                200
            })
        };
        assert_eq!(simulate(3, one_at_a_time).await.0, 3);
    }

    #[tokio::test(start_paused = true)]
    async fn each_reply_makes_room_for_two_and_a_dropped_request_for_one() {
        let pace = Pace::new();
        pace.admit(0, 4).await.unwrap().refused(None, String::new());
        drop(pace.admit(0, 4).await.unwrap());
        assert_eq!(pace.state().room, 1);
        pace.admit(0, 4).await.unwrap().served();
        assert_eq!(pace.state().room, 2);
    }

    #[test]
    fn a_pause_follows_the_endpoint_within_bounds() {
        for (in_vain, asked, expected) in [(0, 7000, 7000), (1, 7000, 28_000), (0, 0, 10), (0, u64::MAX, 60_000)] {
            assert_eq!(pause(in_vain, Some(Duration::from_millis(asked))), Duration::from_millis(expected));
        }
        assert_eq!(pause(u64::MAX, None), LONGEST_WAIT);
    }
}
