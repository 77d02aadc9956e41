//! The bounds of a run.

use std::time::Duration;

use bactrian_planner::SourceLimits;

/// The bounds of a run. Reaching one stops the run, and no plan can catch that. Raise it, and resume the run.
///
/// Start from [`Limits::default`] and set fields. In a conversation each request has its own allowance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Calls to tools and to the quarantine that are in flight at once. With 1, nothing overlaps.
    pub concurrency: usize,
    /// How long a tool may take over one call. Waiting behind other calls that its server is answering does not count.
    pub tool_timeout: Duration,
    /// The bytes of a plan's source.
    pub source_bytes: usize,
    /// How deeply a plan's source nests.
    pub source_depth: usize,
    /// The steps that one plan takes. An operation counts once more for each kilobyte that it works through.
    pub steps: u64,
    /// The bytes of one value, and of the answer.
    pub value_bytes: usize,
    /// How deeply one value nests. It can be set up to [`Limits::MAX_VALUE_DEPTH`].
    pub value_depth: usize,
    /// The bytes of all the values that a plan holds at once.
    pub memory_bytes: usize,
    /// Calls to tools and to the quarantine.
    pub calls: u64,
    /// Tokens that the models read and write. No model is asked once they are spent.
    pub tokens: u64,
    /// Tokens in one result of a tool that has no [limit of its own](crate::Tool::max_result_tokens). A longer one is
    /// refused whole, and unlike the other limits this fails only the call. The default is no limit: a model is
    /// shown only what a plan gives it, and `tokens` bounds that.
    pub result_tokens: u64,
    /// How often the planner may try to write one plan that compiles.
    pub plan_attempts: u32,
    /// How many new plans may follow a failure at run time.
    pub new_plans: u32,
    /// How many plans of one request may stop to `look`.
    pub looks: u32,
}

impl Limits {
    /// The greatest `value_depth`. Printing or dropping a value takes stack in step with its depth.
    pub const MAX_VALUE_DEPTH: usize = 100;

    pub(crate) fn source(&self) -> SourceLimits {
        SourceLimits { bytes: self.source_bytes, depth: self.source_depth }
    }
}

impl Default for Limits {
    fn default() -> Self {
        let source = SourceLimits::default();
        Self {
            concurrency: 16,
            tool_timeout: Duration::from_secs(60),
            source_bytes: source.bytes,
            source_depth: source.depth,
            steps: 100_000_000,
            value_bytes: 1 << 30,
            value_depth: 64,
            memory_bytes: usize::try_from(4_u64 << 30).unwrap_or(usize::MAX),
            calls: 250_000,
            tokens: 20_000_000,
            result_tokens: u64::MAX,
            plan_attempts: 4,
            new_plans: 1,
            looks: 10,
        }
    }
}

impl From<&Limits> for bactrian_engine::Bounds {
    fn from(&Limits { steps, value_bytes, value_depth, memory_bytes, .. }: &Limits) -> Self {
        Self { steps, value_bytes, value_depth, memory_bytes }
    }
}
