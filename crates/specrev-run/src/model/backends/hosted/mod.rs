//! Hosted APIs, through genai, which knows each vendor's wire format and each model's quirks.

mod reply;
mod vendors;

use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, JsonSpec, ReasoningEffort, Tool,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use serde_json::{Value, json};
use specrev_core::hash;
use specrev_project::{Failure, Status};

use self::vendors::{VENDORS, Vendor};
use super::chat_completions::ChatCompletions;
use super::context::ContextLimited;
use super::http::{
    Address, AttemptError, Deadline, OptionalPart, Server, ServerHelp, drop_refused,
};
use super::{Argument, Connected, Provider, address_of, messages, prompt_with_schema, unknown};
use crate::model::{Backend, Call, Effort, Model, Reply, Request};

pub(super) fn providers() -> Vec<Provider> {
    let provider = |vendor: &Vendor| Provider {
        name: vendor.provider,
        argument: Argument::ServedModel,
        address_from_environment: vendor.address_from_environment,
        connect,
    };
    VENDORS.iter().map(provider).collect()
}

fn connect(model: &Model) -> Connected {
    let vendor = VENDORS.iter().find(|vendor| vendor.provider == model.provider());
    let vendor = vendor.ok_or_else(|| unknown(model))?;
    match address_of(model)? {
        Some(address) if vendor.provider == "openai" && !vendor.is_own_address(&address) => {
            Ok(Box::new(ChatCompletions::new(address, vendor.key_variables, model)?))
        }
        address => Ok(ContextLimited::wrap(Hosted::new(vendor, address, model)?, model)),
    }
}

struct Hosted {
    server: Server,
    client: genai::Client,
    protocol: AdapterKind,
    /// Other servers that speak a vendor's protocol accept a schema and may ignore it.
    at_vendor: bool,
    schema: OptionalPart,
    /// The effort that a workflow prefers. One that the user set is never dropped.
    preferred_effort: OptionalPart,
}

impl Hosted {
    fn new(vendor: &Vendor, address: Option<Address>, model: &Model) -> Result<Self, Failure> {
        let address = match address {
            Some(address) => vendor.base_below(address),
            None => Address::parse(vendor.address)?,
        };
        let at_vendor = vendor.is_own_address(&address);
        let server_help = ServerHelp {
            when_down: "check the network, any proxy, and `--base-url` if you gave one".into(),
            when_not_found: "check the model's name against the provider's list".into(),
        };
        let server = Server::new(model, address, vendor.key_variables, server_help)?;
        if at_vendor && server.key.secret.is_none() {
            return Err(server.key.missing());
        }
        let client = genai::Client::builder().with_reqwest(server.client.clone()).build();
        // Some Gemini models are served only by the Interactions API.
        let protocol = match (vendor.protocol, AdapterKind::from_model(model.argument())) {
            (AdapterKind::Gemini, Ok(AdapterKind::GeminiIx)) => AdapterKind::GeminiIx,
            (protocol, _) => protocol,
        };
        Ok(Self {
            client: client.map_err(|error| Failure::new(Status::Error, error, "try again"))?,
            server,
            protocol,
            at_vendor,
            schema: OptionalPart::schema(),
            preferred_effort: OptionalPart::refused_by(&["reasoning", "thinking", "effort"]),
        })
    }

    async fn attempt(&self, call: Call<'_>) -> Result<Reply, AttemptError> {
        loop {
            let mut optional = Vec::new();
            let mut options = ChatOptions::default().with_capture_raw_body(true);
            options.max_tokens = self
                .server
                .model
                .max_output_tokens
                .map(|limit| limit.try_into().unwrap_or(u32::MAX));

            let mut effort = self.server.model.effort;
            if effort.is_none() && call.effort.is_some() && self.preferred_effort.is_accepted() {
                effort = call.effort;
                optional.push(&self.preferred_effort);
            }
            options.reasoning_effort = effort.map(|effort| match effort {
                Effort::Low => ReasoningEffort::Low,
                Effort::Medium => ReasoningEffort::Medium,
                Effort::High => ReasoningEffort::High,
            });

            // Not every model takes a schema and a search in one call.
            let searches = call.request.wants_search();
            let sends_schema =
                !call.request.schema.is_null() && self.schema.is_accepted() && !searches;
            if sends_schema {
                let schema = JsonSpec::new("answer", call.request.schema.clone());
                options = options.with_response_format(schema);
                optional.push(&self.schema);
            }
            let prompt = if sends_schema && self.enforces_schema() {
                call.request.prompt.clone()
            } else {
                prompt_with_schema(call.request)
            };
            let (shared, own) = split_shared(&prompt, call.shared_prefix);
            options.extra_body = Some(self.extra_body(call.request, shared, own));

            let mut request = self.request(&call.request.system, shared, own);
            if searches {
                request.tools = Some(vec![Tool::new_web_search()]);
            }
            match self.client.exec_chat(self.target(), request, Some(&options)).await {
                Ok(response) => return reply::read(&self.server.model.name, response),
                Err(error) => {
                    let fault = reply::attempt_error(&self.server.model.name, error);
                    if !drop_refused(&optional, &fault) {
                        return Err(fault);
                    }
                }
            }
        }
    }

