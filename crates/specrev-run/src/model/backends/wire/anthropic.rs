//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Turn, Wire, append, items, push, total, update};
use crate::model::backends::http::AttemptError;
use crate::model::backends::{refusal, unknown_stop};
use crate::model::{Reply, Stop, Tokens};

pub(crate) const WIRE: Wire = Wire { add, stop_reasons: &["/stop_reason"], read };

fn add(body: &mut Value, mut event: Value) -> Option<usize> {
    let index = event["index"].as_u64().and_then(|index| usize::try_from(index).ok());
    match event["type"].as_str()? {
        "message_start" => add_usage(body, &event["message"]["usage"]),
        "content_block_start" if event["content_block"].is_object() => {
            push(&mut body["content"], event["content_block"].take());
        }
        "content_block_delta" => {
            return Some(add_delta(body["content"].get_mut(index?)?, &event["delta"]));
        }
        "content_block_stop" => {
            let block = body["content"].get_mut(index?)?.as_object_mut()?;
            let input = block.shift_remove("partial_json")?;
            block.insert("input".to_owned(), serde_json::from_str(input.as_str()?).ok()?);
        }
        "message_delta" => {
            update(&mut body["stop_reason"], &event["delta"]["stop_reason"]);
            update(&mut body["stop_details"], &event["delta"]["stop_details"]);
            add_usage(body, &event["usage"]);
        }
        _ => return None,
    }
    Some(0)
}

/// Blocks are kept whole, because a paused turn must be sent back as it came.
fn add_delta(block: &mut Value, delta: &Value) -> usize {
    if delta["type"] == "citations_delta" {
        push(&mut block["citations"], delta["citation"].clone());
    }
    let fields = ["text", "thinking", "signature", "partial_json"].into_iter();
    let given = fields.filter(|field| delta[field].is_string());
    given.map(|field| append(&mut block[field], &delta[field])).sum()
}

/// The counts are running totals, and a later event may leave some out.
fn add_usage(body: &mut Value, usage: &Value) {
    for (name, count) in usage.as_object().into_iter().flatten() {
        update(&mut body["usage"][name], count);
    }
}

fn read(model: &str, body: &Value) -> Result<Turn, AttemptError> {
    let usage = &body["usage"];
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let tokens = usage.is_object().then(|| Tokens {
        input: total(usage, &inputs),
        cached: total(usage, &["cache_read_input_tokens"]),
        output: total(usage, &["output_tokens"]),
    });
    let blocks = items(&body["content"]).filter(|block| block["type"] == "text");
    let text: String = blocks.filter_map(|block| block["text"].as_str()).collect();
    let reply = |stop| Reply::new(&text, stop, tokens);
    match body["stop_reason"].as_str() {
        Some("end_turn") => Ok(reply(Stop::Complete).into()),
        Some("max_tokens" | "model_context_window_exceeded") => Ok(reply(Stop::CutOff).into()),
        Some("pause_turn") => {
            let continuation = json!({"role": "assistant", "content": body["content"]});
            Ok(Turn { reply: reply(Stop::Complete), continuation: Some(continuation) })
        }
        // The text must be discarded. An empty answer is asked for again, as any invalid one is.
        Some("schema_enforcement_failed") => Ok(Reply::new("", Stop::Complete, tokens).into()),
        Some("refusal") => {
            let details = ["category", "explanation"].map(|name| &body["stop_details"][name]);
            let details: Vec<&str> = details.into_iter().filter_map(Value::as_str).collect();
            let reason = if details.is_empty() { "refusal".to_owned() } else { details.join(": ") };
            Err(refusal(model, &reason).into())
        }
        None if !body["content"].is_array() => Err(AttemptError::Garbled(body.to_string())),
        other => Err(unknown_stop(model, other).into()),
    }
}
