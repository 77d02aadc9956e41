//! HTML tags in text: which of them load something by themselves, and which can do nothing at all.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::regex;

/// Elements that hide or run their content even with no attribute.
const HIDING: &str = "audio canvas datalist details dialog frameset iframe math meter noembed noframes noscript \
                      plaintext progress rp script select style svg template textarea title video xmp";
/// Attributes that load on any element.
const LOADING: &str = "background imagesrcset poster src srcdoc srcset";
/// Attributes that hold an address, and the elements that load it by themselves.
const LINKING: &str = "action content data formaction href ping xlink:href";
const LOADING_THEIR_LINK: &str = "base embed feimage image link meta object script use";
/// The starts of the handlers that wait for the user.
const USER_EVENTS: [&str; 6] = ["onchange", "onclick", "oninput", "onkey", "onpress", "onsubmit"];

/// A mail address, or a tag with no attribute, which is also how `Vec<String>` and `Map<K, Vec<V>>` read.
static BARE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let more_types = r"(?:[,<\[?]| \|)[\w ,:<&'\[\]()+?|*]{0,100}";
    let tag = format!(r"/?(?:(?:dyn|impl) )?(\w+)(?:::\w+)*(?:{more_types}| \+[\w +']{{0,100}})?");
    regex(&format!(r"(?-u)^<(?:[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+|{tag})>"))
});

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed.eq_ignore_ascii_case(name))
}

/// Puts a space after each `<` that starts markup which could load, link or hide anything.
pub(super) fn break_tags(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, tag)) = rest.find('<').map(|at| rest.split_at(at)) {
        rest = tag.get(1..).unwrap_or_default();
        let is_markup = rest.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c));
        out.extend([before, if is_markup && !is_harmless(tag) { "< " } else { "<" }]);
    }
    out + rest
}

fn is_harmless(tag: &str) -> bool {
    let Some(found) = BARE_TAG.captures(tag) else { return false };
    let hides = found.get(1).is_some_and(|name| is_among(HIDING, name.as_str()));
    !hides
        && !found
            .get_match()
            .as_str()
            .split(' ')
            .skip(1)
            .any(|word| is_among("hidden popover", word.trim_end_matches('>')))
}

/// An opening tag.
pub(super) struct Tag {
    /// Where its `<` is.
    pub at: usize,
    /// Whether it loads or runs something with no click.
    pub loads: bool,
    /// Whether it ends in a `>` before another tag starts.
    pub is_closed: bool,
    pub values: Vec<AttributeValue>,
}

pub(super) struct AttributeValue {
    pub range: Range<usize>,
    /// Whether its attribute takes an address.
    pub is_address: bool,
}

/// The tags that have attributes, and scripts and styles.
pub(super) fn tags(text: &str) -> Vec<Tag> {
    let starts_tag = |at: &usize| text.as_bytes().get(at + 1).is_some_and(u8::is_ascii_alphabetic);
    let mut starts = text.match_indices('<').map(|(at, _)| at).filter(starts_tag).peekable();
    let mut tags = Vec::new();
    // Each tag is read only up to the next, since one that stands in code or in a comment hides nothing after it.
    while let Some(at) = starts.next() {
        let end = starts.peek().copied().unwrap_or(text.len());
        tags.extend(read_tag(text.get(..end).unwrap_or_default(), at));
    }
    tags
}

/// Reads the tag at `at` as a browser does.
fn read_tag(text: &str, at: usize) -> Option<Tag> {
    let is_gap = |c: char| c.is_ascii_whitespace() || c == '/';
    let (element, mut rest) = split_before(text.get(at + 1..)?, |c| is_gap(c) || c == '>');
    if !element.chars().all(|c| c.is_ascii_alphanumeric() || "-:".contains(c)) {
        return None;
    }
    let has_attributes = rest.starts_with(is_gap);
    let mut tag = Tag { at, loads: is_among("script style", element), is_closed: false, values: Vec::new() };
    loop {
        rest = rest.trim_start_matches(is_gap);
        if rest.is_empty() || rest.starts_with('>') {
            tag.is_closed = !rest.is_empty();
            break;
        }
        let (name, after) = split_before(rest, |c| is_gap(c) || c == '>' || c == '=');
        let Some(value) = after.trim_ascii_start().strip_prefix('=').map(str::trim_ascii_start) else {
            rest = after;
            continue;
        };
        let quote = value.chars().next().filter(|c| "\"'".contains(*c));
        let value = if quote.is_some() { value.get(1..)? } else { value };
        let start = text.len() - value.len();
        let (value, after) = split_before(value, |c| quote.map_or(c.is_ascii_whitespace() || c == '>', |it| c == it));
        rest = if quote.is_some() { after.get(1..).unwrap_or_default() } else { after };
        // A value that runs into the next tag hides the remaining attributes: `<img alt="<b" src=…>`.
        tag.loads |= loads(element, name, value) || (quote.is_some() && after.is_empty());
        let is_address = is_among(LOADING, name) || is_among(LINKING, name);
        tag.values.push(AttributeValue { range: start..start + value.len(), is_address });
    }
    // So does a `<` among the names: `<link <b href=…>`.
    tag.loads |= has_attributes && !tag.is_closed && is_among(LOADING_THEIR_LINK, element);
    (tag.loads || !tag.values.is_empty()).then_some(tag)
}

fn loads(element: &str, attribute: &str, value: &str) -> bool {
    let attribute = attribute.to_ascii_lowercase();
    let is_handler = attribute.starts_with("on") && !USER_EVENTS.iter().any(|start| attribute.starts_with(start));
    is_handler
        || is_among(LOADING, &attribute)
        || (is_among(LINKING, &attribute) && is_among(LOADING_THEIR_LINK, element))
        || (attribute == "style" && value.contains(['(', '&', '\\']))
}

fn split_before(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(ends).unwrap_or(text.len()))
}
