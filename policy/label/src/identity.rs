//! Who someone is, and the one parser that reads it from text.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::{Host, ParseError, Url};

use crate::is_invisible;

/// The longest name or mailbox, in bytes.
const MAX_LENGTH: usize = 512;

/// A party in canonical form. The kinds never compare equal, so data cannot spell a pattern or a tool.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Identity {
    /// Everyone with an address at this domain. Only the operator can write one. Sorts first.
    Domain(Arc<str>),
    /// A mail address.
    Mail(Arc<str>),
    /// A web host.
    Host(Arc<str>),
    /// A login, a channel or an account number, on no server. As a party it is a group, or else nobody.
    Name(Arc<str>),
    /// A name, a line break, and the server that it is on. See [`Identity::on`].
    Account(Arc<str>),
    /// A web page: its host, a slash, and a digest of its address.
    Page(Arc<str>),
    /// Whoever wrote what this tool returned.
    Tool(Arc<str>),
    /// Someone untrusted who has no name.
    Unknown,
}

impl Identity {
    /// Reads a list of mailboxes, or else one name. `None` for whatever two programs could read differently.
    pub fn read(text: &str) -> Option<Vec<Self>> {
        if text.chars().any(|c| c.is_control() || is_invisible(c)) {
            return None;
        }
        if !text.strip_prefix('@').unwrap_or(text).contains('@') {
            let plain = !text.is_empty() && text.len() <= MAX_LENGTH && text.trim() == text;
            // Some programs fold the wide and small at signs into `@`.
            let plain = plain && !text.contains(['<', '>', '\u{ff20}', '\u{fe6b}']);
            return plain.then(|| vec![Self::Name(text.into())]);
        }
        let mut quoted = false;
        text.split(|c| {
            quoted ^= c == '"';
            !quoted && matches!(c, ',' | ';')
        })
        .map(|part| mailbox(part.trim_matches(' ')))
        .collect()
    }

    /// Reads the host of a web address, with or without its scheme.
    pub fn read_host(text: &str) -> Option<Self> {
        // A browser reads `https://a.example\@b.example` as a.example, and other clients as b.example.
        let end = text.find(['?', '#']).unwrap_or(text.len());
        if text.chars().any(char::is_control) || text.get(..end)?.contains('\\') {
            return None;
        }
        let url = match Url::parse(text) {
            Err(ParseError::RelativeUrlWithoutBase) if text.starts_with(char::is_alphanumeric) => {
                Url::parse(&format!("https://{text}")).ok()?
            }
            other => other.ok()?,
        };
        let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https" | "ws" | "wss" | "ftp"))?;
        Some(Self::Host(host.strip_suffix('.').unwrap_or(host).into()))
    }

    /// Reads a web address as the one page that it leads to. The address may be a secret, so only its digest is kept.
    pub fn read_page(text: &str) -> Option<Self> {
        let digest = hex::encode(Sha256::digest(serde_json::Value::from(text).to_string()));
        Some(Self::Page(format!("{}/{digest}", Self::read_host(text)?).into()))
    }

    /// Reads a repository's owner and name as one name, so that `acme/app` is neither `acme` nor `app/acme`.
    pub fn read_repository(owner: &str, name: &str) -> Option<Self> {
        let is_plain =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let whole = format!("{owner}/{name}").to_ascii_lowercase();
        (is_plain(owner) && is_plain(name) && whole.len() <= MAX_LENGTH).then(|| Self::Name(whole.into()))
    }

    /// Ties a name to its server, since `support` in a chat is not `support` on a forge. Other kinds need no server.
    pub fn on(self, server: &str) -> Self {
        match self {
            Self::Name(name) => Self::Account(format!("{name}\n{server}").into()),
            other => other,
        }
    }

    /// The name and the server of an account.
    pub fn account(&self) -> Option<(&str, &str)> {
        if let Self::Account(text) = self { text.split_once('\n') } else { None }
    }

    /// The host of a page.
    pub fn host_of_page(&self) -> Option<Self> {
        if let Self::Page(text) = self { Some(Self::Host(text.split_once('/')?.0.into())) } else { None }
    }

