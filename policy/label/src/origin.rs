//! Where a party got into a value. It explains a decision and never makes one.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

/// Where data came from. It is shown and stored in words: `m1 from office.list_emails`.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct DataOrigin {
    /// The items of a list share it, since each of many records can have a label of its own.
    place: Arc<Place>,
    index: Option<u32>,
}

#[derive(PartialEq, Eq)]
struct Place {
    words: Arc<str>,
    /// The tool in whose result the words name a part.
    tool: Option<Arc<str>>,
    call: Option<Arc<str>>,
}

impl DataOrigin {
    /// A place in the result of `call`. With a `tool` it reads `WORDS from TOOL`.
    pub fn new(words: Arc<str>, tool: Option<Arc<str>>, call: Option<Arc<str>>) -> Self {
        Self { place: Arc::new(Place { words, tool, call }), index: None }
    }

    /// An item of the list at this place: `$.emails[2] from office.list_emails`.
    #[must_use]
    pub fn item(&self, index: usize) -> Self {
        Self { place: self.place.clone(), index: index.try_into().ok() }
    }

    /// The call that read it. A store's label outlasts the run, so it does not keep this.
    pub fn call(&self) -> Option<&str> {
        self.place.call.as_deref()
    }
}

impl<T: Into<Arc<str>>> From<T> for DataOrigin {
    fn from(words: T) -> Self {
        Self::new(words.into(), None, None)
    }
}

impl fmt::Display for DataOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.place.words)?;
        if let Some(index) = self.index {
            write!(f, "[{index}]")?;
        }
        self.place.tool.as_ref().map_or(Ok(()), |tool| write!(f, " from {tool}"))
    }
}

impl Serialize for DataOrigin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
