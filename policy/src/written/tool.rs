//! A tool as its maker describes it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Contract, Parse, Site};

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// A tool as its maker describes it, with the operator's contract if there is one.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct ToolSpec {
    pub(crate) name: String,
    pub(crate) server: Option<String>,
    pub(crate) description: String,
    pub(crate) arguments: Value,
    pub(crate) returns: Option<Value>,
    pub(crate) contract: Option<Contract>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) site: Option<Site>,
    #[serde(skip)]
    pub(crate) has_ready_contract: bool,
    #[serde(skip)]
    pub(crate) is_sandboxed: bool,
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
            is_sandboxed: false,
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

    /// Says that any [code that it runs](Contract::runs_code) is confined, with no network and no way to change the
    /// agent's own files. The rule `untrusted-code` then does not ask.
    pub fn sandboxed(self, is_sandboxed: bool) -> Self {
        Self { is_sandboxed, ..self }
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

    /// The schema of the arguments, less the `fixed` ones.
    pub(crate) fn arguments_of_plans(&self) -> Value {
        let mut arguments = self.arguments.clone();
        self.contract.iter().flat_map(|contract| contract.fixed.keys()).for_each(|name| hide(&mut arguments, name));
        arguments
    }

    /// The schema of the result as a plan sees it.
    pub(crate) fn result_schema(&self) -> Option<Value> {
        let Some(contract) = &self.contract else { return self.returns.clone() };
        contract.returns.clone().or_else(|| match contract.parse {
            Some(Parse::Lines) => Some(json!({"type": "array", "items": {"type": "string"}})),
            Some(Parse::Text) => Some(json!({"type": "string"})),
            // The tool's own schema describes its structured result, which `parse` passes over.
            Some(Parse::Json) => None,
            None => self.returns.clone(),
        })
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

/// See [`Catalogue::hash`](crate::Catalogue::hash).
pub(crate) fn hash_of<'a>(specs: impl Iterator<Item = &'a ToolSpec>) -> String {
    digest(json!(specs.map(|spec| (spec.name(), hashed(spec))).collect::<BTreeMap<_, _>>()))
}

fn hashed(spec: &ToolSpec) -> Value {
    let mut fields = json!(spec);
    if let Some(contract) = fields.get_mut("contract").filter(|_| spec.has_ready_contract) {
        *contract = "ready".into();
    }
    fields
}

pub(crate) fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    hex::encode(Sha256::digest(value.to_string()))
}
