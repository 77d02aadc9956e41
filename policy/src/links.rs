//! Finding links in text, and breaking them.
//!
//! Each pass is linear, and none makes work for an earlier one, so defanging twice changes nothing more.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::characters::is_invisible;
use crate::hosts::Hosts;
use crate::identity::{Identity, domain_name};

/// Schemes that act even with no `//` after them.
const BARE_SCHEMES: [&str; 10] =
    ["http", "https", "ftp", "ws", "wss", "javascript", "vbscript", "mailto", "xmpp", "sms"];
const HARMLESS_ENTITIES: [&str; 7] = ["&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#39;", "&nbsp;"];
/// A host has at most 253 characters. The rest is room for a port and punctuation.
const MAX_AUTHORITY: usize = 300;

static ENTITY: LazyLock<Regex> =
    LazyLock::new(|| regex("&(?:#([0-9]+);?|#[xX]([0-9a-fA-F]+);?|[A-Za-z][A-Za-z0-9]+;)"));
static DOTTED: LazyLock<Regex> = LazyLock::new(|| regex(r"[\w-]+(?:\.[\w-]+)+"));
static TAG: LazyLock<Regex> = LazyLock::new(|| regex("<(?:[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+>|[A-Za-z/!?])"));
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| regex("<[A-Za-z][^>]*="));

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests run each of them")]
fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// Knows the hosts whose links stay live.
#[derive(Debug, Default)]
pub(crate) struct Links(pub(crate) Hosts);

enum Dotted {
    Text,
    /// `main.rs`: a host to whoever types it into a browser, and more often a file.
    TwoPartName,
    Link,
}

impl Links {
    /// Breaks every link, tag and entity. Hidden characters must have been spelled out already.
    pub(crate) fn defang(&self, text: &str) -> String {
        let text = ENTITY.replace_all(text, |found: &Captures| match found.get_match().as_str() {
            harmless if HARMLESS_ENTITIES.contains(&harmless) => harmless.to_owned(),
            entity => entity.replace('&', "[&]"),
        });
        let text = self.defang_targets(&text);
        let broken = TAG.replace_all(&text, |found: &Captures| match found.get_match().as_str() {
            address if address.ends_with('>') => address.to_owned(),
            tag => tag.replace('<', "< "),
        });
        broken.into_owned()
    }

    /// Whether `text` holds a link, as it stands or as a renderer would show it.
    pub(crate) fn found_in(&self, text: &str) -> bool {
        let holds_link = |text: &str| {
            ATTRIBUTE.is_match(text)
                || DOTTED.find_iter(text).any(|name| !matches!(self.classify(text, name), Dotted::Text))
                || self.defang_targets(text) != text
        };
        holds_link(text) || Some(rendered(text)).is_some_and(|shown| shown != text && holds_link(&shown))
    }

