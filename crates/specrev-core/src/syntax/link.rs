//! Links, and the files that they lead to.

use super::{Document, TextRange};
use crate::text::{self, Span, path};

#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub target: String,
    pub span: Span,
    pub text: TextRange,
    pub is_image: bool,
}

/// The project path that a link leads to, unless it leads out of the project.
pub(crate) fn linked_file(document: &Document, target: &str) -> Option<String> {
    let file = target.split(['#', '?']).next()?;
    let is_template = file.contains(['{', '<', '$', '*', '[', '…']) || file.contains("...");
    if file.is_empty() || file.contains(':') || file.starts_with("//") || is_template {
        return None;
    }
    let folder = if file.starts_with('/') { "" } else { path::parent(document.path()) };
    path::resolve(folder, &text::percent_decode(file))
}
