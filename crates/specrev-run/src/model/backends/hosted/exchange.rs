//! Sends a request through genai, and returns the reply's raw body. genai's own reading of a reply
//! drops refusals, phases and continuation tokens.

use std::sync::mpsc;

use futures_util::StreamExt;
use genai::chat::{ChatOptions, ChatRequest};
use genai::webc::Error as WebError;
use genai::{Client, Error, ServiceTarget};
use serde_json::Value;
use specrev_project::process::interrupt;

use crate::model::backends::http::{AttemptError, Rejection};
use crate::model::backends::wire::PartialBody;

pub(super) struct Exchange {
    pub target: ServiceTarget,
    pub request: ChatRequest,
    pub options: ChatOptions,
}

impl Exchange {
    /// `None` if the server succeeded, but sent no event.
    pub(super) async fn streamed(
        self,
        client: &Client,
        mut body: PartialBody<'_>,
    ) -> Result<Option<Value>, AttemptError> {
        let (sender, events) = mpsc::channel();
        let options = self.options.with_raw_frame_fn(move |_, frame| {
            let _ = sender.send(frame.data.to_owned());
        });
        let response = client.exec_chat_stream(self.target, self.request, Some(&options)).await;
        let mut stream = response.map_err(attempt_error)?.stream;
        loop {
            // genai yields nothing for some events, so a timer keeps those from piling up.
            let next = tokio::time::timeout(interrupt::POLL, stream.next()).await;
            events.try_iter().try_for_each(|data| body.add(&data))?;
            match next {
                Ok(None) if body.is_empty() => return Ok(None),
                Ok(None) => return body.finish().map(Some),
                Ok(Some(Err(error @ Error::WebStream { .. }))) => return Err(attempt_error(error)),
                _ => {}
            }
        }
    }

    pub(super) async fn whole(self, client: &Client) -> Result<Value, AttemptError> {
        let options = self.options.with_capture_raw_body(true);
        match client.exec_chat(self.target, self.request, Some(&options)).await {
            Ok(response) => Ok(response.captured_raw_body.unwrap_or_default()),
            // Displaying this error would print the whole request.
            Err(Error::ChatResponseGeneration { response_body, .. }) => Ok(*response_body),
            Err(error) => Err(attempt_error(error)),
        }
    }
}

fn attempt_error(error: Error) -> AttemptError {
    match error {
        Error::WebStream { error, cause, .. } => match error.downcast::<Error>() {
            Ok(error) => attempt_error(*error),
            Err(error) => match error.downcast::<reqwest::Error>() {
                Ok(error) => AttemptError::Transport(*error),
                Err(_) => AttemptError::Garbled(cause),
            },
        },
        Error::HttpError { status, body, headers, .. } => {
            Rejection::of_status(status.as_u16(), *headers, body).into()
        }
        Error::WebModelCall { webc_error, .. } => match webc_error {
            WebError::ResponseFailedStatus { status, body, headers } => {
                Rejection::of_status(status.as_u16(), *headers, body).into()
            }
            WebError::Reqwest(error) => AttemptError::Transport(error),
            WebError::ResponseFailedNotJson { body, .. }
            | WebError::ResponseFailedInvalidJson { body, .. } => AttemptError::Garbled(body),
            WebError::JsonValueExt(error) => AttemptError::Garbled(error.to_string()),
        },
        other => AttemptError::Garbled(other.to_string()),
    }
}
