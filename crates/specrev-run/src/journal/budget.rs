//! The limits that end every run. They count the whole run, however often it is continued.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use specrev_project::{Failure, Status};

use crate::model::Usage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    pub calls: u64,
    /// In and out together.
    pub tokens: u64,
    pub seconds: u64,
    /// How much `revise` may lengthen the spec. `None` leaves that to `revise`.
    pub growth_percent: Option<u64>,
}

/// Room for twenty rounds, with their retries, on a long spec.
impl Default for Budget {
    fn default() -> Self {
        Self { calls: 200, tokens: 10_000_000, seconds: 4 * 60 * 60, growth_percent: None }
    }
}

impl Budget {
    /// Whether one more call fits, with a prompt of this many tokens.
    pub(crate) fn admit(&self, usage: &Usage, tokens: u64) -> Result<(), Failure> {
        if usage.calls >= self.calls {
            Err(spent(format!("the budget of {} calls is spent", self.calls), "--max-calls"))
        } else if usage.tokens().saturating_add(tokens) > self.tokens {
            let message = format!("the next call would pass the budget of {} tokens", self.tokens);
            Err(spent(message, "--max-tokens"))
        } else {
            self.time_left(usage).map(|_| ())
        }
    }

    pub(crate) fn time_left(&self, usage: &Usage) -> Result<Duration, Failure> {
        // Timers cannot hold every number of seconds.
        const YEAR: f64 = 365.0 * 24.0 * 60.0 * 60.0;
        let left = Duration::try_from_secs_f64((self.seconds as f64 - usage.seconds).min(YEAR));
        left.ok().filter(|left| !left.is_zero()).ok_or_else(|| {
            spent(format!("the budget of {} seconds is spent", self.seconds), "--max-time")
        })
    }
}

fn spent(message: String, flag: &str) -> Failure {
    Failure::new(Status::Budget, message, format!("give a higher `{flag}`"))
}
