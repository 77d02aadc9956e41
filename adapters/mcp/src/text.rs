//! Other people's text, laid out so that it cannot pass for the host's own.

use bactrian::{inert, visible};

/// The most characters of a server's complaint that are kept.
const MAX_COMPLAINT: usize = 4000;

/// `text` whole and on one line, with every invisible character spelled out.
pub(crate) fn line(text: &str) -> String {
    visible(text).as_ref().replace('\n', "\\n").replace('\t', "\\t")
}

/// `text` whole, with a bar before each of its lines.
pub(crate) fn quoted(text: &str) -> String {
    text.split('\n').map(|part| format!("  | {}\n", line(part))).collect()
}

/// The start of a server's complaint.
pub(crate) fn shortened(text: &str) -> String {
    let mut rest = text.chars();
    let start: String = rest.by_ref().take(MAX_COMPLAINT).collect();
    if rest.next().is_some() { start + "…" } else { start }
}

/// A server's words on one line, with no live link.
pub(crate) fn remark(text: &str) -> String {
    line(inert(&shortened(text)).as_ref())
}

/// A word as a shell would need it, so that the reader sees where each argument ends.
pub(crate) fn shell_word(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+=/.,:@%".contains(c));
    if plain { word.to_owned() } else { format!("'{}'", line(word).replace('\'', r"'\''")) }
}
