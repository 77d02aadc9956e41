//! Withholding the parts of a result that a detector finds hostile.
//!
//! A verdict depends on what the detector read, so it is a filter: it labels what it keeps as well as what it drops.

use serde_json::Value;

use crate::{Influence, Label, Labelled, Node, Position};

/// What [`Labelled::screen`] found.
#[non_exhaustive]
pub struct Screening {
    /// Where each item that was dropped stood: `$.emails[2]`. The keys come from data.
    pub dropped: Vec<String>,
    /// Whether the text outside of lists is hostile, so that none of the result may be used.
    pub is_hostile: bool,
    /// What decided that.
    pub decider: Influence,
}

impl Labelled {
    /// Puts the untrusted text of each item of the outermost lists to `is_hostile`, and drops the item if it is. All
    /// the untrusted text outside of those lists is put to it last, as one.
    pub fn screen(&mut self, mut is_hostile: impl FnMut(&str) -> bool) -> Screening {
        let mut screening = Screening { dropped: Vec::new(), is_hostile: false, decider: Influence::NONE };
        let mut rest = String::new();
        self.screen_at("$", &mut is_hostile, &mut screening, &mut rest);
        screening.is_hostile = !rest.is_empty() && is_hostile(&rest);
        screening
    }

    fn screen_at(
        &mut self,
        path: &str,
        is_hostile: &mut impl FnMut(&str) -> bool,
        screening: &mut Screening,
        rest: &mut String,
    ) {
        match &mut self.node {
            Node::Packed(_) => {
                self.unfold();
                self.note_texts();
                self.screen_at(path, is_hostile, screening, rest);
            }
            Node::Scalar(_) => {
                if self.write_text(rest) {
                    screening.decider.absorb(&self.label);
                }
            }
            Node::Record(fields) => {
                for (key, label, field) in fields {
                    if write_key(key, label, rest) {
                        screening.decider.absorb(label);
                    }
                    field.screen_at(&format!("{path}{}", Position::Key(key)), is_hostile, screening, rest);
                }
            }
            Node::List(items) => {
                for (index, (mut presence, item)) in std::mem::take(items).into_iter().enumerate() {
                    let mut text = String::new();
                    if item.write_text(&mut text) {
                        // A stranger can get his own mail dropped, and so choose which one is `mails[0]`.
                        presence.absorb(&item.deep());
                        if is_hostile(&text) {
                            self.label.pick(&presence);
                            screening.dropped.push(format!("{path}{}", Position::Index(index)));
                            continue;
                        }
                    }
                    items.push((presence, item));
                }
            }
        }
    }

    /// Adds each string and key that has an untrusted author to `text`, and tells whether there was any.
    fn write_text(&self, text: &mut String) -> bool {
        let before = text.len();
        match &self.node {
            Node::Scalar(Value::String(string)) if self.label.has_untrusted_author() => text.extend([string, "\n"]),
            Node::Scalar(_) => {}
            Node::Packed(_) => _ = Self::uniform(&self.label, self.to_json()).write_text(text),
            Node::List(items) => items.iter().for_each(|(_, item)| _ = item.write_text(text)),
            Node::Record(fields) => {
                for (key, label, field) in fields {
                    write_key(key, label, text);
                    field.write_text(text);
                }
            }
        }
        text.len() > before
    }
}

fn write_key(key: &str, label: &Label, text: &mut String) -> bool {
    if label.has_untrusted_author() {
        text.extend([key, ": "]);
    }
    label.has_untrusted_author()
}
