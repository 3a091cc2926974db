//! `ollama:NAME`, through `/api/chat`: the only endpoint where the context can be set, and the
//! server told not to drop the start of a long prompt.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use specrev_project::Failure;

use super::context::{ContextWindow, DEFAULT_OUTPUT_TOKENS, REASONING_OUTPUT_TOKENS, overflow};
use super::http::{Address, AttemptError, Deadline, PreferredEffort, Server, ServerHelp};
use super::wire::ollama::WIRE;
use super::{AddressVariable, Argument, Provider, address_of, messages, prompt_with_schema};
use crate::model::{Backend, Call, Effort, Model, Reply, Tokens, estimate_tokens};

const KEY_VARIABLES: &[&str] = &["OLLAMA_API_KEY"];
const PORT: u16 = 11434;
/// Context costs memory, so a larger one is used only if the user asks for it.
const DEFAULT_CONTEXT_TOKENS: u64 = 32_768;

pub(super) fn providers() -> Vec<Provider> {
    vec![Provider {
        name: "ollama",
        argument: Argument::ServedModel,
        key_variables: KEY_VARIABLES,
        address_variable: Some(AddressVariable { name: "OLLAMA_HOST", to_url: address_of_host }),
        connect: |model| Ok(Box::new(Ollama::new(address_of(model)?, model)?)),
    }]
}

pub(super) struct Ollama {
    server: Server,
    info: OnceLock<ModelInfo>,
    /// A change of `num_ctx` reloads the model and empties its cache, so it only ever grows.
    loaded_context: AtomicU64,
    effort: PreferredEffort,
}

/// What `/api/show` says of the model.
#[derive(Debug)]
struct ModelInfo {
    context: ContextWindow,
    sets_temperature: bool,
    thinks: bool,
}

/// OLLAMA_HOST may leave out the scheme, the host or the port.
fn address_of_host(host: &str) -> String {
    let host = host.trim().trim_end_matches('/');
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if host.contains("://") {
        host.to_owned()
    } else if host.starts_with(':') {
        format!("http://127.0.0.1{host}")
    } else if has_port || host.contains('/') {
        format!("http://{host}")
    } else {
        format!("http://{host}:{PORT}")
    }
}

impl Ollama {
    pub(super) fn new(address: Option<Address>, model: &Model) -> Result<Self, Failure> {
        let address = match address {
            Some(address) => address.without("/api/chat").without("/api").without("/v1"),
            None => Address::parse(&address_of_host("127.0.0.1"))?,
        };
        let server_help = ServerHelp {
            when_down: "start it with `ollama serve`, or give its address with `--base-url`".into(),
            when_not_found: format!("fetch it with `ollama pull {}`", model.argument()),
        };
        Ok(Self {
            server: Server::new(model, address, KEY_VARIABLES, server_help)?,
            info: OnceLock::new(),
            loaded_context: AtomicU64::new(0),
            effort: PreferredEffort::default(),
        })
    }

    fn info(&self, deadline: Deadline) -> &ModelInfo {
        self.info.get_or_init(|| {
            let url = self.server.address.join("api/show");
            let body = json!({"model": self.server.model.argument()});
            let shown = self.server.probe(url, Some(&body), deadline).unwrap_or_default();
            ModelInfo::read(&shown, &self.server.model)
        })
    }

    /// The server's reply, and the context it was made in. Text that is denser than estimated gets
    /// a second try in the largest context allowed.
    async fn chat(
        &self,
        call: Call<'_>,
        mut body: Value,
        effort: Option<Effort>,
        largest: u64,
    ) -> Result<(Value, u64), AttemptError> {
        if effort == Some(Effort::XHigh) {
            let model = &self.server.model.name;
            call.activity.note_effort_unmet(model, Effort::XHigh, "Ollama has `high` and `max`");
            body["think"] = json!(Effort::High);
        } else if let Some(effort) = effort {
            body["think"] = json!(effort);
        }
        loop {
            let context = self.loaded_context.load(Ordering::Relaxed);
            body["options"]["num_ctx"] = json!(context);
            match self.server.post("api/chat", &body, &WIRE, call.activity).await {
                Err(fault) if fault.is_overflow() && context < largest => {
                    self.loaded_context.store(largest, Ordering::Relaxed);
                }
                outcome => return Ok((outcome?, context)),
            }
        }
    }
}

impl ModelInfo {
    fn read(shown: &Value, settings: &Model) -> Self {
        let parameter = |name| {
            let mut lines = shown["parameters"].as_str()?.lines();
            lines.find_map(|line| line.strip_prefix(name)).map(str::trim)
        };
        let sizes = &shown["model_info"];
        let family = sizes["general.architecture"].as_str().unwrap_or_default();
        let trained = sizes[format!("{family}.context_length")].as_u64().filter(|&size| size > 0);
        let in_modelfile = parameter("num_ctx").and_then(|tokens| tokens.parse().ok());
        let wanted = settings
            .context_tokens
            .unwrap_or(DEFAULT_CONTEXT_TOKENS.max(in_modelfile.unwrap_or_default()));
        Self {
            // The server silently lowers a larger request to the trained size.
            context: ContextWindow {
                tokens: wanted.min(trained.unwrap_or(u64::MAX)),
                max_output: settings.max_output_tokens,
            },
            sets_temperature: parameter("temperature").is_some(),
            thinks: shown["capabilities"]
                .as_array()
                .is_some_and(|can| can.contains(&json!("thinking"))),
        }
    }
}

