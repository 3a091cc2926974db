//! What the MCP and language servers share: a bad message gets an error, and the server lives on.

use std::fmt::Display;

use serde_json::{Value, json};

/// Room for the largest spec or answer, escaped.
pub(crate) const MESSAGE_LIMIT_BYTES: u64 = 32 * 1024 * 1024;

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL_ERROR: i32 = -32603;

/// A request or, without an `id`, a notification.
pub(crate) struct Incoming {
    pub id: Option<Value>,
    pub method: String,
    pub params: Value,
}

#[derive(Debug)]
pub(crate) struct RpcError {
    id: Value,
    code: i32,
    pub message: String,
}

impl RpcError {
    pub(crate) fn new(code: i32, message: impl Display) -> Self {
        Self { id: Value::Null, code, message: message.to_string() }
    }

    pub(crate) fn too_long() -> Self {
        Self::new(INVALID_REQUEST, "the message is over the limit of 32 MB")
    }

    /// The same error, as the answer to a request.
    pub(crate) fn for_request(self, id: Value) -> Self {
        Self { id, ..self }
    }

    pub(crate) fn response(&self) -> Value {
        json!({"jsonrpc": "2.0", "id": self.id, "error": {"code": self.code, "message": self.message}})
    }
}

/// `None` for a response, as neither server waits for one.
pub(crate) fn parse(bytes: &[u8]) -> Result<Option<Incoming>, RpcError> {
    let invalid = |message| RpcError::new(INVALID_REQUEST, message);
    let parsed = serde_json::from_slice(bytes)
        .map_err(|error| RpcError::new(PARSE_ERROR, format!("the message is not JSON: {error}")))?;
    let Value::Object(mut fields) = parsed else {
        return Err(invalid("a message is one JSON object"));
    };
    match (fields.remove("method"), fields.remove("id")) {
        (None, _) if fields.contains_key("result") || fields.contains_key("error") => Ok(None),
        (_, Some(id)) if !id.is_string() && !id.is_number() => {
            Err(invalid("an `id` is a string or a number"))
        }
        (Some(Value::String(method)), id) => {
            Ok(Some(Incoming { id, method, params: fields.remove("params").unwrap_or_default() }))
        }
        (_, id) => Err(invalid("the message has no `method`").for_request(id.unwrap_or_default())),
    }
}
