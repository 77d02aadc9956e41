//! Pinned definitions, turned into the runtime's tools.

use std::sync::Arc;

use async_trait::async_trait;
use bactrian::{Contract, Handler, Output, Permit, Site, Tool, ToolError, ToolSpec};
use bactrian_schema::distance;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{
    Error, Ready,
    call::Operation,
    content::{Reading, format::TextFormat},
    names::Names,
    offer::{Offer, ToolDefinition},
    ready::{FittedContract, RefusedPaths},
    running::RunningServer,
    server::Server,
    text::line,
};

/// One thing that a plan can call on a server.
pub(crate) struct ToolEntry {
    /// Its key under `[servers.NAME.tools]`.
    pub key: String,
    /// Its name in a plan.
    pub name: String,
    pub operation: Operation,
    pub definition: ToolDefinition,
    /// The operator's, or else a ready one.
    pub contract: Option<Contract>,
    is_ready: bool,
    refusal: Option<RefusedPaths>,
}

/// The server's tools, then the two that read its resources.
pub(crate) fn entries(server: &Server, offer: &Offer) -> Vec<ToolEntry> {
    let mut names = Names::default();
    let assigned = names.assign(offer.tools.keys());
    let mut entries: Vec<_> = (offer.tools.iter().zip(assigned.into_values()))
        .map(|((key, definition), name)| ToolEntry {
            key: key.clone(),
            name,
            operation: Operation::Tool { name: key.clone(), reading: Reading::default() },
            definition: definition.clone(),
            contract: None,
            is_ready: false,
            refusal: None,
        })
        .collect();
    if offer.resources {
        // A tool that takes one of these keys would otherwise share its contract.
        let is_taken = |key: &String| offer.tools.contains_key(key) || offer.withheld.contains(key);
        let free = resource_entries().into_iter().filter(|entry| !is_taken(&entry.key));
        entries.extend(free.map(|entry| ToolEntry { name: names.take(&entry.name), ..entry }));
    }
    entries.retain(|entry| !server.exclude.contains(&entry.key));

    let ready = server.ready.and_then(|ready| ready.load(server).ok()).unwrap_or_default();
    for entry in &mut entries {
        let mut text_format = TextFormat::default();
        entry.contract = server.contracts.get(&entry.key).cloned();
        if entry.contract.is_none()
            && let Some(FittedContract { contract, refusal, format }) = ready.fit(&entry.key, &entry.definition)
        {
            (entry.contract, entry.is_ready, entry.refusal, text_format) = (Some(contract), true, refusal, format);
        }
        if let Operation::Tool { reading, .. } = &mut entry.operation {
            reading.as_text = entry.contract.as_ref().is_some_and(Contract::reads_text);
            reading.format = text_format;
        }
    }
    entries
}

fn resource_entries() -> [ToolEntry; 2] {
    let record = |fields: Value| {
        let required: Vec<_> = fields.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
        json!({"type": "object", "properties": fields, "required": required})
    };
    let text = json!({"type": "string"});
    let resource = record(json!({"uri": text, "name": text, "description": text, "mime_type": text}));
    let entry = |key: &str, name: &str, operation, description: &str, arguments, returns| ToolEntry {
        key: key.into(),
        name: name.into(),
        operation,
        definition: ToolDefinition { description: description.into(), arguments, returns: Some(returns), page: None },
        contract: None,
        is_ready: false,
        refusal: None,
    };
    [
        entry(
            "resources/list",
            "list_resources",
            Operation::ListResources,
            "The documents that this server offers.",
            record(json!({})),
            record(json!({"resources": {"type": "array", "items": resource}})),
        ),
        entry(
            "resources/read",
            "read_resource",
            Operation::ReadResource,
            "The text of one of this server's documents.",
            record(json!({"uri": text})),
            record(json!({"text": text})),
        ),
    ]
}

