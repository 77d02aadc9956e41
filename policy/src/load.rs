//! Checks the operator's settings and rules, and makes a [`Policy`] of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use cedar_policy::{ActionConstraint, Effect, PolicySet, ValidationMode, Validator};
use serde_json::json;

use crate::call::context;
use crate::contract::catalogue::digest;
use crate::contract::ids::Ids;
use crate::contract::people::People;
use crate::explain::misspelt::{Misspelt, SpellChecker};
use crate::explain::rule_file::RuleFile;
use crate::explain::warnings::unknown_ids;
use crate::policy::Loaded;
use crate::rules::operator::{OperatorRule, OperatorRules};
use crate::rules::standard::Standard;
use crate::text::AllowedHosts;
use crate::text::hosts::Hosts;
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
        let (mut ids, mut server_stores) = (HashMap::new(), HashMap::new());
        for (server, tools) in servers {
            let own = Ids::new(&tools);
            warnings.extend(unknown_ids(&own, &tools));
            ids.insert(server.to_owned(), own);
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
    let validator = Validator::new(context::schema(catalogue).map_err(|problem| Error::Setting {
        key: "policies".to_owned(),
        problem: format!("the tools' schemas cannot be typed for Cedar: {problem}"),
    })?);
    for (name, source) in files {
        let file = RuleFile::new(name, source)?;
        for policy in validated(&file, &validator, warnings)?.policies() {
            let (line, place) = (file.line_of(policy.id()), file.place_of(policy.id()));
            if policy.effect() == Effect::Permit {
                let help = "calls are permitted unless forbidden; add `unless { … }` to a `forbid`, or use `disable`";
                return Err(file.fault(line, "a `permit` has no effect", help));
            }
            let tools = catalogue.tools().iter().filter(|tool| admits(&policy.action_constraint(), tool.name()));
            let checker = SpellChecker { tools: tools.collect(), people };
            let json = policy.to_json().map_err(|error| file.report(&error, Some(policy.id())))?;
            if let Some(Misspelt { written, canonical }) = checker.misspelt(&json) {
                let problem = format!("`{written}` would never match, since rules see each party in one spelling");
                return Err(file.fault(line, &problem, &format!("write `{canonical}`")));
            }
            let asks = policy.annotation("ask").is_some();
            let default = format!("the rule at {place} {} this call", if asks { "asks about" } else { "forbids" });
            let why = policy.annotation("reason").map_or(default, str::to_owned);
            let rule = OperatorRule { name: policy.annotation("id").map_or(place, str::to_owned), asks, why };
            rules.add(rule, policy, &checker.tools).map_err(|error| file.report(&*error, Some(policy.id())))?;
        }
    }
    Ok(rules)
}

/// The rules in `file`, if all of them fit the tools' schemas.
fn validated(file: &RuleFile, validator: &Validator, warnings: &mut Vec<String>) -> Result<PolicySet, Error> {
    let set: PolicySet = file.source.parse().map_err(|error| file.report(&error, None))?;
    if let Some(template) = set.templates().next() {
        let line = file.line_of(template.id());
        return Err(file.fault(line, "templates are not supported", "write the rule out in full"));
    }
    let validation = validator.validate(&set, ValidationMode::Strict);
    if let Some(error) = validation.validation_errors().min_by_key(|error| file.line_of(error.policy_id())) {
        return Err(file.report(error, Some(error.policy_id())));
    }
    warnings.extend(validation.validation_warnings().map(|warning| file.warning(warning)));
    Ok(set)
}

fn admits(scope: &ActionConstraint, tool: &str) -> bool {
    match scope {
        ActionConstraint::Any => true,
        ActionConstraint::Eq(action) => action.id().unescaped() == tool,
        ActionConstraint::In(actions) => actions.iter().any(|action| action.id().unescaped() == tool),
    }
}
