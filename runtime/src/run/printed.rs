//! The answer, as it is printed.

use std::sync::Arc;

use bactrian_policy::{Label, Policy};

use crate::value::{CELL, Data, Value};

#[derive(Default)]
pub(super) struct Printed {
    pieces: Vec<(Arc<String>, Label)>,
    pub bytes: usize,
}

impl Printed {
    pub fn push(&mut self, text: Arc<String>, label: Label) {
        self.bytes += CELL + text.len();
        self.pieces.push((text, label));
    }

    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    pub fn truncate(&mut self, pieces: usize) {
        self.pieces.truncate(pieces);
        self.bytes = self.pieces.iter().map(|(text, _)| CELL + text.len()).sum();
    }

    /// The answer for the user. A link can be spelled in pieces, so whole lines are made inert if any piece of them
    /// is untrusted, and neighbouring such lines together.
    pub fn inert(&self, policy: &Policy) -> String {
        let (mut answer, mut untrusted) = (String::new(), String::new());
        for line in self.pieces.split_inclusive(|(text, _)| text.ends_with('\n')) {
            let text = line.iter().map(|(text, _)| text.as_str());
            if line.iter().any(|(_, label)| label.has_untrusted_author()) {
                untrusted.extend(text);
            } else {
                answer.push_str(policy.inert(&std::mem::take(&mut untrusted)).as_ref());
                answer.extend(text);
            }
        }
        answer + policy.inert(&untrusted).as_ref()
    }

    /// The answer for the next plan of a conversation.
    pub fn to_value(&self) -> Value {
        let text: String = self.pieces.iter().map(|(text, _)| text.as_str()).collect();
        let label = self.pieces.iter().fold(Label::default(), |all, (_, label)| all.join(label));
        Value::new(Data::text(text.trim_end()), label)
    }
}
