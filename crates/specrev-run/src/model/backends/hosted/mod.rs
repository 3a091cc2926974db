//! Hosted APIs, through genai, which knows each vendor's wire format and each model's quirks.

mod exchange;
mod request;
mod vendors;

use genai::adapter::AdapterKind;
use genai::chat::ReasoningEffort;
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use serde_json::Value;
use specrev_project::{Failure, Status};

use self::exchange::Exchange;
use self::request::HostedRequest;
use self::vendors::{VENDORS, Vendor};
use super::chat_completions::ChatCompletions;
use super::context::ContextLimited;
use super::http::{
    Address, AttemptError, Deadline, OptionalPart, PreferredEffort, Server, ServerHelp,
    drop_refused,
};
use super::wire::{self, PartialBody, Turn, Wire};
use super::{Argument, Connected, Provider, address_of, prompt_with_schema, unknown, unknown_stop};
use crate::model::{Backend, Call, Effort, Model, Reply, Stop};

/// Each request that continues a paused turn is paid for, so there must be an end to them.
const MOST_CONTINUATIONS: usize = 16;

pub(super) fn providers() -> Vec<Provider> {
    let provider = |vendor: &Vendor| Provider {
        name: vendor.provider,
        argument: Argument::ServedModel,
        key_variables: vendor.key_variables,
        address_variable: vendor.address_variable,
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
    streaming: OptionalPart,
    stream_usage: OptionalPart,
    effort: PreferredEffort,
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
            streaming: OptionalPart::streaming(),
            stream_usage: OptionalPart::stream_usage(),
            effort: PreferredEffort::default(),
        })
    }

    async fn attempt(
        &self,
        call: Call<'_>,
        effort: Option<Effort>,
        continuations: &[Value],
    ) -> Result<Turn, AttemptError> {
        let (protocol, model) = (self.protocol, &self.server.model);
        loop {
            // Not every model takes a schema and a search in one call.
            let sends_schema = !call.request.schema.is_null()
                && self.schema.is_accepted()
                && !call.request.wants_search();
            let prompt = if sends_schema && self.enforces_schema() {
                &call.request.prompt
            } else {
                &prompt_with_schema(call.request)
            };
            let schema = sends_schema.then_some(&call.request.schema);
            let request =
                HostedRequest { protocol, model, call, prompt, schema, effort, continuations };
            let streams = self.streaming.is_accepted();
            let counts = streams && self.stream_usage.is_accepted();
            let options = request.options().with_capture_usage(counts);
            let exchange = Exchange { target: self.target(), request: request.chat(), options };
            let body = if streams {
                exchange.streamed(&self.client, PartialBody::new(self.wire(), call.activity)).await
            } else {
                exchange.whole(&self.client).await.map(Some)
            };
            let sent = [
                (counts, &self.stream_usage),
                (streams, &self.streaming),
                (sends_schema, &self.schema),
            ];
            match body {
                Ok(Some(body)) => return self.wire().read(&model.name, &body),
                Ok(None) => self.streaming.refuse(),
                Err(fault) if drop_refused(&sent, &fault) => {}
                Err(fault) => return Err(fault),
            }
        }
    }

    fn wire(&self) -> &'static Wire {
        match self.protocol {
            AdapterKind::Anthropic => &wire::anthropic::WIRE,
            AdapterKind::OpenAIResp => &wire::responses::WIRE,
            AdapterKind::Gemini => &wire::gemini::WIRE,
            AdapterKind::GeminiIx => &wire::interactions::WIRE,
            _ => &wire::chat::WIRE,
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
}

impl Backend for Hosted {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        let (model, deadline) = (&self.server.model, Deadline::after(call.time_left));
        let mut continuations = Vec::new();
        let mut so_far: Option<Reply> = None;
        loop {
            let attempt = async |effort| self.attempt(call, effort, &continuations).await;
            let Turn { reply, continuation } =
                self.server.call(deadline, call.activity, async || {
                    self.effort.send(model, call, &attempt).await
                })?;
            let reply = match so_far {
                Some(earlier) => earlier.continued_by(&reply),
                None => reply,
            };
            match continuation {
                None => return Ok(reply),
                Some(_) if reply.stop == Stop::Oversized => return Ok(reply),
                Some(next)
                    if continuations.len() == MOST_CONTINUATIONS
                        || continuations.last() == Some(&next) =>
                {
                    return Err(unknown_stop(&model.name, Some("it paused again and again")));
                }
                Some(next) => continuations.push(next),
            }
            so_far = Some(reply);
        }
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
