//! A tool: its name, its schemas and its contract.

use std::collections::BTreeSet;
use std::sync::Arc;

use bactrian_label::Identity;
use jsonschema::Validator;
use serde_json::Value;

use crate::contract::compiled::{CompiledContract, ContractFault, Shapes, each};
use crate::contract::json_shape::JsonShape;
use crate::contract::party_spec::{PartySpec, arg_path};
use crate::contract::path::{ArgPath, Step};
use crate::contract::when::Override;
use crate::error::{Error, clip};
use crate::validator::PackedForm;
use crate::{Contract, Effect, Site, ToolSpec};

/// A tool of a [`Catalogue`](crate::Catalogue), with its contract checked. Cheap to clone.
#[derive(Clone, derive_more::Debug)]
#[debug("Tool({:?})", self.name())]
pub struct Tool(pub(crate) Arc<Checked>);

pub(crate) struct Checked {
    pub(crate) spec: ToolSpec,
    pub(crate) name: Arc<str>,
    /// `the result of office.pay`.
    pub(crate) result_words: Arc<str>,
    arguments: Value,
    returns: Option<Value>,
    pub(crate) args_shape: JsonShape,
    pub(crate) result_shape: JsonShape,
    pub(crate) args_validator: Validator,
    pub(crate) result_validator: Option<Validator<PackedForm>>,
    pub(crate) compiled: Arc<CompiledContract>,
    pub(crate) paths: Vec<ArgPath>,
    /// The argument that holds a search's glob.
    pub(crate) finds: Option<ArgPath>,
    /// The kind of id that each of these arguments takes.
    pub(crate) ids: Vec<(ArgPath, Arc<str>)>,
    pub(crate) overrides: Vec<Override>,
}

impl Tool {
    pub(crate) fn new(mut spec: ToolSpec) -> Result<Self, Error> {
        let name = spec.name();
        let mut contract = spec.contract.clone().unwrap_or_default();
        if let Some(site) = &spec.site {
            contract = site.tighten(contract);
        }
        spec.contract = spec.contract.map(|_| contract.clone());
        let returns = spec.result_schema();
        let invalid = |what, error: jsonschema::ValidationError| Error::Tool {
            tool: name.clone(),
            problem: format!("the schema of its {what} is not valid: {}", clip(&error.to_string(), 300)),
        };
        let args_validator = jsonschema::validator_for(&spec.arguments).map_err(|error| invalid("arguments", error))?;
        let result_validator = returns.as_ref().map(|schema| jsonschema::options_for().build(schema));
        let result_validator = result_validator.transpose().map_err(|error| invalid("result", error))?;
        let (args_shape, result_shape) =
            (JsonShape::of(&spec.arguments), returns.as_ref().map_or(JsonShape::Any, JsonShape::of));
        let fault = |(key, problem)| Error::Contract { tool: name.clone(), key, problem };
        let (compiled, paths, overrides) =
            compile(&contract, Shapes { args: &args_shape, result: &result_shape }).map_err(fault)?;
        let ids: Vec<_> = contract.ids.iter().collect();
        let ids = each("ids", &ids, |(path, kind)| Ok((arg_path(path, &args_shape)?, kind.as_str().into())))
            .map_err(fault)?;
        let finds = each("finds", contract.finds.as_slice(), |text| arg_path(text, &args_shape)).map_err(fault)?.pop();
        Ok(Self(Arc::new(Checked {
            arguments: spec.arguments_of_plans(),
            spec,
            result_words: format!("the result of {name}").into(),
            name: name.into(),
            returns,
            args_shape,
            result_shape,
            args_validator,
            result_validator,
            compiled: Arc::new(compiled),
            paths,
            finds,
            ids,
            overrides,
        })))
    }

    /// What plans write: `office.pay` or `send_email`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The name that the tool's maker gave it, without the server's.
    pub fn given_name(&self) -> &str {
        &self.0.spec.name
    }

    /// The server that it belongs to, as the operator named it.
    pub fn server(&self) -> Option<&str> {
        self.0.spec.server.as_deref()
    }

