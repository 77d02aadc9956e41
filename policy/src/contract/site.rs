//! What follows from a tool's being a web page's.

use bactrian_label::Identity;

use crate::{Contract, Effect, Site};

impl Site {
    pub(crate) fn author(&self) -> Option<Identity> {
        Identity::read_host(&self.origin).filter(|_| !self.untrusted_content)
    }

    pub(crate) fn tighten(&self, mut contract: Contract) -> Contract {
        let overrides = contract.when.iter_mut().filter_map(|when| when.audience.as_mut());
        for audience in overrides.chain([contract.audience.get_or_insert_default()]) {
            if !audience.contains(&self.origin) {
                audience.push(self.origin.clone());
            }
        }
        if self.consequential {
            let overrides = contract.when.iter_mut().filter_map(|when| when.effect.as_mut());
            for effect in overrides.chain([&mut contract.effect]) {
                *effect = Effect::Critical;
            }
        }
        if self.untrusted_content {
            let overrides = contract.when.iter_mut().flat_map(|when| when.labels.iter_mut().flatten());
            for rule in overrides.chain(&mut contract.labels).filter(|rule| rule.at.trim() == "$") {
                (rule.handle, rule.kind) = (false, None);
                if let Some(authors) = &mut rule.authors {
                    authors.push("anyone".into());
                }
            }
        }
        contract
    }
}
