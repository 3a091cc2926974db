//! Links, and the files that they lead to.

use std::borrow::Cow;

use super::{Document, TextRange};
use crate::text::{Span, path};

#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub target: String,
    pub span: Span,
    pub text: TextRange,
    pub is_image: bool,
}

/// Undoes `%20` and the like. Text that would not be UTF-8 afterwards is left as it is.
pub(crate) fn percent_decode(text: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(text).decode_utf8().unwrap_or(Cow::Borrowed(text))
}

/// The project path that a link leads to, unless it leads out of the project.
pub(crate) fn linked_file(document: &Document, target: &str) -> Option<String> {
    let file = target.split(['#', '?']).next()?;
    let is_template = file.contains(['{', '<', '$', '*', '[', '…']) || file.contains("...");
    if file.is_empty() || file.contains(':') || file.starts_with("//") || is_template {
        return None;
    }
    let folder = if file.starts_with('/') { "" } else { path::parent(document.path()) };
    path::resolve(folder, &percent_decode(file))
}
