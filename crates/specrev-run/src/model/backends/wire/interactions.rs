//! Gemini's Interactions API.

use serde_json::{Value, json};

use super::{Turn, Wire, items, length, push, total, update};
use crate::model::backends::http::AttemptError;
use crate::model::backends::unknown_stop;
use crate::model::{Reply, Stop, Tokens};

pub(crate) const WIRE: Wire = Wire { add, stop_reasons: &["/status"], read };

fn add(body: &mut Value, mut event: Value) -> Option<usize> {
    match event["event_type"].as_str()? {
        "step.start" => push(&mut body["steps"], event["step"].take()),
        "step.delta" if event["delta"]["type"] == "text" => {
            let generated = length(&event["delta"]["text"]);
            let step = json!({"type": "model_output", "content": [event["delta"].take()]});
            push(&mut body["steps"], step);
            return Some(generated);
        }
        "interaction.completed" => {
            for field in ["status", "usage", "continuation_token", "error"] {
                update(&mut body[field], &event["interaction"][field]);
            }
        }
        _ => return None,
    }
    Some(0)
}

fn read(model: &str, body: &Value) -> Result<Turn, AttemptError> {
    let token = &body["continuation_token"];
    let (stop, continuation) = match body["status"].as_str() {
        Some("completed") => (Stop::Complete, None),
        Some("incomplete" | "budget_exceeded") => (Stop::CutOff, None),
        Some("requires_continuation") if token.is_string() => (Stop::Complete, Some(token.clone())),
        other => return Err(unknown_stop(model, other).into()),
    };
    let outputs = items(&body["steps"]).filter(|step| step["type"] == "model_output");
    let parts = outputs.flat_map(|step| items(&step["content"]));
    let text: String = parts.filter_map(|part| part["text"].as_str()).collect();
    let usage = &body["usage"];
    let tokens = usage.is_object().then(|| Tokens {
        input: total(usage, &["total_input_tokens", "total_tool_use_tokens"]),
        cached: total(usage, &["total_cached_tokens"]),
        output: total(usage, &["total_output_tokens", "total_thought_tokens"]),
    });
    Ok(Turn { reply: Reply::new(&text, stop, tokens), continuation })
}
