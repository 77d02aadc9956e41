//! The model of `demo --model`. It is noted under the run's name, so that `resume` goes on with the same one.

use std::path::PathBuf;
use std::{fs, io};

use bactrian::journal;
use bactrian_config::{Error, Models};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize, Deserialize)]
pub struct NamedModel {
    pub model: String,
    pub base_url: Option<String>,
}

impl NamedModel {
    pub fn models(&self) -> Result<Models, Error> {
        Models::named(&self.model, self.base_url.as_deref())
    }

    pub fn of_run(run: &str) -> Result<Option<Self>, Error> {
        let path = path(run)?;
        let read = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        match read {
            Ok(model) => Ok(Some(model)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::failed(format!("cannot read {}: {error}", path.display()))),
        }
    }

    /// The journal must have been opened, which makes the folder that only its owner can read.
    pub fn note(&self, run: &str) -> Result<(), Error> {
        let path = path(run)?;
        fs::write(&path, json!(self).to_string())
            .map_err(|error| Error::failed(format!("cannot write {}: {error}", path.display())))
    }

    /// For a run that cannot be resumed. A note that stays does no harm.
    pub fn forget(run: &str) {
        if let Ok(path) = path(run) {
            let _ = fs::remove_file(path);
        }
    }
}

fn path(run: &str) -> Result<PathBuf, Error> {
    Ok(journal::home()?.join(format!("{}.model.json", run.replace('/', "_"))))
}
