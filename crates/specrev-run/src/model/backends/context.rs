//! How much a model can read. A prompt that does not fit is refused, never cut.

use specrev_project::{Failure, Status};

use crate::model::{Backend, Call, Model, Reply, estimate_tokens};

/// The limit on an answer where the user has set none. It stops a small model that repeats itself.
pub(super) const DEFAULT_OUTPUT_TOKENS: u64 = 8192;
/// The same for a model that may reason first, since reasoning counts against the limit.
pub(super) const REASONING_OUTPUT_TOKENS: u64 = 32_768;
/// With less room than this a call is not worth making.
const SHORTEST_ANSWER_TOKENS: u64 = 256;
/// For the schema and the chat template, which workflows do not count.
const FRAMING_TOKENS: u64 = 1024;

#[derive(Debug, Clone, Copy)]
pub(super) struct ContextWindow {
    pub tokens: u64,
    pub max_output: Option<u64>,
}

impl ContextWindow {
    pub(super) fn prompt_limit(self) -> u64 {
        self.tokens - self.reserved_for_answer() - FRAMING_TOKENS.min(self.tokens / 8)
    }

    fn reserved_for_answer(self) -> u64 {
        match self.max_output {
            Some(tokens) => tokens.min(self.tokens / 2),
            None => DEFAULT_OUTPUT_TOKENS.min(self.tokens / 4),
        }
    }

    /// How many tokens this prompt leaves for the answer. Fails if that is too few.
    pub(super) fn room_for_answer(self, model: &str, prompt_tokens: u64) -> Result<u64, Failure> {
        let left = self.tokens.saturating_sub(prompt_tokens);
        if left < self.reserved_for_answer().clamp(1, SHORTEST_ANSWER_TOKENS) {
            let sizes = format!("about {prompt_tokens} tokens, in a context of {}", self.tokens);
            return Err(overflow(model, &sizes));
        }
        Ok(left)
    }
}

pub(super) fn overflow(model: &str, detail: &str) -> Failure {
    let message = format!("the prompt does not fit the context of `{model}`: {detail}");
    let help = "give the model a larger context, or name another; `--context-tokens` tells specrev \
        the size, so that a long spec is read in parts";
    Failure::new(Status::DispatchError, message, help)
}

/// Enforces `--context-tokens` for a back end that cannot ask its model for the size.
pub(super) struct ContextLimited<B> {
    inner: B,
    model: String,
    context: ContextWindow,
}

impl<B: Backend + 'static> ContextLimited<B> {
    pub(super) fn wrap(inner: B, model: &Model) -> Box<dyn Backend> {
        let Some(tokens) = model.context_tokens else { return Box::new(inner) };
        let context = ContextWindow { tokens, max_output: model.max_output_tokens };
        Box::new(Self { inner, model: model.name.clone(), context })
    }
}

// A method that is not passed on would fall back to its default.
#[deny(clippy::missing_trait_methods)]
impl<B: Backend> Backend for ContextLimited<B> {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        let tokens = estimate_tokens(&call.request.system) + estimate_tokens(&call.request.prompt);
        self.context.room_for_answer(&self.model, tokens)?;
        self.inner.complete(call)
    }

    fn parallel_calls(&self) -> usize {
        self.inner.parallel_calls()
    }

    fn caches_prefix(&self) -> bool {
        self.inner.caches_prefix()
    }

    fn can_search(&self) -> bool {
        self.inner.can_search()
    }

    fn billed_to(&self) -> Option<String> {
        self.inner.billed_to()
    }

    fn prompt_limit(&self) -> Result<Option<u64>, Failure> {
        Ok(Some(self.context.prompt_limit()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_whatever_is_within_the_limit_and_nothing_that_fills_the_context() {
        for tokens in [8, 1000, 4096, 32_768, 1_000_000, u64::MAX] {
            for max_output in [None, Some(1), Some(4000), Some(u64::MAX)] {
                let context = ContextWindow { tokens, max_output };
                let longest = context.prompt_limit();
                assert!(context.room_for_answer("m", longest).is_ok(), "{context:?}");
                assert!(context.room_for_answer("m", tokens).is_err(), "{context:?}");
            }
        }
    }
}
