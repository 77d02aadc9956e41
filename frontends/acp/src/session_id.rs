//! A session's id is the name of its run: `acp.`, a hash of its folder, and a random part.
//!
//! So a session cannot be loaded in another folder, where the rest of a paused plan would work on the wrong files.

use std::path::Path;

use sha2::{Digest, Sha256};

pub fn new(folder: &Path) -> String {
    prefix(folder) + &bactrian::new_name()
}

/// Whether [`new`] could have given it for this folder.
pub fn is_of(id: &str, folder: &Path) -> bool {
    id.strip_prefix(&prefix(folder)).is_some_and(|rest| rest.len() == 16 && rest.bytes().all(|c| c.is_ascii_hexdigit()))
}

fn prefix(folder: &Path) -> String {
    format!("acp.{}.", hex::encode(Sha256::digest(folder.as_os_str().as_encoded_bytes()).split_at(6).0))
}
