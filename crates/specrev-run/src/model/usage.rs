//! What a run has spent. Runs store `Usage`, so its field names must not change.

use serde::{Deserialize, Serialize};

use super::{Prices, Tokens};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u64,
    /// Answers taken from an earlier run, which cost nothing.
    pub reused: u64,
    /// This includes the cached tokens.
    pub tokens_in: u64,
    pub tokens_cached: u64,
    pub tokens_out: u64,
    /// Whether some counts come from the text's length, because a back end gave none.
    pub tokens_estimated: bool,
    /// Time at work; waiting for a host or a person is not counted.
    pub seconds: f64,
    /// The cost of those calls whose model has prices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.tokens_in.saturating_add(self.tokens_out)
    }

    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.reused += other.reused;
        self.tokens_in = self.tokens_in.saturating_add(other.tokens_in);
        self.tokens_cached = self.tokens_cached.saturating_add(other.tokens_cached);
        self.tokens_out = self.tokens_out.saturating_add(other.tokens_out);
        self.tokens_estimated |= other.tokens_estimated;
        self.seconds += other.seconds;
        if let Some(cost) = other.cost {
            *self.cost.get_or_insert_default() += cost;
        }
    }

    pub(crate) fn add_call(&mut self, tokens: Tokens, cost: Option<f64>) {
        self.add(&Self {
            calls: 1,
            tokens_in: tokens.input,
            tokens_cached: tokens.cached,
            tokens_out: tokens.output,
            cost,
            ..Self::default()
        });
    }
}

impl Prices {
    pub fn of(&self, tokens: Tokens) -> f64 {
        let fresh = tokens.input.saturating_sub(tokens.cached) as f64 * self.input;
        let cached = tokens.cached as f64 * self.cached.unwrap_or(self.input);
        (fresh + cached + tokens.output as f64 * self.output) / 1e6
    }
}

/// A cautious count without a tokeniser: 3.5 ASCII characters to a token, and one for any other.
pub fn estimate_tokens(text: &str) -> u64 {
    let sevenths: u64 = text.chars().map(|c| if c.is_ascii() { 2 } else { 7 }).sum();
    sevenths.div_ceil(7)
}
