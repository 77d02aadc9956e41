//! Refusing an operator's rule that could not do what it seems to.

use cedar_policy::{Effect, PolicySet, ValidationMode, Validator};

use super::RuleFile;
use super::schema::schema;
use crate::contract::people::People;
use crate::explain::misspelt::{Misspelt, SpellChecker};
use crate::rules::operator::tools_in_scope;
use crate::{Catalogue, Error};

pub(crate) struct RuleChecker<'a> {
    validator: Validator,
    catalogue: &'a Catalogue,
    people: &'a People,
}

impl<'a> RuleChecker<'a> {
    pub(crate) fn new(catalogue: &'a Catalogue, people: &'a People) -> Result<Self, Error> {
        let schema = schema(catalogue).map_err(|problem| Error::Setting {
            key: "policies".to_owned(),
            problem: format!("the tools' schemas cannot be typed for Cedar: {problem}"),
        })?;
        Ok(Self { validator: Validator::new(schema), catalogue, people })
    }

    /// Checks the rules of `file`, and gives the warnings about them.
    pub(crate) fn check(&self, file: &RuleFile, set: &PolicySet) -> Result<Vec<String>, Error> {
        if let Some(template) = set.templates().next() {
            let line = file.line_of(template.id());
            return Err(file.fault(line, "templates are not supported", "write the rule out in full"));
        }
        let validation = self.validator.validate(set, ValidationMode::Strict);
        if let Some(error) = validation.validation_errors().min_by_key(|error| file.line_of(error.policy_id())) {
            return Err(file.report(error, Some(error.policy_id())));
        }
        for policy in set.policies() {
            let line = file.line_of(policy.id());
            if policy.effect() == Effect::Permit {
                let help = "calls are permitted unless forbidden; add `unless { … }` to a `forbid`, or use `disable`";
                return Err(file.fault(line, "a `permit` has no effect", help));
            }
            let checker = SpellChecker { tools: tools_in_scope(policy, self.catalogue), people: self.people };
            let json = policy.to_json().map_err(|error| file.report(&error, Some(policy.id())))?;
            if let Some(Misspelt { written, canonical }) = checker.misspelt(&json) {
                let problem = format!("`{written}` would never match, since rules see each party in one spelling");
                return Err(file.fault(line, &problem, &format!("write `{canonical}`")));
            }
        }
        Ok(validation.validation_warnings().map(|warning| file.warning(warning)).collect())
    }
}