    /// Reads one identity that the operator wrote: also `*@domain`, and `https://host`.
    pub fn written(text: &str) -> Option<Self> {
        if let Some(domain) = text.strip_prefix("*@") {
            return domain_name(domain).map(|domain| Self::Domain(domain.into()));
        }
        if text.contains('*') {
            return None;
        }
        if text.contains("://") {
            return Self::read_host(text);
        }
        <[Self; 1]>::try_from(Self::read(text)?).ok().map(|[one]| one)
    }

    /// Its kind and the start of its text, as numbers. Where two of these differ, they sort as the identities do.
    pub(crate) fn prefix(&self) -> (u64, u64) {
        let (kind, text) = self.parts();
        let mut bytes = std::iter::once(kind).chain(text.bytes()).chain(std::iter::repeat(0));
        let mut word = || bytes.by_ref().take(8).fold(0, |word, byte| word << 8 | u64::from(byte));
        (word(), word())
    }

    /// Whether one is a clone of the other.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        let ((kind, text), (other_kind, other_text)) = (self.parts(), other.parts());
        kind == other_kind && std::ptr::eq(text, other_text)
    }

    #[inline]
    fn parts(&self) -> (u8, &str) {
        match self {
            Self::Domain(text) => (0, text),
            Self::Mail(text) => (1, text),
            Self::Host(text) => (2, text),
            Self::Name(text) => (3, text),
            Self::Account(text) => (4, text),
            Self::Page(text) => (5, text),
            Self::Tool(text) => (6, text),
            Self::Unknown => (7, ""),
        }
    }

    /// The mail domain, if there is one.
    pub fn domain(&self) -> Option<&str> {
        match self {
            Self::Domain(domain) => Some(domain),
            Self::Mail(address) => address.rsplit_once('@').map(|(_, domain)| domain),
            _ => None,
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Domain(domain) => write!(f, "*@{domain}"),
            Self::Mail(text) | Self::Host(text) | Self::Name(text) => f.write_str(text),
            Self::Account(text) => f.write_str(text.split_once('\n').map_or(text, |(name, _)| name)),
            Self::Page(text) => write!(f, "a page of {}", text.split_once('/').map_or(&**text, |(host, _)| host)),
            Self::Tool(tool) => write!(f, "tool:{tool}"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

/// `bob@corp.example` or `Bob <bob@corp.example>`.
fn mailbox(text: &str) -> Option<Identity> {
    // Some mailers decode `=?…?=` before they look for addresses.
    if text.len() > MAX_LENGTH || text.contains("=?") {
        return None;
    }
    let Some(named) = text.strip_suffix('>') else { return address(text) };
    let (name, inner) = named.rsplit_once('<')?;
    let (name, found) = (name.trim_matches(' '), address(inner)?);
    let (name, special): (_, &[char]) = match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        Some(quoted) => (quoted, &['@', '"', '\\', '<', '>']),
        None => (name, &['@', '"', '\\', '<', '>', ':', '(', ')', '[', ']']),
    };
    (!name.contains(special) || address(name).as_ref() == Some(&found)).then_some(found)
}

fn address(text: &str) -> Option<Identity> {
    let (local, domain) = text.split_once('@')?;
    // `%` and `!` are left out: a relay may read them as a route to another domain.
    let plain = |c: char| c.is_alphanumeric() || "#$&'*+-/=?^_`{|}~.".contains(c);
    if local.is_empty() || !local.chars().all(plain) {
        return None;
    }
    Some(Identity::Mail([&local.to_ascii_lowercase(), "@", &domain_name(domain)?].concat().into()))
}

/// A domain as a browser reads it: in lower case and Punycode, with no final dot.
pub fn domain_name(text: &str) -> Option<String> {
    // Most are in that form already. One that ends in a number could be an IP address.
    let is_plain = |label: &str| {
        !label.is_empty()
            && !label.starts_with("xn--")
            && label.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    if text.ends_with(|c: char| c.is_ascii_lowercase()) && !text.contains("0x") && text.split('.').all(is_plain) {
        return Some(text.to_owned());
    }
    parse_domain(text)
}

fn parse_domain(text: &str) -> Option<String> {
    let Host::Domain(domain) = Host::parse(text).ok().filter(|_| !text.contains('%'))? else { return None };
    let domain = domain.strip_suffix('.').unwrap_or(&domain);
    let plain = |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    domain.split('.').all(plain).then(|| domain.to_owned())
}

#[cfg(test)]
mod tests;
