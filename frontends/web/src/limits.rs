//! The limits on requests. docs/reference/http.md states them.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

/// The bytes of a request's body, and of one that has no token.
pub const BODY_BYTES: usize = 32 << 20;
pub const PUBLIC_BODY_BYTES: usize = 1 << 10;
/// The bytes of the user's words, and the files that go with them.
pub const REQUEST_BYTES: usize = 1 << 20;
pub const ATTACHMENTS: usize = 100;
/// The runs that are at work at once. A paused one does not count.
pub const RUNS_AT_WORK: usize = 500;
pub const STREAMS: usize = 256;
/// How far a reader of events may fall behind.
pub const STREAM_BACKLOG_BYTES: usize = 64 << 20;

/// A token bucket.
pub struct Rate {
    per_second: f64,
    burst: f64,
    /// What was left, and when.
    left: Mutex<(f64, Instant)>,
}

impl Rate {
    /// For requests with a valid token.
    pub fn signed_in() -> Self {
        Self::new(500.0, 5000.0)
    }

    /// For all others. They have a bucket of their own, so that a stranger cannot use up the user's.
    pub fn public() -> Self {
        Self::new(50.0, 1000.0)
    }

    fn new(per_second: f64, burst: f64) -> Self {
        Self { per_second, burst, left: Mutex::new((burst, Instant::now())) }
    }

    /// Counts a request, unless there is no room for it.
    pub fn admits(&self) -> bool {
        let mut left = self.left.lock().unwrap_or_else(PoisonError::into_inner);
        let room = self.burst.min(left.0 + left.1.elapsed().as_secs_f64() * self.per_second);
        let has_room = room >= 1.0;
        *left = (if has_room { room - 1.0 } else { room }, Instant::now());
        has_room
    }
}
