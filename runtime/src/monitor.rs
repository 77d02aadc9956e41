//! What a run tells a monitor: `tracing` spans and events, named as in OpenTelemetry's GenAI conventions, v1.41.0.
//!
//! All that has the target [`TARGET`] may leave the machine. So a field is a number, a fixed word or a name from the
//! operator, and never an argument, a result, a prompt or an error's text. The only such event that is made elsewhere
//! is the MCP adapter's, for a tool that the detector withholds.
//!
//! A field that starts with `otel.`, `monotonic_counter.` or `histogram.` is read by `tracing-opentelemetry`.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use bactrian_model::{Error as ModelError, Format, Model, Reply, Request};
use tracing::field::Empty;
use tracing::{Instrument, Level, Span, event, info_span};

use crate::journal::Choice;
use crate::{Error, Outcome, Status, ToolError};

const TARGET: &str = "bactrian::monitor";

/// One stretch of work on a run, up to its end or a pause.
pub(crate) async fn run(name: &str, work: impl Future<Output = Result<Outcome, Error>>) -> Result<Outcome, Error> {
    let span = info_span!(
        target: TARGET,
        "run",
        "otel.name" = "invoke_agent bactrian",
        "otel.status_code" = Empty,
        "gen_ai.operation.name" = "invoke_agent",
        "gen_ai.provider.name" = "bactrian",
        "gen_ai.agent.name" = "bactrian",
        "gen_ai.conversation.id" = name,
        "bactrian.status" = Empty,
        "error.type" = Empty,
    );
    let result = work.instrument(span.clone()).await;
    let status = result.as_ref().map_or(Status::Unfinished, Outcome::status);
    span.record("bactrian.status", status.to_string());
    fail(
        &span,
        match &result {
            Ok(Outcome::Done(_) | Outcome::NeedsApproval(_) | Outcome::Cancelled(_)) => None,
            Ok(Outcome::Incomplete(_)) => Some("incomplete"),
            Ok(Outcome::Denied(_)) => Some("denied"),
            Ok(Outcome::Failed(_)) => Some("failed"),
            Err(error) if error.is_invalid() => Some("invalid"),
            Err(Error::Planner(_)) => Some("planner"),
            Err(Error::Busy(_)) => Some("busy"),
            Err(_) => Some("journal"),
        },
    );
    result
}

/// One call to a tool.
pub(crate) async fn tool<T>(
    name: &str,
    is_effect: bool,
    call: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    let span = info_span!(
        target: TARGET,
        "tool",
        "otel.name" = format!("execute_tool {name}"),
        "otel.status_code" = Empty,
        "gen_ai.operation.name" = "execute_tool",
        "gen_ai.tool.name" = name,
        "bactrian.effect" = is_effect,
        "error.type" = Empty,
    );
    let began = Instant::now();
    let result = call.instrument(span.clone()).await;
    let error = result.as_ref().err().map(|error| if error.may_have_happened() { "unknown_outcome" } else { "failed" });
    fail(&span, error);
    event!(target: TARGET, Level::TRACE, {
        "histogram.gen_ai.client.operation.duration" = began.elapsed().as_secs_f64(),
        "gen_ai.operation.name" = "execute_tool",
        "gen_ai.provider.name" = "bactrian",
        "gen_ai.tool.name" = name,
        "error.type" = error,
    });
    result
}

/// `model`, with a span and measurements for each request. `role` is its job: `planner`.
pub(crate) fn model(role: &'static str, model: Arc<dyn Model>) -> Arc<dyn Model> {
    Arc::new(Watched { role, model })
}

struct Watched {
    role: &'static str,
    model: Arc<dyn Model>,
}

#[async_trait]
impl Model for Watched {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn provider(&self) -> &str {
        self.model.provider()
    }

    fn is_small(&self) -> bool {
        self.model.is_small()
    }

