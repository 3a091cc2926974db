//! File paths that stand in running text.

use crate::spec::Project;
use crate::syntax::Document;
use crate::text::path;

/// The words of `text` that are plainly one file's path.
pub(crate) fn named_in(text: &str) -> impl Iterator<Item = &str> {
    dotted_words(text)
        .map(|word| word.trim_start_matches('(').trim_end_matches(['.', ':', ')']))
        .filter(|word| {
            let is_extension = |ending: &str| {
                (1..=6).contains(&ending.len())
                    && ending.starts_with(|c: char| c.is_ascii_lowercase())
                    && ending.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
            };
            let is_plain =
                word.chars().all(|c| c.is_alphanumeric() || matches!(c, '/' | '.' | '_' | '-'))
                    && !word.contains("...");
            // Without a folder, `user.name` and `Node.js` look like files too.
            is_plain
                && word.contains('/')
                && path::extension(word).is_some_and(is_extension)
                && !path::parent(word).contains(".com")
                || is_plain && path::is_markdown(word)
        })
}

fn dotted_words(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| {
        c.is_whitespace() || matches!(c, '`' | ',' | ';' | '"' | '\'' | '、' | '。' | '，')
    };
    text.split(is_gap).filter(|word| word.contains('.'))
}

/// Whether a path leads to a file from the document's folder or from any above it.
pub(crate) fn exists_near(project: &dyn Project, document: &Document, file: &str) -> bool {
    find_near(project, document, file).is_some()
}

pub(crate) fn find_near(project: &dyn Project, document: &Document, file: &str) -> Option<String> {
    path::ancestors(document.path())
        .filter_map(|folder| path::resolve(folder, file))
        .find(|file| project.exists(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_with_dots_is_taken_once_and_whole() {
        let text = "a.b.c and `src/é.rs`、.env。x\u{3000}plan.md, done.";
        let words: Vec<_> = dotted_words(text).collect();
        assert_eq!(words, ["a.b.c", "src/é.rs", ".env", "plan.md", "done."]);
    }
}
