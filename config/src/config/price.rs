//! A `[prices.MODEL]` table.

use serde::Deserialize;

/// What a million tokens cost, in any currency.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `input` and `output`")]
pub struct Price {
    input: Amount,
    output: Amount,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Amount(f64);

impl Price {
    /// That of a million tokens read, and that of a million written.
    pub(crate) fn per_million(&self) -> (f64, f64) {
        (self.input.0, self.output.0)
    }

    /// What these many tokens cost.
    pub fn of(&self, input: u64, output: u64) -> f64 {
        (input as f64 * self.input.0 + output as f64 * self.output.0) / 1e6
    }
}

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        if amount.is_finite() && amount >= 0.0 { Ok(Self(amount)) } else { Err("a price is a number, 0 or more") }
    }
}
