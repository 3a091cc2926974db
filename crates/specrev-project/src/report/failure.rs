//! The one error type. It cannot be made without a way out.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use thiserror::Error;

use super::Status;

#[derive(Debug, Clone, PartialEq, Eq, Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Failure {
    pub status: Status,
    /// The cause, in lower case and without a full stop.
    pub message: String,
    /// What the user can do about it.
    pub help: String,
}

impl Failure {
    pub fn new(status: Status, message: impl Display, help: impl Display) -> Self {
        Self { status, message: message.to_string(), help: help.to_string() }
    }

    /// `action` is a verb, such as `read` or `write`.
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        let help = match error.kind() {
            io::ErrorKind::NotFound => "check the path",
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "free some disk space and try again"
            }
            _ => "check the path and its permissions, and try again",
        };
        Self::new(Status::Error, format!("cannot {action} `{}`: {error}", path.display()), help)
    }
}
