//! The answer, as it is printed.

use std::sync::Arc;

use bactrian_policy::{Label, Passage, Policy, SeenLinks, Shown};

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

    /// The answer for the user. A link can be spelled in pieces, so a whole line is untrusted if any piece of it is.
    pub fn shown(&self, policy: &Policy, links: &SeenLinks) -> Shown {
        let mut passages: Vec<Passage> = Vec::new();
        for line in self.pieces.split_inclusive(|(text, _)| text.ends_with('\n')) {
            let is_untrusted = line.iter().any(|(_, label)| label.has_untrusted_author());
            let text = line.iter().map(|(text, _)| text.as_str());
            match passages.last_mut() {
                Some(last) if last.is_untrusted == is_untrusted => last.text.extend(text),
                _ => passages.push(Passage { text: text.collect(), is_untrusted }),
            }
        }
        policy.show(passages, links)
    }

    /// The answer for the next plan of a conversation.
    pub fn to_value(&self) -> Value {
        let text: String = self.pieces.iter().map(|(text, _)| text.as_str()).collect();
        let label = self.pieces.iter().fold(Label::default(), |all, (_, label)| all.join(label));
        Value::new(Data::text(text.trim_end()), label)
    }
}
