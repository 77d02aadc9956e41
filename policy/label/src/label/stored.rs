//! The stored form of a label.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Label;
use crate::influence::unite;
use crate::{Parties, Readers};

/// A label as journals keep it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Stored {
    #[serde(rename = "a", deserialize_with = "read_parties", skip_serializing_if = "Option::is_none")]
    authors: Option<Parties>,
    #[serde(rename = "i", deserialize_with = "read_parties", skip_serializing_if = "Option::is_none")]
    influencers: Option<Parties>,
    #[serde(rename = "r", skip_serializing_if = "Option::is_none")]
    readers: Option<Readers>,
}

impl From<Option<Stored>> for Label {
    fn from(stored: Option<Stored>) -> Self {
        let Stored { authors, influencers, readers } = stored.unwrap_or_default();
        let influencers = unite(influencers.as_ref(), authors.as_ref());
        Self::new(authors, influencers, readers)
    }
}

impl From<Label> for Option<Stored> {
    fn from(label: Label) -> Self {
        let (influencers, readers) = (label.influencers().cloned(), label.readers().cloned());
        (!label.is_plain()).then_some(Stored { authors: label.authors, influencers, readers })
    }
}

impl Serialize for Parties {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Vec::from_iter(self.named()), self.has_others()).serialize(serializer)
    }
}

fn read_parties<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Parties>, D::Error> {
    let (named, others): (Vec<_>, _) = Deserialize::deserialize(deserializer)?;
    Ok(Parties::new(named, others))
}
