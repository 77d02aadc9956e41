//! Short names for contents.

use bactrian_policy::{Labelled, Node};
use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

/// 32 hexadecimal digits of the SHA-256 of a value's JSON. Journals store these, so the recipe is fixed.
pub(crate) fn digest(value: &impl Serialize) -> String {
    // Nothing that is digested has a map with keys other than strings, which alone could fail.
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    let mut digits = vec![0; 32];
    // It fails only if the lengths do not fit.
    let _ = hex::encode_to_slice(hash.split_at(16).0, &mut digits);
    String::from_utf8(digits).unwrap_or_default()
}

/// What tools and listeners know a call by. A deleted run of the same name began at another time.
pub(crate) fn call_id(run: &str, began: Option<jiff::Timestamp>, key: &str) -> String {
    digest(&(run, began, key))
}

/// A call's arguments, which serialise as JSON with every record's keys sorted.
pub(crate) struct SortedArguments<'a>(pub &'a [(String, Labelled)]);

struct Sorted<'a>(&'a Labelled);

impl Serialize for SortedArguments<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        sorted_map(self.0.iter().map(|(name, value)| (name, value)), serializer)
    }
}

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.node {
            Node::Scalar(value) if !value.is_array() && !value.is_object() => value.serialize(serializer),
            Node::List(items) => serializer.collect_seq(items.iter().map(|(_, item)| Sorted(item))),
            Node::Record(fields) => sorted_map(fields.iter().map(|(key, _, field)| (key, field)), serializer),
            Node::Scalar(_) | Node::Packed(_) => {
                let mut value = self.0.to_json();
                value.sort_all_objects();
                value.serialize(serializer)
            }
        }
    }
}

fn sorted_map<'a, S: Serializer>(
    fields: impl Iterator<Item = (&'a String, &'a Labelled)>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields: Vec<_> = fields.map(|(key, field)| (key, Sorted(field))).collect();
    fields.sort_by_key(|(key, _)| *key);
    serializer.collect_map(fields)
}
