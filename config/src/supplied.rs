//! Servers that another program supplies, as an editor does, and that no config file names.

use std::collections::BTreeMap;

use bactrian_mcp::{ServerConfig, Supplied};

use crate::config::Config;
use crate::import::known;
use crate::secret;

impl Config {
    /// Adds these servers, but those whose names it has already. Each needs consent and a pin like any other, and one that
    /// Bactrian knows gets its ready contracts. No file of the project's is changed.
    #[must_use]
    pub fn with_servers(mut self, servers: BTreeMap<String, ServerConfig>) -> Self {
        for (name, mut server) in servers {
            // Only the name decides, or else a random word in `NODE_OPTIONS` would hide that from the review.
            let names = server.env.keys().chain(server.headers.keys());
            let keys = names.filter(|name| secret::names_secret(name)).cloned().collect();
            (server.contracts, server.supplied) = (known::of_server(&server), Some(Supplied { keys }));
            self.keys.servers.entry(name).or_insert(server);
        }
        self
    }

    /// Whether it has a server of this name.
    pub fn has_server(&self, name: &str) -> bool {
        self.keys.servers.contains_key(name)
    }

    /// Whether it has a server that its file does not name.
    pub fn has_supplied_servers(&self) -> bool {
        self.keys.servers.values().any(|server| server.supplied.is_some())
    }
}
