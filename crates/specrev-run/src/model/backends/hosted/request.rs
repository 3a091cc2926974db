//! What a hosted API is sent. genai writes most of it, and `extra_body` replaces the rest.

use std::sync::LazyLock;

use genai::adapter::AdapterKind::{self, Anthropic, Gemini, GeminiIx, OpenAIResp, OpenRouter};
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, JsonSpec, ReasoningEffort, Tool,
};
use regex::Regex;
use serde_json::{Value, json};
use specrev_core::hash;

use crate::model::backends::messages;
use crate::model::{Call, Effort, Model};

/// Anthropic's least, and too little to be of use elsewhere.
const LEAST_THINKING_TOKENS: u64 = 1024;

pub(super) struct HostedRequest<'a> {
    pub protocol: AdapterKind,
    pub model: &'a Model,
    pub call: Call<'a>,
    pub prompt: &'a str,
    /// The schema, if the server is to enforce it.
    pub schema: Option<&'a Value>,
    pub effort: Option<Effort>,
    /// What each paused turn so far gave to be sent back.
    pub continuations: &'a [Value],
}

/// How a model is told how hard to reason.
#[derive(Clone, Copy)]
enum Thinking {
    Level(Effort),
    Tokens(u32),
}

impl HostedRequest<'_> {
    /// Where a cache needs its end marked, genai can mark only a message, so the prompt becomes two.
    pub(super) fn chat(&self) -> ChatRequest {
        let messages = match self.split_prompt() {
            Some((shared, own)) if matches!(self.protocol, Anthropic | OpenAIResp) => vec![
                ChatMessage::user(shared).with_options(CacheControl::Ephemeral),
                ChatMessage::user(own),
            ],
            _ => vec![ChatMessage::user(self.prompt)],
        };
        let mut request = ChatRequest::new(messages).with_store(false);
        request.system = Some(self.call.request.system.clone()).filter(|text| !text.is_empty());
        if self.call.request.wants_search() {
            request.tools = Some(vec![Tool::new_web_search()]);
        }
        request
    }

    pub(super) fn options(&self) -> ChatOptions {
        let thinking = self.thinking();
        let limit = self.model.max_output_tokens;
        ChatOptions {
            max_tokens: limit.map(|limit| limit.try_into().unwrap_or(u32::MAX)),
            response_format: self.schema.map(|it| JsonSpec::new("answer", it.clone()).into()),
            reasoning_effort: thinking.map(|thinking| match thinking {
                Thinking::Level(Effort::Low) => ReasoningEffort::Low,
                Thinking::Level(Effort::Medium) => ReasoningEffort::Medium,
                Thinking::Level(Effort::High) => ReasoningEffort::High,
                Thinking::Level(Effort::XHigh) => ReasoningEffort::XHigh,
                Thinking::Level(Effort::Max) => ReasoningEffort::Max,
                Thinking::Tokens(tokens) => ReasoningEffort::Budget(tokens),
            }),
            extra_body: Some(self.extra_body(thinking)),
            ..ChatOptions::default()
        }
    }

    /// The start of the prompt that other requests share, and the rest, unless either is blank.
    fn split_prompt(&self) -> Option<(&str, &str)> {
        let parts = self.prompt.split_at_checked(self.call.shared_prefix);
        parts.filter(|(shared, own)| !shared.trim().is_empty() && !own.trim().is_empty())
    }

    fn thinking(&self) -> Option<Thinking> {
        let effort = self.effort?;
        let unmet = |reason| self.call.activity.note_effort_unmet(&self.model.name, effort, reason);
        if !self.takes_thinking_tokens() {
            if effort == Effort::Max && matches!(self.protocol, Gemini | GeminiIx) {
                unmet("its highest is `xhigh`");
                return Some(Thinking::Level(Effort::XHigh));
            }
            return Some(Thinking::Level(effort));
        }
        let wanted = effort.thinking_tokens();
        // Reasoning counts against the output limit, so half of that is kept for the answer.
        let tokens = wanted.min(self.model.max_output_tokens.map_or(wanted, |limit| limit / 2));
        if tokens < wanted {
            unmet("`max-output-tokens` leaves too little room");
        } else if effort > Effort::High {
            unmet("its highest is `high`");
        }
        (tokens >= LEAST_THINKING_TOKENS).then_some(Thinking::Tokens(tokens as u32))
    }

    /// Older models take a number of tokens in place of a level.
    fn takes_thinking_tokens(&self) -> bool {
        static CLAUDE_WITH_LEVELS: LazyLock<Regex> = LazyLock::new(|| {
            specrev_project::pattern(r"claude-(opus-4-[5-9]|sonnet-4-6|[a-z]+-[5-9])|fable|mythos")
        });
        match self.protocol {
            Anthropic => !CLAUDE_WITH_LEVELS.is_match(self.model.argument()),
            Gemini => self.model.argument().contains("gemini-2"),
            _ => false,
        }
    }

    fn extra_body(&self, thinking: Option<Thinking>) -> Value {
        let name = self.model.argument();
        let mut body = json!({"model": name});
        match self.protocol {
            Anthropic => self.add_anthropic_fields(&mut body, thinking),
            Gemini => return self.gemini_fields(thinking),
            GeminiIx => {
                if let Some(Thinking::Level(effort)) = thinking {
                    body["generation_config"] = json!({"thinking_level": effort});
                }
                if let Some(token) = self.continuations.last() {
                    body["continuation_token"] = token.clone();
                }
            }
            OpenAIResp => {
                if let Some((shared, _)) = self.split_prompt() {
                    let key = hash::of_fields(&[&self.call.request.system, shared]);
                    body["prompt_cache_key"] = json!(key);
                }
            }
            OpenRouter => {
                body["provider"] = json!({"data_collection": "deny"});
                // It would otherwise drop the middle of a prompt that is too long.
                body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
                if name.starts_with("anthropic/") {
                    body["messages"] = messages(self.call.request, self.blocks_with_cache_mark());
                }
            }
            _ => {}
        }
        body
    }

    fn blocks_with_cache_mark(&self) -> Value {
        match self.split_prompt() {
            Some((shared, own)) => json!([
                {"type": "text", "text": shared, "cache_control": {"type": "ephemeral"}},
                {"type": "text", "text": own},
            ]),
            None => json!(self.prompt),
        }
    }

    fn add_anthropic_fields(&self, body: &mut Value, thinking: Option<Thinking>) {
        // genai would silently lower these for a model that it believes to lack them.
        if let Some(Thinking::Level(effort @ (Effort::XHigh | Effort::Max))) = thinking {
            body["output_config"] = json!({"effort": effort});
            if let Some(schema) = self.schema {
                body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
            }
        }
        if !self.continuations.is_empty() {
            let asked = json!({"role": "user", "content": self.blocks_with_cache_mark()});
            body["messages"] = [asked].iter().chain(self.continuations).cloned().collect();
        }
    }

    /// genai would send a number of thinking tokens to models after Gemini 3, which refuse it.
    fn gemini_fields(&self, thinking: Option<Thinking>) -> Value {
        let mut config = json!({});
        if let Some(schema) = self.schema {
            config = json!({"responseMimeType": "application/json", "responseJsonSchema": schema});
        }
        if let Some(limit) = self.model.max_output_tokens {
            config["maxOutputTokens"] = json!(limit);
        }
        if let Some(thinking) = thinking {
            config["thinkingConfig"] = match thinking {
                Thinking::Level(effort) => json!({"thinkingLevel": effort.name().to_uppercase()}),
                Thinking::Tokens(tokens) => json!({"thinkingBudget": tokens}),
            };
        }
        let mut body = json!({"generationConfig": config});
        if let Some(token) = self.continuations.last() {
            body["continuationToken"] = token.clone();
        }
        body
    }
}
