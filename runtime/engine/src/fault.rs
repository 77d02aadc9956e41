//! The ways in which one operation fails, and the bounds that it must keep to.

use std::ops::Deref;
use std::sync::Arc;

use bactrian_graph::Exception;

use crate::Data;

/// The bytes that a value takes in a container, beside what it points to.
pub const CELL: usize = 56;
/// The bytes of an empty list or tuple, with what the allocator adds.
pub const LIST: usize = 144;
/// Likewise of an empty dict or set.
pub const TABLE: usize = 224;

/// What one plan may use up. Each field has the name of the limit that sets it.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// The steps that the plan takes.
    pub steps: u64,
    /// The bytes of one value.
    pub value_bytes: usize,
    /// How deeply one value nests.
    pub value_depth: usize,
    /// The bytes of all the values that the plan holds at once.
    pub memory_bytes: usize,
}

/// Why an operation gave no value.
#[derive(Clone)]
pub enum Fault {
    /// What CPython would raise, and its message. The message may quote data.
    Raise(Exception, String),
    /// The operation would differ from CPython. No plan can catch this.
    Fatal(String),
    /// The operation would pass the limit of this name. No plan can catch this either.
    Bound(&'static str, String),
}

impl Fault {
    pub(crate) fn type_error(message: impl Into<String>) -> Self {
        Self::Raise(Exception::TypeError, message.into())
    }

    pub(crate) fn value_error(message: impl Into<String>) -> Self {
        Self::Raise(Exception::ValueError, message.into())
    }

    /// A bound was reached. `key` is its name in the config.
    #[cold]
    pub fn bound(key: &'static str, limit: impl std::fmt::Display) -> Self {
        Self::Bound(
            key,
            format!(
                "the run reached its limit `{key}` ({limit}); if the job needs more, raise that and resume the run"
            ),
        )
    }
}

/// How large a new value may be. Ask before allocating anything that can be much larger than its inputs.
#[derive(Clone, Copy)]
pub struct Room {
    /// The bytes of one value.
    pub value_bytes: usize,
    pub(crate) value_depth: usize,
    pub(crate) memory_bytes: usize,
    /// The bytes that the run holds already.
    pub(crate) held: usize,
}

impl Room {
    /// The room of a run that holds nothing yet.
    pub fn new(bounds: impl Into<Bounds>) -> Self {
        let Bounds { value_bytes, value_depth, memory_bytes, .. } = bounds.into();
        Self { value_bytes, value_depth, memory_bytes, held: 0 }
    }

    #[inline]
    pub(crate) fn for_bytes(self, bytes: usize) -> Result<(), Fault> {
        if bytes > self.value_bytes {
            return Err(Fault::bound("value_bytes", self.value_bytes));
        }
        if bytes.saturating_add(self.held) > self.memory_bytes {
            return Err(Fault::bound("memory_bytes", self.memory_bytes));
        }
        Ok(())
    }

    /// Checks a new value against the bounds.
    #[inline]
    pub(crate) fn admit(self, data: &Data) -> Result<(), Fault> {
        self.for_depth(data.depth() as usize)?;
        self.for_bytes(data.size())
    }

    /// The room for the next part of a value that has these bytes so far.
    #[inline]
    pub(crate) fn beside(self, bytes: usize) -> Result<Self, Fault> {
        self.for_bytes(bytes)?;
        Ok(Self { held: self.held + bytes, ..self })
    }

    /// Room for what an operation needs only while it works, which is no value.
    #[inline]
    pub(crate) fn for_work(self, bytes: usize) -> Result<(), Fault> {
        Self { value_bytes: usize::MAX, ..self }.for_bytes(bytes)
    }

    /// Room for a list of `count` items, not counting their own text.
    pub(crate) fn for_items(self, count: usize) -> Result<(), Fault> {
        self.for_bytes(count.saturating_mul(CELL))
    }

    #[inline]
    pub(crate) fn for_depth(self, depth: usize) -> Result<(), Fault> {
        if depth > self.value_depth { Err(Fault::bound("value_depth", self.value_depth)) } else { Ok(()) }
    }
}

/// What `str` gives for an exception. It may quote data.
pub struct ErrorMessage {
    pub(crate) text: String,
    /// The tuple that a plan gave its constructor. An operation's error has none.
    pub(crate) args: Option<Data>,
}

impl ErrorMessage {
    /// The memory that it takes. Inlined, this would make each count of bytes too large to inline in its turn.
    #[inline(never)]
    pub(crate) fn size(&self) -> usize {
        (CELL + self.len()).saturating_add(self.args.as_ref().map_or(0, Data::size))
    }

    /// How many containers deep its arguments are.
    #[inline(never)]
    pub(crate) fn depth(&self) -> u32 {
        self.args.as_ref().map_or(0, Data::depth)
    }
}

impl From<String> for ErrorMessage {
    fn from(text: String) -> Self {
        Self { text, args: None }
    }
}

impl Deref for ErrorMessage {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// An exception, or something that no plan can catch.
#[derive(Clone)]
pub struct PlanFailure {
    /// The line on which it happened.
    pub line: u32,
    /// The exception's class, if it is one.
    pub kind: Option<Exception>,
    /// The limit that was reached, if that is what happened.
    pub limit: Option<&'static str>,
    /// Whether the plan itself raised it.
    pub deliberate: bool,
    /// Whether it is a variable with no value.
    pub unbound: bool,
    /// It may quote data.
    pub message: Arc<ErrorMessage>,
}

impl PlanFailure {
    pub(crate) fn new(line: u32, fault: Fault) -> Self {
        let (kind, limit, message) = match fault {
            Fault::Raise(kind, message) => (Some(kind), None, message),
            Fault::Fatal(message) => (None, None, message),
            Fault::Bound(limit, message) => (None, Some(limit), message),
        };
        Self { line, kind, limit, deliberate: false, unbound: false, message: Arc::new(message.into()) }
    }

    pub(crate) fn raised(line: u32, kind: Exception, message: Arc<ErrorMessage>) -> Self {
        Self { line, kind: Some(kind), limit: None, deliberate: true, unbound: false, message }
    }

    pub(crate) fn unbound(line: u32, name: &str) -> Self {
        let message = format!("`{name}` has no value here: the code that sets it did not run");
        Self { unbound: true, ..Self::new(line, Fault::Fatal(message)) }
    }
}
