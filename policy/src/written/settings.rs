//! What the operator says besides the contracts.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::Grant;

/// The operator's settings. The default trusts nobody and keeps every standard rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Settings {
    /// The user's own identity. An audience of just this is the user.
    pub user: Option<String>,
    /// Identities, `*@domain` patterns or groups whose words count as the user's.
    pub trust: Vec<String>,
    /// Names that stand for several identities, such as a mailing list.
    pub groups: BTreeMap<String, Vec<String>>,
    /// The operator's Cedar files: the name, for messages, and the source.
    #[serde(serialize_with = "texts")]
    pub policies: Vec<(String, String)>,
    /// Standard rules to switch off.
    pub disable: Vec<String>,
    /// Hosts, or `*.domain` patterns, whose links stay live.
    pub allow_links: Vec<String>,
    /// Whether every call asks, under the rule `confirm-all`.
    pub confirm_all: bool,
    /// The only hosts and mail domains, or `*.domain` patterns, that a call may reach. `None` sets no limit.
    // A layer that is off leaves the fingerprint as it is in journals that know of no layers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origins: Option<Vec<String>>,
    /// Whether results are [screened](crate::Labelled::screen).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub detector: bool,
    /// Whether a critic may ask about the calls that have an [outline](crate::Call::outline).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub critic: bool,
    /// The operator's grants, as they are written. The run applies them; here they only join the fingerprint.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<Grant>,
}

/// Where a policy's file lies is no part of the fingerprint, which machines compare.
fn texts<S: Serializer>(policies: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(policies.iter().map(|(_, text)| text))
}
