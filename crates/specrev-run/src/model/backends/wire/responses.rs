//! OpenAI's Responses API.

use serde_json::Value;

use super::{Turn, Wire, items, length, push, total};
use crate::model::backends::http::AttemptError;
use crate::model::backends::{refusal, unknown_stop};
use crate::model::{Reply, Stop, Tokens};

pub(crate) const WIRE: Wire = Wire { add, stop_reasons: &["/status"], read };

fn add(body: &mut Value, mut event: Value) -> Option<usize> {
    match event["type"].as_str()? {
        "response.created" | "response.queued" | "response.in_progress" | "keepalive" => {
            return None;
        }
        "response.output_item.done" => push(&mut body["output"], event["item"].take()),
        kind @ ("response.completed" | "response.incomplete" | "response.failed")
            if event["response"].is_object() =>
        {
            // The last event holds the whole response, but some servers leave parts of it out.
            let status = Value::from(kind.trim_start_matches("response."));
            let output = body["output"].take();
            *body = event["response"].take();
            if body["output"].get(0).is_none() {
                body["output"] = output;
            }
            if body["status"].is_null() {
                body["status"] = status;
            }
        }
        _ => {}
    }
    Some(length(&event["delta"]))
}

fn read(model: &str, body: &Value) -> Result<Turn, AttemptError> {
    let messages = || items(&body["output"]).filter(|item| item["type"] == "message");
    let mut parts = messages().flat_map(|message| items(&message["content"]));
    if let Some(reason) = parts.find_map(|part| part["refusal"].as_str()) {
        return Err(refusal(model, reason).into());
    }
    let usage = &body["usage"];
    let output = total(usage, &["output_tokens"]);
    let cached = total(&usage["input_tokens_details"], &["cached_tokens"]);
    let tokens = usage["input_tokens"].as_u64().map(|input| Tokens { input, cached, output });

    // Local servers that imitate the API call a cut reply `completed`.
    let reached_limit = body["max_output_tokens"].as_u64().is_some_and(|limit| output >= limit);
    let stop = match (body["status"].as_str(), body["incomplete_details"]["reason"].as_str()) {
        (_, Some(reason @ "content_filter")) => return Err(refusal(model, reason).into()),
        (Some("completed"), _) if !reached_limit => Stop::Complete,
        (Some("completed" | "incomplete"), None | Some("max_output_tokens")) => Stop::CutOff,
        (status, reason) => return Err(unknown_stop(model, reason.or(status)).into()),
    };
    // A message in any other phase is the model's commentary on its work.
    let is_answer = |item: &&Value| item["phase"].is_null() || item["phase"] == "final_answer";
    let parts = messages().filter(is_answer).flat_map(|message| items(&message["content"]));
    let text: String = parts.filter_map(|part| part["text"].as_str()).collect();
    Ok(Reply::new(&text, stop, tokens).into())
}