impl Backend for Ollama {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        let deadline = Deadline::after(call.time_left);
        let (info, model) = (self.info(deadline), self.server.model.name.as_str());
        let prompt = prompt_with_schema(call.request);
        let estimate = estimate_tokens(&call.request.system) + estimate_tokens(&prompt);
        let room = info.context.room_for_answer(model, estimate)?;
        let usual = if info.thinks { REASONING_OUTPUT_TOKENS } else { DEFAULT_OUTPUT_TOKENS };
        let output = room.min(info.context.max_output.unwrap_or(usual));
        let needed = (estimate + output).checked_next_power_of_two().unwrap_or(u64::MAX);
        self.loaded_context.fetch_max(needed.min(info.context.tokens), Ordering::Relaxed);

        let mut body = json!({
            "model": self.server.model.argument(),
            "messages": messages(call.request, &prompt),
            "stream": true,
            "truncate": false,
            "shift": false,
            // A penalty on repeated words works against quoting the spec.
            "options": {"num_predict": output, "repeat_penalty": 1.0},
        });
        if !call.request.schema.is_null() {
            body["format"] = call.request.schema.clone();
        }
        if !info.sets_temperature {
            body["options"]["temperature"] = json!(0);
        }
        if !info.thinks
            && let Some(effort) = self.server.model.effort.or(call.effort)
        {
            call.activity.note_effort_unmet(model, effort, "it is not a thinking model");
        }
        let chat = async |effort| self.chat(call, body.clone(), effort, info.context.tokens).await;
        let turn = self.server.call(deadline, call.activity, async || {
            let (answer, context) = if info.thinks {
                self.effort.send(&self.server.model, call, &chat).await?
            } else {
                chat(None).await?
            };
            let turn = WIRE.read(model, &answer)?;
            refuse_if_cut(model, &turn.reply, estimate, Some(context))?;
            Ok(turn)
        });
        Ok(turn?.reply)
    }

    fn parallel_calls(&self) -> usize {
        1
    }

    fn prompt_limit(&self) -> Result<Option<u64>, Failure> {
        Ok(Some(self.info(Deadline::none()).context.prompt_limit()))
    }
}

/// Some versions cut a prompt whatever they are told. The only sign is a count that fills the
/// context we asked for, or a smaller one of the usual sizes.
pub(super) fn refuse_if_cut(
    model: &str,
    reply: &Reply,
    estimate: u64,
    context: Option<u64>,
) -> Result<(), Failure> {
    let Some(Tokens { input, .. }) = reply.tokens else { return Ok(()) };
    let fills = |context: u64| input.saturating_add(1) >= context;
    let usual_size = input >= 511 && input.checked_next_power_of_two().is_some_and(fills);
    if context.is_some_and(fills) || (usual_size && input < estimate / 4 * 3) {
        return Err(overflow(model, &format!("the server kept only {input} of its tokens")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Stop;

    #[test]
    fn completes_the_short_forms_of_the_host_variable() {
        for (host, address) in [
            ("gpu", "http://gpu:11434"),
            ("0.0.0.0:9", "http://0.0.0.0:9"),
            (":9", "http://127.0.0.1:9"),
            ("[::1]", "http://[::1]:11434"),
            ("https://example.com/", "https://example.com"),
        ] {
            assert_eq!(address_of_host(host), address);
        }
    }

    #[test]
    fn asks_for_no_more_context_than_the_model_has_or_the_user_allows() {
        let context = |trained: u64, parameters: &str, context_tokens| {
            let info = json!({"general.architecture": "a", "a.context_length": trained});
            let shown = json!({"model_info": info, "parameters": parameters});
            ModelInfo::read(&shown, &Model { context_tokens, ..Model::default() }).context.tokens
        };
        assert_eq!(context(131_072, "", None), 32_768);
        assert_eq!(context(131_072, "top_k 4\nnum_ctx   65536", None), 65_536);
        assert_eq!(context(131_072, "num_ctx 65536", Some(4096)), 4096);
        assert_eq!(context(8192, "", Some(100_000)), 8192);
    }

    #[test]
    fn knows_a_cut_prompt_by_its_count() {
        let is_cut = |input, estimate| {
            let reply = Reply::new("", Stop::Complete, Some(Tokens { input, ..Tokens::default() }));
            refuse_if_cut("m", &reply, estimate, Some(6000)).is_err()
        };
        assert!(is_cut(6000, 5000) && is_cut(512, 2000) && is_cut(2047, 5000));
        assert!(!is_cut(2048, 2300) && !is_cut(700, 2000) && !is_cut(64, 2000));
    }
}
