//! The line of a user's file that an error is about.

use std::ops::Range;

use bactrian::visible;

/// How many characters are shown before the fault, of it, and after it.
const WIDTH: usize = 120;

/// One line, safe on a terminal. It displays as `FILE:LINE`.
#[derive(Clone, Debug, derive_more::Display)]
#[non_exhaustive]
#[display("{}:{}", self.file, self.line + 1)]
pub struct Location {
    /// The file's name, as the user gave it.
    pub file: String,
    /// How many lines come before it.
    pub line: usize,
    /// How many characters come before the fault in the file's own line.
    pub column: usize,
    /// As much of the line as may be shown.
    pub shown: String,
    /// The bytes of `shown` that are at fault.
    pub mark: Range<usize>,
}

impl Location {
    /// The line on which these bytes start.
    pub(crate) fn of_span(file: &str, text: &str, span: Range<usize>) -> Option<Self> {
        const ENDS: [char; 2] = ['\r', '\n'];
        let (head, tail) = text.split_at_checked(span.start)?;
        let (before, rest) = (head.rsplit(ENDS).next()?, tail.split(ENDS).next()?);
        let (fault, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        let column = before.chars().count();
        let show = |part: &str, skip| visible(&part.chars().skip(skip).take(WIDTH).collect::<String>()).to_string();
        let (before, fault, after) = (show(before, column.saturating_sub(WIDTH)), show(fault, 0), show(after, 0));
        Some(Self {
            file: visible(file).into(),
            line: head.matches(ENDS).count() - head.matches("\r\n").count(),
            column,
            // The space gives a fault at the end of the line something to point at.
            shown: format!("{before}{fault}{after} "),
            mark: before.len()..before.len() + fault.len(),
        })
    }

    /// A whole line, counted from 1.
    pub(crate) fn of_line(file: &str, text: &str, line: usize) -> Option<Self> {
        let start = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        Self::of_span(file, text, start..text.len())
    }

    /// Keeps only a TOML line's heading or key. A value may be a secret, and errors end up in logs.
    pub(crate) fn without_values(mut self) -> Self {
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
}
