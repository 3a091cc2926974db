//! Whether a test that did not run is only meant for another platform or set-up, or was switched off.

use std::env::consts::{ARCH, FAMILY, OS};
use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;

use super::scan::Scope;
use super::{Language, SourceFile, Suite};

const PLATFORMS: &str =
    "windows|win32|linux|darwin|mac ?os|unix|posix|freebsd|android|wasm|target_(os|arch|family)";

static SWITCHED_OFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"mark\.(skip|xfail)\b|@(unittest\.)?skip\(|#\[ignore|@(Disabled|Ignore)\b|\bx(it|test|describe)\("#,
        r#"|\.(skip|todo|fixme)\(\s*["'`]|(?i:skipif\(\s*(true|1)\b|(runif|skipunless)\(\s*(false|0)\b)"#,
        r#"|skip:\s*(true\b|["'`])"#,
    ))
});
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i:skipif|skipunless|runif|importorskip)\(|cfg_attr\(.*ignore|@(En|Dis)abled(On|If|For|In)",
        r"|\bassume(True|False|That)\(|\bskip:\s*[!(a-zA-Z]|test\.skip\(\s*[!(a-zA-Z]",
        r"|\b(if|except)\b.*\s*.*(\.skip|\.skipTest|\.Skip|\.Skipf|\.SkipNow)\(",
    ))
});
static SKIP_CALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.(skip|skipTest|Skip|Skipf|SkipNow|xfail)\("));

impl Suite {
    /// Whether a skip depends on where the test runs. `message` is the runner's reason for it.
    pub(super) fn is_skip_conditional(&self, test: usize, message: &str) -> bool {
        static OF_PLATFORM: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r"(?i)\b({PLATFORMS}|platform)\b")));
        static OF_FILE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)^(pytestmark\b[^\]]*skipif|(\w+ = )?pytest\.importorskip)\(")
        });
        let file = &self.files[self.tests[test].file];
        let (text, scopes) = (file.source.text(), file.chain(self.tests[test].scope));
        let heads = || scopes.iter().map(|scope| file.head(scope));
        let body = scopes.last().map_or("", |own| &text[own.span.clone()]);
        let has_named_marker = |head: &str| {
            let mut names = head.lines().filter_map(|line| line.trim().strip_prefix('@'));
            names.any(|name| text.contains(&format!("\n{name} = pytest.mark.skipif(")))
        };
        if file.language == Language::Gherkin || heads().any(|head| SWITCHED_OFF.is_match(head)) {
            return false;
        }
        scopes.iter().any(|scope| scope.is_conditional)
            || heads().chain([body]).any(|code| CONDITION.is_match(code))
            || heads().any(has_named_marker)
            || OF_FILE.is_match(text)
            || OF_PLATFORM.is_match(message) && !SKIP_CALL.is_match(body)
    }

    /// Whether the compiler leaves the test out on this platform, so that no runner can know of it.
    pub(super) fn is_for_another_platform(&self, test: usize) -> bool {
        static GUARD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(&format!(
                r"(?m)(#!?\[cfg\(|^//go:build ).*\b({PLATFORMS})\b.*|_({PLATFORMS})_test\.go$"
            ))
        });
        let file = &self.files[self.tests[test].file];
        if !matches!(file.language, Language::Rust | Language::Go) {
            return false;
        }
        let text = file.source.text();
        let opening = text
            .lines()
            .take_while(|line| line.is_empty() || line.starts_with("//") || line.starts_with("#!"));
        let heads = file.chain(self.tests[test].scope).into_iter().map(|scope| file.head(scope));
        let places = heads.chain(opening).chain([file.source.path()]);
        places.flat_map(|place| GUARD.find_iter(place)).any(|guard| {
            let guard = guard.as_str().trim_start_matches("#!").replace("darwin", "macos");
            let names_this_one = [OS, FAMILY, ARCH].iter().any(|name| guard.contains(name));
            names_this_one == (guard.contains("not(") || guard.contains('!'))
        })
    }
}

impl SourceFile {
    /// A scope's attributes, and the line that names it.
    fn head(&self, scope: &Scope) -> &str {
        let end = self.source.line_span(self.source.line_of(scope.name_span.end)).end;
        self.source.text().get(scope.span.start..end.min(scope.span.end)).unwrap_or_default()
    }
}
