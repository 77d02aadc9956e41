//! Where a party got into a value. It explains a decision and never makes one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Where data came from, in words: `m1 from office.list_emails`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(transparent)]
#[display("{}", self.words)]
pub struct DataOrigin {
    /// The place, for a person.
    pub words: Arc<str>,
    /// The call that read it. A store's label outlasts the run, so it does not keep this.
    #[serde(skip)]
    pub call: Option<Arc<str>>,
}

impl<T: Into<Arc<str>>> From<T> for DataOrigin {
    fn from(words: T) -> Self {
        Self { words: words.into(), call: None }
    }
}
