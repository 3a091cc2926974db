//! `--estimate`: the first calls are measured, and the rest are reckoned from them.

use serde::Serialize;

use super::{Run, Workflow};
use crate::model::{Request, Tokens};

/// A guess, which leaves out a model's reasoning.
const OUTPUT_TOKENS_PER_CALL: u64 = 2_000;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Estimate {
    pub calls: Range<u64>,
    /// Of the first calls, how many an earlier run has answered.
    pub reused: u64,
    pub tokens_in: Range<u64>,
    pub tokens_out: Range<u64>,
    /// If the model has prices. No discount for caching is counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Range<f64>>,
}

/// From a run that finds nothing to one that takes every further step, within its budget.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Range<T> {
    pub least: T,
    pub most: T,
}

/// What the first batch's own answers may ask for.
#[derive(Default)]
pub(super) struct FollowUps {
    calls: u64,
    /// Beyond what the first requests hold.
    tokens: u64,
}

impl Run<'_> {
    /// Tells an estimate that the next requests may lead to so many more, with so much more text.
    pub fn expect_follow_ups(&mut self, calls: u64, tokens: u64) {
        self.follow_ups.calls += calls;
        self.follow_ups.tokens += tokens;
    }

    pub(super) fn estimate(
        &self,
        workflow: &impl Workflow,
        first: &[Request],
        reused: u64,
    ) -> Estimate {
        let least = first.len() as u64;
        let FollowUps { calls: follow_ups, tokens: more_text } = self.follow_ups;
        let further = follow_ups + workflow.most_calls_after(least + reused + follow_ups);
        let further = if least == 0 { 0 } else { further };
        let most = least.saturating_add(further);
        let calls = Range { least, most: most.min(self.options().budget.calls).max(least) };
        let measured: u64 = first.iter().map(Request::tokens).sum();
        let tokens = |calls: u64| Tokens {
            input: measured.saturating_mul(calls) / least.max(1),
            cached: 0,
            output: OUTPUT_TOKENS_PER_CALL.saturating_mul(calls),
        };
        let (least, mut most) = (tokens(calls.least), tokens(calls.most));
        if calls.most > calls.least {
            most.input = most.input.saturating_add(more_text);
        }
        let model =
            first.first().and_then(|first| self.options().models.for_role(&first.role).ok());
        let prices = model.and_then(|model| model.prices);
        Estimate {
            calls,
            reused,
            tokens_in: Range { least: least.input, most: most.input },
            tokens_out: Range { least: least.output, most: most.output },
            cost: prices.map(|prices| Range { least: prices.of(least), most: prices.of(most) }),
        }
    }
}
