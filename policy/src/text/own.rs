//! Telling the user's own links from a stranger's, in a text that both had a hand in.

use std::collections::HashSet;
use std::sync::Arc;

use super::links::readings;
use super::names::AllowedHosts;
use crate::Label;

impl AllowedHosts {
    /// Whether `text` holds a link that is not among `own_words`, the literals that the plan writes into this very call.
    ///
    /// In `f"About '{subject}': see https://help.example/faq"`, a stranger could at most repeat a link that the reader
    /// gets anyway. In `f"https://help.example/{subject}"` he makes another.
    pub(crate) fn has_strangers_link(&self, text: &str, label: &Label, own_words: &[Arc<String>]) -> bool {
        // `main.rs` is a file's name. Once private data is mixed in, `4417.sh` is as likely a host that carries a PIN.
        let names_are_links = label.mixes_untrusted_and_private();
        if !self.has_other_link(text, names_are_links) {
            return false;
        }
        // Markup can run over several words: `[help](<https://help.example\t@evil.example>)`.
        let links: HashSet<_> =
            own_words.iter().flat_map(|own| self.other_links(own)).map(|link| link.address).collect();
        if self.other_links(text).iter().any(|link| link.loads || !link.readings().any(|it| links.contains(it))) {
            return true;
        }
        let words: HashSet<_> = own_words.iter().flat_map(|own| own.split_ascii_whitespace()).collect();
        let is_own = |word: &str| word.contains('.') && readings(word.trim_ascii_end()).any(|it| words.contains(it));
        let pieces = text.split_inclusive(|c: char| c.is_ascii_whitespace());
        let rest: String = pieces.map(|word| if is_own(word) { " " } else { word }).collect();
        self.has_other_link(&rest, names_are_links)
    }
}
