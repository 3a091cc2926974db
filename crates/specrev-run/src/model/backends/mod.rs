//! The ways of reaching a model. To add one, write a module with a `providers` function, and list
//! that in [`BACKENDS`].

mod chat_completions;
mod coding_cli;
mod command;
mod context;
mod hosted;
mod http;
mod ollama;
mod process;
mod wire;

use std::collections::BTreeSet;

use specrev_project::{Failure, Status, outbound};

use self::http::Address;
use super::{Backend, MODEL_VARIABLE, Model, Request};

const BACKENDS: &[fn() -> Vec<Provider>] =
    &[hosted::providers, ollama::providers, coding_cli::providers, command::providers];

/// What the word before the colon in `--model` stands for.
struct Provider {
    name: &'static str,
    argument: Argument,
    key_variables: &'static [&'static str],
    address_variable: Option<AddressVariable>,
    connect: fn(&Model) -> Connected,
}

/// The environment variable from which the provider's own tools take its address.
#[derive(Clone, Copy)]
struct AddressVariable {
    name: &'static str,
    to_url: fn(&str) -> String,
}

impl AddressVariable {
    const fn url(name: &'static str) -> Self {
        Self { name, to_url: str::to_owned }
    }
}

type Connected = Result<Box<dyn Backend>, Failure>;

/// What follows the colon.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Argument {
    /// The name of a model on a server, whose address `--base-url` may give.
    ServedModel,
    OptionalModel,
    Program,
}

fn providers() -> impl Iterator<Item = Provider> {
    BACKENDS.iter().flat_map(|providers| providers())
}

fn provider_named(name: &str) -> Option<Provider> {
    providers().find(|provider| provider.name == name)
}

/// Checks the model's name and settings without calling it. `host` has no back end.
pub(crate) fn connect(model: &Model) -> Connected {
    let provider = model.provider();
    let found = provider_named(provider).ok_or_else(|| unknown(model))?;
    if model.argument().is_empty() && found.argument == Argument::ServedModel {
        let message = format!("`{}` names a provider but no model", model.name);
        return Err(Failure::new(Status::NoModel, message, format!("write `{provider}:NAME`")));
    }
    (found.connect)(model)
}

fn unknown(model: &Model) -> Failure {
    let (servers, others): (Vec<_>, Vec<_>) =
        providers().partition(|provider| provider.argument == Argument::ServedModel);
    let servers: Vec<_> = servers.iter().map(|provider| provider.name).collect();
    let usage = |Provider { name, argument, .. }: &Provider| {
        format!("`{name}{}`, ", if *argument == Argument::Program { ":PROGRAM" } else { "" })
    };
    let help = format!(
        "write PROVIDER:NAME with one of {}; or {}`host`, or a name from your user config",
        servers.join(", "),
        others.iter().map(usage).collect::<String>()
    );
    let message = format!("`{}` is not a model that specrev knows", model.name);
    Failure::new(Status::NoModel, message, help)
}

/// Whether `--base-url` means anything to this provider.
pub(super) fn is_server(provider: &str) -> bool {
    provider_named(provider).is_some_and(|provider| provider.argument == Argument::ServedModel)
}

pub(super) fn address_from_environment(provider: &str) -> Option<String> {
    let AddressVariable { name, to_url } = provider_named(provider)?.address_variable?;
    Some(to_url(&variable(name)?))
}

/// The environment variables that say which model answers, where, and with which key.
pub fn variables() -> Vec<&'static str> {
    let of_provider = |provider: Provider| {
        let address = provider.address_variable.map(|variable| variable.name);
        provider.key_variables.iter().copied().chain(address)
    };
    let distinct: BTreeSet<_> = providers().flat_map(of_provider).collect();
    [MODEL_VARIABLE].into_iter().chain(distinct).collect()
}

/// The value of an environment variable, unless it is blank.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The address that the user gave for a model, if any.
pub(super) fn address_of(model: &Model) -> Result<Option<Address>, Failure> {
    model.base_url.as_deref().map(Address::parse).transpose()
}

/// The system text and the prompt, as chat endpoints take them.
fn messages(request: &Request, prompt: impl serde::Serialize) -> serde_json::Value {
    serde_json::json!([
        {"role": "system", "content": request.system},
        {"role": "user", "content": prompt},
    ])
}

/// The prompt for a model that may not be shown the schema. It goes last, after what is cached.
fn prompt_with_schema(request: &Request) -> String {
    let Request { prompt, schema, .. } = request;
    if schema.is_null() {
        return prompt.clone();
    }
    format!("{prompt}\n\nAnswer with one JSON object that fits this JSON Schema:\n{schema}\n")
}

/// What a server or program said, on one short line. Secrets are masked before it is
/// shortened, as half a secret would not be recognised.
fn excerpt(said: &str) -> String {
    const LONGEST: usize = 400;
    let line = specrev_core::single_spaced(&outbound::mask(said));
    let kept = line[..line.floor_char_boundary(LONGEST)].trim_end_matches('.');
    if line.len() > LONGEST { format!("{kept}…") } else { kept.to_owned() }
}

fn refusal(model: &str, reason: &str) -> Failure {
    let message = format!("`{model}` declined to answer: {}", excerpt(reason));
    Failure::new(Status::DispatchError, message, "name another model with `--model`")
}

fn unknown_stop(model: &str, reason: Option<&str>) -> Failure {
    let message = match reason {
        Some(reason) => format!("`{model}` stopped before it had answered: {}", excerpt(reason)),
        None => format!("`{model}` did not say that its answer is complete"),
    };
    Failure::new(Status::DispatchError, message, "try again, or name another model with `--model`")
}

fn interrupted() -> Failure {
    let message = "interrupted while waiting for the model";
    Failure::new(Status::Interrupted, message, "continue with `specrev resume`")
}

fn out_of_time() -> Failure {
    let help = "continue with `specrev resume` and a higher `--max-time`";
    Failure::new(Status::Budget, "the time budget ran out while waiting for the model", help)
}
