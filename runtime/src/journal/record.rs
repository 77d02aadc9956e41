//! The stored form of one record: a checksum, a version and JSON, set apart by spaces.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

const VERSION: u32 = 5;
const CHECKSUM_DIGITS: usize = 16;

pub(crate) fn encode(log: &str, position: u64, content: &impl Serialize) -> io::Result<String> {
    // A result can be large, so it is written once, behind the place of its checksum.
    let mut record = Vec::with_capacity(1024);
    write!(record, "{:CHECKSUM_DIGITS$} {VERSION} ", "")?;
    serde_json::to_writer(&mut record, content)?;
    let (head, body) = record.split_at_mut(CHECKSUM_DIGITS + 1);
    { head }.write_all(checksum(log, position, body).as_bytes())?;
    record.shrink_to_fit();
    String::from_utf8(record).map_err(|error| io::Error::other(error.utf8_error()))
}

pub(crate) fn decode<T: DeserializeOwned>(log: &str, records: Vec<String>) -> io::Result<Vec<T>> {
    decode_each(log.into(), 0, records).collect()
}

/// `first` is the position of the first record.
pub(super) fn decode_each<T: DeserializeOwned>(
    log: String,
    first: u64,
    records: Vec<String>,
) -> impl Iterator<Item = io::Result<T>> {
    let decode = move |(record, position): (String, u64)| {
        // The parser's own message could quote the record, which is private.
        let damaged = || {
            let message = format!(
                "record {position} of `{log}` is damaged; restore the journal from a backup, or prune that run or clear that store"
            );
            io::Error::new(io::ErrorKind::InvalidData, message)
        };
        let (_, body) = record
            .split_once(' ')
            .filter(|(sum, body)| *sum == checksum(&log, position, body.as_bytes()))
            .ok_or_else(damaged)?;
        let (version, json) = body.split_once(' ').ok_or_else(damaged)?;
        match version.parse().map_err(|_| damaged())? {
            // Each version has only added kinds of record, and fields that have a default.
            1..=VERSION => serde_json::from_str(json).map_err(|_| damaged()),
            version => Err(too_new(version)),
        }
    };
    records.into_iter().zip(first..).map(decode)
}

/// It covers the record's place too, so that a missing or misplaced record is noticed.
fn checksum(log: &str, position: u64, body: &[u8]) -> String {
    let hash = Sha256::new().chain_update(format!("{log} {position} ")).chain_update(body).finalize();
    hex::encode(hash.split_at(CHECKSUM_DIGITS / 2).0)
}

pub(super) fn too_new(version: u32) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("it has format {version}, from a newer Bactrian; upgrade to open it"),
    )
}
