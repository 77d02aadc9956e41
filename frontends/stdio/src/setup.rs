//! `initialize`, which makes the agent.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bactrian::{Agent, Journal, journal};
use bactrian_config::{Consented, Error};
use bactrian_mcp::Host;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::fault::{Fault, params};
use crate::models::{self, ModelParams};
use crate::peer::Peer;
use crate::service::Service;
use crate::tools::ToolParams;
use crate::{MESSAGE_BYTES, OPEN_REQUESTS, VERSION};

const IN_MEMORY: &str = ":memory:";

/// Read first and alone, since another version may have keys that this one does not know.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Setup {
    #[serde(rename = "version")]
    _version: u64,
    config: bool,
    settings: Map<String, Value>,
    policies: BTreeMap<String, String>,
    tools: Vec<ToolParams>,
    models: BTreeMap<String, ModelParams>,
    journal: Option<PathBuf>,
    reuse_plans: bool,
    separate_stores: Vec<String>,
    shared_stores: Vec<String>,
}

/// Gives the service and the reply. `host` is set even if that fails, so that the caller can close it.
pub async fn initialize(
    text: &str,
    peer: &Peer,
    read_project: impl Fn() -> Result<Consented, Error>,
    host: &mut Option<Host>,
) -> Result<(Service, Value), Fault> {
    let Versioned { version } = params(text)?;
    if version != VERSION {
        return Err(Fault::params(format_args!(
            "the client speaks version {version} of the protocol, and this `bactrian` version {VERSION}; use the \
             binary that came with the client"
        )));
    }
    let setup: Setup = params(text)?;
    let project = if setup.config { read_project()? } else { Consented::empty(journal::home()?)? };
    let is_just_the_config = setup.leaves_all_to_the_config();
    if project.config().has_temporal() && !is_just_the_config {
        let error = Error::invalid("with [temporal], runs go to workers, which have only their own config");
        return Err(error.help("Give the agent no tools, models, settings, policies or journal of its own.").into());
    }
    let (project, recordings) = models::install(project.with_settings(&setup.settings)?, setup.models, peer)?;

    let mut builder = Agent::builder().reuse_plans(setup.reuse_plans);
    builder = builder.separate_stores(setup.separate_stores).shared_stores(setup.shared_stores);
    if is_just_the_config {
        builder = builder.config_file(&project.config().absolute_path());
    }
    for tool in setup.tools {
        builder = tool.add_to(builder, peer)?;
    }
    for (name, cedar) in setup.policies {
        builder = builder.policy(name, cedar);
    }
    builder = match setup.journal {
        Some(path) if path.as_os_str() == IN_MEMORY => builder.journal(Journal::in_memory()),
        Some(path) => builder.journal(Journal::open(path)?),
        None => builder,
    };
    let host = host.insert(project.host()?);
    let tools = async { host.open().await.map_err(|error| project.server_error(error)) };
    let agent = project.connect(builder, tools).await?.agent;

    let unusable = host.unusable().map(|error| format!("plans must do without a server: {error}"));
    let warnings = agent.warnings().iter().cloned().chain(unusable);
    let reply = json!({
        "version": VERSION,
        "bactrian": env!("CARGO_PKG_VERSION"),
        "limits": { "message_bytes": MESSAGE_BYTES, "open_requests": OPEN_REQUESTS },
        "warnings": warnings.map(|warning| bactrian::visible(&warning)).collect::<Vec<_>>(),
    });
    Ok((Service::new(agent, project, peer.clone(), recordings), reply))
}

impl Setup {
    fn leaves_all_to_the_config(&self) -> bool {
        self.config
            && self.settings.is_empty()
            && self.policies.is_empty()
            && self.tools.is_empty()
            && self.models.is_empty()
            && self.journal.is_none()
            && self.separate_stores.is_empty()
            && self.shared_stores.is_empty()
    }
}
