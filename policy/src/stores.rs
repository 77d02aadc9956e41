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
use serde_json::Value;

use crate::contract::Effect;
use crate::path::scalars;
use crate::people::People;
use crate::source::Source;
use crate::terms::{Rule, Terms};
use crate::{Call, Label, Objects, Place, Tool};

/// The stores, besides the one that its contract names, whose text a tool's result may hold.
#[derive(Clone, Debug, Default)]
pub struct ServerStores {
    pub(crate) saved: BTreeSet<String>,
    pub(crate) sent: BTreeSet<String>,
}

/// The labels of a call's [`ServerStores`], just after the call. Journals keep it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Written {
    pub(crate) saved: Label,
    pub(crate) sent: Label,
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
        let rules = || reader.all_terms().flat_map(|terms| &terms.labels).filter(|rule| !rule.handle);
        let may_be_users = rules().any(|rule| rule.by_user || may_name_trusted(rule, people));
        let vouches = rules().any(|rule| {
            rule.authors.iter().flatten().any(|who| *who == Source::Trusted)
                || rule.readers.iter().flatten().any(|who| *who == Source::Anyone)
        });
        let mut stores = Self::default();
        if reader.is_isolated() || !may_be_users && !vouches {
            return stores;
        }
        for writer in tools.iter().filter(|tool| tool.may_have_effect() && !tool.is_isolated() && takes_text(tool)) {
            let names = |is_message| {
                let named = writer.all_terms().filter_map(|terms| Some(terms.store.as_ref()?.0.clone()));
                let mut names: Vec<_> = named.filter(|_| reader.0.terms.store.is_none()).collect();
                if writer.0.terms.store.is_none() {
                    names.push(default_store(writer, is_message));
                }
                names
            };
            let (is_message, may_vary) = (writer.0.terms.is_message(), !writer.0.overrides.is_empty());
            if !is_message || may_vary {
                stores.saved.extend(names(false));
            }
            if (is_message || may_vary) && may_be_users {
                stores.sent.extend(names(true));
            }
        }
        stores
    }

    /// Looks each store up with `label_of`.
    pub fn labels<E>(&self, label_of: impl Fn(&Place) -> Result<Label, E>) -> Result<Written, E> {
        let join = |stores: &BTreeSet<String>| {
            let mut all = Label::default();
            for store in stores {
                let label = label_of(&Place { store: store.clone(), key: None })?;
                // A question then names the store, which is what the user can clear.
                all.absorb(&label.found_in(&format!("what earlier calls wrote to the store `{store}`").into()));
            }
            Ok(all)
        };
        Ok(Written { saved: join(&self.saved)?, sent: join(&self.sent)? })
    }
}

fn may_name_trusted(rule: &Rule, people: &People) -> bool {
    people.trusts_anyone()
        && rule.authors.iter().flatten().any(|who| matches!(who, Source::Data(_) | Source::Written(_)))
}

fn takes_text(tool: &Tool) -> bool {
    let shape = &tool.0.args_shape;
    !shape.is_closed() || shape.fields().any(|(name, _)| !tool.takes_no_text_in(name))
}

fn default_store(tool: &Tool, is_message: bool) -> String {
    format!("{}:{}", tool.server().unwrap_or("tools"), if is_message { "sent" } else { "saved" })
}

impl Tool {
    pub(crate) fn is_isolated(&self) -> bool {
        self.contract().is_some_and(|contract| contract.isolated)
    }

    fn takes_no_text_in(&self, name: &str) -> bool {
        let is_id = |(path, _): &(crate::path::ArgPath, _)| path.name == name && path.is_whole_argument();
        self.0.ids.iter().any(is_id) || self.contract().is_some_and(|contract| contract.fixed.contains_key(name))
    }
}

impl Terms {
    /// Whether the call sends content to people whom its arguments name. The server can give that back only as
    /// something that the user sent, and whoever may read it there was in the call's audience.
    pub(crate) fn is_message(&self) -> bool {
        self.effect == Effect::Write
            && !self.content.is_empty()
            && self.audience.iter().flatten().any(|who| matches!(who, Source::Data(_)))
            && self.audience_ids().next().is_none()
    }
}

impl Call {
    /// The place that this call writes, and the label to raise it by, before the call is sent.
    pub fn writes(&self, objects: &Objects) -> Option<(Place, Label)> {
        if !self.is_effect() {
            return None;
        }
        if let Some(place) = self.store() {
            return Some((place, self.label()));
        }
        let store = default_store(&self.tool, self.terms.is_message());
        let text = self.text_label(objects).filter(|text| !text.is_plain())?;
        Some((Place { store, key: None }, text))
    }

    /// The other stores that its result may draw on. Their labels go to
    /// [`read_with_written`](Self::read_with_written).
    pub fn server_stores(&self) -> ServerStores {
        self.policy.server_stores(&self.tool).cloned().unwrap_or_default()
    }

    /// The label of the text that the call gives its server, if it gives any. Flags and the server's own ids are no
    /// text, so `archive(id=mail.id)` leaves nothing behind.
    pub(crate) fn text_label(&self, objects: &Objects) -> Option<Label> {
        if self.tool.is_isolated() {
            return None;
        }
        let mut text = None;
        for (name, value) in self.labelled.iter().filter(|(name, _)| !self.tool.takes_no_text_in(name)) {
            let label = value.deep();
            let is_no_text = |value: &Value| value.is_boolean() || value.is_null() || objects.has_id(&self.tool, value);
            let is_spared = self.terms.content_of(name).is_empty()
                && !label.has_untrusted_author()
                && self
                    .args
                    .get(name)
                    .is_some_and(|value| !value.is_object() && scalars(value).into_iter().all(is_no_text));
            if !is_spared {
                text.get_or_insert_with(|| self.control.influence()).absorb(&label);
            }
        }
        text
    }
}
