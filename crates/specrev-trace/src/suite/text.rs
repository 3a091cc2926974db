//! One file's text with regard to its tests, for those who show or edit it.

use specrev_core::Span;

use super::scan::{Scope, ScopeKind};
use super::{Language, Suite};

/// Where a file of code holds tests of its own, with their modules and comments.
pub fn test_spans(path: &str, text: &str) -> Vec<Span> {
    let suite = Suite::new(vec![(path.to_owned(), text.to_owned())], &[]);
    let Some(file) = suite.files.first() else { return Vec::new() };
    let is_for_tests = |scope: &&Scope| {
        let head = text.get(scope.span.start..scope.name_span.end).unwrap_or_default();
        scope.kind == ScopeKind::Test
            || head.contains("cfg(test)")
            || head.contains("cfg(all(test")
            || scope.kind == ScopeKind::Group && file.language == Language::JavaScript
    };
    file.outline.scopes.iter().filter(is_for_tests).map(with_comments).collect()
}

/// A file of tests with only those that `is_wanted`, by their names, and all that is not a test.
pub fn excerpt(path: &str, text: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    let suite = Suite::new(vec![(path.to_owned(), text.to_owned())], &[]);
    let wanted = (0..suite.tests.len()).filter(|&test| is_wanted(&suite.tests[test].name));
    let wanted: Vec<usize> = wanted.flat_map(|test| suite.with_parents(test)).collect();
    let (mut kept, mut from) = (String::new(), 0);
    for (at, test) in suite.tests.iter().enumerate() {
        let span = with_comments(&suite.files[test.file].outline.scopes[test.scope]);
        if test.parent.is_none() && !wanted.contains(&at) && span.start >= from {
            let between = &text[from..span.start];
            if from == 0 || !between.trim().is_empty() {
                kept += between;
                kept += "[other tests are left out here]";
            }
            from = span.end;
        }
    }
    kept + &text[from..]
}

/// Whether a parser finds fault with the text. That of an unknown language has none.
pub(crate) fn has_syntax_error(path: &str, text: &str) -> bool {
    let tree = Language::of(path).and_then(|language| language.parse(path, text));
    tree.is_some_and(|tree| tree.root_node().has_error())
}

fn with_comments(scope: &Scope) -> Span {
    let starts = scope.comments.iter().map(|comment| comment.span.start);
    starts.fold(scope.span.start, usize::min)..scope.span.end
}
