//! How each protocol's replies are read. A stream's events are first put together as the body that
//! an unstreamed call would have returned, so that one reader serves both.

pub(super) mod anthropic;
pub(super) mod chat;
pub(super) mod gemini;
pub(super) mod interactions;
pub(super) mod ollama;
pub(super) mod responses;

use serde_json::Value;

use super::http::{AttemptError, Rejection};
use crate::model::{ANSWER_LIMIT_BYTES, Activity, Reply};

/// The answer, and the model's reasoning beside it.
const GENERATED_LIMIT_BYTES: usize = 2 * ANSWER_LIMIT_BYTES;
/// An event of a few hundred bytes may hold a single token.
const STREAM_LIMIT_BYTES: usize = 32 * ANSWER_LIMIT_BYTES;

pub(crate) struct Wire {
    /// Adds an event to the body. Returns how many bytes of answer or reasoning it held, or `None`
    /// if it is no part of the reply itself.
    add: fn(&mut Value, Value) -> Option<usize>,
    /// JSON pointers to the places in a body that say why the model stopped.
    stop_reasons: &'static [&'static str],
    read: fn(&str, &Value) -> Result<Turn, AttemptError>,
}

/// What one request gave.
pub(crate) struct Turn {
    pub reply: Reply,
    /// What to send back, if the server has paused and will go on in another request.
    pub continuation: Option<Value>,
}

impl From<Reply> for Turn {
    fn from(reply: Reply) -> Self {
        Self { reply, continuation: None }
    }
}

impl Wire {
    pub(super) fn read(&self, model: &str, body: &Value) -> Result<Turn, AttemptError> {
        match Rejection::inside(body) {
            Some(rejection) => Err(rejection.into()),
            None => (self.read)(model, body),
        }
    }
}

/// A body, as far as its stream has come.
pub(crate) struct PartialBody<'a> {
    wire: &'a Wire,
    activity: &'a Activity,
    body: Value,
    stream_bytes: usize,
    generated_bytes: usize,
}

impl<'a> PartialBody<'a> {
    pub(super) fn new(wire: &'a Wire, activity: &'a Activity) -> Self {
        let body = Value::Object(Default::default());
        Self { wire, activity, body, stream_bytes: 0, generated_bytes: 0 }
    }

    /// Takes the data of one event.
    pub(super) fn add(&mut self, data: &str) -> Result<(), AttemptError> {
        let data = data.trim();
        if data.is_empty() || data == "[DONE]" {
            return Ok(());
        }
        let event = serde_json::from_str(data).ok().filter(Value::is_object);
        let event = event.ok_or_else(|| AttemptError::Garbled(data.to_owned()))?;
        if let Some(rejection) = Rejection::inside(&event) {
            return Err(rejection.into());
        }
        let generated = (self.wire.add)(&mut self.body, event);
        self.activity.heard(generated);
        self.stream_bytes += data.len();
        self.generated_bytes += generated.unwrap_or(0);
        if self.generated_bytes > GENERATED_LIMIT_BYTES || self.stream_bytes > STREAM_LIMIT_BYTES {
            return Err(AttemptError::Oversized);
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.stream_bytes == 0
    }

    /// A proxy may close a stream in good order before the model has finished.
    pub(super) fn finish(self) -> Result<Value, AttemptError> {
        let is_given = |at: &&str| self.body.pointer(at).is_some_and(Value::is_string);
        if self.wire.stop_reasons.iter().any(is_given) {
            Ok(self.body)
        } else {
            Err(AttemptError::EndedEarly)
        }
    }
}

/// Adds `more` to the text in `place`, if it is text, and returns its length.
fn append(place: &mut Value, more: &Value) -> usize {
    let Some(more) = more.as_str() else { return 0 };
    match place {
        Value::String(text) => text.push_str(more),
        _ => *place = more.into(),
    }
    more.len()
}

fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = Value::Array(vec![item]),
    }
}

/// Replaces `place`, unless the event leaves it out.
fn update(place: &mut Value, newer: &Value) {
    if !newer.is_null() {
        place.clone_from(newer);
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn length(text: &Value) -> usize {
    text.as_str().map_or(0, str::len)
}

/// The sum of those token counts that are given.
fn total(usage: &Value, names: &[&str]) -> u64 {
    names.iter().filter_map(|name| usage[name].as_u64()).fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_event_of_the_wrong_shape_causes_a_panic() {
        let wires = [
            anthropic::WIRE,
            chat::WIRE,
            gemini::WIRE,
            interactions::WIRE,
            ollama::WIRE,
            responses::WIRE,
        ];
        let kinds = "message_start content_block_start content_block_delta content_block_stop \
            message_delta response.output_item.done response.completed step.start step.delta \
            interaction.completed";
        let fields = "message content_block delta usage index item response step interaction \
            choices candidates";
        let odd =
            [json!(7), json!("x"), json!([7]), json!([{"delta": 7, "content": 7}]), json!({})];
        let activity = Activity::default();
        for (wire, value) in wires.iter().flat_map(|wire| odd.iter().map(move |odd| (wire, odd))) {
            let mut partial = PartialBody::new(wire, &activity);
            for kind in kinds.split_whitespace() {
                let mut event = json!({"type": kind, "event_type": kind});
                fields.split_whitespace().for_each(|field| event[field] = value.clone());
                assert!(partial.add(&event.to_string()).is_ok());
            }
            assert!(!wire.read("m", &partial.body).is_ok_and(|turn| !turn.reply.text.is_empty()));
        }
    }
}
