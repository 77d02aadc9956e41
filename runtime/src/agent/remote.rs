//! Having runs carried out by other processes. `bactrian-temporal` is built on this.
//!
//! Only an [`Order`] and its [`Receipt`] travel. The process that carries an order out labels, checks and sends every
//! call itself. Both hold private data, and whoever can forge an order speaks as the user.

use std::sync::Arc;

use async_trait::async_trait;
use bactrian_model::Model;
use bactrian_policy::Shown;
use serde::{Deserialize, Serialize};

use super::Agent;
use crate::journal::{Cost, Inputs, Question, StoredPlan};
use crate::parts::Parts;
use crate::plan::Planned;
use crate::result::StoredResult;
use crate::schedule::{self, Job};
use crate::terms::Terms;
use crate::{
    Action, Answer, Approval, Cancel, CompileError, Decision, Error, Event, EventKind, Journal, Outcome, RunOptions,
    RunUsage, Status, Stopped, TypedResult,
};

/// Where an agent's runs are carried out, if not in its own process. See
/// [`AgentBuilder::remote`](crate::AgentBuilder::remote).
#[async_trait]
pub trait Remote: Send + Sync {
    /// The journal that those runs are kept in.
    fn journal(&self) -> Journal;

    /// Has the order [carried out](Order::carry_out), and waits until the run ends or pauses.
    async fn send(&self, order: Order) -> Result<Receipt, Error>;
}

/// A request, a plan or some decisions, for one run.
#[derive(Serialize, Deserialize)]
pub struct Order {
    run: String,
    /// Of the sender's catalogue and policies.
    fingerprint: String,
    reuses_plans: bool,
    /// Of a conversation's request.
    #[serde(default)]
    opening: Option<String>,
    /// The inputs and files that come with a request.
    #[serde(default, skip_serializing_if = "Inputs::is_empty")]
    attached: Inputs,
    work: Work,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Work {
    Request(String),
    Plan {
        draft: StoredPlan,
        origin: Option<(String, Option<Cost>)>,
        inputs: Inputs,
    },
    NextRequest(String),
    Resume(Vec<Decision>),
    /// A worker of a release that has no options refuses this, where it would pass over a new field.
    With(Box<Terms>, Box<Self>),
}

impl Order {
    /// The run's name, which has only letters, digits, `.`, `_` and `-`.
    pub fn run(&self) -> &str {
        &self.run
    }

    /// Whether `agent` has the catalogue and the policies of the agent that gave the order.
    pub fn fits(&self, agent: &Agent) -> bool {
        self.fingerprint == agent.parts.policy.fingerprint()
    }

    /// An order only to go on with the run. Use it in place of one that has already added to the journal, since that
    /// would start a conversation's request a second time.
    #[must_use]
    pub fn resumed(self) -> Self {
        Self { work: Work::Resume(Vec::new()), ..self }
    }

