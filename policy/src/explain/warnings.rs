//! Warnings about contracts that load, but will ask more often than their author expects.

use std::collections::BTreeSet;

use crate::Tool;
use crate::contract::ids::{Ids, looked_up};
use crate::contract::path::ArgPath;

/// One warning for each id that a server's `tools` take and cannot look up.
pub(crate) fn unknown_ids(ids: &Ids, tools: &[&Tool]) -> Vec<String> {
    let mut warnings = Vec::new();
    // With no handle rule there is no object to mistake, and nothing to add.
    for tool in tools.iter().filter(|_| !ids.kinds.is_empty()) {
        warnings.extend(looked_up(tool).filter_map(|path| warning(ids, tool, path)).collect::<BTreeSet<_>>());
    }
    warnings
}

fn warning(ids: &Ids, tool: &Tool, path: &ArgPath) -> Option<String> {
    let (problem, cure) = match ids.kind_at(tool, path) {
        None => (
            "its server has several handle rules".to_owned(),
            format!(
                "add `ids = {{ \"{path}\" = \"KIND\" }}` to its contract, and `kind = \"KIND\"` to each handle rule \
                     that gives such ids"
            ),
        ),
        Some(Some(kind)) if !ids.kinds.contains(&Some(kind.clone())) => (
            format!("no handle rule on its server has the kind `{kind}`"),
            format!("add `kind = \"{kind}\"` to each handle rule that gives such ids"),
        ),
        Some(_) => return None,
    };
    Some(format!("`{}` cannot look up the id in `{path}`, since {problem}; {cure}", tool.name()))
}
