//! Telling a run's listener of its calls, their results and what it prints. With no listener, none of this does any work.

use bactrian_policy::inert;
use indexmap::IndexMap;

use super::Run;
use super::in_flight::Trouble;
use crate::EventKind;
use crate::approval::arguments::inert_fields;
use crate::approval::cut;
use crate::excerpt::excerpt;
use crate::gate::Prepared;
use crate::journal::{Key, Recorded};
use crate::report::Returned;

/// How much of a result an event has.
const SHOWN_CHARACTERS: usize = 2000;

/// What the listener has been told so far.
#[derive(Default)]
pub(super) struct Told {
    /// The tool and the line of each call whose result it has yet to hear.
    calls: IndexMap<Key, (String, u32)>,
    /// How many pieces of the answer it has.
    pieces: usize,
    /// Whether the pieces since then end inside square brackets.
    is_in_brackets: bool,
}

impl Run<'_> {
    pub(super) fn tell_call(&mut self, Prepared { key, line, call, .. }: &Prepared) {
        if self.agent.listener.is_none() {
            return;
        }
        let (tool, line, args) = (call.tool().to_owned(), *line, call.args().clone());
        self.told.calls.insert(key.clone(), (tool.clone(), line));
        let (id, effect, inert_args) =
            (self.gate.ledger().call_id(self.name, key), call.is_effect(), inert_fields(&args));
        self.agent.tell(|| EventKind::Call { id, tool, line, effect, args, inert_args });
    }

    pub(super) fn tell_result(&mut self, key: &Key, result: &Recorded) {
        match result {
            Recorded::Tool { output: Ok(output), .. } => {
                self.tell_end(key, Returned::Result, || excerpt(output, SHOWN_CHARACTERS))
            }
            Recorded::Tool { output: Err(error), .. } | Recorded::Fatal(error) => {
                self.tell_end(key, Returned::Error, || clipped(error));
            }
            _ => {}
        }
    }

    pub(super) fn tell_trouble(&mut self, key: &Key, trouble: &Trouble) {
        let status = match trouble {
            Trouble::Down(_) | Trouble::Busy { .. } => Returned::Error,
            Trouble::Unanswered(_) | Trouble::Unknown(_) => Returned::Unknown,
        };
        self.tell_end(key, status, || clipped(trouble.why()));
    }

    /// The calls that are still in flight are dropped with the run.
    pub(super) fn tell_dropped_calls(&mut self) {
        for key in Vec::from_iter(self.told.calls.keys().cloned()) {
            self.tell_end(&key, Returned::Unknown, || "the run stopped before the call had an answer".into());
        }
    }

    fn tell_end(&mut self, key: &Key, status: Returned, text: impl FnOnce() -> String) {
        let Some((tool, line)) = self.told.calls.swap_remove(key) else { return };
        let id = self.gate.ledger().call_id(self.name, key);
        self.agent.tell(|| EventKind::Result { id, tool, line, status, text: inert(&text()) });
    }

    /// The plan has printed a piece. A link can be spelled in pieces, and its label over several lines, so the listener
    /// hears of it only once a line ends outside any brackets.
    pub(super) fn tell_piece(&mut self) {
        if self.agent.listener.is_none() || !self.gate.is_live() {
            return;
        }
        let Some((text, _)) = self.gate.printed().pieces().last() else { return };
        if let Some(at) = text.rfind(['[', ']']) {
            let (before, bracket) = text.split_at(at);
            // The piece before this one may end in the backslash.
            let may_be_escaped = before.is_empty() || before.ends_with('\\');
            self.told.is_in_brackets = bracket.starts_with('[') || (may_be_escaped && self.told.is_in_brackets);
            self.told.is_in_brackets |= may_be_escaped && before.contains('[');
        }
        if text.ends_with('\n') && !self.told.is_in_brackets {
            self.tell_printed();
        }
    }

    /// Tells all of the answer that the listener lacks.
    pub(super) fn tell_printed(&mut self) {
        let count = self.gate.printed().count();
        let index = std::mem::replace(&mut self.told.pieces, count);
        if index < count {
            self.agent.tell(|| EventKind::Printed { index, text: self.gate.answer_from(index).inert().into() });
        }
    }
}

fn clipped(text: &str) -> String {
    cut(text, SHOWN_CHARACTERS)
}
