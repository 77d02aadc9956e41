//! Files that the user chose, by a name or by a search. Their text stays untrusted and private. This only notes that
//! no stranger chose the file.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use bactrian_label::ResultItem;
use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value;

use crate::{Call, Label, Labelled, Node};

impl Call {
    /// `stored` is the label of what earlier calls wrote.
    pub(super) fn note_files(&self, result: &mut Labelled, stored: &Label) {
        let (Some(path), Some(contract)) = (self.only_path(), self.tool.contract()) else { return };
        if contract.finds.is_some() {
            result.unfold();
        }
        match &mut result.node {
            Node::Scalar(_) if contract.returns_file => {
                if let Some(file) = self.found_file() {
                    result.label = result.label.of_item(&file);
                } else if self.is_users_own(1) && self.store().is_some() && !stored.has_untrusted_influencer() {
                    // After `write_file("report.md", read_file(page.path))`, a stranger has chosen what the file holds.
                    result.label = result.label.clone().of_named_file();
                }
            }
            Node::List(lines) if let Some(glob) = self.search_glob() => {
                let mut seen = HashSet::new();
                for (presence, line) in lines {
                    let Node::Scalar(Value::String(found)) = &line.node else { continue };
                    // A name can hold a line break, and so add any line to the result, or repeat one. So a line counts
                    // only once, and only if the user's search covers it.
                    let is_covered = Path::new(found).strip_prefix(path).is_ok_and(|rest| glob.is_match(rest));
                    if is_covered && seen.insert(found.clone()) {
                        let file = Arc::new(ResultItem::FoundFile(found.clone()));
                        (*presence, line.label) = (presence.of_item(&file), line.label.of_item(&file));
                    }
                }
            }
            _ => {}
        }
    }

    /// The pattern, if this is a search of the user's own.
    fn search_glob(&self) -> Option<GlobMatcher> {
        let pattern = self.args.get(&self.tool.0.finds.as_ref()?.name)?.as_str().filter(|_| self.is_users_own(2))?;
        Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
    }

    /// Whether no data had a say in the call, and it has only the arguments that the contract explains. With
    /// `exclude="drafts/*"` a search covers less than its pattern, and with `head=5` a read gives a part of a file.
    fn is_users_own(&self, arguments: usize) -> bool {
        let is_given = |value: &&Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
        self.label().is_plain() && self.args.values().filter(is_given).count() == arguments
    }
}