    /// Works on the run in this process, unless the order does not [fit](Self::fits) the agent. `journal` stands in for
    /// the agent's own, and so does what `quarantine` makes of the agent's quarantined model.
    pub async fn carry_out(
        self,
        agent: &Agent,
        journal: Journal,
        quarantine: impl FnOnce(Arc<dyn Model>) -> Arc<dyn Model>,
    ) -> Result<Outcome, Error> {
        if !self.fits(agent) {
            return Err(Error::Setup("the run was ordered under other tools or policies".into()));
        }
        let quarantine =
            agent.parts.quarantine.clone().map(|model| crate::monitor::model("quarantine", quarantine(model)));
        let (parts, mut plan) =
            (Parts { journal, quarantine, reuses_plans: self.reuses_plans, ..Parts::clone(&agent.parts) }, None);
        let (terms, work) = match self.work {
            Work::With(terms, work) => (*terms, *work),
            work => (Terms::default(), work),
        };
        let job = match &work {
            Work::With(..) => return Err(Error::Remote("the order has its options twice".into())),
            Work::Request(request) => Job::Request(request, self.attached),
            Work::NextRequest(request) => {
                Job::NextRequest { request, opening: self.opening.as_deref(), attached: self.attached }
            }
            Work::Resume(decisions) => Job::Resume(decisions.clone()),
            Work::Plan { draft, origin, inputs } => {
                let plan = plan.insert(agent.load(&draft.source)?.with_inputs(inputs));
                plan.small = draft.small;
                plan.origin = origin.clone().map(|(request, cost)| Planned { request, cost });
                Job::Plan(plan, crate::input::of_plan(plan, &RunOptions::new().limits(terms.limits), &parts)?.0)
            }
        };
        schedule::work(&parts, &agent.chats, &self.run, job, terms, &Cancel::new()).await
    }
}

/// Has a job carried out elsewhere, and waits for its outcome.
pub(super) async fn order(
    remote: &dyn Remote,
    agent: &Parts,
    name: &str,
    job: Job<'_>,
    terms: Terms,
    cancel: &Cancel,
) -> Result<Outcome, Error> {
    let (opening, attached) = match &job {
        Job::NextRequest { opening, attached, .. } => (opening.map(Into::into), attached.clone()),
        Job::Request(_, inputs) => (None, inputs.clone()),
        Job::Plan(plan, inputs) if plan.origin.is_some() && !inputs.is_empty() => {
            let cure = "give the request and its inputs to `run_with`";
            return Err(Error::Input(format!("workers cannot take a plan that was written for inputs; {cure}")));
        }
        Job::Plan(..) | Job::Resume(_) => (None, Inputs::new()),
    };
    let work = match job {
        Job::Request(request, _) => Work::Request(request.into()),
        Job::NextRequest { request, .. } => Work::NextRequest(request.into()),
        Job::Resume(decisions) => Work::Resume(decisions),
        Job::Plan(plan, inputs) => Work::Plan {
            draft: StoredPlan::first(plan.source(), plan.small),
            origin: plan.origin.clone().map(|origin| (origin.request, origin.cost)),
            inputs,
        },
    };
    let work = if terms.is_empty() { work } else { Work::With(terms.into(), work.into()) };
    agent.report(&Event::Started { run: name });
    let order = Order {
        run: name.into(),
        fingerprint: agent.policy.fingerprint().into(),
        reuses_plans: agent.reuses_plans,
        opening,
        attached,
        work,
    };
    let receipt = tokio::select! {
        biased;
        () = cancel.cancelled() => {
            return Err(Error::Remote(format!(
                "only the wait was cancelled: if the run {name} has reached the workers, it goes on there. Cancel its \
                 workflow to stop it, or resume it to wait again"
            )));
        }
        receipt = remote.send(order) => receipt?,
    };
    let outcome = receipt.0.map(RemoteOutcome::into_outcome).map_err(RemoteError::into_error)?;
    for approval in outcome.approvals() {
        agent.tell(|| EventKind::Question { call: None, approval: approval.clone() });
    }
    Ok(outcome)
}

/// What came of an [`Order`].
#[derive(Serialize, Deserialize)]
pub struct Receipt(Result<RemoteOutcome, RemoteError>);

impl From<Result<Outcome, Error>> for Receipt {
    fn from(result: Result<Outcome, Error>) -> Self {
        Self(result.map(|outcome| RemoteOutcome::of(&outcome)).map_err(RemoteError::of))
    }
}

#[derive(Serialize, Deserialize)]
struct RemoteOutcome {
    run: String,
    status: Status,
    #[serde(flatten)]
    answer: Shown,
    notices: Vec<String>,
    error: String,
    resumable: bool,
    questions: Vec<Question>,
    #[serde(default)]
    actions: Vec<Action>,
    #[serde(default)]
    result: Option<StoredResult>,
    #[serde(default)]
    usage: RunUsage,
}

impl RemoteOutcome {
    fn of(outcome: &Outcome) -> Self {
        let Answer { run, text, notices, result, usage, .. } = outcome.answer().clone();
        Self {
            run,
            status: outcome.status(),
            answer: text,
            notices,
            error: outcome.error().unwrap_or_default().into(),
            resumable: outcome.can_resume(),
            questions: outcome.approvals().iter().map(|approval| approval.0.clone()).collect(),
            actions: outcome.actions().unwrap_or_default().to_vec(),
            result: result.map(|result| result.0),
            usage,
        }
    }

    fn into_outcome(self) -> Outcome {
        let Self { run, status, answer, notices, error, resumable, questions, actions, result, usage } = self;
        let mut answer = Answer::with_notices(run, answer, notices);
        (answer.result, answer.usage) = (result.map(|result| TypedResult(result).into()), usage);
        let stopped = Stopped { answer, error, resumable, actions };
        Outcome::new(status, stopped, questions.into_iter().map(Approval).collect())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RemoteError {
    Setup(String),
    Plan(Box<CompileError>, String),
    Input(String),
    Planner(bactrian_model::Error),
    Unknown(String),
    Busy(String),
    Journal(String),
    Remote(String),
}

impl RemoteError {
    fn of(error: Error) -> Self {
        match error {
            Error::Policy(error) => Self::Setup(error.to_string()),
            Error::Setup(text) => Self::Setup(text),
            Error::Plan { error, text } => Self::Plan(error, text),
            Error::Input(text) => Self::Input(text),
            Error::Planner(error) => Self::Planner(error),
            Error::Unknown(text) => Self::Unknown(text),
            Error::Busy(run) => Self::Busy(run),
            Error::Journal(error) => Self::Journal(error.to_string()),
            Error::Remote(text) => Self::Remote(text),
        }
    }

    fn into_error(self) -> Error {
        match self {
            Self::Setup(text) => Error::Setup(text),
            Self::Plan(error, text) => Error::Plan { error, text },
            Self::Input(text) => Error::Input(text),
            Self::Planner(error) => Error::Planner(error),
            Self::Unknown(text) => Error::Unknown(text),
            Self::Busy(run) => Error::Busy(run),
            Self::Journal(text) => Error::Journal(std::io::Error::other(text)),
            Self::Remote(text) => Error::Remote(text),
        }
    }
}
