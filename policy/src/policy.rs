//! The catalogue and the settings, loaded and checked.

use std::collections::HashMap;
use std::sync::Arc;

use crate::contract::ids::Ids;
use crate::contract::people::People;
use crate::rules::operator::OperatorRules;
use crate::rules::standard::Standard;
use crate::text::AllowedHosts;
use crate::text::hosts::Hosts;
use crate::{Catalogue, Inert, Passage, SeenLinks, ServerStores, Shown, Tool};

/// Decides every call. It holds no run's data, so runs share it, and it is cheap to clone.
#[derive(Clone, Debug)]
pub struct Policy(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) catalogue: Catalogue,
    pub(crate) people: People,
    /// By server.
    pub(crate) ids: HashMap<String, Ids>,
    /// By tool.
    pub(crate) server_stores: HashMap<String, ServerStores, foldhash::fast::RandomState>,
    pub(crate) links: AllowedHosts,
    pub(crate) origins: Option<Hosts>,
    pub(crate) detector: bool,
    pub(crate) critic: bool,
    pub(crate) standard: Standard,
    pub(crate) operator: OperatorRules,
    pub(crate) warnings: Vec<String>,
    pub(crate) fingerprint: String,
}

impl Policy {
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

    /// Gives an answer its forms.
    pub fn show(&self, passages: Vec<Passage>, seen: &SeenLinks) -> Shown {
        self.0.links.show(passages, seen)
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
