//! Ollama's `/api/chat`.

use serde_json::Value;

use super::{Turn, Wire, append, length, update};
use crate::model::backends::http::AttemptError;
use crate::model::backends::unknown_stop;
use crate::model::{Reply, Stop, Tokens};

pub(crate) const WIRE: Wire = Wire { add, stop_reasons: &["/done_reason"], read };

fn add(body: &mut Value, event: Value) -> Option<usize> {
    for field in ["done_reason", "prompt_eval_count", "eval_count"] {
        update(&mut body[field], &event[field]);
    }
    let message = &event["message"];
    Some(
        append(&mut body["message"]["content"], &message["content"]) + length(&message["thinking"]),
    )
}

fn read(model: &str, body: &Value) -> Result<Turn, AttemptError> {
    let text = body["message"]["content"].as_str();
    let text = text.ok_or_else(|| AttemptError::Garbled(body.to_string()))?;
    let stop = match body["done_reason"].as_str() {
        Some("stop") => Stop::Complete,
        Some("length") => Stop::CutOff,
        other => return Err(unknown_stop(model, other).into()),
    };
    let counts = body["prompt_eval_count"].as_u64().zip(body["eval_count"].as_u64());
    let tokens = counts.map(|(input, output)| Tokens { input, cached: 0, output });
    Ok(Reply::new(text, stop, tokens).into())
}
