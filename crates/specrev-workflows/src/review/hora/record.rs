//! One of the two files under `.hora/` that a review writes.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_project::store::records;
use specrev_project::{Failure, Status, files, outbound, paths};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub file: String,
    /// `None` if there is no such file.
    text: Option<String>,
}

impl Record {
    pub(super) fn read(root: &Path, file: String, is_kept: bool) -> Result<Self, Failure> {
        let read = || Ok(files::read(root, &file)?.text().to_owned());
        let text = (is_kept && root.join(&file).exists()).then(read).transpose();
        let text = text?;
        text.iter().for_each(|text| outbound::remember(text));
        Ok(Self { file, text })
    }

    pub(super) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// Does nothing if the file already holds `after`, and fails if it holds anything unforeseen.
    pub(super) fn replace(&self, root: &Path, after: &str) -> Result<(), Failure> {
        let path = root.join(&self.file);
        // A cloned project must not steer the write to the spec, or out of the tree.
        if let Some(link) =
            path.ancestors().take_while(|above| *above != root).find(|above| above.is_symlink())
        {
            let message = format!("cannot record the review: `{}` is a link", paths::shown(link));
            return Err(Failure::new(
                Status::Error,
                message,
                "replace the link with what it leads to, or pass `--no-write`",
            ));
        }
        records::update(&path, self.text.as_deref(), after)
    }
}

/// `block` after a blank line at the end of `text`, with the line ending that `text` uses.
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
