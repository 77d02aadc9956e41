//! Asks a model for a plan, and sends back each draft that does not compile.

mod annotation;
mod capable;
mod interface;
mod names;
mod reply;
mod report;
mod schema;
mod selection;
mod small;
mod stubs;
mod task;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use bactrian_model::{Message, Model, Request, Usage};
use bactrian_policy::Catalogue;

use self::capable::CapablePrompt;
use self::interface::Interface;
pub use self::names::is_identifier;
use self::reply::Refusal;
use self::report::{GO_ON, place, report};
use self::selection::ASK;
use self::small::SmallPrompt;
pub use self::task::{
    Attempt, Briefing, EffectLine, Exchange, Progress, SHOWN_REQUESTS, Seen, Share, StopReason, Task,
};
use crate::{CompileError, CompiledPlan, SourceLimits};

/// How often the planner may ask for more tools, for one plan.
const MOST_ASKS: u32 = 3;
const TOOLS_SHOWN: &str = "Nothing has run. The definitions above now have the best matches, as far as they fit.";

/// A model that writes plans for one catalogue.
#[derive(Clone, derive_more::Debug)]
#[debug("Planner {{ model: {:?}, .. }}", self.model_name())]
pub struct Planner {
    model: Arc<dyn Model>,
    catalogue: Catalogue,
    prompt: Arc<Prompt>,
    limits: SourceLimits,
    attempts: u32,
    check: fn(&CompiledPlan) -> Result<(), CompileError>,
}

enum Prompt {
    Capable(CapablePrompt),
    Small(SmallPrompt),
}

/// Why there is no plan.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    /// The model gave no reply.
    #[error(transparent)]
    Model(bactrian_model::Error),
    /// No draft compiled.
    #[error("the planner wrote no valid plan: {error}")]
    Invalid {
        /// What is wrong with the last draft.
        error: CompileError,
        /// The last draft, which the error's line and span refer to.
        draft: String,
    },
}

impl Planner {
    /// A planner that asks `model` up to `attempts` times for each plan, and always once.
    pub fn new(
        model: Arc<dyn Model>,
        catalogue: Catalogue,
        briefing: Briefing,
        limits: SourceLimits,
        attempts: u32,
    ) -> Self {
        let interface = Interface::new(&catalogue);
        let prompt = match model.is_small() {
            true => Prompt::Small(SmallPrompt::new(interface, briefing)),
            false => Prompt::Capable(CapablePrompt::new(interface, briefing)),
        };
        Self { model, catalogue, prompt: Arc::new(prompt), limits, attempts, check: |_| Ok(()) }
    }

    /// Adds a check that each draft must pass once it compiles. The model is shown its error, as it is the compiler's.
    #[must_use]
    pub fn checked_by(self, check: fn(&CompiledPlan) -> Result<(), CompileError>) -> Self {
        Self { check, ..self }
    }

    /// Whether the model is too small for its plans to be trusted.
    pub fn is_small(&self) -> bool {
        self.model.is_small()
    }

    /// The name under which the model's tokens are counted.
    pub fn model_name(&self) -> &str {
        self.model.name()
    }

    /// The first request that [`Self::plan`] sends for this task.
    pub fn prompt(&self, task: &Task<'_>) -> Request {
        self.request(task, &[])
    }

    /// `exchange` has the planner's replies to the task so far, each with its answer.
    fn request(&self, task: &Task<'_>, exchange: &[Message]) -> Request {
        match &*self.prompt {
            Prompt::Capable(prompt) => prompt.request(task, exchange),
            Prompt::Small(prompt) => {
                let mut request = prompt.request(task);
                for Attempt { source, progress } in task.attempts {
                    let facts = progress.as_ref().map(|progress| report(source, progress)).unwrap_or_default();
                    request.messages.extend(rejection(source, format!("{facts}\n\n{GO_ON}")));
                }
                request.messages.extend_from_slice(exchange);
                request
            }
        }
    }

    /// A checked plan for the task, and what all the requests for it cost.
    pub async fn plan(&self, task: &Task<'_>) -> (Result<CompiledPlan, PlanError>, Usage) {
        let (mut exchange, mut usage, mut attempt, mut asks) = (Vec::new(), Usage::default(), 1, 0);
        let compile = |source: &str| {
            let plan = CompiledPlan::compile(source, &self.catalogue, task.variables, &self.limits)?;
            (self.check)(&plan).map(|()| plan)
        };
        loop {
            let reply = match self.model.complete(&self.request(task, &exchange)).await {
                Ok(reply) => reply,
                Err(error) => {
                    usage += error.usage();
                    return (Err(PlanError::Model(error)), usage);
                }
            };
            usage += reply.usage;
            let Refusal { error, draft } = match reply::read(&reply.text, compile) {
                Ok(plan) => return (Ok(plan), usage),
                Err(refusal) => refusal,
            };
            let is_partial = matches!(&*self.prompt, Prompt::Capable(prompt) if prompt.is_partial());
            if is_partial && asks < MOST_ASKS && draft.contains(ASK) {
                asks += 1;
                let next = if asks < MOST_ASKS { "Write the plan, or ask again." } else { "Write the plan now." };
                exchange.extend(rejection(&draft, format!("{TOOLS_SHOWN} {next}")));
                continue;
            }
            tracing::debug!(attempt, line = error.line(), "a draft did not compile");
            if attempt >= self.attempts {
                return (Err(PlanError::Invalid { error, draft }), usage);
            }
            let complaint = format!(
                "Nothing has run. The compiler refused that plan {}\n{}\n{}\nWrite the whole plan again.",
                place(&draft, error.line()),
                error.message(),
                error.help()
            );
            exchange.extend(rejection(&draft, complaint));
            attempt += 1;
        }
    }
}

fn rejection(source: &str, complaint: String) -> [Message; 2] {
    [Message::assistant(reply::fenced(source)), Message::user(complaint)]
}