    fn takes_files(&self) -> bool {
        self.model.takes_files()
    }

    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        let span = info_span!(
            target: TARGET,
            "model",
            "otel.name" = format!("chat {}", self.name()),
            "otel.kind" = "client",
            "otel.status_code" = Empty,
            "gen_ai.operation.name" = "chat",
            "gen_ai.provider.name" = self.provider(),
            "gen_ai.request.model" = self.name(),
            "gen_ai.output.type" = if matches!(request.format, Format::Json(_)) { "json" } else { "text" },
            "gen_ai.usage.input_tokens" = Empty,
            "gen_ai.usage.output_tokens" = Empty,
            "bactrian.role" = self.role,
            "error.type" = Empty,
        );
        let began = Instant::now();
        let result = self.model.complete(request).instrument(span.clone()).await;
        let error = result.as_ref().err().map(error_type);
        fail(&span, error.as_deref());
        event!(target: TARGET, Level::TRACE, {
            "histogram.gen_ai.client.operation.duration" = began.elapsed().as_secs_f64(),
            "gen_ai.operation.name" = "chat",
            "gen_ai.provider.name" = self.provider(),
            "gen_ai.request.model" = self.name(),
            "bactrian.role" = self.role,
            "error.type" = error,
        });
        let usage = match &result {
            Ok(reply) => reply.usage,
            Err(error) if error.usage().total() > 0 => error.usage(),
            Err(_) => return result,
        };
        for (field, kind, tokens) in [
            ("gen_ai.usage.input_tokens", "input", usage.input),
            ("gen_ai.usage.output_tokens", "output", usage.output),
        ] {
            // OTLP has no unsigned attribute.
            span.record(field, i64::try_from(tokens).unwrap_or(i64::MAX));
            event!(target: TARGET, Level::TRACE, {
                "histogram.gen_ai.client.token.usage" = tokens,
                "gen_ai.operation.name" = "chat",
                "gen_ai.provider.name" = self.provider(),
                "gen_ai.request.model" = self.name(),
                "gen_ai.token.type" = kind,
                "bactrian.role" = self.role,
            });
        }
        result
    }
}

fn error_type(error: &ModelError) -> String {
    match error.reason() {
        ModelError::Rejected { status, .. } => return status.to_string(),
        ModelError::Setup(_) => "setup",
        ModelError::Unavailable(_) => "unavailable",
        ModelError::Unreadable(_) => "unreadable",
        ModelError::TooLarge(_) => "too_large",
        ModelError::CutOff => "cut_off",
        ModelError::Unfinished { .. } => "unfinished",
        ModelError::PromptCut(_) => "prompt_cut",
        ModelError::Refused => "refused",
        ModelError::CalledTool => "called_tool",
        ModelError::Malformed(_) => "malformed",
        _ => "_OTHER",
    }
    .into()
}

fn fail(span: &Span, error: Option<&str>) {
    if let Some(error) = error {
        span.record("error.type", error).record("otel.status_code", "error");
    }
}

/// Work on a request has ended or paused.
pub(crate) fn ended(status: Status) {
    event!(name: "bactrian.outcome", target: TARGET, Level::INFO, {
        "monotonic_counter.bactrian.outcomes" = 1_u64,
        "bactrian.status" = status.to_string(),
    });
}

/// The policy has forbidden a call.
pub(crate) fn denied(tool: &str, rules: &[String]) {
    event!(name: "bactrian.denial", target: TARGET, Level::WARN, {
        "monotonic_counter.bactrian.denials" = 1_u64,
        "gen_ai.tool.name" = tool,
        "bactrian.rules" = rules.join(","),
    });
}

/// A new question waits for the user.
pub(crate) fn asked(tool: &str, rules: &[&str]) {
    event!(name: "bactrian.question", target: TARGET, Level::WARN, {
        "monotonic_counter.bactrian.questions" = 1_u64,
        "gen_ai.tool.name" = tool,
        "bactrian.rules" = rules.join(","),
    });
}

/// The user has answered a question.
pub(crate) fn decided(choice: Choice) {
    event!(name: "bactrian.decision", target: TARGET, Level::INFO, {
        "monotonic_counter.bactrian.decisions" = 1_u64,
        "bactrian.choice" = choice.name(),
    });
}

/// The detector has withheld some parts of a call's result.
pub(crate) fn detected(tool: &str, parts: usize) {
    event!(name: "bactrian.detector_hit", target: TARGET, Level::WARN, {
        "monotonic_counter.bactrian.detector_hits" = parts as u64,
        "gen_ai.tool.name" = tool,
    });
}

/// A limit has stopped something. `limit` is its name in [`Limits`](crate::Limits).
pub(crate) fn exhausted(limit: &'static str) {
    event!(name: "bactrian.limit_reached", target: TARGET, Level::WARN, {
        "monotonic_counter.bactrian.limits_reached" = 1_u64,
        "bactrian.limit" = limit,
    });
}
