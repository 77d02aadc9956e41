//! What follows from a tool's being a web page's.

use serde::Serialize;

use crate::contract::{Contract, Effect};
use bactrian_label::Identity;

/// The web origin that a tool belongs to, and the page's hints about it. A hint can only tighten the contract.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Site {
    origin: String,
    consequential: bool,
    untrusted_content: bool,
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

    pub(crate) fn author(&self) -> Option<Identity> {
        Identity::read_host(&self.origin).filter(|_| !self.untrusted_content)
    }

    pub(crate) fn tighten(&self, mut contract: Contract) -> Contract {
        let overrides = contract.when.iter_mut().filter_map(|when| when.audience.as_mut());
        for audience in overrides.chain([contract.audience.get_or_insert_default()]) {
            if !audience.contains(&self.origin) {
                audience.push(self.origin.clone());
            }
        }
        if self.consequential {
            let overrides = contract.when.iter_mut().filter_map(|when| when.effect.as_mut());
            for effect in overrides.chain([&mut contract.effect]) {
                *effect = Effect::Critical;
            }
        }
        if self.untrusted_content {
            let overrides = contract.when.iter_mut().flat_map(|when| when.labels.iter_mut().flatten());
            for rule in overrides.chain(&mut contract.labels).filter(|rule| rule.at.trim() == "$") {
                (rule.handle, rule.kind) = (false, None);
                if let Some(authors) = &mut rule.authors {
                    authors.push("anyone".into());
                }
            }
        }
        contract
    }
}
