//! Where Bactrian keeps its data.

use std::path::PathBuf;

use crate::{Error, Journal};

impl Journal {
    /// Opens `journal.sqlite` in [`home`].
    pub fn open_default() -> Result<Self, Error> {
        Self::open(home()?.join("journal.sqlite"))
    }
}

/// The folder for journals and consent: `$BACTRIAN_HOME`, or else Bactrian's in the platform's data folder.
pub fn home() -> Result<PathBuf, Error> {
    let named = std::env::var_os("BACTRIAN_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(directories::ProjectDirs::from("", "", "bactrian")?.data_local_dir().into())).ok_or_else(
        || Error::Setup("this user has no home folder; set BACTRIAN_HOME to a folder for Bactrian's data".into()),
    )
}
