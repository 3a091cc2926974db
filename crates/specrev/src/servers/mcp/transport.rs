//! One JSON-RPC message a line. rmcp's own transport ignores a malformed one, where we answer it.

use std::io::{self, BufRead, Read, Write};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::mpsc;

use crate::servers::jsonrpc::{self, Incoming, MESSAGE_LIMIT_BYTES, RpcError};

pub(super) struct Stdio(mpsc::Receiver<ClientJsonRpcMessage>);

impl Stdio {
    pub(super) fn open() -> Self {
        let (sender, receiver) = mpsc::channel(16);
        std::thread::spawn(move || read_all(&mut io::stdin().lock(), &sender));
        Self(receiver)
    }
}

fn read_all(
    input: &mut impl BufRead,
    sender: &mpsc::Sender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        let length = input.take(MESSAGE_LIMIT_BYTES).read_until(b'\n', &mut line)? as u64;
        let message = if length == 0 {
            return Ok(());
        } else if length == MESSAGE_LIMIT_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            Err(RpcError::too_long())
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            parse(&line)
        };
        match message {
            Ok(Some(message)) => sender.blocking_send(message).map_err(io::Error::other)?,
            Ok(None) => {}
            Err(error) => write(&error.response())?,
        }
    }
}

fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, RpcError> {
    let Some(Incoming { id, .. }) = jsonrpc::parse(line)? else { return Ok(None) };
    match (serde_json::from_slice(line), id) {
        (Ok(message @ ClientJsonRpcMessage::Request(_)), _) | (Ok(message), None) => {
            Ok(Some(message))
        }
        (_, None) => Ok(None),
        (_, Some(id)) => {
            Err(RpcError::new(jsonrpc::INVALID_REQUEST, "this is not an MCP request")
                .for_request(id))
        }
    }
}

fn write(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut out = io::stdout().lock();
    out.write_all(&line).and_then(|()| out.flush())
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + 'static {
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
