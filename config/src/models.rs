//! The models of the `[planner]`, `[quarantine]`, `[detector]` and `[critic]` tables.

use std::collections::HashMap;
use std::sync::Arc;

use bactrian::model::{self, Model, Reply, Request, async_trait};
use bactrian::{AgentBuilder, OpenAi, Plan};
use bactrian_local::Embedded;

use crate::config::{Config, ModelTable};
use crate::consent::ConsentProof;
use crate::error::Error;

const EMBEDDED: &str = "embedded";

/// An agent's models. One that is not set, or has no key, is an error only where it may be used.
#[derive(Clone)]
pub struct Models {
    planner: Option<RoleModel>,
    quarantine: Option<RoleModel>,
    detector: Option<RoleModel>,
    critic: Option<RoleModel>,
    /// Whether runs go to workers, which hold the keys.
    are_elsewhere: bool,
}

#[derive(Clone)]
enum RoleModel {
    Ready(Arc<dyn Model>),
    StandIn(StandIn),
}

/// The model that a table describes, with no key yet.
enum KeylessModel {
    Embedded(Embedded),
    Remote(Box<OpenAi>),
}

/// The models so far. Roles share an embedded model's weights, and an account's rate limit.
#[derive(Default)]
struct SharedModels {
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
    pub(crate) fn new(config: &Config, _: &ConsentProof) -> Result<Self, Error> {
        let mut shared = SharedModels::default();
        Self::of(config, |table, model| table.ready(model, &mut shared))
    }

    /// Checks the tables and reads no variable. These models can be named in a prompt or a report, and not asked.
    pub(crate) fn stand_ins(config: &Config) -> Result<Self, Error> {
        Self::of(config, |_, model| {
            let model: &dyn Model = match &model {
                KeylessModel::Embedded(model) => model,
                KeylessModel::Remote(model) => &**model,
            };
            RoleModel::stand_in(model, "the config has no consent. Run `bactrian pin`")
        })
    }

    fn of(config: &Config, mut make: impl FnMut(&ModelTable, KeylessModel) -> RoleModel) -> Result<Self, Error> {
        let mut role = |name, table: &Option<ModelTable>| {
            table.as_ref().map(|table| table.check(name, config).map(|model| make(table, model)))
        };
        let planner = role("planner", &config.keys.planner).transpose()?;
        let quarantine = role("quarantine", &config.keys.quarantine).transpose()?.or_else(|| planner.clone());
        let detector = role("detector", &config.keys.detector).transpose()?;
        let critic = role("critic", &config.keys.critic).transpose()?;
        Ok(Self { planner, quarantine, detector, critic, are_elsewhere: config.has_temporal() })
    }

    /// One model as the planner and the quarantine.
    pub fn only(model: impl Model + 'static) -> Self {
        let role = Some(RoleModel::Ready(Arc::new(model)));
        Self { planner: role.clone(), quarantine: role, detector: None, critic: None, are_elsewhere: false }
    }

    /// Gives each model its role in an agent.
    pub fn add_to(&self, builder: AgentBuilder) -> AgentBuilder {
        let builder = self.planner.iter().map(RoleModel::model).fold(builder, AgentBuilder::planner);
        let builder = self.quarantine.iter().map(RoleModel::model).fold(builder, AgentBuilder::quarantine);
        let builder = self.detector().into_iter().fold(builder, AgentBuilder::detector);
        self.critic.iter().map(RoleModel::model).fold(builder, AgentBuilder::critic)
    }

    /// The detector, which may lack its key.
    pub(crate) fn detector(&self) -> Option<Arc<dyn Model>> {
        self.detector.as_ref().map(RoleModel::model)
    }

    /// The keys of the detector and the critic, which any run may need.
    fn need_layers(&self) -> Result<(), Error> {
        self.detector.iter().chain(&self.critic).try_for_each(|role| self.check_for_run(role))
    }

