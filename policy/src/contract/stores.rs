//! Which stores a call writes, and which its result may draw on, where the contracts do not say.
//!
//! ```python
//! append_file(id="f1", text=mail.body)
//! pay(iban=list_files().files[0].text)   # the contract says "by the user", and a stranger wrote it
//! ```
//!
//! So a write that names no store goes to one of its server's two default stores: `SERVER:sent` for a message, and
//! `SERVER:saved` for anything else. Two tools of a server are kept apart only if both name a store, or one is
//! `isolated`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::contract::Effect;
use crate::contract::compiled::{CompiledContract, CompiledLabelRule};
use crate::contract::party_spec::PartySpec;
use crate::contract::path::ArgPath;
use crate::contract::people::People;
use crate::{Label, Tool};

/// How the origin of a whole store's label starts.
pub(crate) const STORE_ORIGIN: &str = "what earlier calls wrote to the store";

/// An entry of a store, or the whole store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StoreAddress {
    /// The store's name.
    pub store: String,
    /// `None` is the whole store.
    pub key: Option<String>,
}

impl StoreAddress {
    /// A whole store's label does not say which entry was written. So a question names the store, which is what the
    /// user can clear.
    pub fn as_origin_of(&self, label: &Label) -> Label {
        if self.key.is_some() {
            label.clone()
        } else {
            label.found_in(&format!("{STORE_ORIGIN} `{}`", self.store).into())
        }
    }
}

/// The stores, besides the one that its contract names, whose text a tool's result may hold.
#[derive(Clone, Debug, Default)]
pub struct ServerStores {
    pub(crate) saved: BTreeSet<String>,
    pub(crate) sent: BTreeSet<String>,
}

/// The labels of a call's [`ServerStores`], just after the call. Journals keep it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Written {
    pub(crate) saved: Label,
    pub(crate) sent: Label,
}

/// Nothing was written.
impl Default for Written {
    fn default() -> Self {
        Self { saved: Label::LITERAL, sent: Label::LITERAL }
    }
}

impl Written {
    /// Whether it adds nothing to a result.
    pub fn is_plain(&self) -> bool {
        self.saved.is_plain() && self.sent.is_plain()
    }
}

impl ServerStores {
    /// `tools` are all that the server of `reader` has.
    pub(crate) fn new(reader: &Tool, tools: &[&Tool], people: &People) -> Self {
        let rules = || reader.contract_variants().flat_map(|compiled| &compiled.labels).filter(|rule| !rule.handle);
        let may_be_users = rules().any(|rule| rule.by_user || may_name_trusted(rule, people));
        let vouches = rules().any(|rule| {
            rule.authors.iter().flatten().any(|who| *who == PartySpec::Trusted)
                || rule.readers.iter().flatten().any(|who| *who == PartySpec::Anyone)
        });
        let mut stores = Self::default();
        if reader.is_isolated() || !may_be_users && !vouches {
            return stores;
        }
        for writer in tools.iter().filter(|tool| tool.may_have_effect() && !tool.is_isolated() && takes_text(tool)) {
            let names = |is_message| {
                let named = writer.contract_variants().filter_map(|compiled| Some(compiled.store.as_ref()?.0.clone()));
                let mut names: Vec<_> = named.filter(|_| reader.0.compiled.store.is_none()).collect();
                if writer.0.compiled.store.is_none() {
                    names.push(default_store(writer, is_message));
                }
                names
            };
            let (is_message, may_vary) = (writer.0.compiled.is_message(), !writer.0.overrides.is_empty());
            if !is_message || may_vary {
                stores.saved.extend(names(false));
            }
            if (is_message || may_vary) && may_be_users {
                stores.sent.extend(names(true));
            }
        }
        stores
    }

    /// Whether there is no store to look up.
    pub fn is_empty(&self) -> bool {
        self.saved.is_empty() && self.sent.is_empty()
    }

    /// Looks each store up with `label_of`.
    pub fn labels<E>(&self, label_of: impl Fn(&StoreAddress) -> Result<Label, E>) -> Result<Written, E> {
        let join = |stores: &BTreeSet<String>| {
            let mut all = Label::LITERAL;
            for store in stores {
                let whole = StoreAddress { store: store.clone(), key: None };
                all.absorb(&whole.as_origin_of(&label_of(&whole)?));
            }
            Ok(all)
        };
        Ok(Written { saved: join(&self.saved)?, sent: join(&self.sent)? })
    }
}

fn may_name_trusted(rule: &CompiledLabelRule, people: &People) -> bool {
    people.trusts_anyone()
        && rule.authors.iter().flatten().any(|who| matches!(who, PartySpec::Data(_) | PartySpec::Written(_)))
}

fn takes_text(tool: &Tool) -> bool {
    let shape = &tool.0.args_shape;
    !shape.is_closed() || shape.fields().any(|(name, _)| !tool.takes_no_text_in(name))
}

pub(crate) fn default_store(tool: &Tool, is_message: bool) -> String {
    format!("{}:{}", tool.server().unwrap_or("tools"), if is_message { "sent" } else { "saved" })
}

impl Tool {
    pub(crate) fn is_isolated(&self) -> bool {
        self.contract().is_some_and(|contract| contract.isolated)
    }

    pub(crate) fn takes_no_text_in(&self, name: &str) -> bool {
        let is_id = |(path, _): &(ArgPath, _)| path.name == name && path.is_whole_argument();
        self.0.ids.iter().any(is_id) || self.is_fixed(name)
    }
}

impl CompiledContract {
    /// Whether the call sends content to people whom its arguments name. The server can give that back only as
    /// something that the user sent, and whoever may read it there was in the call's audience.
    pub(crate) fn is_message(&self) -> bool {
        self.effect == Effect::Write
            && !self.content.is_empty()
            && self.audience.iter().flatten().any(|who| matches!(who, PartySpec::Data(_)))
            && self.audience_ids().next().is_none()
    }
}