/// The tools of one server. With no connection they can be planned with, and every call fails.
pub(crate) fn tools(
    server: &Server,
    offer: &Offer,
    connection: Option<&Arc<RunningServer>>,
) -> Result<Vec<Tool>, Error> {
    let entries = entries(server, offer);
    check_contracts(server, offer, &entries)?;
    let turns = server.ready.is_some_and(Ready::mixes_up_calls).then(Arc::default);
    let tool = |entry: ToolEntry| {
        let (operation, refusal) = (entry.operation.clone(), entry.refusal.clone());
        let handler = CallHandler { connection: connection.cloned(), operation, refusal, turns: turns.clone() };
        let tool = Tool::from_spec(spec(server, entry), handler).relative_to(&server.working_folder);
        let tool = server.limits.tokens.into_iter().fold(tool, Tool::max_result_tokens);
        if connection.is_some_and(|connection| connection.keeps_time()) { tool.without_timeout() } else { tool }
    };
    Ok(entries.into_iter().map(tool).collect())
}

fn spec(server: &Server, ToolEntry { name, operation, definition, contract, is_ready, .. }: ToolEntry) -> ToolSpec {
    let mut spec = ToolSpec::new(name, definition.description, definition.arguments).server(&server.name);
    spec = spec.sandboxed(server.confines_code());
    if let Some(schema) = definition.returns {
        spec = spec.returns(schema);
    }
    if let Some(page) = definition.page {
        let site = Site::new(page.origin).consequential(page.consequential);
        spec = spec.site(site.untrusted_content(page.untrusted_content));
    }
    match (contract, operation) {
        (Some(contract), _) if is_ready => spec.ready_contract(contract),
        (Some(contract), _) => spec.contract(contract),
        (None, Operation::Tool { .. }) => spec,
        // The protocol makes these reads. The defaults leave the result untrusted and the audience anyone.
        (None, Operation::ListResources | Operation::ReadResource) => spec.contract(Contract::read()),
    }
}

/// A contract that fits no tool is a typing error, and the tool that was meant would go without it.
pub(crate) fn check_contracts(server: &Server, offer: &Offer, entries: &[ToolEntry]) -> Result<(), Error> {
    let known = |key: &String| {
        server.exclude.contains(key) || offer.withheld.contains(key) || entries.iter().any(|entry| entry.key == *key)
    };
    let Some(stray) = server.contracts.keys().find(|key| !known(key)) else { return Ok(()) };
    let likeness = |entry: &&ToolEntry| distance(stray, &entry.key).min(distance(stray, &entry.name));
    let hint = entries.iter().min_by_key(likeness).map(|entry| format!(" The nearest is `{}`.", line(&entry.key)));
    Err(server.misconfigured(format!(
        "there is a contract for `{}`, but no such tool is pinned.{} If the tool is new, run `bactrian pin`",
        line(stray),
        hint.unwrap_or_default()
    )))
}

struct CallHandler {
    connection: Option<Arc<RunningServer>>,
    operation: Operation,
    refusal: Option<RefusedPaths>,
    /// Shared by the tools of a server that must get one call at a time.
    turns: Option<Arc<Mutex<()>>>,
}

#[async_trait]
impl Handler for CallHandler {
    async fn call(&self, permit: Permit) -> Result<Output, ToolError> {
        self.refusal.iter().try_for_each(|refusal| refusal.check(&permit)).map_err(ToolError::failed)?;
        let connection = self.connection.as_ref().ok_or_else(|| ToolError::failed("the server was not started"))?;
        let (mut operation, is_effect) = (self.operation.clone(), permit.is_effect());
        if let Operation::Tool { reading, .. } = &mut operation {
            reading.is_effect = is_effect;
        }
        let _turn = match &self.turns {
            Some(turns) => Some(turns.lock().await),
            None => None,
        };
        connection.call(&operation, permit.into_args()).await.map_err(|failure| failure.into_tool_error(is_effect))
    }
}
