//! A pattern, once it has been read.

use std::sync::Arc;

use regex_syntax::hir::{self, HirKind};

pub(super) struct Tree {
    pub root: Node,
    /// With those that the pattern sets at its start.
    pub flags: i64,
    pub groups: Arc<Groups>,
}

#[derive(Default)]
pub(super) struct Groups {
    /// The number of each, in the order of their closing brackets.
    pub closed: Vec<usize>,
    pub names: Vec<(String, usize)>,
}

pub(super) enum Node {
    /// One character, of a class in the syntax of the `regex` crate.
    Class(String),
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    Capture(usize, Box<Node>),
    Repeat(Count, Box<Node>),
    Assert(Assertion),
    /// What has matched once and is not tried in another way.
    Inner(Scope, Box<Node>),
    /// The text of a group again, under the flags in force.
    Reference(usize, i64),
    /// One of two, by whether a group has matched.
    Conditional(usize, Box<[Node; 2]>),
}

#[derive(Clone, Copy)]
pub(super) struct Count {
    pub least: usize,
    /// `usize::MAX` if there is no end.
    pub most: usize,
    pub is_lazy: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Scope {
    Atomic,
    /// A lookahead, or a lookbehind of this many characters.
    Look {
        behind: usize,
        is_negated: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Assertion {
    Start,
    End,
    /// `$`, which also holds before a final newline.
    LastLineEnd,
    LineStart,
    LineEnd,
    Boundary {
        is_ascii: bool,
        is_negated: bool,
    },
}

impl Node {
    /// The fewest and the most characters that it takes. `of_group` says so for a reference.
    pub fn width(&self, of_group: &impl Fn(usize) -> (usize, usize)) -> (usize, usize) {
        let either = |nodes: &[Self]| {
            nodes
                .iter()
                .map(|node| node.width(of_group))
                .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
                .unwrap_or_default()
        };
        match self {
            Self::Class(_) => (1, 1),
            Self::Assert(_) | Self::Inner(Scope::Look { .. }, _) => (0, 0),
            Self::Sequence(nodes) => (nodes.iter().map(|node| node.width(of_group)))
                .fold((0, 0), |a, b| (a.0.saturating_add(b.0), a.1.saturating_add(b.1))),
            Self::Alternatives(nodes) => either(nodes),
            Self::Conditional(_, arms) => either(&**arms),
            Self::Capture(_, node) | Self::Inner(Scope::Atomic, node) => node.width(of_group),
            Self::Repeat(count, node) => {
                let (least, most) = node.width(of_group);
                (least.saturating_mul(count.least), most.saturating_mul(count.most))
            }
            Self::Reference(group, _) => of_group(*group),
        }
    }
}

/// The characters of a class.
pub(super) struct Members {
    /// A bit for each.
    pub ascii: u128,
    ranges: Vec<(char, char)>,
}

impl Members {
    pub fn of(class: &str) -> Self {
        let ranges: Vec<_> = match regex_syntax::parse(class).map(hir::Hir::into_kind) {
            Ok(HirKind::Class(hir::Class::Unicode(class))) => class.iter().map(|it| (it.start(), it.end())).collect(),
            Ok(HirKind::Literal(one)) => String::from_utf8_lossy(&one.0).chars().map(|c| (c, c)).collect(),
            _ => vec![],
        };
        let ascii = ranges.iter().flat_map(|&(first, last)| first..=last.min('\x7f'));
        Self { ascii: ascii.fold(0, |bits, c| bits | 1 << u32::from(c)), ranges }
    }

    #[inline]
    pub fn contains(&self, c: char) -> bool {
        if c.is_ascii() {
            return self.ascii >> u32::from(c) & 1 == 1;
        }
        self.ranges.get(self.ranges.partition_point(|range| range.1 < c)).is_some_and(|range| range.0 <= c)
    }
}

/// Where a match and then each of its groups lie, in bytes.
pub(super) struct Spans {
    pub whole: std::ops::Range<usize>,
    pub groups: Vec<Option<std::ops::Range<usize>>>,
}
