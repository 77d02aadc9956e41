//! The stores that a call reads, writes and discloses. `contract/stores.rs` says why they are tracked.

use crate::contract::code::isolated_store;
use crate::contract::path::scalar_text;
use crate::contract::stores::default_store;
use crate::{Call, Label, Objects, ServerStores, StoreAddress};

impl Call {
    /// The place that it reads, or writes if it is an effect.
    pub fn store(&self) -> Option<StoreAddress> {
        let (store, key) = self.compiled.store.as_ref()?;
        let key = key.as_ref().and_then(|key| match key.select(&self.args).values.as_slice() {
            [one] => scalar_text(one),
            _ => None,
        });
        Some(StoreAddress { store: store.clone(), key })
    }

    /// The store that the audience gets to read. Hand its label to [`with_disclosed`](Self::with_disclosed).
    pub fn discloses_store(&self) -> Option<String> {
        self.compiled.disclosed_store().map(str::to_owned)
    }

    /// Gives the join of everything written to the disclosed store. Without it, the store is untrusted and private.
    #[must_use]
    pub fn with_disclosed(self, store: Label) -> Self {
        Self { disclosed_store: Some(store), ..self }
    }

    /// Whether it runs code outside a sandbox. If so, it asks until it has been through [`with_code`](Self::with_code).
    pub fn runs_unconfined_code(&self) -> bool {
        self.tool.runs_unconfined_code()
    }

    /// Looks up each store whose text it could run.
    pub fn with_code<E>(self, label_of: impl Fn(&StoreAddress) -> Result<Label, E>) -> Result<Self, E> {
        let mut untrusted = Vec::new();
        for store in self.tool.code_stores(self.policy.catalogue()) {
            let label = label_of(&StoreAddress { store: store.clone(), key: None })?;
            // Influence is enough, since a row of choices can spell a program: `for n in page.numbers: append(LETTERS[n])`.
            if label.has_untrusted_influencer() {
                untrusted.push((store, label));
            }
        }
        Ok(Self { untrusted_code: Some(untrusted), ..self })
    }

    pub(crate) fn may_run_untrusted_code(&self) -> bool {
        self.runs_unconfined_code() && self.untrusted_code.as_ref().is_none_or(|stores| !stores.is_empty())
    }

    /// The place that this call writes, and the label to raise it by, before the call is sent.
    pub fn writes(&self, objects: &Objects) -> Option<(StoreAddress, Label)> {
        if !self.is_effect() {
            return None;
        }
        if let Some(place) = self.store() {
            return Some((place, self.label()));
        }
        if self.tool.is_isolated() && self.tool.may_write_files() {
            return Some((StoreAddress { store: isolated_store(&self.tool), key: None }, self.label()));
        }
        let store = default_store(&self.tool, self.compiled.is_message());
        let text = self.text_label(objects).filter(|text| !text.is_plain())?;
        Some((StoreAddress { store, key: None }, text))
    }

    /// The other stores that its result may draw on. Their labels go to
    /// [`read_packed`](Self::read_packed).
    pub fn server_stores(&self) -> ServerStores {
        self.policy.server_stores(&self.tool).cloned().unwrap_or_default()
    }
}
