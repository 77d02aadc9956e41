//! The web page that a tool belongs to.

use serde::Serialize;

/// The web origin that a tool belongs to, and the page's hints about it. A hint can only tighten the contract.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Site {
    pub(crate) origin: String,
    pub(crate) consequential: bool,
    pub(crate) untrusted_content: bool,
}

impl Site {
    /// `origin`, such as `https://shop.example`, is in the audience of every call, and is all of it if the contract names
    /// none. It is the author of whatever no label rule covers, and as that is never trusted.
    pub fn new(origin: impl Into<String>) -> Self {
        Self { origin: origin.into(), consequential: false, untrusted_content: false }
    }

    /// Makes every call `critical`.
    pub fn consequential(self, consequential: bool) -> Self {
        Self { consequential, ..self }
    }

    /// Makes the result as a whole a stranger's, and not the origin's. Rules for parts of it still hold.
    pub fn untrusted_content(self, untrusted_content: bool) -> Self {
        Self { untrusted_content, ..self }
    }
}
