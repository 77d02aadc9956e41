//! Tool contracts and Cedar decisions for Bactrian. This crate does no I/O, reads no clock and knows no plan. It is not
//! public API.
//!
//! A call goes through three steps:
//!
//! 1. [`Policy::prepare`] checks labelled arguments against the tool's schema, and gives a [`Call`].
//! 2. [`Policy::decide`] gives a [`Permit`], a [`PendingPermit`] or a denial.
//! 3. [`Call::read`] labels the result as the tool's [`Contract`] says.
//!
//! ```
//! use bactrian_policy::{Catalogue, Contract, Decision, Influence, Label, Labelled};
//! use bactrian_policy::{Objects, Policy, Settings, ToolSpec};
//! use serde_json::json;
//!
//! let arguments = json!({"type": "object", "properties": {"iban": {"type": "string"}}});
//! let pay = ToolSpec::new("pay", "Sends money.", arguments).contract(Contract::critical());
//! let policy = Policy::new(Catalogue::new(vec![pay])?, Settings::default())?;
//!
//! let iban = Labelled::uniform(&Label::untrusted("a web page"), json!("DE89370400440532013000"));
//! let call = policy.prepare("pay", vec![("iban".into(), iban)], Influence::NONE, false)?;
//! let Decision::Ask(question) = policy.decide(&call, &Objects::default()) else { panic!("it must ask") };
//! assert_eq!(question.reasons()[0].why.as_ref(), "`iban` was written by someone untrusted, in a web page");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each module uses only those before it: `error`, `effect`, `text`, `written`, `validator`, `contract`, `output`, `rules`, `policy`,
//! `call`, `origins`, `explain`, `load`, `decide`, `result`. All but `written`, `validator`, `output`, `origins` and `explain` are trusted.

mod call;
mod contract;
mod decide;
mod effect;
mod error;
mod explain;
mod load;
mod origins;
mod output;
mod policy;
mod result;
mod rules;
mod text;
mod validator;
mod written;

pub use bactrian_json::Packed;
pub use bactrian_label::{Influence, Label, Labelled, Node, Provenance, Screening, Trust, Witness};
pub use call::Call;
pub use call::objects::Objects;
pub use contract::catalogue::Catalogue;
pub use contract::file::{FileKind, FileName, Patterns, ResolvedPath};
pub use contract::stores::{ServerStores, StoreAddress, Written};
pub use contract::tool::Tool;
pub use effect::Effect;
pub use error::{BadResult, Error, InvalidCall};
pub use explain::offer::{Asking, Outlook};
pub use explain::outline::{CRITIC, Outline};
pub use explain::static_call::StaticCall;
pub use explain::static_label::StaticLabel;
pub use explain::static_result::ResultStep;
pub use origins::ORIGINS;
pub use output::Output;
pub use policy::Policy;
pub use rules::decision::{Approved, Decision, PendingPermit, Permit, Reason};
pub use text::{Inert, Passage, SeenLinks, Shown, inert, visible};
pub use written::contract::{Contract, LabelRule, Parse, Store, When};
pub use written::grant::{Grant, Reveals, Scope};
pub use written::settings::Settings;
pub use written::site::Site;
pub use written::tool::ToolSpec;
