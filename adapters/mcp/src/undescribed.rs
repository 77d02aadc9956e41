//! The tools that have no contract yet.

use serde_json::Value;

use crate::{config::Launch, names::identifier, offer::Offer, server::Server, tools};

/// A pinned tool with no contract. Its key, description and schema are the server's words, and *not* safe on a terminal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UndescribedTool {
    /// Its name in a plan, such as `db.read_query`.
    pub name: String,
    /// Its server's name in the config.
    pub server: String,
    /// Its key under `[servers.NAME.tools]`.
    pub key: String,
    /// What the server says that it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub arguments: Value,
    /// The host that sees each call, if the server is not a program on this machine.
    pub host: Option<String>,
}

pub(crate) fn tools(server: &Server, offer: &Offer) -> Vec<UndescribedTool> {
    let host = match &server.launch {
        Launch::Program(_) => None,
        Launch::Remote(remote) => remote.url.host_str(),
        Launch::Page(page) => page.url.host_str(),
    };
    // The two tools that read resources count too. They are reads, but nobody has said who sees a call.
    tools::entries(server, offer)
        .into_iter()
        .filter(|entry| entry.contract.is_none())
        .map(|entry| UndescribedTool {
            name: format!("{}.{}", identifier(&server.name), entry.name),
            server: server.name.clone(),
            key: entry.key,
            description: entry.definition.description,
            arguments: entry.definition.arguments,
            host: host.map(Into::into),
        })
        .collect()
}
