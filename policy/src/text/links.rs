//! Finding each link that a terminal or a file's viewer would follow, and where it ends.
//!
//! A link is taken to run as far as any of them would take it, so that nothing can ride behind a verbatim one:
//! `https://a.example/x)SECRET` is one link.

use std::ops::Range;

use super::html;
use super::markdown::{self, Markdown};
use super::names::{AllowedHosts, DOTTED, Dotted, acts_without_slashes, rendered};

/// What may follow a link in prose without being part of it, and how much of that.
const PUNCTUATION: &str = ".,;:!?*_~/\"'`)]}>|…。、，；：！？）」』”’»";
const MAX_PUNCTUATION: usize = 6;

pub(super) struct Link<'a> {
    pub address: &'a str,
    pub range: Range<usize>,
    /// Whether it loads with no click, as an image does.
    pub loads: bool,
    pub markup: Markup,
}

/// What makes an address a link.
pub(super) enum Markup {
    /// Its own form.
    None,
    /// The `]` at this place, and the label that it defines.
    Markdown(usize, Option<String>),
    /// The tag at this place.
    Tag(usize),
}

impl<'a> Link<'a> {
    /// The address, and then what is left as each mark of punctuation is taken off its end.
    pub fn readings(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        readings(self.address)
    }
}

pub(super) fn readings(address: &str) -> impl Iterator<Item = &str> {
    let shorter = std::iter::successors(Some(address), |longer| longer.strip_suffix(|c| PUNCTUATION.contains(c)));
    shorter.take(MAX_PUNCTUATION + 1)
}

