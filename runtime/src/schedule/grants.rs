//! Getting a grant ready that the operator or a program wrote.

use bactrian_policy::{Grant, Scope};

use crate::parts::Parts;
use crate::paths::real_path;

impl Parts {
    /// Checks a grant, and resolves its folders as its tool's paths are resolved. That is done once, so a link that is
    /// made later cannot move a scope.
    pub fn settle_grant(&self, mut grant: Grant) -> Result<Grant, String> {
        grant.check(self.policy.catalogue())?;
        let start = &self.tools.get(&grant.tool).ok_or("the tool has no handler")?.folder;
        for scope in grant.args.values_mut() {
            if let Scope::Inside(folders) = scope {
                for folder in folders {
                    *folder = real_path(start, folder).map_err(|error| format!("the folder `{folder}`: {error}"))?;
                }
            }
        }
        Ok(grant)
    }
}
