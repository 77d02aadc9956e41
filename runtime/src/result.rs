//! A request's typed result. The [gate](crate::gate) makes it.

use bactrian_policy::{Label, Trust, inert};
use indexmap::IndexSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// What a request gave its caller beside the printed answer. It fits the schema that was declared.
///
/// It serialises to `exact`, `inert` and `label`.
#[derive(Clone, derive_more::Debug)]
#[debug("TypedResult {{ trust: {:?}, .. }}", self.0.label.trust)]
pub struct TypedResult(pub(crate) StoredResult);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredResult {
    pub exact: Json,
    /// `None` if it is the same.
    pub inert: Option<Json>,
    pub label: ResultLabel,
    pub withheld: Option<Withheld>,
}

/// Who had a say in a result, through its data or through the branches that led to it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, derive_more::Debug)]
#[debug("ResultLabel {{ trust: {:?}, private: {:?}, .. }}", self.trust, self.private)]
#[non_exhaustive]
pub struct ResultLabel {
    /// Whether someone untrusted could have written any of it, or only affected it.
    pub trust: Trust,
    /// Whether it depends on anything that is not public.
    pub private: bool,
    /// Some of the places where that got into it, in words. They are inert.
    pub sources: Vec<String>,
}

/// Why a caller that is a model may not have a result. It holds no data, so that caller may be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Withheld {
    /// It depends on private data.
    #[error(
        "the result is withheld, since it depends on private data. The plan's author can allow that with \
         `Output(…, private=True)`, or declare an input that is no secret as `Input(public=True)`"
    )]
    Private,
    /// It holds text that a stranger affected.
    #[error(
        "the result is withheld, since it holds text that someone untrusted affected. The plan's author can return a \
         `Literal`, a number or a Boolean instead, or allow such text with `Output(…, untrusted=True)`"
    )]
    UntrustedText,
}

impl TypedResult {
    /// The value exactly as the plan computed it. It is *not* inert, so do not render it.
    pub fn exact(&self) -> &Json {
        &self.0.exact
    }

    /// The value, with links and markup broken in each text that someone untrusted affected.
    pub fn inert(&self) -> &Json {
        self.0.inert.as_ref().unwrap_or(&self.0.exact)
    }

    /// The [exact](Self::exact) value as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        T::deserialize(self.exact())
    }

    /// Who had a say in it.
    pub fn label(&self) -> &ResultLabel {
        &self.0.label
    }

    /// The [inert](Self::inert) value, if the plan's `Output` lets it go to a caller that is a model. Such a caller may
    /// obey any text in it, and may pass all of it on.
    pub fn for_agent(&self) -> Result<&Json, Withheld> {
        self.0.withheld.map_or(Ok(self.inert()), Err)
    }
}

impl Serialize for TypedResult {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::json!({ "exact": self.exact(), "inert": self.inert(), "label": self.label() }).serialize(serializer)
    }
}

impl ResultLabel {
    pub(crate) fn of(label: &Label) -> Self {
        let trust = match (label.has_untrusted_author(), label.has_untrusted_influencer()) {
            (true, _) => Trust::Untrusted,
            (false, true) => Trust::Influenced,
            (false, false) => Trust::Trusted,
        };
        let past = label.provenance();
        let witnesses = past.authors.iter().chain(&past.influencers).chain(&past.private);
        let sources: IndexSet<String> = witnesses.map(|witness| inert(&witness.origin).into()).collect();
        Self { trust, private: !label.is_public(), sources: sources.into_iter().collect() }
    }
}
