//! One edit that a model proposes, and where it may be made.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::{Span, hash, path};
use specrev_project::{codebase, files, pattern};

use crate::execution::Plan;
use crate::suite::evidence::{TestEvidence, TestResult};
use crate::suite::{Language, is_test_path, test_spans};

const MAX_LINES: usize = 20;
const MAX_BYTES: usize = 2_000;

/// Journals and the kept mutants store it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    pub file: String,
    pub old: String,
    pub new: String,
    /// Of the file as it was when the mutant was accepted, without any tests in it.
    pub file_hash: String,
}

/// The files that are the code under test: no test, and nothing that decides how tests run.
pub struct MutableFiles<'a> {
    root: &'a Path,
    paths: HashSet<&'a str>,
    /// Files of tests, and scripts that run them, whose names do not say so.
    for_tests: HashSet<String>,
}

impl<'a> MutableFiles<'a> {
    pub fn new(root: &'a Path, paths: &'a [String], plan: &Plan, tests: &[TestEvidence]) -> Self {
        let ran = tests.iter().filter(|test| test.result != TestResult::NeverRan);
        let mut for_tests: HashSet<String> = ran.map(|test| test.test_file.clone()).collect();
        // Rust and Vitest can keep tests in the file of the code that they test.
        for_tests.retain(|file| {
            let is_inline =
                || files::read(root, file).is_ok_and(|it| it.text().contains("import.meta.vitest"));
            Language::of(file) != Some(Language::Rust) && (is_test_path(file) || !is_inline())
        });
        for_tests.extend(plan.script_files(root, paths));
        Self { root, paths: paths.iter().map(String::as_str).collect(), for_tests }
    }

    /// Whether a file belongs to the tests as a whole.
    pub fn is_for_tests(&self, file: &str) -> bool {
        static SUPPORT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)(^|/)_*(fixtures|mocks|testing|test[-_]?(utils?|helpers?|support|setup)|setup[-_.]?tests?)_*[/.]|\.snap$",
            )
        });
        is_test_path(file) || SUPPORT.is_match(file) || self.for_tests.contains(file)
    }

    /// The mutant, if this edit may be made. Otherwise the reason, in words for whoever proposed it.
    pub fn admit(&self, file: &str, old: &str, new: &str) -> Result<Mutant, String> {
        static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"^(package\.json|Cargo\.toml|build\.rs|go\.mod|pom\.xml|pyproject\.toml|setup\.(py|cfg)|[Mm]akefile",
                r"|justfile|noxfile\.py|(pytest|tox)\.ini|tsconfig.*|.*\.gradle(\.kts)?",
                r"|(babel|jest|playwright|vite|vitest)\.(.*\.)?(config|setup|workspace)\..*)$",
            ))
        });
        let file = file.trim().trim_start_matches("./");
        let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n"));
        if !self.paths.contains(file) || self.root.join(file).is_symlink() {
            return Err(format!("there is no file `{file}`"));
        } else if self.is_for_tests(file)
            || !codebase::is_code(file)
            || SETTINGS.is_match(path::name(file))
        {
            return Err(format!("`{file}` is not code under test"));
        } else if old.trim().is_empty() || old.trim() == new.trim() {
            return Err(format!("the edit of `{file}` changes nothing, or has no `old`"));
        } else if [&old, &new]
            .iter()
            .any(|it| it.len() > MAX_BYTES || it.lines().count() > MAX_LINES)
        {
            return Err(format!(
                "the edit of `{file}` is over {MAX_LINES} lines or {MAX_BYTES} bytes"
            ));
        } else if let Some(word) = new_reach(&old, &new) {
            return Err(format!(
                "the edit of `{file}` brings in `{word}`, and a mutant may only change logic"
            ));
        }
        let text = text_of(self.root, file)?;
        let mutant =
            Mutant { file: file.to_owned(), old, new, file_hash: hash_of_code(file, &text) };
        mutant.span_in(&text)?;
        Ok(mutant)
    }
}

impl Mutant {
    /// Whether the code in its file is as it was.
    pub fn still_applies(&self, root: &Path) -> bool {
        text_of(root, &self.file).is_ok_and(|text| {
            hash_of_code(&self.file, &text) == self.file_hash && self.span_in(&text).is_ok()
        })
    }

    /// Where `old` stands outside the file's tests. It must be in one place only.
    pub(super) fn span_in(&self, text: &str) -> Result<Span, String> {
        let (Self { file, old, .. }, tests) = (self, test_spans(&self.file, text));
        let places = text.match_indices(old).map(|(at, _)| at..at + old.len());
        let mut places = places
            .filter(|it| tests.iter().all(|test| test.end <= it.start || it.end <= test.start));
        match (places.next(), places.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), _) => {
                Err(format!("`old` is in `{file}` more than once; take in more of its lines"))
            }
            _ => Err(format!(
                "`old` is not in the code of `{file}`; copy it exactly, with its indentation"
            )),
        }
    }
}

fn hash_of_code(file: &str, text: &str) -> String {
    let (mut code, mut from) = (Vec::new(), 0);
    for test in test_spans(file, text) {
        code.extend(text.get(from..test.start).map(str::trim).filter(|it| !it.is_empty()));
        from = from.max(test.end);
    }
    code.push(text[from..].trim());
    hash::of_fields(&code)
}

/// With line feeds alone, as a model is shown it.
pub(super) fn text_of(root: &Path, file: &str) -> Result<String, String> {
    let source = files::read(root, file).map_err(|_| format!("`{file}` cannot be read as text"))?;
    Ok(source.text().replace("\r\n", "\n"))
}

/// A word that the edit adds, with which code can load other code or reach outside the process.
/// The edit is going to be run, and a change of logic needs none of them.
fn new_reach<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    static REACH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"\b(import|require|extern|unsafe|include(_str|_bytes)?!|__\w+__|getattr|globals|globalThis|eval|Function",
            r"|exec\w*|spawn\w*|system|popen|subprocess|Command|ProcessBuilder|Runtime|process|os|sys|fs|shutil",
            r"|open|socket|fetch|urllib|requests|https?|net|curl|wget|rm|rmtree|unlink|Remove(All)?)\b",
        ))
    });
    let had: HashSet<&str> = REACH.find_iter(old).map(|word| word.as_str()).collect();
    REACH.find_iter(new).map(|word| word.as_str()).find(|word| !had.contains(word))
}
