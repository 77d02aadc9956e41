//! What a request's models have read, written and cost.

use std::collections::HashMap;

use bactrian_model::Usage;
use serde::{Deserialize, Serialize};

/// By model, the price of a million tokens read and of a million written.
pub(crate) type Prices = HashMap<String, (f64, f64)>;

/// The tokens of one request, over all of its resumes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunUsage {
    /// Tokens that the models read.
    pub input: u64,
    /// Tokens that they wrote.
    pub output: u64,
    /// What they cost, if each of the models has a [price](crate::AgentBuilder::price).
    pub cost: Option<f64>,
    /// The same for each model, in the order of their first replies.
    pub models: Vec<ModelUsage>,
}

/// One model's part of a [`RunUsage`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelUsage {
    /// The model's name.
    pub model: String,
    /// Tokens that it read.
    pub input: u64,
    /// Tokens that it wrote.
    pub output: u64,
    /// What they cost, if it has a price.
    pub cost: Option<f64>,
}

impl RunUsage {
    pub(crate) fn new<'a>(spent: impl IntoIterator<Item = (&'a String, &'a Usage)>, prices: &Prices) -> Self {
        let (mut total, mut cost, mut models) = (Usage::default(), Some(0.0), Vec::new());
        for (model, usage) in spent {
            let (input, output) = (usage.input, usage.output);
            let own = prices.get(model).map(|(read, written)| (input as f64 * read + output as f64 * written) / 1e6);
            total += *usage;
            cost = cost.zip(own).map(|(so_far, own)| so_far + own);
            models.push(ModelUsage { model: model.clone(), input, output, cost: own });
        }
        Self { input: total.input, output: total.output, cost, models }
    }
}
