//! All that an agent's runs share.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{Arc, OnceLock};

use bactrian_model::{Model, Queue};
use bactrian_planner::Planner;
use bactrian_policy::{Call, Grant, Policy};
use bactrian_quarantine::{Detector, Spotlight};

use crate::hash::QuickMap;
use crate::journal::{Sharing, Stores};
use crate::result_schema::check_draft_with_result;
use crate::run_event::Sink;
use crate::terms::Terms;
use crate::usage::Prices;
use crate::users::{UserParts, Users};
use crate::{Error, Event, EventKind, Journal, Limits, Probe, RunEvent, Tool};

pub(crate) type Observer = Arc<dyn Fn(&Event<'_>) + Send + Sync>;
pub(crate) type Prober = Arc<dyn Fn(&Probe<'_>) + Send + Sync>;

/// A run with options works on a copy that has its user, its limits and its listener. So a copy is cheap.
#[derive(Clone)]
pub(crate) struct Parts {
    pub users: Arc<Users>,
    /// The run's own user, for whom the policy and the planner are made. `None` is the agent's.
    pub user: Option<String>,
    /// The run's name, and who is told of its events.
    pub listener: Option<(String, Sink)>,
    pub prices: Arc<Prices>,
    /// By store.
    pub sharing: Arc<HashMap<String, Sharing>>,
    pub planner: Option<Planner>,
    pub reuses_plans: bool,
    /// The folder that its runs are tied to, if any.
    pub folder: Option<String>,
    /// The config that its runs note, if any.
    pub config: Option<String>,
    pub quarantine: Option<Arc<dyn Model>>,
    /// The quarantine's model in `explore`, if that is another.
    pub explorer: Option<Arc<dyn Model>>,
    pub spotlight: Spotlight,
    pub detector: Option<Detector>,
    pub critic: Option<Arc<dyn Model>>,
    pub tools: Arc<QuickMap<String, Tool>>,
    /// The calls in flight from all runs, by tool. The tools of a server share one, and so do those that have none.
    pub queues: Arc<QuickMap<String, Queue>>,
    pub policy: Policy,
    /// The operator's grants, each with its id, and with its folders resolved.
    pub grants: Vec<(String, Grant)>,
    pub limits: Limits,
    pub journal: Journal,
    pub observer: Option<Observer>,
    pub prober: Option<Prober>,
    /// The tools that have no effect and never ask, once that is needed.
    pub quiet: Arc<OnceLock<HashSet<String>>>,
}

impl Parts {
    /// The same parts, for a run's own user if it has one.
    pub fn for_user(&self, user: Option<&str>) -> Result<Cow<'_, Self>, Error> {
        let Some(user) = user else { return Ok(Cow::Borrowed(self)) };
        let UserParts { policy, planner, quiet } = self.users.get(user)?;
        Ok(Cow::Owned(Self { user: Some(user.into()), policy, planner, quiet, ..self.clone() }))
    }

    /// The same parts, which tell `sink` of a run's events if there is one.
    pub fn for_listener(&self, run: &str, sink: Option<Sink>) -> Cow<'_, Self> {
        sink.map_or(Cow::Borrowed(self), |sink| Cow::Owned(Self { listener: Some((run.into(), sink)), ..self.clone() }))
    }

    /// The planner for a request's own plans. It sends back a draft that leaves out the result.
    pub fn planner_for(&self, terms: &Terms) -> Result<Planner, Error> {
        let planner = self.planner()?.clone();
        Ok(if terms.result.is_some() { planner.checked_by(check_draft_with_result) } else { planner })
    }

    pub fn stores(&self) -> Stores {
        Stores::new(&self.journal, self.user.as_deref(), &self.sharing)
    }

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

    pub fn tool(&self, call: &Call) -> io::Result<&Tool> {
        self.tools.get(call.tool()).ok_or_else(|| io::Error::other(format!("{} has no handler", call.tool())))
    }

    pub fn gives_objects(&self, tool: &str) -> bool {
        self.policy.catalogue().get(tool).is_some_and(|tool| tool.gives_objects())
    }

    pub fn report(&self, event: &Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
        if self.listener.is_some()
            && let Some(kind) = EventKind::of(event)
        {
            self.tell(|| kind);
        }
    }

    /// Tells the run's listener, if it has one.
    pub fn tell(&self, kind: impl FnOnce() -> EventKind) {
        if let Some((run, sink)) = &self.listener {
            sink(RunEvent { run: run.clone(), kind: kind() });
        }
    }

    pub fn probe(&self, probe: &Probe<'_>) {
        if let Some(prober) = &self.prober {
            prober(probe);
        }
    }
}
