//! What the plans of one request have printed, and the label of `last_answer`.

use std::sync::Arc;

use bactrian_policy::Label;

use super::Remains;
use crate::value::{CELL, Data, Value};

/// What the plans of one request have printed.
#[derive(Default)]
pub struct Printed {
    pieces: Vec<(Arc<String>, Label)>,
    bytes: usize,
    /// What decided that other things were not printed.
    unprinted: Label,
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

    /// Notes what kept a plan from printing more.
    pub fn end_plan(&mut self, remains: &Remains) {
        self.unprinted.absorb(&remains.prints.computed().join(&remains.ending));
    }

    /// The answer, as the next plan of a conversation finds it in `last_answer`.
    pub fn last_answer(&self) -> Value {
        let (mut text, mut label) = (String::new(), Label::default());
        for (piece, of_piece) in &self.pieces {
            text.push_str(piece);
            label.absorb(of_piece);
        }
        Value::new(Data::text(text.trim_end()), label).out_of(&self.unprinted)
    }
}
