//! The labels of what was written to stores. They outlast the run that wrote it.
//!
//! Each place is a log of ever higher labels, so its last record is its label. Labels can rise only so often.

use std::collections::BTreeSet;
use std::io;

use bactrian_policy::{Label, StoreAddress};

use super::{Journal, record};
use crate::Error;
use crate::digest::digest;

const PREFIX: &str = "store/";
/// What was written with no key, and so perhaps to any.
const UNKEYED: &str = "unkeyed";
/// What was written anywhere in the store.
const ALL: &str = "all";

impl Journal {
    /// The stores that hold a label.
    pub fn stores(&self) -> Result<Vec<String>, Error> {
        let logs = self.0.logs(PREFIX)?;
        Ok(logs.iter().filter_map(|log| store_of(log)).collect::<BTreeSet<_>>().into_iter().map(Into::into).collect())
    }

    /// Forgets who wrote to a store. Do this only once its contents are gone, or have been checked.
    pub fn clear_store(&self, store: &str) -> Result<(), Error> {
        let mut logs = self.0.logs(PREFIX)?;
        logs.retain(|log| store_of(log) == Some(store));
        if logs.is_empty() {
            return Err(Error::Unknown(format!("no store named `{}` holds a label", bactrian_policy::inert(store))));
        }
        // Should this be cut short, the label of the whole store is the last to go.
        logs.sort_by_key(|log| *log == self::log(store, ALL));
        Ok(logs.iter().try_for_each(|log| self.0.remove(log))?)
    }

    pub(crate) fn label_of(&self, StoreAddress { store, key }: &StoreAddress) -> io::Result<Label> {
        let label = |part: &str| Ok::<_, io::Error>(self.labels(&log(store, part))?.pop().unwrap_or(Label::LITERAL));
        match key {
            Some(key) => Ok(label(&digest(key))?.join(&label(UNKEYED)?)),
            None => label(ALL),
        }
    }

    pub(crate) fn note_write(&self, StoreAddress { store, key }: &StoreAddress, label: &Label) -> io::Result<()> {
        self.raise(&log(store, ALL), label)?;
        self.raise(&log(store, &key.as_ref().map_or_else(|| UNKEYED.into(), digest)), label)
    }

    fn raise(&self, log: &str, by: &Label) -> io::Result<()> {
        loop {
            let mut labels = self.labels(log)?;
            let (position, old) = (labels.len() as u64, labels.pop().unwrap_or(Label::LITERAL));
            let new = old.join(by);
            if new == old {
                return Ok(());
            }
            match self.0.append(log, position, &record::encode(log, position, &new)?, false) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result,
            }
        }
    }

    fn labels(&self, log: &str) -> io::Result<Vec<Label>> {
        record::decode(log, self.0.read(log)?)
    }
}

fn log(store: &str, part: &str) -> String {
    format!("{PREFIX}{store}/{part}")
}

fn store_of(log: &str) -> Option<&str> {
    Some(log.strip_prefix(PREFIX)?.rsplit_once('/')?.0)
}
