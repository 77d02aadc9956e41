//! Versioned JSON files, replaced whole or not at all.

use std::{
    fs::{self, DirBuilder, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::Path,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{Error, text::remark};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct VersionedFile<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Anything {}

/// Who may read a file.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    User = 0o600,
    Anyone = 0o644,
}

/// Reads a file, which may be absent.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let text = match fs::read_to_string(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|cause| Error::File { path: path.to_owned(), cause })?,
    };
    let text = text.trim_start_matches('\u{feff}');
    let refuse = |problem| Error::Format { path: path.to_owned(), problem };
    let damaged = |error: serde_json::Error| {
        refuse(format!("it is damaged ({}). Delete it and run `bactrian pin`", remark(&error.to_string())))
    };
    match serde_json::from_str::<VersionedFile<Anything>>(text).map_err(damaged)?.version {
        VERSION => Ok(Some(serde_json::from_str::<VersionedFile<T>>(text).map_err(damaged)?.content)),
        other => Err(refuse(format!("it has version {other}, and this Bactrian reads {VERSION}. Upgrade Bactrian"))),
    }
}

pub(crate) fn write(path: &Path, content: &impl Serialize, access: Access) -> Result<(), Error> {
    let replace = || {
        let mut file = tempfile::NamedTempFile::new_in(make_folder_of(path)?)?;
        let text = serde_json::to_string_pretty(&VersionedFile { version: VERSION, content })? + "\n";
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(Permissions::from_mode(access as u32))?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    replace().map_err(|cause| Error::File { path: path.to_owned(), cause })
}

/// Makes the missing folders above `file`, for this user alone.
pub(crate) fn make_folder_of(file: &Path) -> io::Result<&Path> {
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    Ok(folder)
}

/// A file name's worth of hash that no second folder can be made to share.
pub(crate) fn fingerprint(folder: &Path) -> String {
    hex::encode(Sha256::digest(folder.as_os_str().as_encoded_bytes())).chars().take(32).collect()
}
