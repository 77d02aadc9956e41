//! Breaking whatever any renderer could take for a link, for text that may end up in a chat app or a mail.
//!
//! Each pass is linear, and none makes work for an earlier one, so defanging twice changes nothing more.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::html::break_tags;
use super::names::{AllowedHosts, DOTTED, Dotted, ENTITY, acts_without_slashes, ends_authority, rendered};
use super::regex;

const HARMLESS_ENTITIES: [&str; 7] = ["&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#39;", "&nbsp;"];
/// How far a call's first argument is read, to tell it from a link's target.
const MAX_ARGUMENT: usize = 100;

static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| regex("<[A-Za-z][^>]*="));
/// An attribute that can hold an address or a script. Without one, `i<n; i=i+1` is no link.
static LINKING_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    let names = "href|src[a-z]*|action|background|cite|code[a-z]*|content|data|ping|poster|style|to|values|on[a-z]+";
    regex(&format!(r#"(?i-u)[\s/"':](?:form|image)?(?:{names})\s*="#))
});

impl AllowedHosts {
    /// Breaks every link, every entity, and every tag that could act. Hidden characters must be spelled out already.
    pub(super) fn defang(&self, text: &str) -> String {
        let text = ENTITY.replace_all(text, |found: &Captures| match found.get_match().as_str() {
            harmless if HARMLESS_ENTITIES.contains(&harmless) => harmless.to_owned(),
            entity => entity.replace('&', "[&]"),
        });
        break_tags(&self.defang_targets(&text))
    }

    /// Whether `text` holds a link to another host, as it stands or as a renderer would show it.
    pub(super) fn has_other_link(&self, text: &str, file_names_count: bool) -> bool {
        let is_link = |name| match name {
            Dotted::Text => false,
            Dotted::FileName => file_names_count,
            Dotted::TwoPartName | Dotted::Code | Dotted::Link => true,
        };
        let holds_link = |text: &str| {
            (ATTRIBUTE.is_match(text) && LINKING_ATTRIBUTE.is_match(text))
                || DOTTED.find_iter(text).any(|name| is_link(self.classify(text, name)))
                || self.defang_targets(text) != text
        };
        let shown = rendered(text).replace("\\.", ".");
        holds_link(text) || (shown != text && holds_link(&shown))
    }

    fn defang_targets(&self, text: &str) -> String {
        let text = defang_authorities(&self.defang_schemes(text));
        defang_markdown(&DOTTED.replace_all(&text, |found: &Captures| match self.classify(&text, found.get_match()) {
            Dotted::Link | Dotted::Code => found.get_match().as_str().replace('.', "[.]"),
            Dotted::Text | Dotted::FileName | Dotted::TwoPartName => found.get_match().as_str().to_owned(),
        }))
    }

    /// `https://` becomes `hxxps://`, and any other scheme's colon `[:]`.
    fn defang_schemes(&self, text: &str) -> String {
        let (mut out, mut rest) = (String::with_capacity(text.len()), text);
        while let Some((before, after)) = rest.split_once(':') {
            let lead = before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let word = before.strip_prefix(lead).unwrap_or_default();
            let whole_scheme = !lead.ends_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
            let (word, colon) = match (word.to_ascii_lowercase().as_str(), after.strip_prefix("//")) {
                ("http" | "https", Some(authority)) if whole_scheme && self.allows(authority) => (word, ":"),
                ("http", Some(_)) => ("hxxp", ":"),
                ("https", Some(_)) => ("hxxps", ":"),
                ("hxxp" | "hxxps", Some(_)) => (word, ":"),
                (scheme, None) if !acts_without_slashes(scheme, after) => (word, ":"),
                _ => (word, "[:]"),
            };
            out.extend([lead, word, colon]);
            rest = after;
        }
        out + rest
    }
}

/// Brackets the dots between a defanged scheme and its path, whatever the host.
fn defang_authorities(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut inside = false;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if inside && c == '.' && chars.peek().is_some_and(|next| next.is_alphanumeric()) {
            out.push_str("[.]");
            continue;
        }
        out.push(c);
        if ends_authority(c) {
            let ends_with = |end: &str| {
                let tail = out.len().checked_sub(end.len()).and_then(|start| out.get(start..));
                tail.is_some_and(|tail| tail.eq_ignore_ascii_case(end))
            };
            inside = c == '/' && ["hxxp://", "hxxps://", "[:]//"].into_iter().any(ends_with);
        }
    }
    out
}

/// Puts a backslash into `](target)` and `[label]: target`. By now only an allowed URL still starts with `http`.
fn defang_markdown(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut line_start, mut in_label, mut is_index) = (true, false, false);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let (rest, escaped) = (chars.as_str(), out.ends_with('\\'));
        if c == '[' {
            is_index = out.ends_with(|before: char| before.is_ascii_alphanumeric() || "_])".contains(before));
        }
        out.push(c);
        if c == ']' {
            let inline = rest.strip_prefix('(').is_some_and(|target| {
                !(target.starts_with("http://") || target.starts_with("https://") || is_index && is_argument(target))
            });
            if inline || (in_label && rest.starts_with(':')) {
                out.push('\\');
            }
            in_label &= escaped;
        }
        in_label |= c == '[' && line_start;
        // A definition may stand inside a quotation or a list.
        line_start = c == '\n' || (line_start && (c.is_whitespace() || c.is_ascii_digit() || ">-*+.)".contains(c)));
    }
    out
}

/// Whether what follows `handlers[0](` is plain code, which as a target could name neither a scheme nor a host.
fn is_argument(text: &str) -> bool {
    let is_plain = |c: &char| c.is_alphanumeric() || "_.+-*\"'".contains(*c);
    match text.chars().take(MAX_ARGUMENT).enumerate().find(|(_, c)| !is_plain(c)) {
        Some((0, c)) => ")[{".contains(c),
        Some((_, c)) => "()[,= ".contains(c),
        None => false,
    }
}
