//! File paths that stand in running text.

use crate::{Document, Project, path};

/// The words of `text` that are plainly one file's path.
pub(super) fn named_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| {
        c.is_whitespace() || matches!(c, '`' | ',' | ';' | '"' | '\'' | '、' | '。')
    });
    words.map(|word| word.trim_start_matches('(').trim_end_matches(['.', ':', ')'])).filter(
        |word| {
            let is_extension = |ending: &str| {
                (1..=6).contains(&ending.len())
                    && ending.starts_with(|c: char| c.is_ascii_lowercase())
                    && ending.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
            };
            let is_plain = word.bytes().any(|byte| byte == b'.')
                && word.chars().all(|c| c.is_alphanumeric() || matches!(c, '/' | '.' | '_' | '-'))
                && !word.contains("...");
            // Without a folder, `user.name` and `Node.js` look like files too.
            is_plain
                && word.contains('/')
                && path::extension(word).is_some_and(is_extension)
                && !path::parent(word).contains(".com")
                || is_plain && path::is_markdown(word)
        },
    )
}

/// Whether a path leads to a file from the document's folder or from any above it.
pub(super) fn exists_near(project: &dyn Project, document: &Document, file: &str) -> bool {
    path::ancestors(document.path())
        .filter_map(|folder| path::resolve(folder, file))
        .any(|file| project.exists(&file))
}
