//! Keys are read from the environment, and sent only to their server.

use specrev_project::{Failure, Status, outbound};

use crate::model::backends;

/// Has no `Debug`, so that it cannot be logged by accident.
pub(crate) struct Key {
    pub variable: String,
    pub secret: Option<String>,
}

impl Key {
    /// From the variable that the user chose, which must be set, or else the first usual one that is.
    pub(super) fn find(chosen: Option<&str>, usual: &[&str]) -> Result<Self, Failure> {
        let variable = chosen
            .or_else(|| usual.iter().copied().find(|name| backends::variable(name).is_some()))
            .or(usual.first().copied())
            .unwrap_or_default();
        let key = Self { variable: variable.to_owned(), secret: backends::variable(variable) };
        if let Some(secret) = &key.secret {
            if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
                let message = format!("{variable} holds a space or a character that no key has");
                return Err(Failure::new(Status::NoModel, message, "set it to the key alone"));
            }
            outbound::note_key(secret);
        } else if chosen.is_some() {
            return Err(key.missing());
        }
        Ok(key)
    }

    pub(crate) fn missing(&self) -> Failure {
        let variable = &self.variable;
        let message = format!("the model needs a key, and {variable} is not set");
        Failure::new(Status::NoModel, message, self.how_to_set())
    }

    pub(super) fn how_to_set(&self) -> String {
        format!(
            "set {}, or name another model; a coding agent passes it to `specrev mcp` only if the \
            server's entry names it, in `env_vars` for Codex and in `env` for Gemini CLI",
            self.variable
        )
    }
}
