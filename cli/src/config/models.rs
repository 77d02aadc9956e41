//! The `[planner]`, `[quarantine]`, `[detector]` and `[critic]` tables.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::sync::Arc;

use bactrian::model::{self, Model, Reply, Request, async_trait};
use bactrian::{AgentBuilder, OpenAi, Plan};
use bactrian_local::Embedded;
use serde::Deserialize;

use super::{Config, Timeout};
use crate::consent::Consented;
use crate::failure::Failure;

const EMBEDDED: &str = "embedded";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `model`")]
pub(super) struct Table {
    model: String,
    base_url: Option<String>,
    api_key_env: Option<String>,
    timeout: Option<Timeout>,
    retries: Option<u32>,
    max_tokens: Option<NonZeroU32>,
    headers: Option<BTreeMap<String, String>>,
    body: Option<toml::Table>,
}

/// An agent's models. One that is not set, or has no key, is an error only where it may be used.
#[derive(Clone)]
pub struct Models {
    planner: Option<Role>,
    quarantine: Option<Role>,
    detector: Option<Role>,
    critic: Option<Role>,
    /// Whether runs go to workers, which hold the keys.
    are_elsewhere: bool,
}

#[derive(Clone)]
enum Role {
    Ready(Arc<dyn Model>),
    StandIn(StandIn),
}

/// The model that a table describes, with no key yet.
enum Checked {
    Embedded(Embedded),
    Remote(Box<OpenAi>),
}

/// The models so far. Roles share an embedded model's weights, and an account's rate limit.
#[derive(Default)]
struct Made {
    embedded: HashMap<String, Embedded>,
    remote: Vec<OpenAi>,
}

/// Takes the place of a model that lacks its key or the user's consent, and says so when it is asked.
#[derive(Clone)]
struct StandIn {
    name: String,
    is_small: bool,
    problem: String,
}

impl Models {
    /// Reads the keys.
    pub fn new(project: &Consented) -> Result<Self, Failure> {
        let mut made = Made::default();
        Self::of(&project.config, |table, model| table.ready(model, &mut made))
    }

    /// Checks the tables and reads no variable. These models can be named in a prompt or a report, and not asked.
    pub fn stand_ins(config: &Config) -> Result<Self, Failure> {
        Self::of(config, |_, model| {
            let model: &dyn Model = match &model {
                Checked::Embedded(model) => model,
                Checked::Remote(model) => &**model,
            };
            Role::stand_in(model, "the config has no consent. Run `bactrian pin`")
        })
    }

    fn of(config: &Config, mut make: impl FnMut(&Table, Checked) -> Role) -> Result<Self, Failure> {
        let mut role = |name, table: &Option<Table>| {
            table.as_ref().map(|table| table.check(name, config).map(|model| make(table, model)))
        };
        let planner = role("planner", &config.keys.planner).transpose()?;
        let quarantine = role("quarantine", &config.keys.quarantine).transpose()?.or_else(|| planner.clone());
        let detector = role("detector", &config.keys.detector).transpose()?;
        let critic = role("critic", &config.keys.critic).transpose()?;
        Ok(Self { planner, quarantine, detector, critic, are_elsewhere: config.keys.temporal.is_some() })
    }

    /// One model as the planner and the quarantine.
    pub fn only(model: impl Model + 'static) -> Self {
        let role = Some(Role::Ready(Arc::new(model)));
        Self { planner: role.clone(), quarantine: role, detector: None, critic: None, are_elsewhere: false }
    }

    pub fn add_to(&self, builder: AgentBuilder) -> AgentBuilder {
        let builder = self.planner.iter().map(Role::model).fold(builder, AgentBuilder::planner);
        let builder = self.quarantine.iter().map(Role::model).fold(builder, AgentBuilder::quarantine);
        let builder = self.detector().into_iter().fold(builder, AgentBuilder::detector);
        self.critic.iter().map(Role::model).fold(builder, AgentBuilder::critic)
    }

    /// The detector, which may lack its key.
    pub fn detector(&self) -> Option<Arc<dyn Model>> {
        self.detector.as_ref().map(Role::model)
    }

    /// The keys of the detector and the critic, which any run may need.
    fn need_layers(&self) -> Result<(), Failure> {
        self.detector.iter().chain(&self.critic).try_for_each(|role| self.check_for_run(role))
    }

    /// The planner, which may lack its key.
    pub fn planner(&self) -> Result<Arc<dyn Model>, Failure> {
        Ok(set("planner", self.planner.as_ref())?.model())
    }

    pub fn need_planner(&self) -> Result<(), Failure> {
        set("planner", self.planner.as_ref())?.check()
    }

    /// What a request needs, since its plan is not known yet.
    pub fn need_both(&self) -> Result<(), Failure> {
        self.check_for_run(set("planner", self.planner.as_ref())?)?;
        self.need_layers()?;
        self.need_quarantine()
    }

    /// What a saved plan needs. It is checked now, so that the plan does not stop halfway for want of a key.
    pub fn need_for(&self, plan: &Plan) -> Result<(), Failure> {
        self.need_layers()?;
        if plan.follows() {
            self.need_both()
        } else if plan.extracts() {
            self.need_quarantine()
        } else {
            Ok(())
        }
    }

    fn need_quarantine(&self) -> Result<(), Failure> {
        self.check_for_run(set("quarantine", self.quarantine.as_ref())?)
    }

