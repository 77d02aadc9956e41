//! A compiled pattern, and its search of one text.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::translate::{PatternShape, translate};
use super::{Anchor, Pattern};
use crate::fault::Fault;
use crate::library::error::unsupported;
use crate::library::unicode::is_letter;

const MAX_PROGRAM_BYTES: usize = 4 << 20;
const CACHED_PROGRAMS: usize = 16;

/// Each search is linear, but that of `a.*x|b` may read to the end of the text before it settles on an early match.
/// For such a pattern, this bounds the bytes that all the searches of one call could read.
const MAX_READ_BYTES: u64 = 4_000_000_000;

thread_local! {
    static CACHE: RefCell<VecDeque<Rc<Program>>> = RefCell::default();
}

pub(super) struct Program {
    key: (Pattern, Anchor, bool),
    regex: Regex,
    pub shape: PatternShape,
}

impl Program {
    /// A program for ASCII text alone is much smaller, and so quicker to build.
    pub fn get(pattern: &Pattern, anchor: Anchor, ascii_text: bool) -> Result<Rc<Self>, Fault> {
        let key = (pattern.clone(), anchor, ascii_text);
        if let Some(program) = CACHE.with_borrow(|cache| cache.iter().find(|program| program.key == key).cloned()) {
            return Ok(program);
        }
        let (source, shape) = translate(pattern, anchor, ascii_text)?;
        let regex = RegexBuilder::new(&source).size_limit(MAX_PROGRAM_BYTES).build();
        let regex = regex.map_err(|_| unsupported("so large a pattern", "write `+` in place of a count in braces"))?;
        let program = Rc::new(Self { key, regex, shape });
        CACHE.with_borrow_mut(|cache| {
            cache.push_front(program.clone());
            cache.truncate(CACHED_PROGRAMS);
        });
        Ok(program)
    }
}

/// Where a match and its groups lie, in bytes.
pub(super) struct Spans {
    pub whole: Range<usize>,
    pub groups: Vec<Option<Range<usize>>>,
}

pub(super) struct Search<'a> {
    program: Rc<Program>,
    text: &'a str,
    /// What the engine reads. Each character is where it is in `text`.
    haystack: Cow<'a, str>,
}

impl<'a> Search<'a> {
    pub fn new(pattern: &Pattern, anchor: Anchor, text: &'a str) -> Result<Self, Fault> {
        let program = Program::get(pattern, anchor, text.is_ascii())?;
        if program.shape.goes_on_after_end && text.ends_with('\n') {
            return Err(unsupported("a pattern that goes on after `$`, on text that ends in a newline", "write `\\Z`"));
        }
        let haystack =
            if program.shape.has_unicode_boundary { with_stand_ins(text, &program.shape)? } else { text.into() };
        Ok(Self { program, text, haystack })
    }

    pub fn shape(&self) -> &PatternShape {
        &self.program.shape
    }

    pub fn slice(&self, span: Range<usize>) -> &'a str {
        self.text.get(span).unwrap_or_default()
    }

    /// The text from `start` up to a match.
    pub fn before(&self, spans: &Spans, start: usize) -> &'a str {
        self.slice(start..spans.whole.start)
    }

    pub fn group(&self, spans: &Spans, number: usize) -> Option<&'a str> {
        let span = number.checked_sub(1).map_or(Some(&spans.whole), |place| spans.groups.get(place)?.as_ref());
        span.map(|span| self.slice(span.clone()))
    }

    /// The first match from `start`, which is within the text.
    pub fn at(&self, start: usize) -> Option<Spans> {
        let PatternShape { true_start, true_end, .. } = *self.shape();
        let behind = true_start.and_then(|_| self.slice(0..start).chars().next_back()).map_or(0, char::len_utf8);
        let captures = self.program.regex.captures_at(&self.haystack, start - behind)?;
        let took_newline = self.shape().final_newlines.iter().any(|&group| captures.get(group).is_some());
        let end = self.text.len() - usize::from(took_newline);
        let span = |group| captures.get(group).map(|found| found.start().min(end)..found.end().min(end));
        let whole = span(true_start.unwrap_or(0))?.start..span(true_end.unwrap_or(0))?.end;
        Some(Spans { whole, groups: self.shape().groups.iter().map(|&group| span(group)).collect() })
    }

    /// The first `most` matches, or all if that is 0. As in CPython, an empty one may touch the one before it.
    pub fn all(&self, most: i64) -> impl Iterator<Item = Result<Spans, Fault>> {
        let (mut start, mut was_empty, mut read) = (0, false, 0);
        let matches = std::iter::from_fn(move || {
            if was_empty {
                start += self.text.get(start..)?.chars().next()?.len_utf8();
                // CPython would now look for a longer match in the same place.
                if self.shape().may_prefer_empty {
                    let what = "finding every match of a pattern that prefers to match nothing";
                    return Some(Err(unsupported(what, "make it match at least one character")));
                }
            }
            read += (self.text.len() - start) as u64;
            if read > MAX_READ_BYTES && self.shape().may_read_again {
                return Some(Err(unsupported("so many matches in so long a text", "search it line by line")));
            }
            let spans = self.at(start)?;
            (start, was_empty) = (spans.whole.end, spans.whole.is_empty());
            Some(Ok(spans))
        });
        matches.take(if most == 0 { usize::MAX } else { most.try_into().unwrap_or(0) })
    }
}

/// The engine's `\b` takes combining marks and a few others as part of a word, and `²` as none, unlike CPython's.
/// Each such character is swapped for one of its length on which both agree, and which the pattern cannot tell from it.
fn with_stand_ins<'a>(text: &'a str, shape: &PatternShape) -> Result<Cow<'a, str>, Fault> {
    static DISPUTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[\w~~[\p{L}\p{N}_]]").ok());
    let refusal = || unsupported("`\\b` in a pattern that names combining marks", "write `(?:^|\\s)` or `(?:\\s|$)`");
    let mut is_named = false;
    let swapped = DISPUTED.as_ref().ok_or_else(refusal)?.replace_all(text, |found: &regex::Captures| {
        let disputed = found.get_match().as_str().chars().next().unwrap_or_default();
        let choices = if is_letter(disputed) || disputed.is_numeric() { "ƻꀀ𐀀" } else { "¦␀𝄞" };
        let stand_in = choices.chars().find(|c| c.len_utf8() == disputed.len_utf8()).unwrap_or(disputed);
        is_named |= shape.named_beyond_ascii.iter().any(|range| range.contains(&disputed) != range.contains(&stand_in));
        stand_in.to_string()
    });
    if is_named { Err(refusal()) } else { Ok(swapped) }
}
