//! Labels, tool contracts and Cedar decisions for Bactrian. This crate does no I/O and reads no clock.
//!
//! A call goes through three steps:
//!
//! 1. [`Policy::prepare`] checks labelled arguments against the tool's schema, and gives a [`Call`].
//! 2. [`Policy::decide`] gives a [`Permit`], a [`Question`] or a denial.
//! 3. [`Call::read`] labels the result as the tool's [`Contract`] says.
//!
//! ```
//! use bactrian_policy::{Catalogue, Contract, Decision, Label, Labelled, Objects, Policy, Settings, ToolSpec};
//! use serde_json::json;
//!
//! let arguments = json!({"type": "object", "properties": {"iban": {"type": "string"}}});
//! let pay = ToolSpec::new("pay", "Sends money.", arguments).contract(Contract::critical());
//! let policy = Policy::new(Catalogue::new(vec![pay])?, Settings::default())?;
//!
//! let iban = Labelled::uniform(&Label::untrusted("a web page"), json!("DE89370400440532013000"));
//! let call = policy.prepare("pay", vec![("iban".into(), iban)], Label::default(), false)?;
//! let Decision::Ask(question) = policy.decide(&call, &Objects::default()) else { panic!("it must ask") };
//! assert_eq!(question.reasons()[0].why.as_ref(), "`iban` was written by someone untrusted, in a web page");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audience;
mod call;
mod catalogue;
mod cedar;
mod context;
mod contract;
mod decide;
mod decision;
mod error;
mod explain;
mod file;
mod foresee;
mod hosts;
mod ids;
mod input;
mod labeller;
mod objects;
mod operator;
mod origins;
mod outline;
mod output;
mod parse;
mod path;
mod people;
mod policy;
mod provenance;
mod screen;
mod settings;
mod shape;
mod site;
mod source;
mod spelling;
mod standard;
mod stores;
mod terms;
mod text;
mod tool;
mod when;

use bactrian_label as identity;
use bactrian_label as parties;
pub use bactrian_label::{Influence, Label, Labelled, Node, Provenance, Screening, Trust, Witness};
pub use call::{Call, Place};
pub use catalogue::Catalogue;
pub use contract::{Contract, Effect, LabelRule, Parse, Store, When};
pub use decision::{Approved, Decision, Permit, Question, Reason};
pub use error::{BadResult, Error, InvalidCall};
pub use file::{FileKind, FileName, Patterns, ResolvedPath};
pub use foresee::{Key, Possible, Taint};
pub use objects::Objects;
pub use origins::ORIGINS;
pub use outline::{CRITIC, Outline};
pub use output::Output;
pub use policy::Policy;
pub use settings::Settings;
pub use site::Site;
pub use stores::{ServerStores, Written};
pub use text::{Inert, Passage, SeenLinks, Shown, inert, visible};
pub use tool::{Tool, ToolSpec};
