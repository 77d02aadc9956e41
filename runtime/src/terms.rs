//! What a caller sets for one request, as the journal keeps it and as it travels to workers.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Limits;

/// The variable that holds the result of a request.
pub(crate) const RESULT: &str = "result";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Terms {
    /// `None` is the agent's own user.
    pub user: Option<String>,
    pub limits: RunLimits,
    /// The named inputs of a request in words, and whether each is trusted.
    pub inputs: BTreeMap<String, bool>,
    /// The JSON Schema of the result that the caller wants.
    pub result: Option<Json>,
}

impl Terms {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn trusts(&self, input: &str) -> bool {
        self.inputs.get(input) == Some(&true)
    }

    /// Whether both ask for the same work. Limits do not count, since they may be raised.
    pub fn has_job_of(&self, other: &Self) -> bool {
        self.inputs == other.inputs && self.result == other.result
    }

    /// A request as the planner reads it: with the names of its inputs, and the type of its result.
    pub fn brief(&self, request: &str) -> String {
        let mut brief = request.to_owned();
        for name in self.inputs.keys() {
            brief += &format!("\n\n(I gave an input. Its text is in the variable `{name}`.)");
        }
        if let Some(schema) = &self.result {
            brief += &format!(
                "\n\n(A program reads the result. Before the plan ends, assign it to the variable `{RESULT}`, as plain \
                 values or instances of your own classes, and not as JSON text. It must fit this JSON Schema: {schema})"
            );
        }
        brief
    }
}

/// Limits for one run. Each that is set stands in for the agent's own, which [`Limits`] describes.
///
/// Start from [`RunLimits::default`] and set fields. In JSON, `tool_timeout` is a number of seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is that of `Limits`")]
pub struct RunLimits {
    pub concurrency: Option<usize>,
    #[serde(with = "seconds")]
    pub tool_timeout: Option<Duration>,
    pub steps: Option<u64>,
    pub value_bytes: Option<usize>,
    pub memory_bytes: Option<usize>,
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub result_tokens: Option<u64>,
    pub new_plans: Option<u32>,
    pub looks: Option<u32>,
}

impl RunLimits {
    /// These, and `earlier` for those that are not set.
    pub(crate) fn or(self, earlier: Self) -> Self {
        Self {
            concurrency: self.concurrency.or(earlier.concurrency),
            tool_timeout: self.tool_timeout.or(earlier.tool_timeout),
            steps: self.steps.or(earlier.steps),
            value_bytes: self.value_bytes.or(earlier.value_bytes),
            memory_bytes: self.memory_bytes.or(earlier.memory_bytes),
            calls: self.calls.or(earlier.calls),
            tokens: self.tokens.or(earlier.tokens),
            result_tokens: self.result_tokens.or(earlier.result_tokens),
            new_plans: self.new_plans.or(earlier.new_plans),
            looks: self.looks.or(earlier.looks),
        }
    }

    /// These, and the agent's for those that are not set.
    pub(crate) fn over(self, agent: Limits) -> Limits {
        Limits {
            concurrency: self.concurrency.unwrap_or(agent.concurrency),
            tool_timeout: self.tool_timeout.unwrap_or(agent.tool_timeout),
            steps: self.steps.unwrap_or(agent.steps),
            value_bytes: self.value_bytes.unwrap_or(agent.value_bytes),
            memory_bytes: self.memory_bytes.unwrap_or(agent.memory_bytes),
            calls: self.calls.unwrap_or(agent.calls),
            tokens: self.tokens.unwrap_or(agent.tokens),
            result_tokens: self.result_tokens.unwrap_or(agent.result_tokens),
            new_plans: self.new_plans.unwrap_or(agent.new_plans),
            looks: self.looks.unwrap_or(agent.looks),
            ..agent
        }
    }
}

mod seconds {
    use std::time::Duration;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    const CURE: &str = "`tool_timeout` is a number of seconds, above 0";

    pub fn serialize<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
        // The longest durations round up to a number that is no duration.
        time.map(|time| time.as_secs_f64().min(u32::MAX.into())).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
        let seconds = Option::<f64>::deserialize(deserializer)?;
        seconds.map(Duration::try_from_secs_f64).transpose().map_err(|_| D::Error::custom(CURE))
    }
}