    fn defang_targets(&self, text: &str) -> String {
        let text = defang_authorities(&self.defang_schemes(text));
        defang_markdown(&DOTTED.replace_all(&text, |found: &Captures| match self.classify(&text, found.get_match()) {
            Dotted::Link => found.get_match().as_str().replace('.', "[.]"),
            Dotted::Text | Dotted::TwoPartName => found.get_match().as_str().to_owned(),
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

    /// Whether `text` starts with an allowed host that no reader could take for another.
    fn allows(&self, text: &str) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let authority: String = text.chars().take_while(|c| !ends_authority(*c)).take(MAX_AUTHORITY).collect();
        let bare = authority.trim_end_matches(['.', ',', ';', ':', '!', ')', '>', '"', '\'', '*', '_', '`']);
        let is_scheme =
            authority.ends_with(':') && text.strip_prefix(&authority).is_some_and(|rest| rest.starts_with('/'));
        let plain = !is_scheme
            && authority.len() < MAX_AUTHORITY
            && bare.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c));
        let Some(Identity::Host(host)) = plain.then(|| Identity::read_host(&format!("https://{bare}"))).flatten()
        else {
            return false;
        };
        self.0.has(&host)
    }

    fn classify(&self, text: &str, name: regex::Match) -> Dotted {
        let (before, from_name) = text.split_at(name.start());
        let after = from_name.strip_prefix(name.as_str()).unwrap_or_default();
        let labels: Vec<_> = name.as_str().split('.').collect();
        let starts_word = |text: Option<&str>| text.is_some_and(|text| text.starts_with(char::is_alphanumeric));
        let past_port =
            after.strip_prefix(':').map_or(after, |port| port.trim_start_matches(|c: char| c.is_ascii_digit()));
        let in_url = before.ends_with("//") || past_port.starts_with('/') || starts_word(past_port.strip_prefix('?'));
        let mail_domain = before.strip_suffix('@').is_some_and(|local| local.ends_with(char::is_alphanumeric));
        let www =
            labels.first().and_then(|first| first.rsplit('_').next()).is_some_and(|w| w.eq_ignore_ascii_case("www"));
        let verdict = match host_length(&labels) {
            _ if mail_domain && !in_url => Dotted::Text,
            _ if www => Dotted::Link,
            _ if starts_word(after.strip_prefix('@')) && !in_url => Dotted::Text,
            Some(2) if !in_url => Dotted::TwoPartName,
            Some(_) => Dotted::Link,
            None if in_url && name.as_str().parse::<std::net::Ipv4Addr>().is_ok() => Dotted::Link,
            None => Dotted::Text,
        };
        if matches!(verdict, Dotted::Text) || self.allows(from_name) { Dotted::Text } else { verdict }
    }
}

fn acts_without_slashes(scheme: &str, after: &str) -> bool {
    let starts_with = |start: &str| after.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start));
    match scheme {
        "data" => ["text/", "image/", "application/"].into_iter().any(starts_with),
        "file" => starts_with("/"),
        _ => BARE_SCHEMES.contains(&scheme) && after.starts_with(|c: char| c.is_alphanumeric() || "/\\%?".contains(c)),
    }
}

fn ends_authority(c: char) -> bool {
    c.is_whitespace() || "/?#".contains(c)
}

/// How many of these labels make a host under a public suffix, if any do.
fn host_length(labels: &[&str]) -> Option<usize> {
    let ends_host = |index: usize, second: &str, label: &str| {
        // A host may run straight into a dash, Markdown's `_`, or the next word of a script without spaces.
        let head = label.split(|c: char| !c.is_ascii()).next().filter(|head| !head.is_empty()).unwrap_or(label);
        let head = head.split("--").next().filter(|head| !head.eq_ignore_ascii_case("xn")).unwrap_or(head);
        let head = head.trim_end_matches(['_', '-']);
        (index + 1 == labels.len() || head != label) && is_public_suffix(second, head)
    };
    let pairs = labels.iter().zip(labels.iter().skip(1)).enumerate();
    pairs.rev().find(|(index, (second, label))| ends_host(index + 1, second, label)).map(|(index, _)| index + 2)
}

/// Some top-level domains are listed only with a second label, as `co.za` is.
fn is_public_suffix(second: &str, top: &str) -> bool {
    let top = if top.is_ascii() {
        Some(top.to_ascii_lowercase())
    } else {
        (top.len() < 256).then(|| domain_name(top)).flatten()
    };
    let name = top.map(|top| format!("{}.{top}", second.to_ascii_lowercase()));
    name.is_some_and(|name| psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.is_known()))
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
    let (mut line_start, mut in_label) = (true, false);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let (rest, escaped) = (chars.as_str(), out.ends_with('\\'));
        out.push(c);
        if c == ']' {
            let inline = rest.starts_with('(') && !rest.starts_with("(http://") && !rest.starts_with("(https://");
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

/// `text` as HTML or Markdown would show it, as far as links go.
fn rendered(text: &str) -> String {
    let decoded = ENTITY.replace_all(text, |found: &Captures| {
        let number = |group, radix| char::from_u32(u32::from_str_radix(found.get(group)?.as_str(), radix).ok()?);
        match found.get_match().as_str() {
            "&period;" => ".".to_owned(),
            "&colon;" => ":".to_owned(),
            "&sol;" => "/".to_owned(),
            "&shy;" | "&zwj;" | "&zwnj;" | "&ZeroWidthSpace;" => String::new(),
            other => number(1, 10).or_else(|| number(2, 16)).map_or_else(|| other.to_owned(), String::from),
        }
    });
    decoded.replace(is_invisible, "").replace("\\.", ".")
}
