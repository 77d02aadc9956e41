//! Putting an agent together.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bactrian_model::Model;
use bactrian_policy::{Catalogue, Error as PolicyError, Grant, Settings};
use bactrian_quarantine::{Detector, Spotlight};

use super::Agent;
use super::remote::Remote;
use crate::digest::digest;
use crate::hash::QuickMap;
use crate::journal::Sharing;
use crate::parts::{Observer, Parts, Prober};
use crate::schedule::Chats;
use crate::usage::Prices;
use crate::users::{UserParts, Users};
use crate::{Error, Event, Journal, Limits, Probe, Queue, Tool, monitor};

/// Builds an [`Agent`]. Everything is optional: an agent with no models can still run plans that extract nothing.
#[derive(Default)]
#[must_use]
pub struct AgentBuilder {
    planner: Option<Arc<dyn Model>>,
    quarantine: Option<Arc<dyn Model>>,
    explorer: Option<Arc<dyn Model>>,
    spotlight: Spotlight,
    detector: Option<Detector>,
    critic: Option<Arc<dyn Model>>,
    tools: Vec<Tool>,
    settings: Settings,
    instructions: Option<String>,
    reuses_plans: bool,
    folder: Option<String>,
    config: Option<String>,
    limits: Limits,
    prices: Prices,
    sharing: HashMap<String, Sharing>,
    journal: Option<Journal>,
    remote: Option<Arc<dyn Remote>>,
    observer: Option<Observer>,
    prober: Option<Prober>,
}

impl AgentBuilder {
    /// Sets the model that writes plans. It reads the request and the tools' descriptions, and never any data.
    pub fn planner(mut self, model: impl Model + 'static) -> Self {
        self.planner = Some(Arc::new(model));
        self
    }

    /// Sets the model that reads data. The default is the planner's, in conversations of its own.
    pub fn quarantine(mut self, model: impl Model + 'static) -> Self {
        self.quarantine = Some(Arc::new(model));
        self
    }

    /// Sets the model that reads data and asks for calls in `explore`. The default is the quarantine's.
    pub fn explorer(mut self, model: impl Model + 'static) -> Self {
        self.explorer = Some(monitor::model("quarantine", Arc::new(model)));
        self
    }

    /// Sets how the quarantine is shown data. The default is between delimiters.
    pub fn spotlight(mut self, spotlight: Spotlight) -> Self {
        self.spotlight = spotlight;
        self
    }

    /// Sets a model that looks for injections in the untrusted text of results. A hit withholds the item of a list
    /// that has it, or else the whole result.
    pub fn detector(mut self, model: impl Model + 'static) -> Self {
        self.detector = Some(Detector::new(monitor::model("detector", Arc::new(model))));
        self.settings.detector = true;
        self
    }

    /// Sets a model that reviews each call with an effect or an audience, and may have it ask the user. It reads the
    /// request, the plan and the trusted arguments.
    pub fn critic(mut self, model: impl Model + 'static) -> Self {
        self.critic = Some(monitor::model("critic", Arc::new(model)));
        self.settings.critic = true;
        self
    }

    /// Adds hosts and mail domains, or `*.domain` patterns, and denies each call that could reach any but those and
    /// the user.
    pub fn origins(mut self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.origins.get_or_insert_default().extend(origins.into_iter().map(Into::into));
        self
    }

    /// Adds tools.
    pub fn tools(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.tools.extend(tools);
        self
    }

    /// Says who the user is, usually by mail address. A call whose only audience is the user reveals nothing.
    pub fn user(mut self, identity: impl Into<String>) -> Self {
        self.settings.user = Some(identity.into());
        self
    }

    /// Adds identities, or `*@domain` patterns, whose words count as the user's. Senders must be authenticated.
    pub fn trust(mut self, identities: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.trust.extend(identities.into_iter().map(Into::into));
        self
    }

    /// Names a group of identities.
    pub fn group(mut self, name: impl Into<String>, members: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.groups.entry(name.into()).or_default().extend(members.into_iter().map(Into::into));
        self
    }

    /// Adds Cedar rules to the standard ones. Errors refer to them by `name`.
    pub fn policy(mut self, name: impl Into<String>, cedar: impl Into<String>) -> Self {
        self.settings.policies.push((name.into(), cedar.into()));
        self
    }

    /// Switches standard rules off, by name.
    pub fn disable(mut self, rules: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.disable.extend(rules.into_iter().map(Into::into));
        self
    }

    /// Adds hosts, or `*.domain` patterns, whose links stay live in untrusted text.
    pub fn allow_links(mut self, hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.allow_links.extend(hosts.into_iter().map(Into::into));
        self
    }

    /// Adds grants that hold in every request, for runs that nobody attends. Each request has their whole counts.
    pub fn grants(mut self, grants: impl IntoIterator<Item = Grant>) -> Self {
        self.settings.grants.extend(grants);
        self
    }

    /// Makes every call ask the user.
    pub fn confirm_all(mut self, confirm: bool) -> Self {
        self.settings.confirm_all = confirm;
        self
    }

