//! The pieces of an answer, as they are printed. `rules/ending.rs` labels them.

use std::sync::Arc;

use bactrian_label::Label;

use crate::fault::CELL;

/// What the plans of one request have printed.
pub struct Printed {
    pub(super) pieces: Vec<(Arc<String>, Label)>,
    bytes: usize,
    /// What decided that other things were not printed.
    pub(super) unprinted: Label,
}

impl Default for Printed {
    fn default() -> Self {
        Self { pieces: Vec::new(), bytes: 0, unprinted: Label::LITERAL }
    }
}

impl Printed {
    /// Adds what a machine stopped with.
    pub fn push(&mut self, text: Arc<String>, label: Label) {
        self.bytes += CELL + text.len();
        self.pieces.push((text, label));
    }

    /// The text of each `print`, with its label.
    pub fn pieces(&self) -> &[(Arc<String>, Label)] {
        &self.pieces
    }

    /// How many pieces there are.
    pub fn count(&self) -> usize {
        self.pieces.len()
    }

    /// The memory that the pieces take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Keeps only the first `count` pieces.
    pub fn truncate(&mut self, count: usize) {
        self.pieces.truncate(count);
        self.bytes = self.pieces.iter().map(|(text, _)| CELL + text.len()).sum();
    }
}
