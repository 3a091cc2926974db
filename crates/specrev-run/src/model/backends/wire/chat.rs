//! Chat Completions, which most vendors and local servers speak.

use serde_json::{Value, json};

use super::{Turn, Wire, append, length, update};
use crate::model::backends::http::AttemptError;
use crate::model::backends::{refusal, unknown_stop};
use crate::model::{Reply, Stop, Tokens};

pub(crate) const WIRE: Wire = Wire { add, stop_reasons: &["/choices/0/finish_reason"], read };

fn add(body: &mut Value, event: Value) -> Option<usize> {
    update(&mut body["usage"], &event["x_groq"]["usage"]);
    update(&mut body["usage"], &event["usage"]);
    update(&mut body["system_fingerprint"], &event["system_fingerprint"]);
    let newer = event["choices"].get(0)?;
    if body["choices"].is_null() {
        body["choices"] = json!([{"message": {}}]);
    }
    let (choice, delta) = (&mut body["choices"][0], &newer["delta"]);
    update(&mut choice["finish_reason"], &newer["finish_reason"]);
    append(&mut choice["message"]["refusal"], &delta["refusal"]);
    let answer = append(&mut choice["message"]["content"], &text(&delta["content"]).into());
    Some(answer + length(&delta["reasoning_content"]).max(length(&delta["reasoning"])))
}

/// Mistral's reasoning models give a list of parts, of which only the answer has a `text`.
fn text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    }
}

fn read(model: &str, body: &Value) -> Result<Turn, AttemptError> {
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
    Ok(Reply::new(&text(&message["content"]), stop, tokens(&body["usage"])).into())
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let input = usage["prompt_tokens"].as_u64()?;
    // xAI counts reasoning in the total only.
    let rest = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(input);
    Some(Tokens {
        input,
        cached: usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0),
        output: usage["completion_tokens"].as_u64()?.max(rest),
    })
}
