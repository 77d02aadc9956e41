//! Searching with the `regex` crate, which never backtracks, for the patterns to which it can give CPython's meaning.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::Anchor;
use super::tree::{Assertion, Count, Members, Node, Spans, Tree};

const MAX_PROGRAM_BYTES: usize = 4 << 20;

pub(super) struct Linear {
    regex: Regex,
    facts: Facts,
}

#[derive(Default)]
struct Facts {
    /// The crate's number for each of the pattern's groups, from the first.
    groups: Vec<usize>,
    /// `$` also holds before a final newline. The crate cannot look ahead, so one of these groups takes that newline,
    /// and the search gives it back.
    final_newlines: Vec<usize>,
    /// Whether anything follows a `$`, and would miss the newline that it took.
    goes_on_after_end: bool,
    /// Whether an empty match can win over a longer one in the same place.
    may_prefer_empty: bool,
    has_unicode_boundary: bool,
    /// A bit for each ASCII character that some part of the pattern takes.
    taken: u128,
}

impl Linear {
    pub fn new(tree: &Tree, anchor: Anchor) -> Option<Self> {
        let mut writer = Writer { anchor, out: String::new(), facts: Facts::default() };
        writer.write(&tree.root)?;
        let Writer { out, facts, .. } = writer;
        let source = match anchor {
            Anchor::Nowhere => out,
            Anchor::Start => format!(r"\A{out}"),
            Anchor::Both => format!(r"\A{out}\z"),
        };
        Some(Self { regex: RegexBuilder::new(&source).size_limit(MAX_PROGRAM_BYTES).build().ok()?, facts })
    }

    /// Whether it has CPython's meaning on this text. The crate's `\b` takes combining marks and a few others as part of
    /// a word, and `²` as none.
    pub fn suits(&self, text: &str) -> bool {
        static DISPUTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[\w~~[\p{L}\p{N}_]]").ok());
        let is_disputed = self.facts.has_unicode_boundary && DISPUTED.as_ref().is_none_or(|it| it.is_match(text));
        !(is_disputed || self.facts.goes_on_after_end && text.ends_with('\n'))
    }

    pub fn may_prefer_empty(&self) -> bool {
        self.facts.may_prefer_empty
    }

    /// How many of these bytes a search could read before one that no match can hold.
    pub fn reach(&self, bytes: &[u8]) -> usize {
        bytes.iter().position(|&byte| byte.is_ascii() && self.facts.taken >> byte & 1 == 0).unwrap_or(bytes.len())
    }

    /// The first match from `start`, which is within the text.
    pub fn find(&self, text: &str, start: usize) -> Option<Spans> {
        if self.regex.captures_len() == 1 {
            return Some(Spans { whole: self.regex.find_at(text, start)?.range(), groups: vec![] });
        }
        let captures = self.regex.captures_at(text, start)?;
        let took_newline = self.facts.final_newlines.iter().any(|&group| captures.get(group).is_some());
        let end = text.len() - usize::from(took_newline);
        let span = |group| captures.get(group).map(|found| found.start().min(end)..found.end().min(end));
        Some(Spans { whole: span(0)?, groups: self.facts.groups.iter().map(|&group| span(group)).collect() })
    }
}

struct Writer {
    anchor: Anchor,
    out: String,
    facts: Facts,
}

fn may_be_empty(node: &Node) -> bool {
    node.width(&|_| (0, 0)).0 == 0
}

impl Writer {
    fn next_group(&self) -> usize {
        self.facts.groups.len() + self.facts.final_newlines.len() + 1
    }

    /// Writes a node in the crate's syntax, if it has a form there, and says whether it may end with `$`.
    fn write(&mut self, node: &Node) -> Option<bool> {
        let mut may_end = false;
        match node {
            Node::Class(class) => {
                self.facts.taken |= Members::of(class).ascii;
                self.out += class;
            }
            Node::Sequence(nodes) => {
                for node in nodes {
                    self.facts.goes_on_after_end |= may_end;
                    may_end = self.write(node)?;
                }
            }
            Node::Alternatives(nodes) => {
                self.facts.may_prefer_empty |= nodes.iter().rev().skip(1).any(may_be_empty);
                for (position, node) in nodes.iter().enumerate() {
                    self.out += if position == 0 { "(?:" } else { "|" };
                    may_end |= self.write(node)?;
                }
                self.out.push(')');
            }
            Node::Capture(_, node) => {
                self.facts.groups.push(self.next_group());
                self.out.push('(');
                may_end = self.write(node)?;
                self.out.push(')');
            }
            // The crate drops the groups of what is taken no times, and ends a loop of empty turns elsewhere.
            Node::Repeat(Count { most, .. }, node) if *most == 0 || (*most > 1 && may_be_empty(node)) => return None,
            Node::Repeat(Count { least, most, is_lazy }, node) => {
                may_end = self.write(node)?;
                self.facts.goes_on_after_end |= may_end && *most > 1;
                self.facts.may_prefer_empty |= is_lazy;
                let most = if *most == usize::MAX { String::new() } else { most.to_string() };
                self.out += &format!("{{{least},{most}}}{}", if *is_lazy { "?" } else { "" });
            }
            Node::Assert(assertion) => {
                let text = self.assertion(*assertion)?;
                self.out += text;
                may_end = *assertion == Assertion::LastLineEnd;
            }
            Node::Inner(..) | Node::Reference(..) | Node::Conditional(..) => return None,
        }
        Some(may_end)
    }

    fn assertion(&mut self, assertion: Assertion) -> Option<&'static str> {
        Some(match assertion {
            Assertion::Start => r"\A",
            Assertion::LastLineEnd if self.anchor != Anchor::Both => {
                self.facts.final_newlines.push(self.next_group());
                r"(\n)?\z"
            }
            Assertion::End | Assertion::LastLineEnd => r"\z",
            Assertion::LineStart => "(?m:^)",
            Assertion::LineEnd => "(?m:$)",
            Assertion::Boundary { is_negated: true, .. } => return None,
            Assertion::Boundary { is_ascii: true, .. } => r"(?-u:\b)",
            Assertion::Boundary { .. } => {
                self.facts.has_unicode_boundary = true;
                r"\b"
            }
        })
    }
}
