//! Why a plan was refused, in words for the model that must mend it.

use std::ops::Range;

use ruff_text_size::TextRange;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) type Result<T> = std::result::Result<T, CompileError>;

/// Why a plan was refused, and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("line {line}: {message}\nhelp: {help}")]
pub struct CompileError {
    message: Box<str>,
    help: Box<str>,
    line: u32,
    #[serde(serialize_with = "write_span", deserialize_with = "read_span")]
    span: TextRange,
}

fn write_span<S: Serializer>(span: &TextRange, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    Range::<usize>::from(*span).serialize(serializer)
}

fn read_span<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<TextRange, D::Error> {
    Range::<u32>::deserialize(deserializer)
        .map(|span| TextRange::new(span.start.into(), span.end.max(span.start).into()))
}

impl CompileError {
    pub(crate) fn new(span: TextRange, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into().into(), help: help.into().into(), line: 1, span }
    }

    /// Refuses a plan that would take more than linear time to check.
    pub(crate) fn too_intricate(span: TextRange) -> Self {
        Self::new(span, "the plan is too intricate to check", "Use fewer variables, functions and nested loops.")
    }

    pub(crate) fn too_deep(span: TextRange) -> Self {
        Self::new(span, "the plan nests too deeply", "Split this into several statements, with variables.")
    }

    /// Whether it is one of those two.
    pub(crate) fn is_of_size(&self) -> bool {
        [Self::too_intricate, Self::too_deep].iter().any(|error| error(self.span).message == self.message)
    }

    /// The error with its line and its span in the text as it was given.
    pub(crate) fn placed(self, place: impl FnOnce(TextRange) -> (u32, TextRange)) -> Self {
        let (line, span) = place(self.span);
        Self { line, span, ..self }
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to write instead.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The bytes of the source that are at fault.
    pub fn span(&self) -> Range<usize> {
        self.span.into()
    }
}

pub(crate) fn refuse<T>(span: TextRange, message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(CompileError::new(span, message, help))
}

/// The known name that `name` is most likely a slip for, if any is near enough.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let near = bactrian_schema::nearest(name, known.into_iter().filter(|other| *other != name))?;
    let slips = bactrian_schema::distance(name, near);
    (slips <= (name.len() / 3).max(1) && slips < name.len() && name.len() <= 128).then_some(near)
}

/// "Did you mean `x`? ", or nothing.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("Did you mean `{near}`? ")).unwrap_or_default()
}

/// Names the nearest of the known names, then lists them under a heading such as "Its fields".
pub(crate) fn choices<'a>(name: &str, heading: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 60;
    let known: Vec<_> = known.into_iter().collect();
    let list = known.iter().take(SHOWN).copied().collect::<Vec<_>>().join(", ");
    let list = if known.is_empty() { "none" } else { &list };
    let more = if known.len() > SHOWN { " and others" } else { "" };
    format!("{}{heading}: {list}{more}.", suggestion(name, known.iter().copied()))
}
