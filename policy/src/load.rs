//! Checks the operator's settings and rules, and makes a [`Policy`] of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use cedar_policy::PolicySet;
use serde_json::json;

use crate::contract::ids::Ids;
use crate::contract::people::People;
use crate::explain::rule_file::RuleFile;
use crate::explain::rule_file::check::RuleChecker;
use crate::explain::warnings::unknown_ids;
use crate::policy::Loaded;
use crate::rules::operator::{OperatorRule, OperatorRules};
use crate::rules::standard::Standard;
use crate::text::AllowedHosts;
use crate::text::hosts::Hosts;
use crate::written::tool::digest;
use crate::{Catalogue, Error, Policy, ServerStores, Settings};

impl Policy {
    /// Checks the settings, and validates the operator's rules against the catalogue.
    pub fn new(catalogue: Catalogue, settings: Settings) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let people = People::new(&settings, &catalogue, &mut warnings)?;
        let mut servers = BTreeMap::<_, Vec<_>>::new();
        for tool in catalogue.tools() {
            servers.entry(tool.server_name()).or_default().push(tool);
        }
        let (mut ids, mut server_stores) = (HashMap::new(), HashMap::default());
        for (server, tools) in servers {
            let own = Ids::new(&tools);
            warnings.extend(unknown_ids(&own, &tools));
            ids.insert(server.to_owned(), own);
            for tool in &tools {
                let mut stores = ServerStores::new(tool, &tools, &people);
                // A stranger's code says what it likes, in a sandbox too, whatever the contract says of its output.
                stores.saved.extend(tool.code_stores(&catalogue));
                server_stores.insert(tool.name().to_owned(), stores);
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
            operator: operator_rules(&catalogue, &settings.policies, &people, &mut warnings)?,
            people,
            fingerprint: digest(json!([catalogue.hash(), settings])),
            warnings,
            catalogue,
        })))
    }
}

fn operator_rules(
    catalogue: &Catalogue,
    files: &[(String, String)],
    people: &People,
    warnings: &mut Vec<String>,
) -> Result<OperatorRules, Error> {
    let mut rules = OperatorRules::default();
    if files.is_empty() {
        return Ok(rules);
    }
    let checker = RuleChecker::new(catalogue, people)?;
    for (name, source) in files {
        let file = RuleFile::new(name, source)?;
        let set: PolicySet = file.source.parse().map_err(|error| file.report(&error, None))?;
        warnings.extend(checker.check(&file, &set)?);
        for policy in set.policies() {
            let asks = policy.annotation("ask").is_some();
            let (name, why) = file.name_and_reason(policy, asks);
            let added = rules.add(OperatorRule { name, asks, why }, policy, catalogue);
            added.map_err(|error| file.report(&*error, Some(policy.id())))?;
        }
    }
    Ok(rules)
}