impl AllowedHosts {
    /// The links to other hosts. They may overlap, since a link in markup is also found by its own form.
    pub(super) fn other_links<'a>(&self, text: &'a str) -> Vec<Link<'a>> {
        let (mut links, mut stops) = (Vec::new(), Vec::new());
        let has_sign = text.bytes().any(|byte| matches!(byte, b'.' | b':' | b'&' | b']' | b'<'));
        if !has_sign || is_plain_mail_address(text) {
            return links;
        }
        let mut add = |range: Range<usize>, loads, markup| {
            links.push(Link { address: text.get(range.clone()).unwrap_or_default(), range, loads, markup });
        };
        let Markdown { targets, .. } = markdown::read(text);
        for target in targets {
            if target.is_closed {
                stops.extend([target.bracket, target.address.end]);
            }
            if text.get(target.address.clone()).is_some_and(|address| self.leads_away(address)) {
                add(target.address, target.loads, Markup::Markdown(target.bracket, target.label));
            }
        }
        for tag in html::tags(text) {
            for value in tag.values {
                if tag.is_closed {
                    stops.push(value.range.end);
                }
                let address = text.get(value.range.clone()).unwrap_or_default();
                let holds_address = value.is_address && self.leads_away(address);
                // A style or a list of sources has its addresses further in.
                if holds_address || (address.contains("//") && !self.is_allowed_url(address)) {
                    add(value.range, tag.loads, Markup::Tag(tag.at));
                }
            }
        }
        stops.sort_unstable();
        for word in words(text, &stops) {
            if let Some(start) = text.get(word.clone()).and_then(|word| self.start_of_link(word)) {
                let before = text.get(..word.start + start).unwrap_or_default().trim_end_matches(['"', '\'', ' ']);
                let is_in_style = before.ends_with("url(") || before.ends_with("@import");
                add(word.start + start..word.end, is_in_style, Markup::None);
            }
        }
        links
    }

    /// Whether the target of a link could name a scheme or a host that is not allowed. `notes/a.md` cannot.
    fn leads_away(&self, address: &str) -> bool {
        if self.is_allowed_url(address) {
            return false;
        }
        // A browser drops these wherever they stand.
        let mut chars = address.chars().filter(|c| !c.is_control() && *c != ' ').peekable();
        let mut scheme = String::new();
        while let Some(c) = chars.next_if(|c| c.is_ascii_alphanumeric() || "+-.".contains(*c)) {
            scheme.push(c.to_ascii_lowercase());
        }
        match (chars.next(), chars.next()) {
            // `std::move` is code.
            (Some(':'), Some(':')) => acts_without_slashes(&scheme, "/"),
            (Some(':'), Some(_)) => !scheme.is_empty(),
            (Some('/'), Some('/' | '\\' | '&')) => scheme.is_empty(),
            // An escape or an entity could spell either.
            (Some('\\'), Some(_)) => true,
            (Some('&'), Some(next)) => next == '#' || address.contains(';'),
            _ => false,
        }
    }

    fn is_allowed_url(&self, address: &str) -> bool {
        address.strip_prefix("https://").or(address.strip_prefix("http://")).is_some_and(|rest| self.allows(rest))
    }

    /// Where the first link in a word starts.
    fn start_of_link(&self, word: &str) -> Option<usize> {
        let start = self.start_as_written(word);
        let lead = word.get(..start.unwrap_or(word.len()))?;
        if lead.is_ascii() && !lead.contains('&') {
            return start;
        }
        // An entity or an invisible character may hide the link, or a longer name that it is the end of.
        let is_disguised = rendered(lead) != lead && self.start_as_written(&rendered(word)).is_some();
        if is_disguised { Some(0) } else { start }
    }

    fn start_as_written(&self, word: &str) -> Option<usize> {
        let scheme = word.match_indices(':').find_map(|(colon, _)| {
            let (before, after) = (word.get(..colon)?, word.get(colon + 1..)?);
            let name = before.get(before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..)?;
            let start = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c)).len();
            let is_link = match (name.to_ascii_lowercase().as_str(), after.strip_prefix("//")) {
                ("hxxp" | "hxxps", _) => false,
                (_, Some(rest)) => start < colon && !rest.is_empty() && !self.is_allowed_url(word.get(start..)?),
                (name, None) => acts_without_slashes(name, after),
            };
            // Letters that run into a web address, as in `See...https://`, are no part of it.
            is_link.then(|| if name.starts_with("http") { colon - name.len() } else { start })
        });
        // Most words with a dot are numbers, or end a sentence.
        let may_name_host =
            |(dot, _): (usize, &str)| word.get(dot + 1..).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        if scheme == Some(0)
            || !(word.match_indices('.').any(may_name_host) || word.contains('.') && word.contains('/'))
        {
            return scheme;
        }
        if is_plain_mail_address(word) {
            return scheme;
        }
        let host = DOTTED.find_iter(word).find(|name| matches!(self.classify(word, *name), Dotted::Link));
        // What stands between `//` and the host is sent too.
        let host = host.map(|host| word.get(..host.start()).and_then(|lead| lead.find("//")).unwrap_or(host.start()));
        scheme.into_iter().chain(host).min()
    }
}

/// Whether a word is a mail address with no dot before its `@`, which `classify` would find to be text. Results are full
/// of them, and this costs a tenth of that.
fn is_plain_mail_address(word: &str) -> bool {
    let is_plain =
        |part: &[u8]| !part.is_empty() && part.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    let Some((local, domain)) = word.split_once('@') else { return false };
    is_plain(local.as_bytes()) && !local.ends_with('-') && domain.as_bytes().split(|byte| *byte == b'.').all(is_plain)
}

/// The words that could hold a link. A word ends at white space, at a `<` and at each of `stops`, which are sorted.
fn words(text: &str, stops: &[usize]) -> Vec<Range<usize>> {
    let mut stops = stops.iter().copied().peekable();
    let (mut words, mut start, mut has_sign) = (Vec::new(), 0, false);
    for (at, byte) in text.bytes().chain([b' ']).enumerate() {
        let mut ends = byte.is_ascii_whitespace() || byte == b'<';
        while stops.next_if(|stop| *stop <= at).is_some() {
            ends = true;
        }
        if ends {
            if has_sign {
                words.push(start..at);
            }
            // A stop is a bracket, a quote or a space, so it is one byte too.
            (start, has_sign) = (at + 1, false);
        } else {
            has_sign |= matches!(byte, b'.' | b':' | b'&');
        }
    }
    words
}
