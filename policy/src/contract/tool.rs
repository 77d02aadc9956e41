//! A tool: its name, its schemas and its contract.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use jsonschema::Validator;
use serde::Serialize;
use serde_json::{Value, json};

use crate::contract::compiled::{CompiledContract, ContractFault, Shapes, each};
use crate::contract::json_shape::JsonShape;
use crate::contract::party_spec::{PartySpec, arg_path};
use crate::contract::path::{ArgPath, Step};
use crate::contract::site::Site;
use crate::contract::when::Override;
use crate::contract::{Contract, Effect, Parse};
use crate::error::{Error, clip};
use bactrian_label::Identity;

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// A tool as its maker describes it, with the operator's contract if there is one.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct ToolSpec {
    name: String,
    server: Option<String>,
    description: String,
    arguments: Value,
    returns: Option<Value>,
    contract: Option<Contract>,
    #[serde(skip_serializing_if = "Option::is_none")]
    site: Option<Site>,
    #[serde(skip)]
    pub(crate) has_ready_contract: bool,
}

impl ToolSpec {
    /// A tool whose arguments have this JSON Schema.
    pub fn new(name: impl Into<String>, description: impl Into<String>, arguments: Value) -> Self {
        let (name, description) = (name.into(), description.into());
        Self {
            name,
            server: None,
            description,
            arguments,
            returns: None,
            contract: None,
            site: None,
            has_ready_contract: false,
        }
    }

    /// The server that it belongs to.
    pub fn server(self, name: impl Into<String>) -> Self {
        Self { server: Some(name.into()), ..self }
    }

    /// The JSON Schema of its result.
    pub fn returns(self, schema: Value) -> Self {
        Self { returns: Some(schema), ..self }
    }

    /// The operator's contract. Without one, every call asks.
    pub fn contract(self, contract: Contract) -> Self {
        Self { contract: Some(contract), has_ready_contract: false, ..self }
    }

    /// A contract that comes with Bactrian. It changes between releases and names this machine's files, so the
    /// catalogue's hash covers only that there is one.
    pub fn ready_contract(self, contract: Contract) -> Self {
        Self { contract: Some(contract), has_ready_contract: true, ..self }
    }

    /// The web origin that it belongs to, if it is a page's.
    pub fn site(self, site: Site) -> Self {
        Self { site: Some(site), ..self }
    }

    /// The name that plans will write, made of Python identifiers: `my-server` and `get.page` give
    /// `my_server.get_page`.
    pub fn name(&self) -> String {
        match &self.server {
            Some(server) => format!("{}.{}", identifier(server), identifier(&self.name)),
            None => identifier(&self.name),
        }
    }
}

fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
        format!("_{name}")
    } else if PYTHON_KEYWORDS.split(' ').any(|keyword| keyword == name) {
        name + "_"
    } else {
        name
    }
}

/// A tool of a [`Catalogue`](crate::Catalogue), with its contract checked. Cheap to clone.
#[derive(Clone)]
pub struct Tool(pub(crate) Arc<Checked>);

pub(crate) struct Checked {
    pub(crate) spec: ToolSpec,
    pub(crate) name: Arc<str>,
    arguments: Value,
    returns: Option<Value>,
    pub(crate) args_shape: JsonShape,
    pub(crate) result_shape: JsonShape,
    pub(crate) args_validator: Validator,
    pub(crate) result_validator: Option<Validator>,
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
        let returns = contract.returns.clone().or_else(|| match contract.parse {
            Some(Parse::Lines) => Some(json!({"type": "array", "items": {"type": "string"}})),
            Some(Parse::Text) => Some(json!({"type": "string"})),
            // The tool's own schema describes its structured result, which `parse` passes over.
            Some(Parse::Json) => None,
            None => spec.returns.clone(),
        });
        let validator = |what, schema| {
            jsonschema::validator_for(schema).map_err(|error| Error::Tool {
                tool: name.clone(),
                problem: format!("the schema of its {what} is not valid: {}", clip(&error.to_string(), 300)),
            })
        };
        let args_validator = validator("arguments", &spec.arguments)?;
        let result_validator = returns.as_ref().map(|schema| validator("result", schema)).transpose()?;
        let (args_shape, result_shape) =
            (JsonShape::of(&spec.arguments), returns.as_ref().map_or(JsonShape::Any, JsonShape::of));
        let fault = |(key, problem)| Error::Contract { tool: name.clone(), key, problem };
        let (compiled, paths, overrides) =
            compile(&contract, Shapes { args: &args_shape, result: &result_shape }).map_err(fault)?;
        let ids: Vec<_> = contract.ids.iter().collect();
        let ids = each("ids", &ids, |(path, kind)| Ok((arg_path(path, &args_shape)?, kind.as_str().into())))
            .map_err(fault)?;
        let finds = each("finds", contract.finds.as_slice(), |text| arg_path(text, &args_shape)).map_err(fault)?.pop();
        let mut arguments = spec.arguments.clone();
        contract.fixed.keys().for_each(|name| hide(&mut arguments, name));
        Ok(Self(Arc::new(Checked {
            spec,
            name: name.into(),
            arguments,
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

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.name()).finish()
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

/// Takes an argument out of a schema, and out of the schemas that its root is made of.
fn hide(root: &mut Value, name: &str) {
    let mut pending = vec![String::new()];
    let mut seen = BTreeSet::new();
    while let Some(pointer) = pending.pop() {
        let Some(schema) = root.pointer_mut(&pointer).filter(|_| seen.insert(pointer.clone())) else { continue };
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.shift_remove(name);
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|required| required != name);
        }
        pending.extend(schema.get("$ref").and_then(|to| to.as_str()?.strip_prefix('#')).map(str::to_owned));
        for key in ["allOf", "anyOf", "oneOf"] {
            let parts = schema.get(key).and_then(Value::as_array).map_or(0, Vec::len);
            pending.extend((0..parts).map(|index| format!("{pointer}/{key}/{index}")));
        }
    }
}
