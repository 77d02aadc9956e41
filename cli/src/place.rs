//! The line of a user's file that an error is about.

use std::fmt;
use std::ops::Range;

use bactrian::visible;
use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use crate::file::Text;

/// How many characters are shown before the fault, of it, and after it.
const WIDTH: usize = 120;

/// One line, safe on a terminal. It displays as `FILE:LINE`.
#[derive(Clone)]
pub struct Place {
    file: String,
    /// How many lines come before it.
    line: usize,
    /// How many characters come before the fault in the file's own line.
    column: usize,
    shown: String,
    mark: Range<usize>,
}

impl Place {
    /// The line on which these bytes start.
    pub fn of_span(text: &Text, span: Range<usize>) -> Option<Self> {
        const ENDS: [char; 2] = ['\r', '\n'];
        let (head, tail) = text.content.split_at_checked(span.start)?;
        let (before, rest) = (head.rsplit(ENDS).next()?, tail.split(ENDS).next()?);
        let (fault, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        let column = before.chars().count();
        let show = |part: &str, skip| visible(&part.chars().skip(skip).take(WIDTH).collect::<String>()).to_string();
        let (before, fault, after) = (show(before, column.saturating_sub(WIDTH)), show(fault, 0), show(after, 0));
        Some(Self {
            file: visible(&text.name).into(),
            line: head.matches(ENDS).count() - head.matches("\r\n").count(),
            column,
            // The space gives a fault at the end of the line something to point at.
            shown: format!("{before}{fault}{after} "),
            mark: before.len()..before.len() + fault.len(),
        })
    }

    /// A whole line, counted from 1.
    pub fn of_line(text: &Text, line: usize) -> Option<Self> {
        let start = text.content.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        Self::of_span(text, start..text.content.len())
    }

    /// Keeps only a TOML line's heading or key. A value may be a secret, and errors end up in logs.
    pub fn without_values(mut self) -> Self {
        let key = self.shown.split(|c: char| !(c.is_alphanumeric() || " \t_-.".contains(c))).next().unwrap_or_default();
        let key = if self.column > WIDTH { "" } else { key };
        if !self.shown.starts_with('[') && key.len() < self.shown.len() {
            let kept = if self.shown.starts_with(&format!("{key}=")) { format!("{key}= ") } else { key.to_owned() };
            self.shown = format!("{kept}…");
            if self.mark.end > kept.len() {
                self.mark = self.mark.start.min(kept.len())..self.shown.len();
            }
        }
        self
    }

    /// Where the fault is in the line as it is shown.
    pub fn mark(&self) -> Range<usize> {
        self.mark.clone()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line + 1)
    }
}

impl SourceCode for Place {
    fn read_span(&self, _: &SourceSpan, _: usize, _: usize) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let (name, whole) = (self.file.clone(), (0..self.shown.len()).into());
        Ok(Box::new(MietteSpanContents::new_named(name, self.shown.as_bytes(), whole, self.line, self.column, 1)))
    }
}
