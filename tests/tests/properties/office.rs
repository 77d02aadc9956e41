//! An agent with a tool of each kind, and a record of what its runs do, as seen from outside.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use bactrian::model::{self, Model, Request, Usage};
use bactrian::{
    Agent, AgentBuilder, Approval, Contract, Decision, Handler, Journal, LabelRule, Limits, Outcome, Output, Permit,
    Plan, Status, Store, Tool, ToolError, ToolSpec, async_trait,
};
use serde_json::{Value as Json, json};
use tokio::runtime::Runtime;

use crate::dice::Dice;
use crate::property::{Verdict, refused};
use crate::world::{BOSS, MARK, USER, WORDS, World};

/// A run that pauses more often than this is left where it is.
const MOST_PAUSES: usize = 24;

#[derive(Clone, PartialEq)]
pub struct Call {
    pub tool: String,
    pub args: Json,
    /// Whether the user was asked first.
    pub asked: bool,
}

impl Call {
    pub fn new(approval: &Approval) -> Self {
        Self { tool: approval.tool().into(), args: approval.args().clone().into(), asked: true }
    }

    /// Where the call stands in the plan.
    pub fn site(&self) -> &str {
        self.args["at"].as_str().unwrap_or_default()
    }

    /// Whether it stands in no loop and no function.
    pub fn is_single(&self) -> bool {
        self.site().starts_with("once")
    }

    pub fn is_effect(&self) -> bool {
        matches!(&*self.tool, "pay" | "archive" | "rename" | "send" | "write_note")
    }

    /// Objects are compared as text, since the order of their keys can carry a secret too.
    pub fn repeats(&self, other: &Self) -> bool {
        self.tool == other.tool && self.args == other.args && self.value() == other.value()
    }

    pub fn value(&self) -> String {
        self.args["value"].to_string()
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.tool, self.args, if self.asked { " (asked)" } else { "" })
    }
}

/// What one run did.
pub struct Trace {
    /// In the order in which they were sent.
    pub calls: Vec<Call>,
    /// The questions that the run stopped at.
    pub questions: Vec<Approval>,
    /// The later questions that a pause listed.
    pub foreseen: Vec<Approval>,
    /// The most calls that were in flight at once.
    pub overlap: usize,
    pub outcome: Outcome,
}

impl Trace {
    pub fn is_done(&self) -> bool {
        self.outcome.status() == Status::Done
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.calls.iter().try_for_each(|call| writeln!(f, "  {call:?}"))?;
        writeln!(f, "  {} {}", self.outcome.status(), self.outcome.error().unwrap_or_default())
    }
}

/// How the user answers.
#[derive(Clone, Copy)]
pub enum User {
    /// Approves everything. To save pauses, that includes the later questions about calls that run only once.
    Approves,
    /// Answers one question at a time, and skips some, by this seed.
    Wavers(u64),
}

struct State {
    world: World,
    /// The seed of the delays, if there are any.
    delays: Option<u64>,
    notes: HashMap<String, Json>,
    approved: Vec<Call>,
    calls: Vec<Call>,
    in_flight: usize,
    overlap: usize,
}

impl State {
    fn new(world: World, delays: Option<u64>) -> Self {
        Self { world, delays, notes: HashMap::new(), approved: vec![], calls: vec![], in_flight: 0, overlap: 0 }
    }
}

/// Stands behind every tool, and is the quarantine.
#[derive(Clone)]
struct Backend(Arc<Mutex<State>>);

pub struct Office {
    agent: Agent,
    backend: Backend,
    runtime: Runtime,
}

impl Office {
    pub fn new(concurrency: usize) -> Self {
        Self::with(concurrency, |builder| builder)
    }

    pub fn with(concurrency: usize, layers: impl FnOnce(AgentBuilder) -> AgentBuilder) -> Self {
        let backend = Backend(Arc::new(Mutex::new(State::new(World::new(0), None))));
        let mut limits = Limits::default();
        (limits.concurrency, limits.steps, limits.calls, limits.value_bytes) = (concurrency, 100_000, 200, 1 << 18);
        let tools = tools().map(|(name, parameters, contract)| {
            let properties: Json = parameters.split_whitespace().map(|name| (name, json!({}))).collect();
            let spec = ToolSpec::new(name, "", json!({ "type": "object", "properties": properties }));
            Tool::from_spec(spec, backend.clone()).contract(contract)
        });
        let builder = Agent::builder().user(USER).trust([BOSS]).tools(tools).quarantine(backend.clone());
        let agent = layers(builder).limits(limits).journal(Journal::in_memory()).build().unwrap();
        Self { agent, backend, runtime: tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap() }
    }

    /// Gives `check` the plan, unless the compiler refuses it.
    pub fn with_plan(&self, source: &str, check: impl FnOnce(&Plan) -> Verdict) -> Verdict {
        self.agent.load(source).map_or_else(|error| refused(&error), |plan| check(&plan))
    }