    /// The planner, which may lack its key.
    pub fn planner(&self) -> Result<Arc<dyn Model>, Error> {
        Ok(set("planner", self.planner.as_ref())?.model())
    }

    /// Checks what planning needs.
    pub fn need_planner(&self) -> Result<(), Error> {
        set("planner", self.planner.as_ref())?.check()
    }

    /// Checks what a request needs: every model, since its plan is not known yet.
    pub fn need_for_request(&self) -> Result<(), Error> {
        self.check_for_run(set("planner", self.planner.as_ref())?)?;
        self.need_layers()?;
        self.need_quarantine()
    }

    /// Checks what a saved plan needs, so that the plan does not stop halfway for want of a key.
    pub fn need_for_plan(&self, plan: &Plan) -> Result<(), Error> {
        self.need_layers()?;
        if plan.follows() {
            self.need_for_request()
        } else if plan.extracts() {
            self.need_quarantine()
        } else {
            Ok(())
        }
    }

    fn need_quarantine(&self) -> Result<(), Error> {
        self.check_for_run(set("quarantine", self.quarantine.as_ref())?)
    }

    fn check_for_run(&self, role: &RoleModel) -> Result<(), Error> {
        if self.are_elsewhere { Ok(()) } else { role.check() }
    }
}

/// What workers need.
#[cfg(feature = "temporal")]
impl Models {
    /// Checks what a worker for runs needs.
    pub fn need_all_but_quarantine(&self) -> Result<(), Error> {
        self.planner.iter().chain(&self.detector).chain(&self.critic).try_for_each(RoleModel::check)
    }

    /// The model of a worker for the quarantine, with its key.
    pub fn quarantine(&self) -> Result<Arc<dyn Model>, Error> {
        let role = set("quarantine", self.quarantine.as_ref())?;
        role.check().map(|()| role.model())
    }
}

fn set<'a>(name: &str, role: Option<&'a RoleModel>) -> Result<&'a RoleModel, Error> {
    role.ok_or_else(|| {
        Error::invalid(format!("this needs a {name} model, and the config has none"))
            .help(format!("Add a [{name}] table with `model` and `base_url`, or with `model = \"{EMBEDDED}\"`."))
    })
}

impl RoleModel {
    fn stand_in(model: &dyn Model, problem: impl ToString) -> Self {
        Self::StandIn(StandIn { name: model.name().into(), is_small: model.is_small(), problem: problem.to_string() })
    }

    fn model(&self) -> Arc<dyn Model> {
        match self {
            Self::Ready(model) => Arc::clone(model),
            Self::StandIn(model) => Arc::new(model.clone()),
        }
    }

    fn check(&self) -> Result<(), Error> {
        if let Self::StandIn(model) = self { Err(Error::invalid(&model.problem)) } else { Ok(()) }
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

impl ModelTable {
    fn check(&self, role: &str, config: &Config) -> Result<KeylessModel, Error> {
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
        Ok(KeylessModel::Embedded(model))
    }

    fn remote(&self, refuse: impl Fn(&'static str, String) -> Error) -> Result<KeylessModel, Error> {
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
        Ok(KeylessModel::Remote(Box::new(model)))
    }

    fn ready(&self, model: KeylessModel, shared: &mut SharedModels) -> RoleModel {
        match model {
            KeylessModel::Embedded(model) => {
                let model = shared.embedded.entry(model.name().to_owned()).or_insert(model).clone();
                let model = self.max_tokens.iter().fold(model, |model, most| model.max_tokens(most.get() as usize));
                RoleModel::Ready(Arc::new(model))
            }
            KeylessModel::Remote(keyless) => {
                match self.api_key_env.iter().try_fold((*keyless).clone(), OpenAi::api_key_env) {
                    Ok(model) => {
                        let model = shared.remote.iter().fold(model, OpenAi::pace_with);
                        shared.remote.push(model.clone());
                        RoleModel::Ready(Arc::new(model))
                    }
                    Err(error) => RoleModel::stand_in(&*keyless, error),
                }
            }
        }
    }
}
