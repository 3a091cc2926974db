//! Reads a response's body, whole or as a stream, and never more of it than the limit.

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use super::{AttemptError, Rejection};
use crate::model::ANSWER_LIMIT_BYTES;
use crate::model::backends::wire::PartialBody;

/// A body, or one event, holds the answer escaped and the model's reasoning beside it.
const LIMIT_BYTES: usize = 2 * ANSWER_LIMIT_BYTES;

pub(super) async fn whole(mut response: Response) -> Result<Value, AttemptError> {
    let mut bytes = Vec::new();
    while bytes.len() <= LIMIT_BYTES
        && let Some(chunk) = response.chunk().await.map_err(AttemptError::Transport)?
    {
        bytes.extend(chunk);
    }
    let body = String::from_utf8_lossy(&bytes).into_owned();
    if !response.status().is_success() {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        return Err(Rejection::of_status(status, headers, body).into());
    }
    if bytes.len() > LIMIT_BYTES {
        return Err(AttemptError::Oversized);
    }
    let json = serde_json::from_str(&body).map_err(|_| AttemptError::Garbled(body))?;
    match Rejection::inside(&json) {
        Some(rejection) => Err(rejection.into()),
        None => Ok(json),
    }
}

/// Takes server-sent events, lines of JSON, or the whole body of a server that does not stream.
pub(super) async fn streamed(
    mut response: Response,
    mut body: PartialBody<'_>,
) -> Result<Value, AttemptError> {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let prefix = match kind.filter(|_| response.status().is_success()) {
        Some(kind) if kind.contains("event-stream") => "data:",
        Some(kind) if kind.contains("ndjson") => "",
        _ => return whole(response).await,
    };
    let mut add = |line: &[u8]| match String::from_utf8_lossy(line).strip_prefix(prefix) {
        Some(data) => body.add(data),
        None => Ok(()),
    };
    let mut line = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(AttemptError::Transport)? {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            line.extend(piece);
            if piece.ends_with(b"\n") {
                add(&std::mem::take(&mut line))?;
            }
        }
        if line.len() > LIMIT_BYTES {
            return Err(AttemptError::Oversized);
        }
    }
    match add(&line) {
        // A last line without its ending may have been cut.
        Ok(()) | Err(AttemptError::Garbled(_)) => body.finish(),
        Err(fault) => Err(fault),
    }
}
