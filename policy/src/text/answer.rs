//! The forms in which an answer is shown.

use std::ops::Range;
use std::sync::Arc;

use bactrian_label::Label;
use serde::{Deserialize, Serialize};

use super::characters::spell_needless;
use super::html;
use super::links::Markup;
use super::names::AllowedHosts;
use super::seen::SeenLinks;

/// Breaking one link can leave another open-ended, as the first in `[https://a.example](https://made.up/SECRET)`. So
/// the text is read again. If that has not settled it after this many readings, every link is broken.
const MAX_READINGS: usize = 4;

/// Some whole lines of an answer.
pub struct Passage {
    /// The lines.
    pub text: String,
    /// Whether any part of them has an untrusted author. Other lines are never changed.
    pub is_untrusted: bool,
}

impl Passage {
    /// The passages of what a plan printed. A link can be spelled in pieces, as in `print("https:", end=""); print(rest)`,
    /// so a whole line is untrusted if any piece of it is.
    pub fn of_pieces(pieces: &[(Arc<String>, Label)]) -> Vec<Self> {
        let mut passages: Vec<Self> = Vec::new();
        for line in pieces.split_inclusive(|(text, _)| text.ends_with('\n')) {
            let is_untrusted = line.iter().any(|(_, label)| label.has_untrusted_author());
            let text = line.iter().map(|(text, _)| text.as_str());
            match passages.last_mut() {
                Some(last) if last.is_untrusted == is_untrusted => last.text.extend(text),
                _ => passages.push(Self { text: text.collect(), is_untrusted }),
            }
        }
        passages
    }
}

/// An answer, once for each kind of destination. Only [`Policy::show`](crate::Policy::show) makes one, or reading one that it made.
///
/// ```compile_fail,E0451
/// fn forge(text: String) -> bactrian_policy::Shown {
///     bactrian_policy::Shown { exact: text.clone(), terminal: text.clone(), inert: text }
/// }
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Shown {
    exact: String,
    terminal: String,
    inert: String,
}

impl Shown {
    /// As it was printed.
    pub fn exact(&self) -> &str {
        &self.exact
    }

    /// With hidden characters spelled out, and with made-up links and markup that loads by itself broken.
    pub fn terminal(&self) -> &str {
        &self.terminal
    }

    /// With the other links broken too, since a chat app may load them.
    pub fn inert(&self) -> &str {
        &self.inert
    }
}

/// A form is left out if it equals the one before it. Older journals have only the first.
#[derive(Serialize, Deserialize)]
struct Stored {
    answer: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    terminal: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exact: Option<String>,
}

impl From<Stored> for Shown {
    fn from(Stored { answer, terminal, exact }: Stored) -> Self {
        let terminal = terminal.unwrap_or_else(|| answer.clone());
        Self { exact: exact.unwrap_or_else(|| terminal.clone()), terminal, inert: answer }
    }
}

impl From<Shown> for Stored {
    fn from(Shown { exact, terminal, inert }: Shown) -> Self {
        let exact = (exact != terminal).then_some(exact);
        Self { terminal: (terminal != inert).then_some(terminal), answer: inert, exact }
    }
}

/// A change to the text.
enum Break {
    /// Puts this character in, and so undoes the markup before it.
    Insert(char),
    Defang,
}

impl AllowedHosts {
    pub(crate) fn show(&self, mut passages: Vec<Passage>, seen: &SeenLinks) -> Shown {
        let exact = joined(&passages);
        for passage in passages.iter_mut().filter(|passage| passage.is_untrusted) {
            passage.text = spell_needless(&passage.text);
        }
        let inert: String = passages
            .iter()
            .map(|passage| if passage.is_untrusted { self.defang(&passage.text) } else { passage.text.clone() })
            .collect();
        let mut terminal = joined(&passages);
        if terminal == inert {
            return Shown { exact, terminal, inert };
        }
        for _ in 0..MAX_READINGS {
            if !self.apply(&self.breaks(&terminal, seen), &mut passages) {
                return Shown { exact, terminal, inert };
            }
            terminal = joined(&passages);
        }
        Shown { exact, terminal: inert.clone(), inert }
    }

    /// What a terminal needs, in order and with no overlap. All passages are read together, since an image in one
    /// can refer to an address in another.
    fn breaks(&self, text: &str, seen: &SeenLinks) -> Vec<(Range<usize>, Break)> {
        let after = |at: usize, c| (at + 1..at + 1, Break::Insert(c));
        let mut all: Vec<_> = html::tags(text).iter().filter(|tag| tag.loads).map(|tag| after(tag.at, ' ')).collect();
        for link in self.other_links(text) {
            let loads = link.loads && !matches!(link.markup, Markup::None);
            if loads || !seen.is_verbatim(&link) {
                match link.markup {
                    Markup::None => {}
                    Markup::Markdown(bracket, _) => all.push(after(bracket, '\\')),
                    Markup::Tag(at) => all.push(after(at, ' ')),
                }
                all.push((link.range, Break::Defang));
            }
        }
        all.sort_by_key(|(range, _)| (range.start, range.end));
        all.dedup_by(|(next, _), (kept, _)| {
            let overlaps = next.start < kept.end || next == kept;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        all
    }

    /// Makes the breaks that fall in untrusted passages, and says whether there were any.
    fn apply(&self, breaks: &[(Range<usize>, Break)], passages: &mut [Passage]) -> bool {
        let (mut end, mut any) = (0, false);
        for passage in passages {
            let start = end;
            end += passage.text.len();
            if !passage.is_untrusted {
                continue;
            }
            let part =
                |range: Range<usize>| passage.text.get(range.start - start..range.end - start).unwrap_or_default();
            let first = breaks.partition_point(|(range, _)| range.end <= start);
            let (mut text, mut done) = (String::new(), start);
            for (range, change) in breaks.iter().skip(first).take_while(|(range, _)| range.start < end) {
                let range = range.start.max(start)..range.end.min(end);
                text.push_str(part(done..range.start));
                done = range.end;
                match change {
                    Break::Insert(c) => text.push(*c),
                    Break::Defang => text.push_str(&self.defang(part(range))),
                }
                any = true;
            }
            passage.text = text + part(done..end);
        }
        any
    }
}

fn joined(passages: &[Passage]) -> String {
    passages.iter().map(|passage| passage.text.as_str()).collect()
}
