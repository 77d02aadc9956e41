//! The settings that the user last agreed to. They are kept in the user's data folder, where a clone cannot put them.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::settings::{ConsentSettings, SettingsSection, SettingsTable};
use crate::config::Config;
use crate::error::Error;

const VERSION: u32 = 1;

/// The file for one config. Consent to `lax.toml` says nothing of the `bactrian.toml` beside it.
pub struct ConsentRecord {
    folder: PathBuf,
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct StoredConsent {
    version: u32,
    settings: Vec<(SettingsSection, SettingsTable)>,
}

impl ConsentRecord {
    pub fn of(config: &Config, home: &Path) -> Result<Self, Error> {
        // The folder of a bare file name is the empty path.
        let project = Path::new(".").join(&config.folder);
        let project = project.canonicalize().map_err(|error| failure("find", &project, &error))?;
        let place = project.join(config.file_name().unwrap_or_default());
        let folder = home.join("consent");
        let path = folder.join(hex::encode(Sha256::digest(place.as_os_str().as_encoded_bytes())) + ".json");
        Ok(Self { folder, path })
    }

    /// A record that is absent, damaged or of another version grants nothing, so the user is asked again.
    pub fn read(&self) -> Result<ConsentSettings, Error> {
        let bytes = match fs::read(&self.path) {
            Ok(bytes) => bytes,
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
            Err(error) => return Err(failure("read your consent in", &self.path, &error)),
        };
        Ok(match serde_json::from_slice(&bytes) {
            Ok(StoredConsent { version: VERSION, settings }) => ConsentSettings(settings.into_iter().collect()),
            _ => ConsentSettings::default(),
        })
    }

    /// Replaces the file whole or not at all. Only this user can read it, since a header may hold a key.
    pub fn write(&self, settings: ConsentSettings) -> Result<(), Error> {
        let stored = StoredConsent { version: VERSION, settings: settings.0.into_iter().collect() };
        let replace = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec_pretty(&stored)?)?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            Ok(())
        };
        replace().map_err(|error| failure("keep your consent in", &self.path, &error))
    }
}

fn failure(action: &str, path: &Path, error: &io::Error) -> Error {
    Error::failed(format!("cannot {action} {}: {error}", path.display()))
}
