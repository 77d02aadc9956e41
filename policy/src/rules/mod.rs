//! The standard rules, the operator's rules, and what they can say of a call. Rules see facts, and never a call itself.

pub(crate) mod cedar;
pub(crate) mod decision;
pub(crate) mod operator;
pub(crate) mod standard;

/// The rule named when a rule could not be evaluated, and it is not known which.
pub(crate) const POLICY_ERROR: &str = "policy-error";
pub(crate) const SYMBOLIC_LINK: &str = "symbolic-link";
pub(crate) const AMBIGUOUS_STORE: &str = "ambiguous-store";
