//! The MCP server of `benches/harness/shop.py`, with its contract.

use std::path::Path;

use bactrian_benches::Result;
use bactrian_mcp::{Host, Review};
use serde_json::json;

/// A host that has pinned the server. Its files go in `folder`.
pub async fn host(size: u64, kind: &str, folder: &Path) -> Result<Host> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/shop.py");
    let labels = json!([{ "at": "$.orders[*]", "authors": ["@.sender"], "readers": ["@.sender"] }]);
    let server = json!({
        "command": "python3",
        "args": [script, size.to_string(), kind],
        "tools": { "list_orders": { "effect": "read", "audience": [], "labels": labels } },
    });
    let host = Host::new(serde_json::from_value(json!({ "shop": server }))?, folder, folder)?;
    host.pin(&mut |_: &Review| true).await?;
    Ok(host)
}
