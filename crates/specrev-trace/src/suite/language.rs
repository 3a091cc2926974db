//! The languages whose tests can be read, and which files hold tests.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;
use tree_sitter::{Node, Parser, Tree};

use super::scan::Scan;
use super::{go, java, javascript, python, rust};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Rust,
    Python,
    /// With TypeScript.
    JavaScript,
    Go,
    Java,
    Gherkin,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "rs" => Self::Rust,
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::JavaScript,
            "go" => Self::Go,
            "java" => Self::Java,
            "feature" => Self::Gherkin,
            _ => return None,
        })
    }

    /// A quick look that spares parsing most of a project.
    pub(super) fn may_hold_tests(self, text: &str) -> bool {
        static RUST: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"#\[([\w:]*test|quickcheck|path\b|cfg\(test)"));
        match self {
            Self::Rust => RUST.is_match(text),
            Self::Python => text.contains("def test"),
            Self::JavaScript => text.contains("node:test") || text.contains("vitest"),
            Self::Go => text.contains("\"testing\""),
            Self::Java => text.contains("@Test") || text.contains("org.junit"),
            Self::Gherkin => true,
        }
    }

    /// TypeScript's grammars read plain JavaScript too.
    pub(super) fn parse(self, path: &str, text: &str) -> Option<Tree> {
        let grammar = match self {
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript if path.ends_with("ts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::JavaScript => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::Gherkin => return None,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        parser.parse(text, None)
    }

    pub(super) fn visit<'a>(self, node: Node<'a>, kind: &str, scan: &mut Scan<'a>) -> bool {
        match self {
            Self::Rust => rust::visit(node, kind, scan),
            Self::Python => python::visit(node, kind, scan),
            Self::JavaScript => javascript::visit(node, kind, scan),
            Self::Go => go::visit(node, kind, scan),
            Self::Java => java::visit(node, kind, scan),
            Self::Gherkin => false,
        }
    }
}

/// Whether a file, in any language, belongs to the tests alone by its name or folder.
pub fn is_test_path(path: &str) -> bool {
    static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(^|/)(tests?|__tests__|__mocks__|__snapshots__|testdata|e2e|cypress)/",
            r"|(^|/)spec/.*\.(rb|[cm]?[jt]sx?)$",
            r"|(^|/)(test_[^/]*|tests?|conftest)\.(py|rs|[cm]?[jt]s)$",
            r"|[._-](tests?|spec|cy)\.(py|rs|go|rb|exs|dart|cc|cpp|[cm]?[jt]sx?)$",
            r"|[a-z](Tests?|IT)\.(java|kt|cs|swift|php)$|\.(bats|feature)$",
            r"|^features/(steps|support)/|(^|/)(step[_-]definitions/|features/(steps/.*|environment)\.py$)",
        ))
    });
    TEST_PATH.is_match(path)
}
