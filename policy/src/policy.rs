//! The catalogue and the settings, loaded and checked.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;

use crate::catalogue::digest;
use crate::hosts::Hosts;
use crate::operator::OperatorRules;
use crate::people::People;
use crate::source::Source;
use crate::standard::Standard;
use crate::terms::Rule;
use crate::text::AllowedHosts;
use crate::{Catalogue, Error, Inert, Settings, Tool};

/// Decides every call. It holds no run's data, so runs share it, and it is cheap to clone.
#[derive(Clone, Debug)]
pub struct Policy(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    catalogue: Catalogue,
    people: People,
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
        let mut warnings = laundering_warnings(&catalogue);
        Ok(Self(Arc::new(Loaded {
            people: People::new(&settings)?,
            links: AllowedHosts(Hosts::new("allow_links", &settings.allow_links)?),
            origins: settings.origins.as_ref().map(|origins| Hosts::new("origins", origins)).transpose()?,
            detector: settings.detector,
            critic: settings.critic,
            standard: Standard::new(&settings)?,
            operator: OperatorRules::new(&catalogue, &settings.policies, &mut warnings)?,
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
}

/// Without a store, untrusted text that one tool writes comes back from another as trusted.
fn laundering_warnings(catalogue: &Catalogue) -> Vec<String> {
    let trusted = |rule: &Rule| !rule.handle && rule.authors.iter().flatten().any(|who| *who == Source::Trusted);
    let servers: BTreeSet<_> = catalogue.tools().iter().map(Tool::server).collect();
    let warning = |server| {
        let tools = || catalogue.tools().iter().filter(move |tool| tool.server() == server);
        let reader = tools().find(|tool| tool.all_terms().any(|terms| terms.labels.iter().any(trusted)))?;
        let writer = tools().find(|tool| tool.may_have_effect())?;
        tools().flat_map(Tool::all_terms).all(|terms| terms.store.is_none()).then(|| {
            format!(
                "`{}` returns trusted text and `{}` writes, but no contract beside them has a `store`; if what is \
                 written can be read back, give both tools the same store",
                reader.name(),
                writer.name()
            )
        })
    };
    servers.into_iter().filter_map(warning).collect()
}
