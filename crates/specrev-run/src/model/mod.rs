//! Who answers, what they are asked, and how an answer is read.

pub mod answer;
mod backends;
mod choice;
mod config;
pub mod doctor;
mod keys;
pub mod schema;
mod usage;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use specrev_project::Failure;

pub(crate) use self::backends::connect;
pub(crate) use self::choice::Prices;
pub use self::choice::{Effort, Model, Models};
pub use self::config::{Settings, UserConfig};
pub use self::usage::Usage;
pub use self::usage::estimate_tokens;

/// The most that is read of one answer.
pub const ANSWER_LIMIT_BYTES: usize = 4 * 1024 * 1024;

/// The one role that may search the web.
pub const RESEARCHER: &str = "researcher";

/// Everything needed to answer, as a host or a `command:` program sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub role: String,
    pub system: String,
    pub prompt: String,
    /// `null` when the answer is text.
    pub schema: Value,
}

impl Request {
    /// An estimate of what it takes to send it.
    pub fn tokens(&self) -> u64 {
        let schema = if self.schema.is_null() { String::new() } else { self.schema.to_string() };
        [&self.system, &self.prompt, &schema].into_iter().map(|text| estimate_tokens(text)).sum()
    }

    fn searches(&self) -> bool {
        self.role == RESEARCHER
    }
}

/// A request, and what a transport may use to serve it better.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Call<'a> {
    pub request: &'a Request,
    /// How many bytes at the start of the prompt other requests share, and a provider may cache.
    pub shared_prefix: usize,
    /// What the workflow would like; the model's own setting wins.
    pub effort: Option<Effort>,
    /// What is left of `--max-time`. The call, with its retries, must end by then.
    pub time_left: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub text: String,
    pub stop: Stop,
    /// `None` if the back end does not count.
    pub tokens: Option<Tokens>,
}

impl Reply {
    fn new(text: &str, stop: Stop, tokens: Option<Tokens>) -> Self {
        if text.len() > ANSWER_LIMIT_BYTES {
            return Self { tokens, ..Self::oversized() };
        }
        Self { text: text.to_owned(), stop, tokens }
    }

    fn oversized() -> Self {
        Self { text: String::new(), stop: Stop::Oversized, tokens: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    Complete,
    CutOff,
    /// Over [`ANSWER_LIMIT_BYTES`]; the text is dropped.
    Oversized,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// All of the prompt, the cached part included.
    pub input: u64,
    pub cached: u64,
    /// Reasoning included.
    pub output: u64,
}

/// One way of reaching a model. Calls block, and may come from several threads.
pub(crate) trait Backend: Send + Sync {
    /// Retries what is worth retrying, and returns soon after Ctrl-C. A refusal or an unknown stop
    /// reason is a failure, never a reply.
    fn complete(&self, call: Call) -> Result<Reply, Failure>;

    /// How many calls may run at once, unless the user says otherwise.
    fn parallel_calls(&self) -> usize;

    /// Whether one call should finish first, so that the rest find its prefix in the cache.
    fn caches_prefix(&self) -> bool {
        false
    }

    /// Whether it gives the researcher a web search.
    fn can_search(&self) -> bool {
        false
    }

    /// The longest prompt that fits with room for an answer, in estimated tokens, if known.
    fn prompt_limit(&self) -> Result<Option<u64>, Failure> {
        Ok(None)
    }
}
