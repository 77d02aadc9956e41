//! The catalogue and the settings, loaded and checked.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::json;

use crate::catalogue::digest;
use crate::hosts::Hosts;
use crate::ids::Ids;
use crate::operator::OperatorRules;
use crate::people::People;
use crate::standard::Standard;
use crate::text::AllowedHosts;
use crate::{Catalogue, Error, Inert, ServerStores, Settings, Tool};

/// Decides every call. It holds no run's data, so runs share it, and it is cheap to clone.
#[derive(Clone, Debug)]
pub struct Policy(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    catalogue: Catalogue,
    people: People,
    /// By server.
    ids: HashMap<String, Ids>,
    /// By tool.
    server_stores: HashMap<String, ServerStores>,
    pub(crate) links: AllowedHosts,
    pub(crate) origins: Option<Hosts>,
    pub(crate) detector: bool,
    pub(crate) critic: bool,
    pub(crate) standard: Standard,
    pub(crate) operator: OperatorRules,
    warnings: Vec<String>,
    fingerprint: String,
}

impl Policy {
    /// Checks the settings, and validates the operator's rules against the catalogue.
    pub fn new(catalogue: Catalogue, settings: Settings) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let people = People::new(&settings, &catalogue, &mut warnings)?;
        let mut servers = BTreeMap::<_, Vec<_>>::new();
        catalogue.tools().iter().for_each(|tool| servers.entry(tool.server_name()).or_default().push(tool));
        let (mut ids, mut server_stores) = (HashMap::new(), HashMap::new());
        for (server, tools) in servers {
            ids.insert(server.to_owned(), Ids::new(&tools, &mut warnings));
            for tool in &tools {
                server_stores.insert(tool.name().to_owned(), ServerStores::new(tool, &tools, &people));
            }
        }
        Ok(Self(Arc::new(Loaded {
            ids,
            server_stores,
            links: AllowedHosts(Hosts::new("allow_links", &settings.allow_links)?),
            origins: settings.origins.as_ref().map(|origins| Hosts::new("origins", origins)).transpose()?,
            detector: settings.detector,
            critic: settings.critic,
            standard: Standard::new(&settings)?,
            operator: OperatorRules::new(&catalogue, &settings.policies, &people, &mut warnings)?,
            people,
            fingerprint: digest(json!([catalogue.hash(), settings])),
            warnings,
            catalogue,
        })))
    }

    /// The tools.
    pub fn catalogue(&self) -> &Catalogue {
        &self.0.catalogue
    }

    /// What loaded but looks wrong, for the operator.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// SHA-256, in hex, of the catalogue and the settings.
    pub fn fingerprint(&self) -> &str {
        &self.0.fingerprint
    }

    /// Like [`inert`](crate::inert), but links to the hosts in `allow_links` stay live.
    pub fn inert(&self, text: &str) -> Inert {
        Inert::new(text, &self.0.links)
    }

    pub(crate) fn people(&self) -> &People {
        &self.0.people
    }

    /// The ids of the server of `tool`.
    pub(crate) fn ids(&self, tool: &Tool) -> &Ids {
        self.0.ids.get(tool.server_name()).unwrap_or(Ids::NONE)
    }

    pub(crate) fn server_stores(&self, tool: &Tool) -> Option<&ServerStores> {
        self.0.server_stores.get(tool.name())
    }
}
