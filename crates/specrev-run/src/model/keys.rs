//! Keys are read from the environment, and sent only to their server.

use specrev_project::{Failure, Status, outbound};

/// Has no `Debug`, so that it cannot be logged by accident.
pub(super) struct Key {
    pub variable: String,
    pub secret: Option<String>,
}

impl Key {
    /// From the variable that the user chose, which must be set, or else the first usual one that is.
    pub(super) fn find(chosen: Option<&str>, usual: &[&str]) -> Result<Self, Failure> {
        let variable = chosen
            .or_else(|| usual.iter().copied().find(|variable| read(variable).is_some()))
            .or(usual.first().copied())
            .unwrap_or_default();
        let key = Self { variable: variable.to_owned(), secret: read(variable) };
        match &key.secret {
            None if chosen.is_some() => Err(key.missing()),
            Some(secret) if !secret.bytes().all(|byte| byte.is_ascii_graphic()) => {
                let message = format!("{variable} holds a space or a character that no key has");
                Err(Failure::new(Status::NoModel, message, "set it to the key alone"))
            }
            secret => {
                secret.iter().for_each(|secret| outbound::note_key(secret));
                Ok(key)
            }
        }
    }

    pub(super) fn missing(&self) -> Failure {
        let variable = &self.variable;
        let message = format!("the model needs a key, and {variable} is not set");
        Failure::new(Status::NoModel, message, format!("set {variable}, or name another model"))
    }
}

fn read(variable: &str) -> Option<String> {
    let value = std::env::var(variable).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}
