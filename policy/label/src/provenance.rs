//! Where a value came from, for the audit. It explains a decision and never makes one.

use serde::{Deserialize, Serialize};

use crate::{DataOrigin, Identity, Label, Parties};

/// How much of a say someone untrusted had in a value, from none to all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// None.
    #[default]
    Trusted,
    /// They could have affected which value it is.
    Influenced,
    /// They could have written it.
    Untrusted,
}

/// What a label says of a value's past. Journals keep it. Its text comes from data, and is not inert.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// Its untrusted authors, as far as the label names them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<Witness>,
    /// Its other untrusted influencers, likewise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub influencers: Vec<Witness>,
    /// Whether there are more of either.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_others: bool,
    /// Something that makes it private, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<Witness>,
}

/// One place where something got into a value.
#[derive(Clone, Serialize, Deserialize)]
pub struct Witness {
    /// The party, if it is known by name.
    pub who: Option<String>,
    /// The place, in words.
    pub origin: String,
    /// The name of the call that read it, if one of this run did.
    pub call: Option<String>,
}

impl Provenance {
    /// How much of a say someone untrusted had.
    pub fn trust(&self) -> Trust {
        match (self.authors.is_empty(), self.influencers.is_empty()) {
            (false, _) => Trust::Untrusted,
            (true, false) => Trust::Influenced,
            (true, true) => Trust::Trusted,
        }
    }
}

impl Label {
    /// Who had a say in the value, and where.
    pub fn provenance(&self) -> Provenance {
        let authors = || self.authors().into_iter().flat_map(Parties::named);
        let influencers = self.influencers().into_iter().flat_map(Parties::named);
        let others = influencers.filter(|(who, _)| authors().all(|(author, _)| author != *who));
        Provenance {
            authors: authors().map(|(who, origin)| witness(who, origin)).collect(),
            influencers: others.map(|(who, origin)| witness(who, origin)).collect(),
            has_others: self.influencers().is_some_and(Parties::has_others),
            private: self.readers().map(|readers| witness(&Identity::Unknown, &readers.1)),
        }
    }
}

fn witness(who: &Identity, origin: &DataOrigin) -> Witness {
    let who = match who {
        Identity::Tool(_) | Identity::Unknown => None,
        // Data can spell any name, so it must not pass for Bactrian's own words.
        Identity::Name(_) | Identity::Account(_) => Some(format!("\"{who}\"")),
        who => Some(who.to_string()),
    };
    Witness { who, origin: origin.to_string(), call: origin.call().map(Into::into) }
}
