//! The agent: models, tools, a policy and a journal.

mod builder;
pub mod remote;

use std::sync::Arc;

use bactrian_model::Message;
use bactrian_planner::{CompiledPlan, Task, Variable};
use bactrian_policy::Catalogue;

pub use self::builder::AgentBuilder;
use self::remote::Remote;
use crate::journal::Cost;
use crate::parts::Parts;
use crate::plan::Planned;
use crate::precheck::precheck;
use crate::reuse::Slot;
use crate::schedule::{self, Chats, Job};
use crate::terms::Terms;
use crate::{Decision, Error, Event, EventKind, Journal, Outcome, Plan, RunOptions, input};

/// Plans requests and carries them out. Clones are cheap, and runs on one agent share no data but that of stores.
///
/// It needs a Tokio runtime with timers. Dropping one of its futures leaves a run that can be resumed.
#[derive(Clone)]
pub struct Agent {
    parts: Arc<Parts>,
    chats: Chats,
    /// Where its runs are carried out, if not here.
    remote: Option<Arc<dyn Remote>>,
}

impl Agent {
    /// Starts building an agent.
    pub fn builder() -> AgentBuilder {
        AgentBuilder::default()
    }

    /// Plans a request and carries it out.
    pub async fn run(&self, request: &str) -> Result<Outcome, Error> {
        self.run_with(request, RunOptions::new()).await
    }

    /// Like [`run`](Self::run), with options: a user, limits, inputs, a typed result, events and cancelling.
    pub async fn run_with(&self, request: &str, options: RunOptions) -> Result<Outcome, Error> {
        let (request, inputs, terms) = input::of_request(request, &options, &self.parts)?;
        self.work(Job::Request(&request, inputs), terms, options).await
    }

    /// Like [`run`](Self::run), under a name of up to 128 letters, digits, `.`, `_` and `-`. If a run has that name
    /// already, it goes on instead, and repeats nothing. If that run is for another request, this is an error.
    pub async fn run_as(&self, name: &str, request: &str) -> Result<Outcome, Error> {
        self.run_with(request, RunOptions::new().name(name)).await
    }

    /// Has the planner write a plan, unless one is [kept](AgentBuilder::reuse_plans). No tool is called.
    pub async fn plan(&self, request: &str) -> Result<Plan, Error> {
        self.plan_with(request, &RunOptions::new()).await
    }

    /// Like [`plan`](Self::plan), for the user, the inputs and the result that the options have. Give the same options to
    /// [`execute_with`](Self::execute_with). Dropping the future cancels it.
    pub async fn plan_with(&self, request: &str, options: &RunOptions) -> Result<Plan, Error> {
        let (request, inputs, terms) = input::of_request(request, options, &self.parts)?;
        let parts = self.parts.for_user(terms.user.as_deref())?;
        let (planner, brief) = (parts.planner_for(&terms)?, terms.brief(&request));
        let variables: Vec<_> = inputs.keys().map(Variable::text).collect();
        let task = Task { variables: &variables, ..Task::new(&brief) };
        let origin = |cost| Some(Planned { request: request.clone(), cost });
        let slot = Slot::new(&parts, &planner, &request, &terms, &variables);
        if let Some(slot) = &slot
            && let Some((graph, draft)) = slot.recall().await?
        {
            return Ok(Plan::new(graph, &parts.policy, draft.small, origin(None)));
        }
        parts.report(&Event::Planning { again: false });
        let (graph, usage) = planner.plan(&task).await;
        let (mut graph, cost) = (graph?, Cost { model: planner.model_name().into(), usage });
        // The planner knows no hidden tool, and a frozen plan is for the whole catalogue.
        if self.parts.tools.values().any(|tool| tool.is_hidden) {
            let whole = CompiledPlan::compile(graph.source(), self.catalogue(), &variables, &parts.limits.source());
            graph = whole.map_err(|error| Error::plan(error, graph.source()))?;
        }
        if let Some(slot) = slot {
            slot.keep(&graph).await?;
        }
        Ok(Plan::new(graph, &parts.policy, planner.is_small(), origin(Some(cost))))
    }

    /// Compiles a saved plan: its source, or what [`Plan::freeze`] gave.
    pub fn load(&self, text: &str) -> Result<Plan, Error> {
        let graph = CompiledPlan::load(text, self.catalogue(), &self.parts.limits.source());
        let graph = graph.map_err(|error| Error::plan(error, text))?;
        // A frozen plan's lines are those of the source inside it.
        precheck(&graph).map_err(|error| Error::plan(error, graph.source()))?;
        Ok(Plan::new(graph, &self.parts.policy, false, None))
    }

    /// Carries a plan out. If a plan from [`plan`](Self::plan) fails, the planner is asked for a new one.
    pub async fn execute(&self, plan: &Plan) -> Result<Outcome, Error> {
        self.execute_with(plan, RunOptions::new()).await
    }

    /// Like [`execute`](Self::execute), with options.
    pub async fn execute_with(&self, plan: &Plan, options: RunOptions) -> Result<Outcome, Error> {
        let (inputs, terms) = input::of_plan(plan, &options, &self.parts)?;
        self.work(Job::Plan(plan, inputs), terms, options).await
    }

    /// Like [`execute`](Self::execute), under a name, as for [`run_as`](Self::run_as).
    pub async fn execute_as(&self, name: &str, plan: &Plan) -> Result<Outcome, Error> {
        self.execute_with(plan, RunOptions::new().name(name)).await
    }

