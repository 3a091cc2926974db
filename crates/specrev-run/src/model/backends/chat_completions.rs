//! `openai:NAME` with a base URL: any server that speaks Chat Completions, with or without a key.

use std::sync::OnceLock;

use serde_json::{Value, json};
use specrev_project::Failure;

use super::context::{ContextWindow, DEFAULT_OUTPUT_TOKENS};
use super::http::{
    Address, AttemptError, Deadline, OptionalPart, Server, ServerHelp, drop_refused,
};
use super::ollama::{self, Ollama};
use super::{messages, prompt_with_schema, refusal, unknown_stop};
use crate::model::{Backend, Call, Model, Reply, Stop, Tokens, estimate_tokens};

/// Where vLLM, llama.cpp and gateways put the context size in their list of models.
const CONTEXT_FIELDS: &[&str] =
    &["/max_model_len", "/meta/n_ctx", "/context_length", "/context_window"];

pub(super) struct ChatCompletions {
    server: Server,
    kind: OnceLock<ServerKind>,
    schema: OptionalPart,
    /// Local servers know only `max_tokens`; OpenAI's newer models take only its successor.
    old_limit_name: OptionalPart,
}

enum ServerKind {
    /// Its compatible endpoint silently cuts long prompts, so its own endpoint is used.
    Ollama(Box<Ollama>),
    Other(Option<ContextWindow>),
}

impl ChatCompletions {
    pub(super) fn new(
        address: Address,
        key_variables: &[&str],
        model: &Model,
    ) -> Result<Self, Failure> {
        let address = if address.is_bare_host() {
            address.ending_in("v1")
        } else {
            address.without("/chat/completions")
        };
        let server_help = ServerHelp {
            when_down: "start the server, or correct `--base-url`".into(),
            when_not_found: "check the model's name, and `--base-url`: most end in `/v1`".into(),
        };
        Ok(Self {
            server: Server::new(model, address, key_variables, server_help)?,
            kind: OnceLock::new(),
            schema: OptionalPart::schema(),
            old_limit_name: OptionalPart::refused_by(&["max_completion_tokens"]),
        })
    }

    fn kind(&self, deadline: Deadline) -> &ServerKind {
        self.kind.get_or_init(|| {
            let listing = self.server.probe(self.server.address.join("models"), None, deadline);
            let models = listing.as_ref().and_then(|listing| listing["data"].as_array());
            let served =
                models.and_then(|models| served_context(models, self.server.model.argument()));
            if models.is_some()
                && served.is_none()
                && let Some(ollama) = self.as_ollama(deadline)
            {
                return ServerKind::Ollama(Box::new(ollama));
            }
            let tokens = self.server.model.context_tokens.into_iter().chain(served).min();
            let max_output = self.server.model.max_output_tokens;
            ServerKind::Other(tokens.map(|tokens| ContextWindow { tokens, max_output }))
        })
    }

    fn as_ollama(&self, deadline: Deadline) -> Option<Ollama> {
        let root = self.server.address.clone().without("/v1");
        self.server.probe(root.join("api/version"), None, deadline)?["version"].as_str()?;
        let key = &self.server.key;
        let key_variable = if key.secret.is_some() { Some(key.variable.clone()) } else { None };
        Ollama::new(Some(root), &Model { key_variable, ..self.server.model.clone() }).ok()
    }

    async fn attempt(
        &self,
        call: Call<'_>,
        prompt: &str,
        limit: Option<u64>,
    ) -> Result<Value, AttemptError> {
        loop {
            let mut body = json!({
                "model": self.server.model.argument(),
                "messages": messages(call.request, prompt),
                "stream": false,
            });
            let mut optional = Vec::new();
            if !call.request.schema.is_null() && self.schema.is_accepted() {
                let schema =
                    json!({"name": "answer", "strict": true, "schema": call.request.schema});
                body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
                optional.push(&self.schema);
            }
            match limit {
                Some(limit) if self.old_limit_name.is_accepted() => {
                    body["max_tokens"] = json!(limit);
                    optional.push(&self.old_limit_name);
                }
                Some(limit) => body["max_completion_tokens"] = json!(limit),
                None => {}
            }
            if let Some(effort) = self.server.model.effort {
                body["reasoning_effort"] = json!(effort);
            }
            match self.server.post("chat/completions", &body).await {
                Err(fault) if drop_refused(&optional, &fault) => {}
                outcome => return outcome,
            }
        }
    }
}

impl Backend for ChatCompletions {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        let deadline = Deadline::after(call.time_left);
        let context = match self.kind(deadline) {
            ServerKind::Ollama(ollama) => return ollama.complete(call),
            ServerKind::Other(context) => context,
        };
        let model = self.server.model.name.as_str();
        let prompt = prompt_with_schema(call.request);
        let estimate = estimate_tokens(&call.request.system) + estimate_tokens(&prompt);
        let room = context.map(|context| context.room_for_answer(model, estimate)).transpose()?;
        let local_limit = self.server.address.is_local().then_some(DEFAULT_OUTPUT_TOKENS);
        let limit = self.server.model.max_output_tokens.or(local_limit);
        let limit = limit.map(|limit| limit.min(room.unwrap_or(limit)));
        self.server.call(deadline, async || {
            let body = self.attempt(call, &prompt, limit).await?;
            let reply = read(model, &body)?;
            if body["system_fingerprint"] == "fp_ollama" {
                ollama::refuse_if_cut(model, &reply, estimate, None)?;
            }
            Ok(reply)
        })
    }

    fn parallel_calls(&self) -> usize {
        self.server.parallel_calls()
    }

    fn prompt_limit(&self) -> Result<Option<u64>, Failure> {
        match self.kind(Deadline::none()) {
            ServerKind::Ollama(ollama) => ollama.prompt_limit(),
            ServerKind::Other(context) => Ok(context.map(ContextWindow::prompt_limit)),
        }
    }
}

/// A server with one model answers to any name.
fn served_context(models: &[Value], name: &str) -> Option<u64> {
    let model = match models {
        [only] => only,
        _ => models.iter().find(|model| model["id"] == name)?,
    };
    CONTEXT_FIELDS.iter().find_map(|field| model.pointer(field)?.as_u64()).filter(|&size| size > 0)
}

fn read(model: &str, body: &Value) -> Result<Reply, AttemptError> {
    let choice = body["choices"].get(0).ok_or_else(|| AttemptError::Garbled(body.to_string()))?;
    let message = &choice["message"];
    if let Some(reason) = message["refusal"].as_str().filter(|reason| !reason.is_empty()) {
        return Err(refusal(model, reason).into());
    }
    let stop = match choice["finish_reason"].as_str() {
        Some("stop" | "eos" | "eos_token" | "end_turn") => Stop::Complete,
        Some("length" | "model_length" | "max_tokens") => Stop::CutOff,
        Some(reason @ "content_filter") => return Err(refusal(model, reason).into()),
        other => return Err(unknown_stop(model, other).into()),
    };
    let text: String = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let usage = &body["usage"];
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
    let tokens = usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64());
    Ok(Reply::new(&text, stop, tokens.map(|(input, output)| Tokens { input, cached, output })))
}
