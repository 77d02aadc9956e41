//! What each optional layer stopped in a run, and what it cost.

use std::collections::{BTreeMap, HashSet};

use bactrian_model::Usage;
use bactrian_policy::{CRITIC, ORIGINS};
use serde::Serialize;

use super::Annotated;
use crate::journal::{Cost, Entry, Layer, Recorded, Stamped};

/// What one layer did in a run. If its model was changed midway, it has one of these for each.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LayerUse {
    /// The layer.
    pub layer: Layer,
    /// The results and items that it withheld, the questions that it raised, or the calls that it denied.
    pub stopped: u64,
    /// The model that its tokens went to.
    pub model: Option<String>,
    /// The replies of that model which it had a part in.
    pub requests: u64,
    /// The tokens that the model read because of it. They are among the model's [`Tokens`](super::Tokens) too.
    pub input: u64,
    /// The tokens that the model wrote because of it.
    pub output: u64,
}

/// Each layer that stopped or spent anything.
pub(super) fn uses(entries: &[Annotated]) -> Vec<LayerUse> {
    let (mut totals, mut questions) = (Totals::default(), HashSet::new());
    for Stamped { entry, .. } in entries {
        match entry {
            Entry::Answered { result, cost: Some(cost), .. } => match **result {
                Recorded::Finding(_) => totals.spend(Layer::Detector, cost),
                Recorded::Opinion(_) => totals.spend(Layer::Critic, cost),
                _ => {}
            },
            Entry::Encoded { model, extra } => {
                totals.spend(Layer::Spotlight, &Cost { model: model.clone(), usage: Usage::new(*extra, 0) });
            }
            Entry::Withheld { layer, parts, .. } => totals.stop(*layer, parts.len()),
            Entry::Paused { questions: open, .. } => {
                let raised = open.iter().filter(|question| question.reasons.iter().any(|why| why.rule == CRITIC));
                totals.stop(Layer::Critic, raised.filter(|question| questions.insert(&question.id)).count());
            }
            Entry::Ended(end) => totals.stop(Layer::Origins, end.rules.iter().filter(|rule| *rule == ORIGINS).count()),
            _ => {}
        }
    }
    totals.0.into_values().flatten().collect()
}

#[derive(Default)]
struct Totals(BTreeMap<Layer, Vec<LayerUse>>);

impl Totals {
    fn spend(&mut self, layer: Layer, Cost { model, usage }: &Cost) {
        self.change(layer, Some(model), |row| {
            row.requests += 1;
            row.input = row.input.saturating_add(usage.input);
            row.output = row.output.saturating_add(usage.output);
        });
    }

    fn stop(&mut self, layer: Layer, count: usize) {
        if count > 0 {
            self.change(layer, None, |row| row.stopped += count as u64);
        }
    }

    /// Changes the layer's latest row, or a new one if that is another model's.
    fn change(&mut self, layer: Layer, model: Option<&String>, change: impl FnOnce(&mut LayerUse)) {
        let rows = self.0.entry(layer).or_default();
        if rows.last().is_none_or(|row| model.is_some() && row.model.as_ref() != model) {
            rows.push(LayerUse { layer, stopped: 0, model: model.cloned(), requests: 0, input: 0, output: 0 });
        }
        if let Some(row) = rows.last_mut() {
            change(row);
        }
    }
}