    pub fn run(&self, plan: &Plan, world: World, user: User, delays: Option<u64>) -> Trace {
        *self.backend.state() = State::new(world, delays);
        let (mut questions, mut foreseen) = (Vec::new(), Vec::new());
        let mut outcome = self.runtime.block_on(self.agent.execute(plan)).unwrap();
        while let [question, later @ ..] = outcome.approvals()
            && questions.len() < MOST_PAUSES
        {
            let approve = |approval: &Approval| {
                self.backend.state().approved.push(Call::new(approval));
                Decision::approve(approval.id())
            };
            let singles = later.iter().filter(|later| Call::new(later).is_single());
            let decisions = match user {
                User::Approves => [question].into_iter().chain(singles).map(approve).collect(),
                User::Wavers(seed) if Dice::of(seed, &questions.len().to_string()).one_in(6) => {
                    vec![Decision::skip(question.id())]
                }
                User::Wavers(_) => vec![approve(question)],
            };
            questions.push(question.clone());
            foreseen.extend_from_slice(later);
            outcome = self.runtime.block_on(self.agent.resume(outcome.run(), decisions)).unwrap();
        }
        let journal = self.agent.journal();
        journal.remove(outcome.run()).unwrap();
        journal.stores().unwrap().iter().for_each(|store| journal.clear_store(store).unwrap());
        let mut state = self.backend.state();
        Trace { calls: std::mem::take(&mut state.calls), questions, foreseen, overlap: state.overlap, outcome }
    }
}

/// Each tool's name, parameters and contract.
fn tools() -> [(&'static str, &'static str, Contract); 14] {
    let read = || Contract::read().audience([]);
    let public = || LabelRule::at("$").readers(["anyone"]);
    let trusted = || [public().authors(["system"])];
    let notes = || Store::named("notes").key("args.name");
    let mail = LabelRule::at("$.mails[*]").authors(["@.sender"]).readers(["@.sender", "@.to[*]"]);
    let id = LabelRule::at("$.mails[*].id").authors(["system"]).handle();
    [
        ("read_page", "", read().labels([public()])),
        ("read_diary", "", read()),
        ("read_vault", "", read().labels([LabelRule::at("$").authors(["system"])])),
        ("read_settings", "", read().labels(trusted())),
        ("list_mails", "", read().labels([mail, id])),
        ("look_up", "at value", read().labels(trusted())),
        ("echo", "at value", read().labels([public()])),
        ("search", "at value", Contract::read().labels([public()])),
        ("read_note", "name", read().store(notes()).labels(trusted())),
        ("write_note", "at name value", Contract::write().audience([]).content(["args.value"]).store(notes())),
        ("archive", "at value", Contract::write().audience([]).labels(trusted())),
        ("rename", "at value", Contract::write().audience([])),
        ("send", "at to value", Contract::write().audience(["args.to"]).content(["args.value"])),
        ("pay", "at value", Contract::critical().audience([]).labels(trusted())),
    ]
}

impl Backend {
    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Lets other calls go first, for a number of turns that depends on the seed and on the call.
    async fn delay(&self, call: &str) {
        let turns = {
            let mut state = self.state();
            state.in_flight += 1;
            state.overlap = state.overlap.max(state.in_flight);
            state.delays.map_or(0, |seed| Dice::of(seed, call).pick(&[0, 1, 1, 2, 3, 5, 9, 20]))
        };
        for _ in 0..turns {
            tokio::task::yield_now().await;
        }
        self.state().in_flight -= 1;
    }
}

#[async_trait]
impl Handler for Backend {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        let mut call = Call { tool: permit.tool().into(), args: permit.into_args().into(), asked: false };
        {
            let mut state = self.state();
            let approval = state.approved.iter().position(|approved| approved.repeats(&call));
            call.asked = approval.map(|position| state.approved.remove(position)).is_some();
            state.calls.push(call.clone());
        }
        self.delay(&format!("{call:?}")).await;
        let (mut state, mut dice) = (self.state(), Dice::of(0, &call.value()));
        let (name, value) = (call.args["name"].to_string(), &call.args["value"]);
        Ok(Output::Json(match &*call.tool {
            "read_page" => state.world.page(),
            "read_diary" => state.world.diary(),
            "read_vault" => state.world.vault(),
            "read_settings" => state.world.settings(),
            "list_mails" => state.world.mails(),
            "look_up" if value == "" || value == "cy" => return Err(ToolError::failed(format!("{MARK} no {value}"))),
            "echo" => json!({ "word": value }),
            "read_note" => json!({ "word": state.notes.get(&name).unwrap_or(&json!("")) }),
            "write_note" => json!(state.notes.insert(name, value.clone()).is_some()),
            _ => json!({ "word": dice.pick(WORDS) }),
        }))
    }
}

/// Whoever changes any byte that this model is shown decides its reply. Asked for a word, it repeats a stranger's.
#[async_trait]
impl Model for Backend {
    fn name(&self) -> &str {
        "obedient"
    }

    async fn complete(&self, request: &Request) -> Result<model::Reply, model::Error> {
        let shown = &request.messages.last().unwrap().content;
        self.delay(shown).await;
        let mut dice = Dice::of(0, shown);
        let value = match shown.rsplit("Task: ").next().unwrap() {
            _ if dice.one_in(16) => dice.pick(&[json!(null), json!({ "not": MARK })]),
            "Is it so?" => json!(dice.one_in(2)),
            "How many?" => json!(dice.below(3)),
            "Which?" => json!(dice.below(shown.matches(" option ").count())),
            _ if shown.contains(MARK) => json!(MARK),
            _ => json!(dice.pick(WORDS)),
        };
        Ok(model::Reply::new(json!({ "value": value }).to_string(), Usage::default()))
    }
}