    /// Goes on with a paused or interrupted run, in this process or any other that has the same journal.
    ///
    /// If a decision's id is not among the run's open questions, nothing changes. A finished run gives its outcome
    /// again. The run keeps its own user and limits.
    pub async fn resume(&self, run: &str, decisions: impl IntoIterator<Item = Decision>) -> Result<Outcome, Error> {
        self.resume_with(run, decisions, RunOptions::new()).await
    }

    /// Like [`resume`](Self::resume), with events, cancelling or new limits. If the options have a user, a run of anyone
    /// else counts as unknown. Their name, inputs and result are not used, since the run has its own.
    pub async fn resume_with(
        &self,
        run: &str,
        decisions: impl IntoIterator<Item = Decision>,
        options: RunOptions,
    ) -> Result<Outcome, Error> {
        self.work(Job::Resume(decisions.into_iter().collect()), input::terms(&options)?, options.name(run)).await
    }

    /// Starts a conversation.
    pub fn conversation(&self) -> Conversation {
        self.conversation_as(&new_name())
    }

    /// Starts a conversation under a name, as for [`run_as`](Self::run_as), or goes on with the run of that name.
    pub fn conversation_as(&self, name: &str) -> Conversation {
        Conversation { agent: self.clone(), run: name.into(), opening: new_name() }
    }

    /// The messages that the planner would get for a request.
    pub fn prompt(&self, request: &str) -> Result<Vec<Message>, Error> {
        Ok(self.parts.planner()?.prompt(&Task::new(request)).messages)
    }

    /// The agent's tools.
    pub fn catalogue(&self) -> &Catalogue {
        self.parts.policy.catalogue()
    }

    /// What looks unsafe in the contracts.
    pub fn warnings(&self) -> &[String] {
        self.parts.policy.warnings()
    }

    /// Where the agent's runs are kept.
    pub fn journal(&self) -> &Journal {
        &self.parts.journal
    }

    /// Works on the run that the options name, or else on a new one.
    async fn work(&self, job: Job<'_>, terms: Terms, options: RunOptions) -> Result<Outcome, Error> {
        let name = match options.name {
            Some(name) => self.parts.journal.check_names_last().map(|()| name)?,
            None => new_name(),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if name.is_empty() || name.len() > 128 || !name.chars().all(is_plain) {
            return Err(Error::Unknown("a run's name is 1 to 128 letters, digits, `.`, `_` and `-`".into()));
        }
        let (parts, cancel) = (self.parts.for_listener(&name, options.sink), options.cancel.unwrap_or_default());
        let outcome = match &self.remote {
            None => schedule::work(&parts, &self.chats, &name, job, terms, &cancel).await?,
            Some(remote) => remote::order(remote.as_ref(), &parts, &name, job, terms, &cancel).await?,
        };
        parts.tell(|| EventKind::Ended { status: outcome.status() });
        Ok(outcome)
    }
}

/// One run of several requests. A request can use the variables of earlier ones, which keep their labels; the planner
/// learns only their names and types.
#[derive(Clone)]
pub struct Conversation {
    agent: Agent,
    run: String,
    /// Tells the requests that are made through this value and its clones from those that were made before.
    opening: String,
}

impl Conversation {
    /// Plans the next request and carries it out. If the last one is paused or was cut short, the same words go on with
    /// it, and any others give it up.
    ///
    /// Words that were said before this value was made may be a script that is run a second time. So the effects
    /// that they had then are not sent again without a question.
    pub async fn say(&self, request: &str) -> Result<Outcome, Error> {
        self.say_with(request, &[]).await
    }

    /// Like [`say`](Self::say), with files attached, each as its name and its text.
    ///
    /// A file is untrusted, and for the user alone. The planner learns only that a variable holds it: `Q3 bill.txt` becomes
    /// `attached_q3_bill_txt`, which later requests can use too. So the name must be one that the user has seen.
    pub async fn say_with(&self, request: &str, files: &[(String, String)]) -> Result<Outcome, Error> {
        self.send(request, RunOptions { files: files.to_vec(), ..RunOptions::new() }).await
    }

    /// Like [`say`](Self::say), with options. Every request of a conversation must have the same user. Its limits and its
    /// result are its own, and its inputs stay as variables. A name is not used, since the conversation has one.
    pub async fn send(&self, request: &str, options: RunOptions) -> Result<Outcome, Error> {
        let (request, attached, terms) = input::of_request(request, &options, &self.agent.parts)?;
        let job = Job::NextRequest { request: &request, opening: Some(&self.opening), attached };
        self.agent.work(job, terms, options.name(&self.run)).await
    }

    /// The same conversation, carried on by another agent that has the same journal, such as one with new contracts.
    #[must_use]
    pub fn with_agent(&self, agent: &Agent) -> Self {
        Self { agent: agent.clone(), ..self.clone() }
    }

    /// The conversation of another name. As with a clone, what is said through it counts as said through this value.
    #[must_use]
    pub fn with_run(&self, name: &str) -> Self {
        Self { run: name.into(), ..self.clone() }
    }

    /// The run's name, for [`Agent::resume`].
    pub fn run(&self) -> &str {
        &self.run
    }
}

/// A random name, such as a run gets when its caller gives it none.
pub fn new_name() -> String {
    hex::encode(rand::random::<[u8; 8]>())
}
