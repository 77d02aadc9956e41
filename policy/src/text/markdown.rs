//! The targets of Markdown's links and images. Where renderers could disagree, it errs towards an image.

use std::collections::HashSet;
use std::ops::Range;

/// The address in `[text](address)` or `[label]: address`.
pub(super) struct Target {
    /// Where the `]` before it is.
    pub bracket: usize,
    pub address: Range<usize>,
    /// Whether an image loads it.
    pub loads: bool,
    /// Whether every renderer reads `[text](address)` here, so that neither part runs on into the text after it.
    pub is_closed: bool,
    /// The label that it defines, in canonical form.
    pub label: Option<String>,
}

#[derive(Default)]
pub(super) struct Markdown {
    pub targets: Vec<Target>,
    /// The labels by which an image may refer to a definition, in canonical form.
    pub image_labels: HashSet<String>,
}

struct Opener {
    at: usize,
    is_image: bool,
    starts_line: bool,
}

/// The open brackets of one paragraph.
#[derive(Default)]
struct Paragraph {
    openers: Vec<Opener>,
    open_images: usize,
    /// Where the last backtick or `<` is. Code and tags can hide a bracket, as in ``![a`]`](address)``.
    last_doubt: Option<usize>,
    /// Whether that has happened inside an image, which any later `]` may then close.
    may_be_in_image: bool,
}

pub(super) fn read(text: &str) -> Markdown {
    let mut found = Markdown::default();
    if !text.contains(']') {
        return found;
    }
    let mut paragraph = Paragraph::default();
    // A label holds no bracket and addresses do not overlap, so that each byte is read a few times at most.
    let (mut label_start, mut image_end, mut address_end) = (None, None, 0);
    let (mut starts_line, mut is_blank, mut is_escaped, mut previous) = (true, true, false, b'\n');
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' if is_blank => paragraph = Paragraph::default(),
            _ if is_escaped => {}
            b'`' | b'<' => {
                paragraph.last_doubt = Some(at);
                paragraph.may_be_in_image |= paragraph.open_images > 0;
            }
            b'[' => {
                paragraph.open_images += usize::from(previous == b'!');
                paragraph.openers.push(Opener { at, is_image: previous == b'!', starts_line });
                label_start = Some(at);
            }
            b']' => {
                let opener = paragraph.openers.pop();
                let is_image = opener.as_ref().is_some_and(|opener| opener.is_image);
                paragraph.open_images -= usize::from(is_image);
                let loads = is_image || paragraph.may_be_in_image;
                let start = label_start.take();
                let label = || Some(canonical(text.get(start? + 1..at)?));
                if loads || (start.is_some() && start == image_end) {
                    found.image_labels.extend(label());
                }
                if loads {
                    image_end = Some(at + 1);
                }
                let next = text.as_bytes().get(at + 1);
                let defines = next == Some(&b':') && opener.as_ref().is_some_and(|opener| opener.starts_line);
                if next == Some(&b'(') || defines {
                    let address = address_at(text, at + 2, address_end);
                    address_end = address_end.max(address.end);
                    let is_closed = !defines
                        && opener.is_some_and(|opener| paragraph.last_doubt < Some(opener.at))
                        && address.start == at + 2
                        && text.as_bytes().get(address.end) == Some(&b')');
                    let label = if defines { label() } else { None };
                    found.targets.push(Target { bracket: at, address, loads, is_closed, label });
                }
            }
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
        is_blank = byte == b'\n' || (is_blank && byte.is_ascii_whitespace());
        // A definition may stand inside a quotation or a list.
        let is_margin = byte.is_ascii_whitespace() || byte.is_ascii_digit() || b">-*+.)".contains(&byte);
        starts_line = matches!(byte, b'\n' | b'\r') || (starts_line && is_margin);
        previous = byte;
    }
    for target in &mut found.targets {
        target.loads |= target.label.as_ref().is_some_and(|label| found.image_labels.contains(label));
    }
    found
}

/// How much is read of an address that starts inside another. That is enough to tell where it leads.
const MAX_NESTED: usize = 64;

/// The address that starts at `from`, after any space. Another one was read up to `read`.
fn address_at(text: &str, from: usize, read: usize) -> Range<usize> {
    let rest = text.get(from..).unwrap_or_default();
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '>');
    let (rest, is_angled) = rest.strip_prefix('<').map_or((rest, false), |inner| (inner, true));
    let start = text.len() - rest.len();
    let (mut depth, mut is_escaped) = (0_usize, false);
    for (length, c) in rest.char_indices() {
        let ends = match c {
            _ if start < read && length > MAX_NESTED => true,
            '\n' => true,
            _ if is_angled => c == '>' && !is_escaped,
            ')' if !is_escaped && depth == 0 => true,
            _ => c.is_ascii_whitespace(),
        };
        if ends {
            return start..start + length;
        }
        match c {
            '(' if !is_escaped => depth += 1,
            ')' if !is_escaped => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    start..text.len()
}

/// Labels that a renderer takes for the same are equal in this form.
fn canonical(label: &str) -> String {
    label.to_lowercase().to_uppercase().chars().filter(|c| c.is_alphanumeric()).collect()
}
