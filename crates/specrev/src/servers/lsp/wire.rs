//! The language server protocol's framing: a `Content-Length` header, an empty line, then JSON.

use std::io::{self, BufRead, Read, Write};

use lsp_types::Notification;
use lsp_types::json_rpc::RequestObject;
use serde::Serialize;

use crate::servers::jsonrpc::{self, Incoming, MESSAGE_LIMIT_BYTES, RpcError};

const LENGTH_HEADER: &str = "content-length:";

/// The next message. An I/O error, such as the end of the input, ends the conversation.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Result<Option<Incoming>, RpcError>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MESSAGE_LIMIT_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if line.trim().is_empty() {
            break;
        }
        // After a body of unknown length, the next header follows that body on the same line.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse::<u64>().ok();
        }
    }
    match length {
        None => Ok(Err(RpcError::new(
            jsonrpc::PARSE_ERROR,
            "the message has no valid `Content-Length`",
        ))),
        Some(length) if length > MESSAGE_LIMIT_BYTES => Ok(Err(RpcError::too_long())),
        Some(length) => {
            let mut body = vec![0; length as usize];
            input.read_exact(&mut body)?;
            Ok(jsonrpc::parse(&body))
        }
    }
}

pub(super) fn notify<N: Notification>(params: N::Params) {
    send(&RequestObject::from_notification::<N>(params));
}

/// A failure is ignored: a client that has gone closes the input too, and that ends the server.
pub(super) fn send(message: &impl Serialize) {
    let Ok(body) = serde_json::to_string(message) else { return };
    let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let mut out = io::stdout().lock();
    let _ = out.write_all(framed.as_bytes()).and_then(|()| out.flush());
}
