//! One of the two files under `.hora/` that a review writes.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_project::store::records::RecordFolder;
use specrev_project::{Failure, files, outbound};

/// The file as it was before the review. Stored in journals.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct RecordFile {
    pub file: String,
    /// `None` if there is no such file.
    text: Option<String>,
}

impl RecordFile {
    pub(super) fn read(root: &Path, file: String, is_used: bool) -> Result<Self, Failure> {
        if !is_used || !root.join(&file).exists() {
            return Ok(Self { file, text: None });
        }
        let text = files::read(root, &file)?.text().to_owned();
        outbound::remember(&text);
        Ok(Self { file, text: Some(text) })
    }

    pub(super) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// Does nothing if the file already holds `after`, and fails if someone else has changed it.
    pub(super) fn replace(&self, root: &Path, after: &str) -> Result<(), Failure> {
        RecordFolder::new(root, "").update(&self.file, self.text.as_deref(), after)
    }
}

/// Adds a blank line and `block` to `text`, with the line ending that `text` uses.
pub(super) fn append(text: &mut String, block: &str) {
    let ending = line_ending(text);
    let breaks = text[text.trim_end_matches(['\r', '\n']).len()..].matches('\n').count();
    if !text.is_empty() {
        text.push_str(&ending.repeat(2usize.saturating_sub(breaks)));
    }
    text.push_str(&block.replace('\n', ending));
}

pub(super) fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
