//! The `[limits]` table.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use bactrian::Limits;
use serde::Deserialize;

use super::Config;
use crate::duration::Timeout;
use crate::error::Error;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of limits")]
pub(super) struct LimitsTable {
    concurrency: Option<NonZeroUsize>,
    tool_timeout: Option<Timeout>,
    source_bytes: Option<usize>,
    source_depth: Option<usize>,
    steps: Option<u64>,
    value_bytes: Option<usize>,
    value_depth: Option<usize>,
    memory_bytes: Option<usize>,
    calls: Option<u64>,
    tokens: Option<u64>,
    result_tokens: Option<NonZeroU64>,
    plan_attempts: Option<NonZeroU32>,
    new_plans: Option<u32>,
    looks: Option<u32>,
}

impl Config {
    pub(crate) fn limits(&self) -> Result<Limits, Error> {
        let (table, mut limits) = (&self.keys.limits, Limits::default());
        limits.concurrency = table.concurrency.map_or(limits.concurrency, Into::into);
        limits.tool_timeout = table.tool_timeout.map_or(limits.tool_timeout, |timeout| timeout.0);
        limits.source_bytes = table.source_bytes.unwrap_or(limits.source_bytes);
        limits.source_depth = table.source_depth.unwrap_or(limits.source_depth);
        limits.steps = table.steps.unwrap_or(limits.steps);
        limits.value_bytes = table.value_bytes.unwrap_or(limits.value_bytes);
        limits.value_depth = table.value_depth.unwrap_or(limits.value_depth);
        limits.memory_bytes = table.memory_bytes.unwrap_or(limits.memory_bytes);
        limits.calls = table.calls.unwrap_or(limits.calls);
        limits.tokens = table.tokens.unwrap_or(limits.tokens);
        limits.result_tokens = table.result_tokens.map_or(limits.result_tokens, Into::into);
        limits.plan_attempts = table.plan_attempts.map_or(limits.plan_attempts, Into::into);
        limits.new_plans = table.new_plans.unwrap_or(limits.new_plans);
        limits.looks = table.looks.unwrap_or(limits.looks);
        if limits.value_depth > Limits::MAX_VALUE_DEPTH {
            let problem = format!("`value_depth` can be at most {}", Limits::MAX_VALUE_DEPTH);
            return Err(self.refuse(&["limits", "value_depth"], problem));
        }
        Ok(limits)
    }
}
