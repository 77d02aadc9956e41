//! The agent: models, tools, a policy and a journal.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use bactrian_model::{Message, Model};
use bactrian_planner::{Planner, Task};
use bactrian_policy::{Catalogue, Policy};
use bactrian_quarantine::{Detector, Spotlight};

use crate::journal::Cost;
use crate::plan::Origin;
use crate::precheck::precheck;
use crate::remote::{self, Remote};
use crate::reuse::Slot;
use crate::run::{Chats, Job};
use crate::{AgentBuilder, Decision, Error, Event, Journal, Limits, Outcome, Plan, Queue, Tool, input};

pub(crate) type Observer = Arc<dyn Fn(&Event<'_>) + Send + Sync>;

/// Plans requests and carries them out. Clones are cheap, and runs on one agent share no data but that of stores.
///
/// It needs a Tokio runtime with timers. Dropping one of its futures leaves a run that can be resumed.
#[derive(Clone)]
pub struct Agent(pub(crate) Arc<Parts>);

#[derive(Clone)]
pub(crate) struct Parts {
    pub planner: Option<Planner>,
    pub reuses_plans: bool,
    pub quarantine: Option<Arc<dyn Model>>,
    pub spotlight: Spotlight,
    pub detector: Option<Detector>,
    pub critic: Option<Arc<dyn Model>>,
    pub tools: HashMap<String, Tool>,
    /// The calls in flight from all runs, by tool. The tools of a server share one, and so do those that have none.
    pub queues: HashMap<String, Queue>,
    pub chats: Chats,
    pub policy: Policy,
    pub limits: Limits,
    pub journal: Journal,
    pub remote: Option<Arc<dyn Remote>>,
    pub observer: Option<Observer>,
    /// The tools that have no effect and never ask, once that is needed.
    pub quiet: OnceLock<HashSet<String>>,
}

impl Parts {
    pub fn planner(&self) -> Result<&Planner, Error> {
        self.planner.as_ref().ok_or_else(|| Error::Setup("a request needs a planner model, and none is set".into()))
    }

    pub fn is_quiet(&self, tool: &str) -> bool {
        let quiet = self.quiet.get_or_init(|| {
            let reads = self.policy.catalogue().tools().iter().filter(|tool| !tool.may_have_effect());
            reads.map(|tool| tool.name().to_owned()).filter(|name| self.policy.never_asks(name)).collect()
        });
        quiet.contains(tool)
    }

    pub fn report(&self, event: &Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }
}

impl Agent {
    /// Starts building an agent.
    pub fn builder() -> AgentBuilder {
        AgentBuilder::default()
    }

    /// Plans a request and carries it out.
    pub async fn run(&self, request: &str) -> Result<Outcome, Error> {
        remote::work(&self.0, None, Job::Request(request)).await
    }

    /// Like [`run`](Self::run), under a name of up to 128 letters, digits, `.`, `_` and `-`. If a run has that name
    /// already, it goes on instead, and repeats nothing. If that run is for another request, this is an error.
    pub async fn run_as(&self, name: &str, request: &str) -> Result<Outcome, Error> {
        remote::work(&self.0, Some(name), Job::Request(request)).await
    }

    /// Has the planner write a plan, unless one is [kept](AgentBuilder::reuse_plans). No tool is called.
    pub async fn plan(&self, request: &str) -> Result<Plan, Error> {
        let planner = self.0.planner()?;
        let origin = |cost| Some(Origin { request: request.into(), cost });
        let slot = Slot::new(&self.0, planner, request);
        if let Some((graph, draft)) = slot.as_ref().map_or(Ok(None), Slot::recall)? {
            return Ok(Plan::new(graph, &self.0.policy, draft.small, origin(None)));
        }
        self.0.report(&Event::Planning { again: false });
        let (graph, usage) = planner.plan(&Task::new(request)).await;
        let (graph, cost) = (graph?, Cost { model: planner.model_name().into(), usage });
        slot.map_or(Ok(()), |slot| slot.keep(&graph))?;
        Ok(Plan::new(graph, &self.0.policy, planner.is_small(), origin(Some(cost))))
    }

    /// Compiles a saved plan: its source, or what [`Plan::freeze`] gave.
    pub fn load(&self, text: &str) -> Result<Plan, Error> {
        let graph = bactrian_planner::Plan::load(text, self.catalogue(), &self.0.limits.source());
        let graph = graph.map_err(|error| Error::plan(error, text))?;
        // A frozen plan's lines are those of the source inside it.
        precheck(&graph).map_err(|error| Error::plan(error, graph.source()))?;
        Ok(Plan::new(graph, &self.0.policy, false, None))
    }

    /// Carries a plan out. If a plan from [`plan`](Self::plan) fails, the planner is asked for a new one.
    pub async fn execute(&self, plan: &Plan) -> Result<Outcome, Error> {
        remote::work(&self.0, None, Job::Plan(plan, input::check(plan, &self.0.limits)?)).await
    }

    /// Like [`execute`](Self::execute), under a name, as for [`run_as`](Self::run_as).
    pub async fn execute_as(&self, name: &str, plan: &Plan) -> Result<Outcome, Error> {
        remote::work(&self.0, Some(name), Job::Plan(plan, input::check(plan, &self.0.limits)?)).await
    }

    /// Goes on with a paused or interrupted run, in this process or any other that has the same journal.
    ///
    /// If a decision's id is not among the run's open questions, nothing changes. A finished run gives its outcome
    /// again.
    pub async fn resume(&self, run: &str, decisions: impl IntoIterator<Item = Decision>) -> Result<Outcome, Error> {
        remote::work(&self.0, Some(run), Job::Resume(decisions.into_iter().collect())).await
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
        Ok(self.0.planner()?.prompt(&Task::new(request)).messages)
    }

    /// The agent's tools.
    pub fn catalogue(&self) -> &Catalogue {
        self.0.policy.catalogue()
    }

    /// What looks unsafe in the contracts.
    pub fn warnings(&self) -> &[String] {
        self.0.policy.warnings()
    }

    /// Where the agent's runs are kept.
    pub fn journal(&self) -> &Journal {
        &self.0.journal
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
        remote::work(&self.agent.0, Some(&self.run), Job::NextRequest { request, opening: Some(&self.opening) }).await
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
