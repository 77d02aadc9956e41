//! The models of the `[planner]`, `[quarantine]`, `[explorer]`, `[detector]` and `[critic]` tables.

mod suggest;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use bactrian::model::{self, Address, Model, Reply, Request, async_trait};
use bactrian::{AgentBuilder, Plan, RemoteModel};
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
    explorer: Option<RoleModel>,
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
    Remote(Box<RemoteModel>),
}

/// The models so far. Roles share an embedded model's weights, and an account's rate limit.
#[derive(Default)]
struct SharedModels {
    embedded: HashMap<String, Embedded>,
    remote: Vec<RemoteModel>,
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
            let refuse = |key, problem| config.refuse(&[name, key], problem);
            table.as_ref().map(|table| table.check(&config.folder, refuse).map(|model| make(table, model)))
        };
        let planner = role("planner", &config.keys.planner).transpose()?;
        let quarantine = role("quarantine", &config.keys.quarantine).transpose()?;
        let explorer = role("explorer", &config.keys.explorer).transpose()?;
        let detector = role("detector", &config.keys.detector).transpose()?;
        let critic = role("critic", &config.keys.critic).transpose()?;
        Ok(Self { planner, quarantine, explorer, detector, critic, are_elsewhere: config.has_temporal() })
    }

    /// The model that a table with these two keys would name, as the planner and the quarantine. This reads its key, so
    /// the name and the address must be the user's own words.
    pub fn named(model: &str, base_url: Option<&str>) -> Result<Self, Error> {
        let table = ModelTable { model: model.into(), base_url: base_url.map(Into::into), ..ModelTable::default() };
        let model = table.check(Path::new(""), |_, problem| Error::invalid(problem))?;
        Ok(Self::in_both_roles(table.ready(model, &mut SharedModels::default())))
    }

    /// One model as the planner and the quarantine.
    pub fn only(model: impl Model + 'static) -> Self {
        Self::in_both_roles(RoleModel::Ready(Arc::new(model)))
    }

    fn in_both_roles(role: RoleModel) -> Self {
        Self {
            planner: Some(role),
            quarantine: None,
            explorer: None,
            detector: None,
            critic: None,
            are_elsewhere: false,
        }
    }

    /// These models, with those of a program's own settings in their roles. This reads their keys.
    pub(crate) fn replaced_by(self, settings: &Config) -> Result<Self, Error> {
        let mut shared = SharedModels::default();
        let given = Self::of(settings, |table, model| table.ready(model, &mut shared))?;
        Ok(Self {
            planner: given.planner.or(self.planner),
            quarantine: given.quarantine.or(self.quarantine),
            explorer: given.explorer.or(self.explorer),
            detector: given.detector.or(self.detector),
            critic: given.critic.or(self.critic),
            are_elsewhere: self.are_elsewhere,
        })
    }

    pub(crate) fn set(&mut self, role: &str, model: Arc<dyn Model>) -> Result<(), Error> {
        let place = match role {
            "planner" => &mut self.planner,
            "quarantine" => &mut self.quarantine,
            "explorer" => &mut self.explorer,
            "detector" => &mut self.detector,
            "critic" => &mut self.critic,
            _ => {
                let help = "The roles are planner, quarantine, explorer, detector and critic.";
                return Err(Error::invalid(format!("there is no role `{role}`")).help(help));
            }
        };
        *place = Some(RoleModel::Ready(model));
        Ok(())
    }

    /// Gives each model its role in an agent.
    pub fn add_to(&self, builder: AgentBuilder) -> AgentBuilder {
        let builder = self.planner.iter().map(RoleModel::model).fold(builder, AgentBuilder::planner);
        let builder = self.reader().map(RoleModel::model).into_iter().fold(builder, AgentBuilder::quarantine);
        let builder = self.explorer.iter().map(RoleModel::model).fold(builder, AgentBuilder::explorer);
        let builder = self.detector().into_iter().fold(builder, AgentBuilder::detector);
        self.critic.iter().map(RoleModel::model).fold(builder, AgentBuilder::critic)
    }

    /// The model of each table, with the table's name. One that lacks its key says so when it is asked.
    pub fn by_role(&self) -> Vec<(&'static str, Arc<dyn Model>)> {
        let roles = [
            ("planner", &self.planner),
            ("quarantine", &self.quarantine),
            ("explorer", &self.explorer),
            ("detector", &self.detector),
            ("critic", &self.critic),
        ];
        roles.into_iter().filter_map(|(name, role)| Some((name, role.as_ref()?.model()))).collect()
    }

    /// The quarantine's model. With no table of its own, it is the planner's.
    fn reader(&self) -> Option<&RoleModel> {
        self.quarantine.as_ref().or(self.planner.as_ref())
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
        self.explorer.iter().try_for_each(|role| self.check_for_run(role))?;
        self.check_for_run(set("quarantine", self.reader())?)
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
        self.planner
            .iter()
            .chain(&self.explorer)
            .chain(&self.detector)
            .chain(&self.critic)
            .try_for_each(RoleModel::check)
    }

    /// The model of a worker for the quarantine, with its key.
    pub fn quarantine(&self) -> Result<Arc<dyn Model>, Error> {
        let role = set("quarantine", self.reader())?;
        role.check().map(|()| role.model())
    }
}

fn set<'a>(name: &str, role: Option<&'a RoleModel>) -> Result<&'a RoleModel, Error> {
    role.ok_or_else(|| {
        Error::invalid(format!("this needs a {name} model, and the config has none"))
            .help(format!("Add a [{name}] table with `model = \"PROVIDER:MODEL\"`, or with `model = \"{EMBEDDED}\"`."))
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

    /// So that a request with a file gets the same error as any other.
    fn takes_files(&self) -> bool {
        true
    }
}

impl ModelTable {
    /// Relative paths start in `folder`. `refuse` makes an error from a key and its problem.
    fn check(&self, folder: &Path, refuse: impl Fn(&'static str, String) -> Error) -> Result<KeylessModel, Error> {
        let model = match self.model.split_once(':') {
            None if self.model == EMBEDDED => Embedded::new(),
            Some((EMBEDDED, name)) => match folder.join(name) {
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
        let base_url = self.base_url.as_deref();
        Address::new(&self.model, base_url).map_err(|error| {
            refuse("model", error.to_string()).help(format!("`model = \"{EMBEDDED}\"` needs no provider."))
        })?;
        let mut model =
            RemoteModel::at(&self.model, base_url).map_err(|error| refuse("base_url", error.to_string()))?;
        for (name, value) in self.headers.iter().flatten() {
            model = model.header(name, value).map_err(|error| refuse("headers", error.to_string()))?;
        }
        if let Some(body) = &self.body {
            model = model.body(body).map_err(|error| refuse("body", error.to_string()))?;
        }
        model = self.timeout.iter().fold(model, |model, timeout| model.timeout(timeout.0));
        model = self.retries.into_iter().fold(model, RemoteModel::retries);
        model = self.max_tokens.map(Into::into).into_iter().fold(model, RemoteModel::max_tokens);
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
                let variable = self.api_key_env.as_deref().or(keyless.key_variable());
                match variable.into_iter().try_fold((*keyless).clone(), RemoteModel::api_key_env) {
                    Ok(model) => {
                        let model = shared.remote.iter().fold(model, RemoteModel::pace_with);
                        shared.remote.push(model.clone());
                        RoleModel::Ready(Arc::new(model))
                    }
                    Err(error) => RoleModel::stand_in(&*keyless, error),
                }
            }
        }
    }
}
