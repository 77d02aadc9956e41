//! Stopping work that nobody waits for.

use std::sync::{Arc, Weak};

use bactrian_model::Error;

/// Whoever waits for a job. Long work checks now and then that they still do.
pub(crate) struct Caller(Weak<()>);

impl Caller {
    /// A caller who waits for as long as `presence` lives.
    pub(crate) fn new(presence: &Arc<()>) -> Self {
        Self(Arc::downgrade(presence))
    }

    pub(crate) fn still_waits(&self) -> Result<(), Error> {
        self.0.upgrade().map(drop).ok_or_else(|| Error::Unavailable("the request was dropped".into()))
    }
}
