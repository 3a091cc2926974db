//! The versions of stored formats. What a later specrev has stored is neither read nor written over.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Failure, Status, paths};

/// Comes before the rest is parsed, as a later format may have any other shape.
pub fn refuse_later(what: impl Display, found: Option<u64>, known: u64) -> Result<(), Failure> {
    found.filter(|found| *found > known).map_or(Ok(()), |later| {
        let message = format!("{what} has format {later}; this specrev reads {known}");
        Err(Failure::new(Status::Error, message, "upgrade specrev"))
    })
}

/// For a JSON file with a `version`.
pub fn refuse_later_json(path: &Path, json: &Value, known: u64) -> Result<(), Failure> {
    refuse_later(format_args!("`{}`", paths::shown(path)), json["version"].as_u64(), known)
}

/// A JSON file under `.specrev/`. `None` if it is missing or damaged, and so may be made anew.
pub fn read_json<T: DeserializeOwned>(path: &Path, known: u64) -> Result<Option<T>, Failure> {
    let bytes = fs::read(path).unwrap_or_default();
    let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    refuse_later_json(path, &json, known)?;
    Ok(serde_json::from_value(json).ok())
}

pub fn toml_version(table: &toml::Table) -> Option<u64> {
    table.get("version")?.as_integer()?.try_into().ok()
}