    /// The server's name, which is empty for the program's own tools.
    pub(crate) fn server_name(&self) -> &str {
        self.server().unwrap_or_default()
    }

    /// Whether the contract sets this argument, so that no plan does.
    pub(crate) fn is_fixed(&self, name: &str) -> bool {
        self.contract().is_some_and(|contract| contract.fixed.contains_key(name))
    }

    /// The contract's description, or else the tool's own.
    pub fn description(&self) -> &str {
        self.contract().and_then(|contract| contract.description.as_deref()).unwrap_or(&self.0.spec.description)
    }

    /// The schema of the arguments that a plan passes: all but the `fixed` ones.
    pub fn arguments(&self) -> &Value {
        &self.0.arguments
    }

    /// The schema of the result as a plan sees it, if it is known.
    pub fn returns(&self) -> Option<&Value> {
        self.0.returns.as_ref()
    }

    /// The operator's contract.
    pub fn contract(&self) -> Option<&Contract> {
        self.0.spec.contract.as_ref()
    }

    /// Whether a call can change or send something, with any arguments.
    pub fn may_have_effect(&self) -> bool {
        let mut effects =
            self.0.overrides.iter().filter_map(|when| when.written.effect).chain([self.0.compiled.effect]);
        effects.any(|effect| effect != Effect::Read)
    }

    /// Whether a call can be seen by someone other than the user.
    pub fn is_way_out(&self) -> bool {
        let outward = |specs: &Vec<_>| specs.iter().any(|spec| *spec != PartySpec::Trusted);
        self.0.compiled.audience.is_none()
            || self.contract_variants().any(|compiled| compiled.audience.as_ref().is_some_and(outward))
    }

    /// Who wrote what no label rule covers.
    pub(crate) fn author(&self) -> Identity {
        self.0.spec.site.as_ref().and_then(Site::author).unwrap_or_else(|| Identity::Tool(self.0.name.clone()))
    }

    /// Whether the argument `name` has a say in who sees a call. Where the contract does not tell, any sensitive one may.
    pub(crate) fn picks_audience(&self, compiled: &CompiledContract, name: &str) -> bool {
        let direct = match &compiled.audience {
            Some(specs) => specs.iter().flat_map(PartySpec::arguments).any(|path| path.name == name),
            None => !compiled.is_all_content(name),
        };
        let overrides = self.0.overrides.iter().filter(|when| when.written.audience.is_some());
        direct || overrides.flat_map(|when| &when.conditions).any(|condition| condition.argument.name == name)
    }

    /// The contract itself, and then each override.
    pub(crate) fn contract_variants(&self) -> impl Iterator<Item = &CompiledContract> {
        std::iter::once(&*self.0.compiled).chain(self.0.overrides.iter().map(|when| &when.compiled))
    }
}

fn compile(
    contract: &Contract,
    shapes: Shapes,
) -> Result<(CompiledContract, Vec<ArgPath>, Vec<Override>), ContractFault> {
    let compiled = CompiledContract::new(contract, shapes)?;
    let paths = each("paths", &contract.paths, |text| arg_path(text, shapes.args))?;
    if (contract.returns_file || contract.finds.is_some()) && paths.len() != 1 {
        return Err(("paths".to_owned(), "with `returns_file` or `finds`, name exactly one argument here".to_owned()));
    }
    let overrides = contract.when.iter().map(|when| Override::new(when, shapes, &paths));
    let overrides = overrides.collect::<Result<Vec<_>, _>>()?;
    let fixed: Vec<_> = contract.fixed.keys().collect();
    each("fixed", &fixed, |name| shapes.args.at(&[Step::Field((*name).clone())]).map(drop))?;
    let disclosed = contract.when.iter().flat_map(|when| when.discloses.iter().flatten()).chain(&contract.discloses);
    if disclosed.filter(|what| what.starts_with("store(")).collect::<BTreeSet<_>>().len() > 1 {
        return Err(("discloses".to_owned(), "a tool can disclose one store; give the two one name".to_owned()));
    }
    Ok((compiled, paths, overrides))
}