    /// Sets the operator's words to the planner.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.instructions = Some(text.into());
        self
    }

    /// Keeps each request's first plan in the journal, and reuses it for as long as the request, the tools, the user,
    /// the instructions and the planner's name are the same. A plan that fails, or is denied or rejected, is forgotten.
    pub fn reuse_plans(mut self, reuse: bool) -> Self {
        self.reuses_plans = reuse;
        self
    }

    /// Ties each new run to a folder, for an agent whose tools work on whichever folder it was started in. Only an agent
    /// with the same folder can go on with such a run.
    pub fn tie_runs_to(mut self, folder: &Path) -> Self {
        self.folder = Some(folder.to_string_lossy().into());
        self
    }

    /// Has each run note that the agent is just what the config at this absolute path describes. `bactrian serve` then
    /// answers the run's questions with an agent of its own, made from that config. So leave this out if the agent has any
    /// other tool, model or setting.
    pub fn config_file(mut self, path: &Path) -> Self {
        self.config = path.to_str().map(Into::into);
        self
    }

    /// Sets the bounds of each run.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Says what the model of this name charges for a million tokens read and a million written, in any currency. An
    /// outcome's [usage](crate::Outcome::usage) then has its cost.
    pub fn price(mut self, model: impl Into<String>, input: f64, output: f64) -> Self {
        self.prices.insert(model.into(), (input, output));
        self
    }

    /// Names stores whose tools keep each [user](crate::RunOptions::user)'s data apart, by the user in their
    /// [context](crate::CallContext). In any other store, a call on an entry that another user wrote to is refused.
    pub fn separate_stores(mut self, stores: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.sharing.extend(stores.into_iter().map(|store| (store.into(), Sharing::Separate)));
        self
    }

    /// Names stores in which users may read what the others wrote, as untrusted text. An entry that holds another user's
    /// private data is still refused.
    pub fn shared_stores(mut self, stores: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.sharing.extend(stores.into_iter().map(|store| (store.into(), Sharing::Shared)));
        self
    }

    /// Sets where runs are kept. The default is [`Journal::open_default`].
    pub fn journal(mut self, journal: Journal) -> Self {
        self.journal = Some(journal);
        self
    }

    /// Has runs carried out by other processes, and kept in their journal. This one then calls no tool, and
    /// [observes](Self::observe) only that a run has started. Dropping a run's future does not stop the run.
    pub fn remote(mut self, remote: impl Remote + 'static) -> Self {
        self.journal = Some(remote.journal());
        self.remote = Some(Arc::new(remote));
        self
    }

    /// Has `observer` told of each plan and call of any run as it happens. The run waits for it. To follow one run, use
    /// [`RunOptions::events`](crate::RunOptions::events).
    pub fn observe(mut self, observer: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// Shows `prober` the evaluator at work. This is for Bactrian's own tests, and is not public API.
    #[doc(hidden)]
    pub fn probe(mut self, prober: impl Fn(&Probe<'_>) + Send + Sync + 'static) -> Self {
        self.prober = Some(Arc::new(prober));
        self
    }

    /// Checks the contracts and policies against the tools, and opens the journal.
    pub fn build(self) -> Result<Agent, Error> {
        let Self { planner, quarantine, tools, settings, instructions, limits, journal, observer, .. } = self;
        if limits.concurrency == 0 || limits.plan_attempts == 0 {
            return Err(Error::Setup("the limits `concurrency` and `plan_attempts` must be at least 1".into()));
        }
        if limits.value_depth > Limits::MAX_VALUE_DEPTH {
            return Err(Error::Setup(format!("the limit `value_depth` can be at most {}", Limits::MAX_VALUE_DEPTH)));
        }
        let catalogue = Catalogue::new(tools.iter().map(|tool| tool.spec.clone()).collect())?;
        let is_shown = catalogue.tools().iter().zip(&tools).filter(|(_, tool)| !tool.is_hidden);
        let shown = match tools.iter().any(|tool| tool.is_hidden) {
            true => Catalogue::of_tools(is_shown.map(|(checked, _)| checked.clone()).collect())?,
            false => catalogue.clone(),
        };
        let quarantine = quarantine.or_else(|| planner.clone()).map(|model| monitor::model("quarantine", model));
        let (planner, grants) = (planner.map(|model| monitor::model("planner", model)), settings.grants.clone());
        let users = Users { catalogue, shown, settings, planner, instructions, limits, known: Mutex::default() };
        let UserParts { policy, planner, quiet } = users.make(users.settings.user.clone())?;
        for warning in policy.warnings() {
            tracing::warn!("{warning}");
        }
        let mut parts = Parts {
            users: Arc::new(users),
            user: None,
            listener: None,
            prices: Arc::new(self.prices),
            sharing: Arc::new(self.sharing),
            quarantine,
            planner,
            queues: Arc::new(queues(policy.catalogue())),
            tools: Arc::new(tools.into_iter().map(|tool| (tool.spec.name(), tool)).collect()),
            journal: journal.map_or_else(Journal::open_default, Ok)?,
            explorer: self.explorer,
            spotlight: self.spotlight,
            detector: self.detector,
            critic: self.critic,
            reuses_plans: self.reuses_plans,
            folder: self.folder,
            config: self.config,
            policy,
            grants: Vec::new(),
            limits,
            observer,
            prober: self.prober,
            quiet,
        };
        for grant in grants {
            let (id, refuse) = (digest(&grant), |problem| PolicyError::Setting { key: "grants".into(), problem });
            parts.grants.push((id, parts.settle_grant(grant).map_err(refuse)?));
        }
        Ok(Agent { parts: Arc::new(parts), chats: Chats::default(), remote: self.remote })
    }
}

fn queues(catalogue: &Catalogue) -> QuickMap<String, Queue> {
    let mut by_server = HashMap::<_, Queue>::new();
    catalogue
        .tools()
        .iter()
        .map(|tool| (tool.name().into(), by_server.entry(tool.server()).or_default().clone()))
        .collect()
}
