//! Records of what was found or decided. Their secrets are masked as they are written.

use std::path::Path;

use crate::files::{self, Rewrite};
use crate::{Failure, outbound};

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    files::write(path, outbound::mask_additions(&shared_text(path), text).as_bytes())
}

/// As [`write`], for a text file that others edit too. `before` is `None` if it was not there.
pub fn update(path: &Path, before: Option<&str>, after: &str) -> Result<(), Failure> {
    if before.is_none() && !path.exists() {
        return write(path, after);
    }
    let before = before.unwrap_or_default();
    files::rewrite_all(&[Rewrite { path, before, after: &outbound::mask_additions(before, after) }])
}

/// As [`write`].
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Failure> {
    let value =
        serde_json::to_value(value).map_err(|error| Failure::io("write", path, &error.into()))?;
    let masked = outbound::mask_json_additions(&shared_text(path), value);
    files::write(path, format!("{masked:#}\n").as_bytes())
}

/// What other tools, or people, may have put in a record.
fn shared_text(path: &Path) -> String {
    if files::is_private(path) { String::new() } else { files::read_text(path).unwrap_or_default() }
}
