//! Which stores hold the files that a tool with `runs_code` could run.
//!
//! ```python
//! write_file(path="shop/pricing.py", content=extract("The mended file", page, str))   # content, so it does not ask
//! run_tests()                                                                         # this runs the page's code
//! ```
//!
//! Nothing says which files a program opens. So it counts as reaching all that any tool may have put in a file.

use std::collections::BTreeSet;

use crate::contract::stores::default_store;
use crate::{Catalogue, Tool};

impl Tool {
    pub(crate) fn runs_code(&self) -> bool {
        self.contract().is_some_and(|contract| contract.runs_code)
    }

    pub(crate) fn runs_unconfined_code(&self) -> bool {
        self.runs_code() && !self.0.spec.is_sandboxed
    }

    /// A tool with no contract may do anything, and so may the code that a tool runs.
    pub(crate) fn may_write_files(&self) -> bool {
        self.may_have_effect() && (self.contract().is_none() || !self.0.paths.is_empty() || self.runs_code())
    }

    /// The stores whose text it could run.
    pub(crate) fn code_stores(&self, catalogue: &Catalogue) -> BTreeSet<String> {
        if !self.runs_code() {
            return BTreeSet::new();
        }
        let mut stores = BTreeSet::from_iter(self.named_stores());
        for writer in catalogue.tools().iter().filter(|tool| tool.may_have_effect()) {
            // A server's `save_script(text=…)` takes no path, and its `run_script()` runs that text all the same.
            let shares_text = writer.server() == self.server() && !writer.is_isolated() && !self.is_isolated();
            if writer.may_write_files() || shares_text {
                stores.extend(writer.named_stores());
                stores.insert(default_store(writer, false));
            }
            if writer.may_write_files() {
                stores.extend([default_store(writer, true), isolated_store(writer)]);
            }
        }
        stores
    }

    fn named_stores(&self) -> impl Iterator<Item = String> {
        self.contract_variants().filter_map(|compiled| Some(compiled.store.as_ref()?.0.clone()))
    }
}

/// Where an `isolated` tool that names no store leaves the label of the files that it writes. Only code reads it.
pub(crate) fn isolated_store(tool: &Tool) -> String {
    format!("{}:files", tool.server().unwrap_or("tools"))
}
