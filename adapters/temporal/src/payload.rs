//! A private value of any size, on its way into or out of a workflow.

use std::io;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Keys;
use crate::keys::{damaged, invalid};
use crate::log::HistoryLog;
use crate::server::{TemporalServer, new_id};

/// In Base64 this is still below the 512 kB at which Temporal warns.
const INLINE_BYTES: usize = 360_000;
const LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EncryptedPayload {
    Sealed(String),
    /// The value is the one record of a log, whose id ends in this.
    Log(String),
}

/// The server, and the keys for what goes to it. It packs and unpacks payloads.
/// Each opens only for the `place` that it was packed for.
#[derive(Clone)]
pub(crate) struct EncryptedClient {
    pub server: TemporalServer,
    pub keys: Keys,
}

impl EncryptedClient {
    pub async fn pack(&self, place: &str, value: &impl Serialize) -> io::Result<EncryptedPayload> {
        let json = serde_json::to_string(value)?;
        if json.len() <= INLINE_BYTES {
            return Ok(EncryptedPayload::Sealed(STANDARD.encode(self.keys.seal(place, json.into())?)));
        }
        let name = new_id();
        let mut log = self.log(place, &name).await?;
        log.life = LIFE;
        log.append("", 0, &[json]).await?;
        Ok(EncryptedPayload::Log(name))
    }

    pub async fn unpack<T: DeserializeOwned>(&self, place: &str, payload: &EncryptedPayload) -> io::Result<T> {
        let json = match payload {
            EncryptedPayload::Sealed(text) => self.keys.open(place, &STANDARD.decode(text).map_err(|_| damaged())?)?,
            EncryptedPayload::Log(name) => self.log(place, name).await?.records.pop().ok_or_else(damaged)?.into(),
        };
        // The parser's own message could quote the value.
        serde_json::from_slice(&json)
            .map_err(|_| invalid("data in Temporal is from another version of Bactrian; use one version everywhere"))
    }

    async fn log(&self, place: &str, name: &str) -> io::Result<HistoryLog> {
        HistoryLog::read(&self.server, &self.keys, &format!("bactrian/parcel/{place}/{name}")).await
    }
}
