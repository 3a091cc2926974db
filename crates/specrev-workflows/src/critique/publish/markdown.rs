//! A model's words, made safe for a Markdown file.

use specrev_project::markdown::{self, Destination};
use specrev_run::prompt::{one_line, turns_text};

/// Untrusted text on one line, in which no tag, link or image has any effect.
pub(super) fn escaped(text: &str) -> String {
    markdown::escape(&one_line(text).replace(turns_text, ""), Destination::File)
}

/// An ID or citation as code.
pub(super) fn code(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}
