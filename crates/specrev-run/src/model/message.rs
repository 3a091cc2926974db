//! A request and its reply. Journals store these types, so their serialised names must not change.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ANSWER_LIMIT_BYTES, RESEARCHER, estimate_tokens};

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
    /// An estimate of its size in tokens.
    pub fn tokens(&self) -> u64 {
        let schema = if self.schema.is_null() { String::new() } else { self.schema.to_string() };
        [&self.system, &self.prompt, &schema].into_iter().map(|text| estimate_tokens(text)).sum()
    }

    pub(super) fn wants_search(&self) -> bool {
        self.role == RESEARCHER
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub text: String,
    pub stop: Stop,
    /// `None` if the back end does not count.
    pub tokens: Option<Tokens>,
}

impl Reply {
    pub(super) fn new(text: &str, stop: Stop, tokens: Option<Tokens>) -> Self {
        if text.len() > ANSWER_LIMIT_BYTES {
            return Self { tokens, ..Self::oversized() };
        }
        Self { text: text.to_owned(), stop, tokens }
    }

    /// The reply of a turn that was paused, with what the next request added.
    pub(super) fn continued_by(self, next: &Self) -> Self {
        let tokens = self.tokens.zip(next.tokens).map(|(first, next)| Tokens {
            input: first.input.saturating_add(next.input),
            cached: first.cached.saturating_add(next.cached),
            output: first.output.saturating_add(next.output),
        });
        Self::new(&(self.text + &next.text), next.stop, tokens)
    }

    pub(super) fn oversized() -> Self {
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
