//! `openai:NAME` with a base URL: any server that speaks Chat Completions, with or without a key.

use std::sync::OnceLock;

use serde_json::{Value, json};
use specrev_project::Failure;

use super::context::{ContextWindow, DEFAULT_OUTPUT_TOKENS, REASONING_OUTPUT_TOKENS};
use super::http::{
    Address, AttemptError, Deadline, OptionalPart, PreferredEffort, Server, ServerHelp,
    drop_refused,
};
use super::ollama::{self, Ollama};
use super::wire::chat::WIRE;
use super::{messages, prompt_with_schema};
use crate::model::{Backend, Call, Effort, Model, Reply, estimate_tokens};

/// Where vLLM, llama.cpp and gateways put the context size in their list of models.
const CONTEXT_FIELDS: &[&str] =
    &["/max_model_len", "/meta/n_ctx", "/context_length", "/context_window"];

pub(super) struct ChatCompletions {
    server: Server,
    kind: OnceLock<ServerKind>,
    schema: OptionalPart,
    streaming: OptionalPart,
    stream_usage: OptionalPart,
    effort: PreferredEffort,
    /// The larger default limit, which is more than some models behind a gateway can write.
    room_to_reason: OptionalPart,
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
            streaming: OptionalPart::streaming(),
            stream_usage: OptionalPart::stream_usage(),
            effort: PreferredEffort::default(),
            room_to_reason: OptionalPart::refused_by(&["max_tokens", "max_completion_tokens"]),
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

    /// The limit on the reply. `room` is what the prompt leaves of the context, if that is known.
    fn output_limit(&self, room: Option<u64>, may_reason: bool) -> Option<u64> {
        let default = if may_reason { REASONING_OUTPUT_TOKENS } else { DEFAULT_OUTPUT_TOKENS };
        let local_limit = self.server.address.is_local().then_some(default);
        let limit = self.server.model.max_output_tokens.or(local_limit)?;
        Some(limit.min(room.unwrap_or(limit)))
    }

    async fn attempt(
        &self,
        call: Call<'_>,
        prompt: &str,
        room: Option<u64>,
        effort: Option<Effort>,
    ) -> Result<Value, AttemptError> {
        loop {
            let streams = self.streaming.is_accepted();
            let mut body = json!({
                "model": self.server.model.argument(),
                "messages": messages(call.request, prompt),
                "stream": streams,
            });
            let counts = streams && self.stream_usage.is_accepted();
            if counts {
                body["stream_options"] = json!({"include_usage": true});
            }
            let sends_schema = !call.request.schema.is_null() && self.schema.is_accepted();
            if sends_schema {
                let schema =
                    json!({"name": "answer", "strict": true, "schema": call.request.schema});
                body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
            }
            if let Some(effort) = effort {
                body["reasoning_effort"] = json!(effort);
            }
            let limit = self.output_limit(room, self.room_to_reason.is_accepted());
            let is_widened = limit != self.output_limit(room, false);
            let has_old_name = self.old_limit_name.is_accepted();
            if let Some(limit) = limit {
                body[if has_old_name { "max_tokens" } else { "max_completion_tokens" }] =
                    json!(limit);
            }
            let sent = [
                (counts, &self.stream_usage),
                (streams, &self.streaming),
                (sends_schema, &self.schema),
                (limit.is_some() && has_old_name, &self.old_limit_name),
                (is_widened, &self.room_to_reason),
            ];
            match self.server.post("chat/completions", &body, &WIRE, call.activity).await {
                // vLLM refuses a limit that does not fit beside the prompt.
                Err(fault) if is_widened && fault.is_overflow() => self.room_to_reason.refuse(),
                Err(fault) if drop_refused(&sent, &fault) => {}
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
        let attempt = async |effort| self.attempt(call, &prompt, room, effort).await;
        let turn = self.server.call(deadline, call.activity, async || {
            let body = self.effort.send(&self.server.model, call, &attempt).await?;
            let turn = WIRE.read(model, &body)?;
            if body["system_fingerprint"] == "fp_ollama" {
                ollama::refuse_if_cut(model, &turn.reply, estimate, None)?;
            }
            Ok(turn)
        });
        Ok(turn?.reply)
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
