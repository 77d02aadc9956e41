//! The methods that follow `initialize`.

use std::sync::Arc;

use bactrian::{Agent, Cancel, Conversation, Decision, Outcome, Plan, RunOptions, new_name};
use bactrian_config::{Consented, Error};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describe;
use crate::fault::{Fault, params};
use crate::models::Recordings;
use crate::peer::{Peer, Request};
use crate::recent::Recent;

const KEPT_PLANS: usize = 1_000;
const KEPT_CONVERSATIONS: usize = 10_000;

pub struct Service {
    agent: Agent,
    project: Consented,
    peer: Peer,
    recordings: Recordings,
    /// The planner's plans. Their text alone would pass for a saved plan, which counts as the user's own.
    plans: Recent<Arc<Plan>>,
    /// One that is forgotten starts anew under its name. That only makes a repeated request ask.
    conversations: Recent<Conversation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunParams {
    run: String,
    job: Job,
    #[serde(default)]
    options: RunOptions,
    #[serde(default)]
    events: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Job {
    Request(String),
    /// A saved plan's source or frozen form.
    Saved(String),
    /// The handle of one of the planner's plans.
    Planned(String),
    Say {
        request: String,
        opening: String,
    },
    Resume(Vec<Decision>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanParams {
    request: String,
    #[serde(default)]
    options: RunOptions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LoadParams {
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReportParams {
    run: String,
}

impl Service {
    pub fn new(agent: Agent, project: Consented, peer: Peer, recordings: Recordings) -> Self {
        let (plans, conversations) = (Recent::new(KEPT_PLANS), Recent::new(KEPT_CONVERSATIONS));
        Self { agent, project, peer, recordings, plans, conversations }
    }

    pub async fn answer(self: Arc<Self>, request: Request, cancel: Cancel) -> Result<Value, Fault> {
        let mut reply = match request.method.as_str() {
            "run" => Box::pin(self.run(request.id, params(request.params.get())?, &cancel)).await,
            "plan" => Box::pin(self.plan(params(request.params.get())?, &cancel)).await,
            _ => return self.blocking(move |service| service.query(&request)).await,
        };
        if !self.recordings.is_empty() {
            let saved = self.blocking(|service| Ok(service.recordings.save().map_err(Error::failed)?)).await;
            reply = reply.and_then(|reply| saved.map(|()| reply));
        }
        reply
    }

    async fn run(self: &Arc<Self>, id: u64, params: RunParams, cancel: &Cancel) -> Result<Value, Fault> {
        let RunParams { run, job, options, events } = params;
        let mut options = options.cancel_with(cancel);
        if events {
            let peer = self.peer.clone();
            options = options.on_event(move |event| {
                peer.notify("event", json!({ "request": id, "event": describe::event(&event) }))
            });
        }
        Ok(describe::outcome(&self.carry_out(&run, job, options).await?))
    }

    async fn carry_out(self: &Arc<Self>, run: &str, job: Job, options: RunOptions) -> Result<Outcome, Fault> {
        let plan = match job {
            Job::Request(request) => {
                self.check_request(&request)?;
                self.project.models().need_for_request()?;
                return Ok(self.agent.run_with(&request, options.name(run)).await?);
            }
            Job::Say { request, opening } => {
                self.check_request(&request)?;
                self.project.models().need_for_request()?;
                let open = || self.agent.conversation_as(run);
                let conversation = self.conversations.get_or_insert(format!("{run} {opening}"), open);
                return Ok(conversation.send(&request, options).await?);
            }
            Job::Resume(decisions) => return Ok(self.agent.resume_with(run, decisions, options).await?),
            Job::Saved(text) => Arc::new(self.blocking(move |service| service.compile(&text)).await?),
            Job::Planned(handle) => self.plans.get(&handle).ok_or_else(|| {
                Error::invalid(format!("this process did not make the plan, or has made over {KEPT_PLANS} since"))
                    .help("Plan again. Or read the plan, and load its frozen form as a saved plan.")
            })?,
        };
        if plan.follows() {
            self.need_role("planner", &["planner"])?;
        } else if plan.extracts() {
            self.need_role("quarantine", &["quarantine", "planner"])?;
        }
        self.project.models().need_for_plan(&plan)?;
        Ok(self.agent.execute_with(&plan, options.name(run)).await?)
    }

    async fn plan(&self, PlanParams { request, options }: PlanParams, cancel: &Cancel) -> Result<Value, Fault> {
        self.check_request(&request)?;
        self.project.models().need_planner()?;
        let plan = tokio::select! {
            plan = self.agent.plan_with(&request, &options) => plan?,
            () = cancel.cancelled() => return Err(Fault::cancelled()),
        };
        let handle = new_name();
        let plan = self.plans.get_or_insert(handle.clone(), || Arc::new(plan));
        Ok(describe::plan(&plan, Some(handle)))
    }

    /// The methods that ask no model and call no tool.
    fn query(&self, request: &Request) -> Result<Value, Fault> {
        let (journal, text) = (self.agent.journal(), request.params.get());
        Ok(match request.method.as_str() {
            "load" => describe::plan(&self.compile(&params::<LoadParams>(text)?.text)?, None),
            "audit" => json!(journal.audit(&params::<ReportParams>(text)?.run)?),
            "page" => {
                let prices = self.project.config().prices();
                let price = |model: &str, input, output| Some(prices.get(model)?.of(input, output));
                json!({ "html": journal.page(&params::<ReportParams>(text)?.run, price)? })
            }
            "runs" => json!({ "runs": journal.runs()? }),
            "pauses" => json!({ "pauses": journal.pauses()?.iter().map(describe::pause).collect::<Vec<_>>() }),
            method => return Err(Fault::method(method)),
        })
    }

    fn compile(&self, text: &str) -> Result<Plan, Fault> {
        Ok(self.project.compile(&self.agent, text)?)
    }

    fn check_request(&self, request: &str) -> Result<(), Error> {
        if request.trim().is_empty() {
            return Err(Error::invalid("the request is empty; say what to do"));
        }
        self.need_role("planner", &["planner"])
    }

    /// The project's own error would send the user to a config, which a program need not have.
    fn need_role(&self, role: &str, served_by: &[&str]) -> Result<(), Error> {
        if self.project.models().by_role().iter().any(|(name, _)| served_by.contains(name)) {
            return Ok(());
        }
        Err(Error::invalid(format!("this needs a {role} model, and the agent has none"))
            .help("Make the agent with a model, such as \"openai:gpt-5\", or with a config that names one."))
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let service = Arc::clone(self);
        tokio::task::spawn_blocking(move || work(&service)).await.map_err(Error::failed)?
    }
}
