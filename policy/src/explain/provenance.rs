//! Where the parts of a call came from, for the audit. It explains a decision and never makes one.

use bactrian_label::{Label, Provenance};

use crate::Call;

impl Call {
    /// Gives the call a name, by which the [`Witness`](crate::Witness)es of its result refer to it.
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
        Label::from(self.control.clone()).provenance()
    }
}
