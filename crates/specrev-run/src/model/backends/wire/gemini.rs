//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::{Turn, Wire, items, length, push, total, update};
use crate::model::backends::http::AttemptError;
use crate::model::backends::{refusal, unknown_stop};
use crate::model::{Reply, Stop, Tokens};

pub(crate) const WIRE: Wire = Wire {
    add,
    stop_reasons: &["/candidates/0/finishReason", "/promptFeedback/blockReason"],
    read,
};

const BLOCKED: &[&str] =
    &["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "MODEL_ARMOR"];

fn add(body: &mut Value, event: Value) -> Option<usize> {
    update(&mut body["usageMetadata"], &event["usageMetadata"]);
    update(&mut body["promptFeedback"], &event["promptFeedback"]);
    let newer = event["candidates"].get(0)?;
    if body["candidates"].is_null() {
        body["candidates"] = json!([{"content": {}}]);
    }
    let candidate = &mut body["candidates"][0];
    update(&mut candidate["finishReason"], &newer["finishReason"]);
    update(&mut candidate["continuationToken"], &newer["continuationToken"]);
    let mut generated = 0;
    for part in items(&newer["content"]["parts"]) {
        generated += length(&part["text"]);
        push(&mut candidate["content"]["parts"], part.clone());
    }
    Some(generated)
}

fn read(model: &str, body: &Value) -> Result<Turn, AttemptError> {
    if let Some(reason) = body["promptFeedback"]["blockReason"].as_str() {
        return Err(refusal(model, reason).into());
    }
    let candidate = body["candidates"].get(0);
    let candidate = candidate.ok_or_else(|| AttemptError::Garbled(body.to_string()))?;
    let token = &candidate["continuationToken"];
    let (stop, continuation) = match candidate["finishReason"].as_str() {
        Some("STOP") => (Stop::Complete, None),
        Some("MAX_TOKENS") => (Stop::CutOff, None),
        Some("CONTINUATION") if token.is_string() => (Stop::Complete, Some(token.clone())),
        Some(reason) if BLOCKED.contains(&reason) => return Err(refusal(model, reason).into()),
        other => return Err(unknown_stop(model, other).into()),
    };
    let parts = items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
    let text: String = parts.filter_map(|part| part["text"].as_str()).collect();
    let usage = &body["usageMetadata"];
    let tokens = usage.is_object().then(|| Tokens {
        input: total(usage, &["promptTokenCount", "toolUsePromptTokenCount"]),
        cached: total(usage, &["cachedContentTokenCount"]),
        output: total(usage, &["candidatesTokenCount", "thoughtsTokenCount"]),
    });
    Ok(Turn { reply: Reply::new(&text, stop, tokens), continuation })
}
