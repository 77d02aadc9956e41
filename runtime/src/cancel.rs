//! Stopping a run from outside.

use tokio::sync::watch;

/// Cancels the runs that were [given](crate::RunOptions::cancel_with) it or one of its clones.
///
/// A cancelled run sends nothing more, gives the effects in flight five seconds to answer, and ends as
/// [`Outcome::Cancelled`](crate::Outcome::Cancelled). It can be resumed.
#[derive(Clone, Debug, Default)]
pub struct Cancel(watch::Sender<bool>);

impl Cancel {
    /// One that is not yet cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels, for good. It does not wait for the runs to end.
    pub fn cancel(&self) {
        self.0.send_replace(true);
    }

    /// Whether it is cancelled.
    pub fn is_cancelled(&self) -> bool {
        *self.0.borrow()
    }

    /// Ends once it is cancelled.
    pub async fn cancelled(&self) {
        // This fails only if no sender is left, and `self` is one.
        let _ = self.0.subscribe().wait_for(|is_cancelled| *is_cancelled).await;
    }
}
