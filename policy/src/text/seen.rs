//! Which links a run has seen, and so which of them it could have made up.
//!
//! A link is *verbatim* if it stands whole in the request, in a plan's literal, or in a successful result to which the
//! run did not itself supply it. It was there before the run read anything, so it carries none of the run's data.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::links::{Link, Markup, readings};
use super::markdown;
use super::names::AllowedHosts;
use crate::{Label, Labelled};

/// What a run knows of links. Tell it of each text in program order, so that a replay learns the same.
#[derive(Default)]
pub struct SeenLinks {
    /// What a chat's earlier turns saw, and what the latest has seen so far.
    settled: Seen,
    recent: Seen,
}

#[derive(Default)]
struct Seen {
    verbatim: HashSet<Box<str>>,
    /// The links that calls have carried, by their [`letters`], and whether one was in an argument that mixed a
    /// stranger's text with private data.
    supplied: HashMap<Box<str>, bool>,
    /// The links in the quarantine's replies, by their [`letters`], and the labels that its images refer to.
    extracted: HashSet<Box<str>>,
    extracted_labels: HashSet<String>,
}

impl SeenLinks {
    /// Keeps all that was noted so far, as a turn ends.
    pub fn settle(&mut self) {
        let Seen { verbatim, supplied, extracted, extracted_labels } = std::mem::take(&mut self.recent);
        self.settled.verbatim.extend(verbatim);
        for (link, is_mixed) in supplied {
            *self.settled.supplied.entry(link).or_default() |= is_mixed;
        }
        self.settled.extracted.extend(extracted);
        self.settled.extracted_labels.extend(extracted_labels);
    }

    /// Forgets what was noted since then, so that a turn can be replayed.
    pub fn rewind(&mut self) {
        self.recent = Seen::default();
    }

    fn any(&self, test: impl Fn(&Seen) -> bool) -> bool {
        test(&self.settled) || test(&self.recent)
    }

    fn has_verbatim(&self, form: &str) -> bool {
        self.any(|seen| seen.verbatim.contains(form))
    }

    /// Notes a request, a plan's literal or an input.
    pub fn note_given(&mut self, text: &str) {
        each_form(text, |form| _ = self.recent.verbatim.insert(form.into()));
    }

    pub(crate) fn note_arguments(&mut self, args: &[(String, Labelled)]) {
        for (_, value) in args {
            value.each_text(&[], &mut |text, label| {
                each_form(text, |form| {
                    if !self.has_verbatim(form) {
                        *self.recent.supplied.entry(letters(form)).or_default() |= label.mixes_untrusted_and_private();
                    }
                });
            });
        }
    }

    /// Notes a successful result.
    pub fn note_result(&mut self, result: &Labelled) {
        result.each_text(&[], &mut |text, _| {
            each_form(text, |form| {
                if !self.has_verbatim(form) && !self.any(|seen| seen.supplied.contains_key(&letters(form))) {
                    self.recent.verbatim.insert(form.into());
                }
            });
        });
    }

    /// Notes a value that the quarantine wrote.
    pub fn note_extracted(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                each_form(text, |form| _ = self.recent.extracted.insert(letters(form)));
                self.recent.extracted_labels.extend(markdown::read(text).image_labels);
            }
            Value::Array(items) => items.iter().for_each(|item| self.note_extracted(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.note_extracted(&key.as_str().into());
                    self.note_extracted(field);
                }
            }
            _ => {}
        }
    }

    pub(super) fn is_verbatim(&self, link: &Link) -> bool {
        match link.markup {
            Markup::None => link.readings().any(|reading| self.has_verbatim(canonical(reading).as_str())),
            // In markup, punctuation is part of the address, and a row of it could spell a secret.
            Markup::Markdown(..) | Markup::Tag(_) => self.has_verbatim(canonical(link.address).as_str()),
        }
    }

    /// Whether a text that only the user will see could carry private data to a stranger once it is opened.
    pub(crate) fn could_leak(&self, text: &str, label: &Label, allowed: &AllowedHosts) -> bool {
        if label.is_public() || !label.has_untrusted_author() {
            return false;
        }
        let is_mixed = label.mixes_untrusted_and_private();
        allowed.other_links(text).iter().any(|link| {
            if self.is_verbatim(link) {
                // A stranger can list one image for each digit, and have the quarantine spell a secret with them.
                return is_mixed && link.loads && self.is_extracted(link);
            }
            // An echo is one text, but its link is the mix that the run sent: `write(echo(page + secret))`.
            is_mixed || self.any(|seen| seen.supplied.get(&letters(&canonical(link.address))) == Some(&true))
        })
    }

    fn is_extracted(&self, link: &Link) -> bool {
        self.any(|seen| seen.extracted.contains(&letters(&canonical(link.address))))
            || matches!(&link.markup, Markup::Markdown(_, Some(label)) if self.any(|seen| seen.extracted_labels.contains(label)))
    }
}

/// Gives each link in `text` in every form in which it could be quoted: whole, cut out of a line of CSV or JSON,
/// without the punctuation after it, and as its host alone.
fn each_form(text: &str, mut note: impl FnMut(&str)) {
    let sets_apart = |c: char| c.is_whitespace() || c.is_control() || "\"'`|,;()[]{}>\\。、，（）「」".contains(c);
    for link in AllowedHosts::default().other_links(text) {
        let parts = link.address.split(sets_apart).filter(|part| part.contains('.') && *part != link.address);
        for part in [link.address].into_iter().chain(parts) {
            let address = canonical(part);
            readings(&address).for_each(&mut note);
            if let Some((host, _)) = address.split_once(['/', '?', '#']) {
                note(host);
            }
        }
    }
}

/// An address without what a writer drops or changes in quoting it.
fn canonical(address: &str) -> String {
    address.strip_prefix("https://").or(address.strip_prefix("http://")).unwrap_or(address).replace("&amp;", "&")
}

/// What is left of a link when a tool gives it back in another case, or with other escapes.
fn letters(address: &str) -> Box<str> {
    let mut parts = address.split('%');
    let unescaped = parts.next().into_iter().chain(parts.map(|part| part.get(2..).unwrap_or_default()));
    unescaped.flat_map(str::chars).filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
