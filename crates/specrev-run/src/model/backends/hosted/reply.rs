//! Reads what genai returns. It drops refusals and the reasons for a cut, so the raw body is read too.

use genai::chat::{ChatResponse, StopReason};
use genai::webc::Error as WebError;
use serde_json::Value;

use crate::model::backends::http::{AttemptError, Rejection};
use crate::model::backends::{refusal, unknown_stop};
use crate::model::{Reply, Stop, Tokens};

pub(super) fn read(model: &str, response: ChatResponse) -> Result<Reply, AttemptError> {
    let body = response.captured_raw_body.unwrap_or_default();
    if let Some(fault) = error_in(model, &body) {
        return Err(fault);
    }
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok());
    let usage = response.usage;
    let reasoning = usage.completion_tokens_details.and_then(|details| details.reasoning_tokens);
    let output = count(usage.completion_tokens.or(reasoning)).unwrap_or(0);
    let cached = count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens));
    let tokens = count(usage.prompt_tokens).map(|input| Tokens {
        input,
        cached: cached.unwrap_or(0),
        output,
    });

    // Local servers that imitate the Responses API call a cut reply `completed`.
    let reached_limit = body["max_output_tokens"].as_u64().is_some_and(|limit| output >= limit);
    let stop = match response.stop_reason {
        Some(StopReason::Completed(_)) if !reached_limit => Stop::Complete,
        Some(StopReason::Completed(_) | StopReason::MaxTokens(_)) => Stop::CutOff,
        Some(StopReason::ContentFilter(reason)) => return Err(refusal(model, &reason).into()),
        other => return Err(unknown_stop(model, other.as_ref().map(StopReason::raw)).into()),
    };
    Ok(Reply::new(&response.content.texts().concat(), stop, tokens))
}

/// Never displays genai's error where that would print the whole request.
pub(super) fn attempt_error(model: &str, error: genai::Error) -> AttemptError {
    match error {
        genai::Error::WebModelCall { webc_error, .. } => match webc_error {
            WebError::ResponseFailedStatus { status, body, headers } => {
                Rejection { status: status.as_u16(), headers: *headers, body }.into()
            }
            WebError::Reqwest(error) => AttemptError::Transport(error),
            WebError::ResponseFailedNotJson { body, .. }
            | WebError::ResponseFailedInvalidJson { body, .. } => AttemptError::Garbled(body),
            WebError::JsonValueExt(error) => AttemptError::Garbled(error.to_string()),
        },
        genai::Error::ChatResponseGeneration { response_body, .. } => {
            error_in(model, &response_body)
                .unwrap_or_else(|| AttemptError::Garbled(response_body.to_string()))
        }
        other => AttemptError::Garbled(other.to_string()),
    }
}

/// An error or a refusal that came with HTTP 200.
fn error_in(model: &str, body: &Value) -> Option<AttemptError> {
    let items = body["output"].as_array().into_iter().flatten();
    let parts = items.filter_map(|item| item["content"].as_array()).flatten();
    let cut_by = &body["incomplete_details"]["reason"];
    let mut reasons = parts
        .map(|part| &part["refusal"])
        .chain([&body["choices"][0]["message"]["refusal"], &body["promptFeedback"]["blockReason"]])
        .chain(Some(cut_by).filter(|reason| *reason == "content_filter"));
    match reasons.find_map(|reason| reason.as_str().filter(|reason| !reason.is_empty())) {
        Some(reason) => Some(refusal(model, reason).into()),
        None => Rejection::inside(body).map(AttemptError::from),
    }
}
