//! Telling the start of a link from other text: schemes, and dotted names that may be hosts.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::regex;
use crate::text::hosts::Hosts;
use bactrian_label::is_invisible;
use bactrian_label::{Identity, domain_name};

/// Schemes that act even with no `//` after them.
const BARE_SCHEMES: [&str; 10] =
    ["http", "https", "ftp", "ws", "wss", "javascript", "vbscript", "mailto", "xmpp", "sms"];
/// Top-level domains that, after a single name, nearly always end a file's name.
const FILE_ENDINGS: [&str; 4] = ["md", "py", "rs", "sh"];
/// Countries' domains that also end the names of files and fields.
const SHORT_CODE_ENDINGS: [&str; 17] =
    ["am", "as", "at", "cc", "do", "id", "in", "is", "md", "mk", "ml", "pl", "py", "rs", "sh", "so", "tf"];
/// The longer top-level domains that are not ordinary words.
const HOST_ENDINGS: [&str; 14] =
    ["app", "biz", "cloud", "com", "dev", "edu", "gov", "info", "net", "online", "org", "site", "top", "xyz"];
/// A host has at most 253 characters. The rest is room for a port and punctuation.
const MAX_AUTHORITY: usize = 300;

pub(super) static ENTITY: LazyLock<Regex> =
    LazyLock::new(|| regex("&(?:#([0-9]+);?|#[xX]([0-9a-fA-F]+);?|[A-Za-z][A-Za-z0-9]+;)"));
pub(super) static DOTTED: LazyLock<Regex> = LazyLock::new(|| regex(r"[\w-]+(?:\.[\w-]+)+"));

/// The hosts of `allow_links`, whose links stay live.
#[derive(Debug, Default)]
pub(crate) struct AllowedHosts(pub(crate) Hosts);

pub(super) enum Dotted {
    Text,
    /// `main.rs`: a host too, but nearly always a file. It has one dot, and no scheme or path.
    FileName,
    /// `example.com`: a host to whoever types it into a browser, but with no room for data.
    TwoPartName,
    /// `self.user.name` or `app.test.py`: a link in some chat apps, but not on a terminal or in a file.
    Code,
    Link,
}

impl AllowedHosts {
    /// Whether `text` starts with an allowed host that no reader could take for another.
    pub(super) fn allows(&self, text: &str) -> bool {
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

    /// What `name`, a match of [`DOTTED`] in `text`, is.
    pub(super) fn classify(&self, text: &str, name: regex::Match) -> Dotted {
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
        let length = host_length(&labels);
        let ending = length.and_then(|length| labels.get(length - 1)).copied().unwrap_or_default();
        let is_field = matches!(labels.first(), Some(&("self" | "this"))) && !before.ends_with("//");
        let verdict = match length {
            _ if mail_domain && !in_url => Dotted::Text,
            _ if www => Dotted::Link,
            _ if starts_word(after.strip_prefix('@')) && !in_url => Dotted::Text,
            Some(2) if !in_url && FILE_ENDINGS.contains(&ending) => Dotted::FileName,
            Some(2) if !in_url => Dotted::TwoPartName,
            Some(_) if (!in_url || is_field) && is_usual_in_code(ending) => Dotted::Code,
            Some(_) => Dotted::Link,
            None if in_url && name.as_str().parse::<std::net::Ipv4Addr>().is_ok() => Dotted::Link,
            None => Dotted::Text,
        };
        if matches!(verdict, Dotted::Text) || self.allows(from_name) { Dotted::Text } else { verdict }
    }
}

/// Whether a name that ends in this top-level domain is more often code than a host.
fn is_usual_in_code(ending: &str) -> bool {
    if !ending.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return false;
    }
    if ending.len() == 2 { SHORT_CODE_ENDINGS.contains(&ending) } else { !HOST_ENDINGS.contains(&ending) }
}

pub(super) fn acts_without_slashes(scheme: &str, after: &str) -> bool {
    let starts_with = |start: &str| after.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start));
    match scheme {
        "data" => ["text/", "image/", "application/"].into_iter().any(starts_with),
        "file" => starts_with("/"),
        _ => BARE_SCHEMES.contains(&scheme) && after.starts_with(|c: char| c.is_alphanumeric() || "/\\%?".contains(c)),
    }
}

pub(super) fn ends_authority(c: char) -> bool {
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

/// `text` as HTML or Markdown would show it, as far as links go.
pub(super) fn rendered(text: &str) -> String {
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
    decoded.replace(is_invisible, "")
}
