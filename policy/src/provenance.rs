//! Where the parts of a call came from, for the audit. It explains a decision and never makes one.

use std::sync::Arc;

pub(crate) use bactrian_label::Origin;
use bactrian_label::Provenance;

use crate::Call;

impl Call {
    /// Gives the call a name, by which the [`Witness`]es of its result refer to it.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.name = Some(name.into());
        self
    }

    /// The provenance of each argument, by its name.
    pub fn arguments_provenance(&self) -> Vec<(String, Provenance)> {
        self.labelled.iter().map(|(name, value)| (name.clone(), value.deep().provenance())).collect()
    }

    /// The provenance of what decided that the call is made.
    pub fn control_provenance(&self) -> Provenance {
        self.control.influence().provenance()
    }

    /// A place in this call's result.
    pub(crate) fn origin(&self, words: impl Into<Arc<str>>) -> Origin {
        Origin { words: words.into(), call: self.name.clone() }
    }

    pub(crate) fn origin_of_result(&self) -> Origin {
        self.origin(format!("the result of {}", self.tool()))
    }
}
