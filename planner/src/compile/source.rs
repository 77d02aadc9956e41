//! A plan's text, its bounds and its lines.

use ruff_text_size::{TextRange, TextSize};

use super::error::{Result, refuse};

/// Bounds on a plan's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLimits {
    /// The most bytes of source: 4 MiB by default, and never more than 256 MiB.
    pub bytes: usize,
    /// How deep statements and expressions may nest: 100 by default, and never more than 1,000. Steps nest at most
    /// twice as deep, counted through the functions that they invoke.
    pub depth: usize,
}

impl Default for SourceLimits {
    fn default() -> Self {
        Self { bytes: 4 << 20, depth: 100 }
    }
}

impl SourceLimits {
    pub(crate) fn nesting(&self) -> usize {
        self.depth.min(1000)
    }

    /// Enough for the deepest plan in an unoptimised build. Pages that are not touched cost nothing.
    pub(crate) fn stack_bytes(&self) -> usize {
        (4 << 20) + self.nesting() * (128 << 10)
    }
}

pub(crate) struct PlanText<'a> {
    given: &'a str,
    /// With `\n` for every line end, as CPython reads it, within strings too.
    text: String,
    line_starts: Vec<usize>,
}

impl<'a> PlanText<'a> {
    pub fn new(given: &'a str, limits: &SourceLimits) -> Result<Self> {
        let most = limits.bytes.min(256 << 20);
        if given.len() > most {
            let message = format!("the plan has {} bytes, and the limit is {most}", given.len());
            return refuse(TextRange::default(), message, "Write a shorter plan: use loops for what repeats.");
        }
        let text = given.replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Self { given, text, line_starts })
    }

    pub fn given(&self) -> &str {
        self.given
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&self, span: TextRange) -> u32 {
        self.line_starts.partition_point(|&start| start <= span.start().to_usize()) as u32
    }

    /// The line of a span of `text`, and the same span in the text as given.
    pub fn place(&self, span: TextRange) -> (u32, TextRange) {
        let given = |offset: TextSize| {
            let dropped = self.given.match_indices("\r\n").enumerate();
            offset + TextSize::new(dropped.take_while(|(n, (at, _))| at - n < offset.to_usize()).count() as u32)
        };
        (self.line(span), TextRange::new(given(span.start()), given(span.end())))
    }
}
