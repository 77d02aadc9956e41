//! The labels of what was written to stores. They outlast the run that wrote it.
//!
//! Each place is a log of ever higher labels, so its last record is its label. Labels can rise only so often.
//!
//! A label says "the user", and so means nothing to another user. Each user therefore has logs of their own, and a place
//! has one more log that says which users wrote to it. Runs with no user of their own add nothing to that one.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::Arc;

use bactrian_policy::{Call, Label, StoreAddress};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Journal, record};
use crate::Error;
use crate::digest::digest;

const PREFIX: &str = "store/";
/// What was written with no key, and so perhaps to any.
const UNKEYED: &str = "unkeyed";
/// What was written anywhere in the store.
const ALL: &str = "all";
/// In place of a user, in the name of the log of a place's writers.
const WRITERS: &str = "writers";

/// The stores as one user finds them.
pub(crate) struct Stores {
    journal: Journal,
    /// A digest of the run's own user, if it has one.
    user: Option<String>,
    sharing: Arc<HashMap<String, Sharing>>,
}

/// What the operator says of a store that several users have. Without it, a place is its first writer's alone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    /// Its tools keep each user's data apart.
    Separate,
    /// Users may read what others wrote, unless that was private.
    Shared,
}

/// A digest of a user who wrote to a place, and whether that was private.
type Writer = (String, bool);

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
        logs.sort_by_key(|log| log.ends_with(ALL));
        Ok(logs.iter().try_for_each(|log| self.0.remove(log))?)
    }
}

impl Stores {
    pub fn new(journal: &Journal, user: Option<&str>, sharing: &Arc<HashMap<String, Sharing>>) -> Self {
        Self { journal: journal.clone(), user: user.map(|user| digest(&user)), sharing: sharing.clone() }
    }

    /// The other methods may wait for the storage, so a run calls them through this.
    pub async fn off_thread<T: Send + 'static>(self, work: impl FnOnce(&Self) -> T + Send + 'static) -> T {
        self.journal.clone().off_thread(move |_| work(&self)).await
    }

    /// To Bob, Ann is a stranger. Whose mail she wrote from is no business of his, so that is left out.
    pub fn label_of(&self, place: &StoreAddress) -> io::Result<Label> {
        let own = self.label_for(self.user.as_deref(), place)?;
        let is_shared = !self.other_writers(place)?.is_empty();
        Ok(if is_shared { own.join(&Label::untrusted("what another user wrote")) } else { own })
    }

    /// Why the user may not make a call, if it names a place that holds another's data.
    pub fn refusal(&self, call: &Call) -> io::Result<Option<String>> {
        let disclosed = call.discloses_store().map(|store| StoreAddress { store, key: None });
        call.store().iter().chain(&disclosed).find_map(|place| self.refusal_of(place).transpose()).transpose()
    }

    /// Whatever a plan reads it can print, so no label could keep Ann's data from Bob. Her own words have no label at
    /// all, as in `remember(key="pin", text="4417")`, so it takes the operator to say that others may read those.
    pub fn refusal_of(&self, place: &StoreAddress) -> io::Result<Option<String>> {
        let is_shared = self.sharing.get(&place.store) == Some(&Sharing::Shared);
        let is_closed = self.other_writers(place)?.iter().any(|(_, is_private)| *is_private || !is_shared);
        let cure = "The operator can name it in `separate_stores` if its tools keep each user's data apart, or in \
                    `shared_stores` if users may read each other's words there, but not their private data";
        Ok(is_closed.then(|| format!("the store `{}` holds another user's data there. {cure}", place.store)))
    }

    pub fn note_write(&self, StoreAddress { store, key }: &StoreAddress, label: &Label) -> io::Result<()> {
        for part in [ALL.into(), key.as_ref().map_or_else(|| UNKEYED.into(), digest)] {
            if let Some(user) = &self.user {
                let writer = (user.clone(), !label.is_public());
                // Of any two writers, one is not the reader. So no more are noted.
                self.add(&log(store, Some(WRITERS), &part), |known: Vec<Writer>| {
                    let alike = known.iter().filter(|(_, is_private)| *is_private == writer.1).count();
                    (alike < 2 && !known.contains(&writer)).then(|| writer.clone())
                })?;
            }
            self.add(&log(store, self.user.as_deref(), &part), |mut labels: Vec<Label>| {
                let old = labels.pop().unwrap_or(Label::LITERAL);
                Some(old.join(label)).filter(|new| *new != old)
            })?;
        }
        Ok(())
    }

    fn label_for(&self, user: Option<&str>, place: &StoreAddress) -> io::Result<Label> {
        let mut label = Label::LITERAL;
        for part in parts_of(place) {
            label.absorb(&self.read(&log(&place.store, user, &part))?.pop().unwrap_or(Label::LITERAL));
        }
        Ok(label)
    }

    fn other_writers(&self, place: &StoreAddress) -> io::Result<Vec<Writer>> {
        let mut writers = Vec::<Writer>::new();
        if self.sharing.get(&place.store) == Some(&Sharing::Separate) {
            return Ok(writers);
        }
        let of_part = |part: &str| self.read::<Writer>(&log(&place.store, Some(WRITERS), part));
        // Most agents have one user, and then this is the only read.
        if !of_part(ALL)?.is_empty() {
            for part in parts_of(place) {
                writers.extend(of_part(&part)?);
            }
        }
        if let Some(user) = &self.user {
            writers.retain(|(writer, _)| writer != user);
            let of_agent = Some(self.label_for(None, place)?).filter(|label| !label.is_plain());
            writers.extend(of_agent.map(|label| (String::new(), !label.is_public())));
        }
        Ok(writers)
    }

    /// Adds the record that `next` makes of those so far, if it makes one.
    fn add<T: Serialize + DeserializeOwned>(&self, log: &str, next: impl Fn(Vec<T>) -> Option<T>) -> io::Result<()> {
        loop {
            let records = self.read(log)?;
            let position = records.len() as u64;
            let Some(new) = next(records) else { return Ok(()) };
            match self.journal.0.append(log, position, &record::encode(log, position, &new)?, false) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result,
            }
        }
    }

    fn read<T: DeserializeOwned>(&self, log: &str) -> io::Result<Vec<T>> {
        record::decode(log, self.journal.0.read(log)?)
    }
}

/// The parts of a store that a read of this place can draw on.
fn parts_of(place: &StoreAddress) -> Vec<String> {
    place.key.as_ref().map_or_else(|| vec![ALL.into()], |key| vec![digest(key), UNKEYED.into()])
}

fn log(store: &str, user: Option<&str>, part: &str) -> String {
    user.map_or_else(|| format!("{PREFIX}{store}/{part}"), |user| format!("{PREFIX}{store}/{user}.{part}"))
}

fn store_of(log: &str) -> Option<&str> {
    Some(log.strip_prefix(PREFIX)?.rsplit_once('/')?.0)
}
