//! What the policy says of a call, and the permit that a tool demands.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::Inert;
use crate::contract::file::ResolvedPath;

/// What the policy says of a call.
#[derive(Debug)]
#[must_use]
pub enum Decision {
    /// Send it.
    Allow(Permit),
    /// Send it only if the user approves.
    Ask(PendingPermit),
    /// Never send it.
    Deny(Vec<Reason>),
}

impl Decision {
    /// Adds a reason to ask. A denial stays as it is, and nothing loosens a decision.
    pub fn tighten(self, reason: Reason) -> Self {
        match self {
            Self::Allow(permit) => Self::Ask(PendingPermit { reasons: vec![reason], permit }),
            Self::Ask(mut question) => {
                question.reasons.push(reason);
                Self::Ask(question)
            }
            Self::Deny(reasons) => Self::Deny(reasons),
        }
    }
}

/// Why a call asks or is denied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// The rule's name: `untrusted-argument`.
    pub rule: String,
    /// The argument at fault, if it is one argument.
    pub argument: Option<String>,
    /// The reason in plain words. It may name private identities, so it is for the user alone.
    pub why: Inert,
}

impl Reason {
    /// A reason that concerns the whole call.
    pub fn new(rule: impl Into<String>, why: Inert) -> Self {
        Self { rule: rule.into(), argument: None, why }
    }
}

/// A call that waits for the user.
#[derive(Debug)]
pub struct PendingPermit {
    reasons: Vec<Reason>,
    permit: Permit,
}

impl PendingPermit {
    /// Every reason to ask. There is at least one.
    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    /// Exactly what will be sent if the user approves.
    pub fn args(&self) -> &Map<String, Value> {
        self.permit.args()
    }

    /// Who would see the call, as in [`Permit::audience`].
    pub fn audience(&self) -> Vec<String> {
        self.permit.audience()
    }

    /// Gives the permit, if this very call is what the user approved.
    ///
    /// ```compile_fail,E0061
    /// fn unasked(question: bactrian_policy::PendingPermit) -> Option<bactrian_policy::Permit> {
    ///     question.approve()
    /// }
    /// ```
    pub fn approve(self, proof: &Approved) -> Option<Permit> {
        (*self.permit.tool == proof.tool && *self.permit.args == proof.args).then_some(self.permit)
    }
}

/// What the user was shown and said yes to, as it was recorded then.
pub struct Approved {
    /// The tool.
    pub tool: String,
    /// The arguments.
    pub args: Map<String, Value>,
}

/// Leave to make one call, once. It owns the checked arguments, and only a decision makes one.
///
/// ```compile_fail
/// fn twice(permit: bactrian_policy::Permit) -> [bactrian_policy::Permit; 2] {
///     [permit.clone(), permit]
/// }
/// ```
#[derive(derive_more::Debug)]
#[must_use]
// The arguments are private data, so this shows none.
#[debug("Permit {{ tool: {:?}, .. }}", self.tool)]
pub struct Permit {
    pub(crate) tool: Arc<str>,
    pub(crate) args: Arc<Map<String, Value>>,
    pub(crate) audience: Vec<String>,
    pub(crate) is_effect: bool,
    pub(crate) paths: Vec<ResolvedPath>,
}

impl Permit {
    /// The tool's name, as plans write it.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The checked arguments.
    pub fn args(&self) -> &Map<String, Value> {
        &self.args
    }

    /// Whether the call changes or sends something.
    pub fn is_effect(&self) -> bool {
        self.is_effect
    }

    /// Where the paths among the arguments lead.
    pub fn paths(&self) -> &[ResolvedPath] {
        &self.paths
    }

    /// Spends the permit.
    pub fn into_args(self) -> Map<String, Value> {
        Arc::unwrap_or_clone(self.args)
    }

    /// Who sees the call, for the audit: `["anyone"]` if it is public. The names come from data.
    pub fn audience(&self) -> Vec<String> {
        self.audience.clone()
    }
}
