//! The stored form of one record: a checksum, a version and JSON, set apart by spaces.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

const VERSION: u32 = 2;

pub(super) fn encode(log: &str, position: u64, content: &impl Serialize) -> io::Result<String> {
    let body = format!("{VERSION} {}", serde_json::to_string(content)?);
    Ok(format!("{} {body}", checksum(log, position, &body)))
}

pub(super) fn decode<T: DeserializeOwned>(log: &str, records: Vec<String>) -> io::Result<Vec<T>> {
    let decode = |(record, position): (String, u64)| {
        // The parser's own message could quote the record, which is private.
        let damaged = || {
            let message = format!(
                "record {position} of `{log}` is damaged; restore the journal from a backup, or prune that run or clear that store"
            );
            io::Error::new(io::ErrorKind::InvalidData, message)
        };
        let (_, body) =
            record.split_once(' ').filter(|(sum, body)| *sum == checksum(log, position, body)).ok_or_else(damaged)?;
        let (version, json) = body.split_once(' ').ok_or_else(damaged)?;
        match version.parse().map_err(|_| damaged())? {
            // Each version has only added kinds of record.
            1..=VERSION => serde_json::from_str(json).map_err(|_| damaged()),
            version => Err(too_new(version)),
        }
    };
    records.into_iter().zip(0..).map(decode).collect()
}

/// It covers the record's place too, so that a missing or misplaced record is noticed.
fn checksum(log: &str, position: u64, body: &str) -> String {
    let hash = Sha256::new().chain_update(format!("{log} {position} ")).chain_update(body).finalize();
    hex::encode(hash.split_at(8).0)
}

pub(super) fn too_new(version: u32) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("it has format {version}, from a newer Bactrian; upgrade to open it"),
    )
}
