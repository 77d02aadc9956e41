//! Attention, over keys and values that are kept in pages which sequences can share.
#![expect(clippy::indexing_slicing, reason = "every index follows from the sizes in one checked config")]

use std::sync::Arc;

use rayon::prelude::*;

use crate::config::LlamaConfig;
use crate::vector::{LANES, exp, vectorised};

type Lanes = [f32; LANES];

/// The keys and values of [`LANES`] tokens. For each layer and head there are the keys, with a lane for each token, and
/// then the values, cut into lanes. Both products of attention are then weighted sums of rows.
#[derive(Clone)]
pub(crate) struct KvPage(Vec<Lanes>);

impl KvPage {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}

/// All that the network has read of one sequence.
pub(crate) struct KvCache {
    pages: Vec<Arc<KvPage>>,
    len: usize,
}

impl KvCache {
    pub(crate) fn from_pages(pages: Vec<Arc<KvPage>>) -> Self {
        Self { len: pages.len() * LANES, pages }
    }

    pub(crate) fn pages(&self) -> &[Arc<KvPage>] {
        &self.pages
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Makes room for more tokens.
    pub(crate) fn grow(&mut self, config: &LlamaConfig, tokens: usize) {
        self.len += tokens;
        let rows = first_row(config, config.num_hidden_layers, 0);
        self.pages.resize_with(self.len.div_ceil(LANES), || Arc::new(KvPage(vec![[0.0; LANES]; rows])));
    }

    /// Records one layer's keys and values for the newest tokens, and gives what the queries find. Those may be
    /// for fewer tokens.
    pub(crate) fn attend(
        &mut self,
        config: &LlamaConfig,
        layer: usize,
        [queries, keys, values]: [&[f32]; 3],
    ) -> Vec<f32> {
        let (size, heads, key_heads) = (config.head_size(), config.num_attention_heads, config.num_key_value_heads);
        let (first, start) =
            (self.len - keys.len() / (key_heads * size), self.len - queries.len() / config.hidden_size);
        for (index, (key, value)) in keys.chunks_exact(size).zip(values.chunks_exact(size)).enumerate() {
            let position = first + index / key_heads;
            let page = Arc::make_mut(&mut self.pages[position / LANES]);
            let (keys, values) = page.0[first_row(config, layer, index % key_heads)..].split_at_mut(size);
            keys.iter_mut().zip(key).for_each(|(row, number)| row[position % LANES] = *number);
            values.chunks_mut(LANES).zip(value.as_chunks().0).for_each(|(rows, part)| rows[position % LANES] = *part);
        }
        // Head by head, so that one head's past stays in the CPU's cache for the whole batch.
        let by_head = (0..heads).into_par_iter().map(|head| {
            let row = first_row(config, layer, head / (heads / key_heads));
            let queries = queries.chunks_exact(size).skip(head).step_by(heads);
            let mut found = Vec::new();
            for (query, seen) in queries.zip(start + 1..) {
                vectorised(
                    #[inline(always)]
                    || self.look_up(query, row, seen, &mut found),
                );
            }
            found
        });
        let by_head: Vec<Vec<f32>> = by_head.collect();
        let mut found = Vec::with_capacity(queries.len());
        for token in 0..self.len - start {
            by_head.iter().for_each(|head| found.extend_from_slice(&head[token * size..][..size]));
        }
        found
    }

    /// Adds to `found` what one query finds among the first `seen` tokens, in the head that starts at `row`.
    #[inline(always)]
    fn look_up(&self, query: &[f32], row: usize, seen: usize, found: &mut Vec<f32>) {
        let pages = &self.pages[..seen.div_ceil(LANES)];
        let mut weights = Vec::with_capacity(pages.len());
        for page in pages {
            weights.push(add_rows([0.0; LANES], query, &page.0[row..]));
        }
        let total = soften(&mut weights, seen, (query.len() as f32).sqrt().recip());
        for part in (query.len()..2 * query.len()).step_by(LANES) {
            let mut sum = [0.0; LANES];
            for (page, weights) in pages.iter().zip(weights.as_flattened()[..seen].chunks(LANES)) {
                sum = add_rows(sum, weights, &page.0[row + part..]);
            }
            found.extend(sum.iter().map(|number| number / total));
        }
    }
}

/// Turns the first `seen` scores into the numerators of their softmax, and gives its denominator. It goes lane by lane,
/// since one running maximum or sum could not be vectorised.
#[inline(always)]
fn soften(scores: &mut [Lanes], seen: usize, scale: f32) -> f32 {
    // Their weight is then too small to show in the sum.
    scores.as_flattened_mut()[seen..].fill(f32::MIN);
    let (mut most, mut total) = ([f32::MIN; LANES], [0.0; LANES]);
    for scores in &*scores {
        for lane in 0..LANES {
            most[lane] = if scores[lane] > most[lane] { scores[lane] } else { most[lane] };
        }
    }
    let most = most.into_iter().fold(f32::MIN, f32::max);
    for scores in scores {
        for lane in 0..LANES {
            scores[lane] = exp((scores[lane] - most) * scale);
            total[lane] += scores[lane];
        }
    }
    total.iter().sum()
}

fn first_row(config: &LlamaConfig, layer: usize, key_head: usize) -> usize {
    (layer * config.num_key_value_heads + key_head) * 2 * config.head_size()
}

#[inline(always)]
fn add_rows(mut sum: Lanes, weights: &[f32], rows: &[Lanes]) -> Lanes {
    for (weight, row) in weights.iter().zip(rows) {
        for lane in 0..LANES {
            sum[lane] += weight * row[lane];
        }
    }
    sum
}