    /// OpenRouter drops the schema for a model that has no use for it.
    fn enforces_schema(&self) -> bool {
        self.at_vendor && self.protocol != AdapterKind::OpenRouter
    }

    fn target(&self) -> ServiceTarget {
        // genai would read the end of `qwen3-max` as an effort. `extra_body` restores the name.
        let mut name = self.server.model.argument().to_owned();
        if self.protocol != AdapterKind::Gemini
            && ReasoningEffort::from_model_name(&name).0.is_some()
        {
            name.push('.');
        }
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.server.address.join("").as_str()),
            auth: AuthData::from_single(self.server.key.secret.as_deref().unwrap_or("none")),
            model: ModelIden::new(self.protocol, name),
        }
    }

    /// Where a cache needs its end marked, genai can mark only a message, so the prompt becomes two.
    fn request(&self, system: &str, shared: Option<&str>, own: &str) -> ChatRequest {
        let marks_cache = matches!(self.protocol, AdapterKind::Anthropic | AdapterKind::OpenAIResp);
        let messages = match shared {
            Some(shared) if marks_cache => vec![
                ChatMessage::user(shared).with_options(CacheControl::Ephemeral),
                ChatMessage::user(own),
            ],
            _ => vec![ChatMessage::user(format!("{}{own}", shared.unwrap_or_default()))],
        };
        let mut request = ChatRequest::new(messages).with_store(false);
        request.system = Some(system.to_owned()).filter(|system| !system.is_empty());
        request
    }

    fn extra_body(&self, request: &Request, shared: Option<&str>, own: &str) -> Value {
        let name = self.server.model.argument();
        let mut body = json!({"model": name});
        match (self.protocol, shared) {
            (AdapterKind::Gemini, _) => return json!({}),
            (AdapterKind::OpenAIResp, Some(shared)) => {
                body["prompt_cache_key"] = json!(hash::of_fields(&[&request.system, shared]));
            }
            (AdapterKind::OpenRouter, _) => {
                body["provider"] = json!({"data_collection": "deny"});
                // It would otherwise drop the middle of a prompt that is too long.
                body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
                if let Some(shared) = shared
                    && name.starts_with("anthropic/")
                {
                    let parts = json!([
                        {"type": "text", "text": shared, "cache_control": {"type": "ephemeral"}},
                        {"type": "text", "text": own},
                    ]);
                    body["messages"] = messages(request, parts);
                }
            }
            _ => {}
        }
        body
    }
}

/// The start of the prompt that other requests share, and the rest. Neither part is ever blank.
fn split_shared(prompt: &str, at: usize) -> (Option<&str>, &str) {
    if let Some((shared, own)) = prompt.split_at_checked(at)
        && !shared.trim().is_empty()
        && !own.trim().is_empty()
    {
        return (Some(shared), own);
    }
    (None, prompt)
}

impl Backend for Hosted {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        self.server.call(Deadline::after(call.time_left), async || self.attempt(call).await)
    }

    fn parallel_calls(&self) -> usize {
        self.server.parallel_calls()
    }

    fn can_search(&self) -> bool {
        use AdapterKind::{Anthropic, Gemini, GeminiIx, OpenAIResp};
        matches!(self.protocol, Anthropic | OpenAIResp | Gemini | GeminiIx) && self.at_vendor
    }

    fn caches_prefix(&self) -> bool {
        true
    }
}