    fn check_for_run(&self, role: &Role) -> Result<(), Failure> {
        if self.are_elsewhere { Ok(()) } else { role.check() }
    }
}

/// What workers need.
#[cfg(feature = "temporal")]
impl Models {
    pub fn need_all_but_quarantine(&self) -> Result<(), Failure> {
        self.planner.iter().chain(&self.detector).chain(&self.critic).try_for_each(Role::check)
    }

    pub fn quarantine(&self) -> Result<Arc<dyn Model>, Failure> {
        let role = set("quarantine", self.quarantine.as_ref())?;
        role.check().map(|()| role.model())
    }
}

fn set<'a>(name: &str, role: Option<&'a Role>) -> Result<&'a Role, Failure> {
    role.ok_or_else(|| {
        Failure::invalid(format!("this needs a {name} model, and the config has none"))
            .help(format!("Add a [{name}] table with `model` and `base_url`, or with `model = \"{EMBEDDED}\"`."))
    })
}

impl Role {
    fn stand_in(model: &dyn Model, problem: impl ToString) -> Self {
        Self::StandIn(StandIn { name: model.name().into(), is_small: model.is_small(), problem: problem.to_string() })
    }

    fn model(&self) -> Arc<dyn Model> {
        match self {
            Self::Ready(model) => Arc::clone(model),
            Self::StandIn(model) => Arc::new(model.clone()),
        }
    }

    fn check(&self) -> Result<(), Failure> {
        if let Self::StandIn(model) = self { Err(Failure::invalid(&model.problem)) } else { Ok(()) }
    }
}

#[async_trait]
impl Model for StandIn {
    fn name(&self) -> &str {
        &self.name
    }

    async fn complete(&self, _: &Request) -> Result<Reply, model::Error> {
        Err(model::Error::Setup(self.problem.clone()))
    }

    fn is_small(&self) -> bool {
        self.is_small
    }
}

impl Table {
    fn check(&self, role: &str, config: &Config) -> Result<Checked, Failure> {
        let refuse = |key, problem: String| config.refuse(&[role, key], problem);
        let model = match self.model.split_once(':') {
            None if self.model == EMBEDDED => Embedded::new(),
            Some((EMBEDDED, name)) => match config.folder.join(name) {
                folder if folder.is_dir() && !name.is_empty() => Embedded::named(folder.to_string_lossy()),
                _ if name.split('/').count() == 2 && !name.starts_with(['.', '/', '~']) => Embedded::named(name),
                _ => return Err(refuse("model", format!("`{name}` is neither a folder nor an `owner/model`"))),
            },
            _ => return self.remote(refuse),
        };
        let for_endpoints = [
            ("base_url", self.base_url.is_some()),
            ("api_key_env", self.api_key_env.is_some()),
            ("timeout", self.timeout.is_some()),
            ("retries", self.retries.is_some()),
            ("headers", self.headers.is_some()),
            ("body", self.body.is_some()),
        ];
        if let Some((key, _)) = for_endpoints.into_iter().find(|(_, is_set)| *is_set) {
            return Err(refuse(key, format!("`{key}` does nothing for an embedded model; take it out")));
        }
        Ok(Checked::Embedded(model))
    }

    fn remote(&self, refuse: impl Fn(&'static str, String) -> Failure) -> Result<Checked, Failure> {
        if self.model.trim().is_empty() {
            return Err(refuse("model", "`model` is empty; name the model".into()));
        }
        // There is no default, so that a slip in the config cannot send private data to a provider.
        let base_url = self.base_url.as_ref().ok_or_else(|| {
            refuse("model", format!("the model `{}` has no `base_url`", self.model))
                .help(format!("Add one, such as \"https://api.openai.com/v1\", or write `model = \"{EMBEDDED}\"`."))
        })?;
        let mut model = OpenAi::new(&self.model, base_url).map_err(|error| refuse("base_url", error.to_string()))?;
        for (name, value) in self.headers.iter().flatten() {
            model = model.header(name, value).map_err(|error| refuse("headers", error.to_string()))?;
        }
        if let Some(body) = &self.body {
            model = model.body(body).map_err(|error| refuse("body", error.to_string()))?;
        }
        model = self.timeout.iter().fold(model, |model, timeout| model.timeout(timeout.0));
        model = self.retries.into_iter().fold(model, OpenAi::retries);
        model = self.max_tokens.map(Into::into).into_iter().fold(model, OpenAi::max_tokens);
        Ok(Checked::Remote(Box::new(model)))
    }

    fn ready(&self, model: Checked, made: &mut Made) -> Role {
        match model {
            Checked::Embedded(model) => {
                let model = made.embedded.entry(model.name().to_owned()).or_insert(model).clone();
                let model = self.max_tokens.iter().fold(model, |model, most| model.max_tokens(most.get() as usize));
                Role::Ready(Arc::new(model))
            }
            Checked::Remote(keyless) => match self.api_key_env.iter().try_fold((*keyless).clone(), OpenAi::api_key_env)
            {
                Ok(model) => {
                    let model = made.remote.iter().fold(model, OpenAi::pace_with);
                    made.remote.push(model.clone());
                    Role::Ready(Arc::new(model))
                }
                Err(error) => Role::stand_in(&*keyless, error),
            },
        }
    }
}
