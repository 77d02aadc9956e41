//! Giving a well-known server the ready contracts that its table does not name.

use bactrian_mcp::Ready;

use super::edit::{save, with_ready_contracts};
use crate::config::Config;
use crate::error::Error;
use crate::import::known;

impl Config {
    /// The servers that Bactrian has ready contracts for, but whose tables name none.
    pub fn unused_ready_contracts(&self) -> Vec<(String, Ready)> {
        let servers = self.keys.servers.iter().filter(|(_, server)| server.contracts.is_none());
        servers.filter_map(|(name, server)| Some((name.clone(), known::of_server(server)?))).collect()
    }

    /// Writes these servers' ready contracts into the config's file. Read it again then: the change needs consent.
    pub fn use_ready_contracts(&self, servers: &[(String, Ready)]) -> Result<(), Error> {
        save(self, &with_ready_contracts(self, servers)?)
    }
}
