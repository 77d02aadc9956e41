//! Keeps what was read of recent prompts, for the next that starts alike.

use std::sync::Arc;

use crate::attention::{KvCache, KvPage};
use crate::vector::LANES;

/// Pages, least recently used first. The key of each is every token up to its end, which is all that it was computed
/// from. So a request can only ever recall what it would have computed itself.
pub(crate) struct Prefixes {
    pages: Vec<(Vec<u32>, Arc<KvPage>)>,
    max_bytes: usize,
}

impl Prefixes {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { pages: Vec::new(), max_bytes }
    }

    /// The longest known start of `prompt`.
    pub(crate) fn recall(&self, prompt: &[u32]) -> KvCache {
        let find = |key| self.pages.iter().find(|(known, _)| known == key).map(|(_, page)| page.clone());
        KvCache::from_pages(keys(prompt).map_while(find).collect())
    }

    pub(crate) fn remember(&mut self, prompt: &[u32], past: &KvCache) {
        // Last page first, since a page is of no use once an earlier one is gone.
        for (key, page) in keys(prompt).zip(past.pages()).rev() {
            self.pages.retain(|(known, _)| known != key);
            self.pages.push((key.to_vec(), page.clone()));
        }
        let room = self.pages.first().map_or(0, |(_, page)| self.max_bytes / page.bytes());
        self.pages.drain(..self.pages.len().saturating_sub(room));
    }
}

fn keys(prompt: &[u32]) -> impl DoubleEndedIterator<Item = &[u32]> + ExactSizeIterator {
    (1..prompt.len() / LANES + 1).map(|pages| prompt.split_at(pages * LANES).0)
}
