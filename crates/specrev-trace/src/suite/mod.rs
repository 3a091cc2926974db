//! The tests in a project's source: their names, their comments and whether they assert anything.

mod cargo;
mod constants;
pub(crate) mod evidence;
mod flow;
mod gherkin;
mod go;
mod java;
mod javascript;
mod language;
mod matching;
mod python;
mod rust;
mod scan;
mod skips;
mod tautology;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;

use rayon::prelude::*;
use specrev_core::{Location, Source, encoding};

pub use self::language::{Language, is_test_path};
pub(crate) use self::scan::Comment;
use self::scan::{ANY, Outline, Scope, ScopeKind};
pub(crate) use self::text::has_syntax_error;
pub use self::text::{excerpt, test_spans};

/// Larger source files are generated.
const MAX_FILE_BYTES: u64 = 10 << 20;

#[derive(Debug)]
pub struct Suite {
    pub files: Vec<SourceFile>,
    /// By file, in the order in which they start.
    pub tests: Vec<Test>,
    /// `Cargo.toml` and `go.mod` files, which say what runners call a file's package.
    manifests: HashMap<String, String>,
    rust_files: Vec<String>,
}

#[derive(Debug)]
pub struct SourceFile {
    pub source: Source,
    language: Language,
    outline: Outline,
}

#[derive(Debug)]
pub struct Test {
    pub file: usize,
    scope: usize,
    /// Its groups and its own name, joined by `::`.
    pub name: String,
    pub asserts: bool,
    /// The test that it is a subtest of.
    pub parent: Option<usize>,
}

impl Suite {
    /// `assertions` names further functions and macros that assert.
    pub fn read(root: &Path, paths: &[String], assertions: &[String]) -> Self {
        let read = |path: &String| {
            let is_manifest = matches!(specrev_core::path::name(path), "Cargo.toml" | "go.mod");
            if !is_manifest && Language::of(path).is_none() {
                return None;
            }
            let file = root.join(path);
            let metadata = fs::symlink_metadata(&file).ok()?;
            if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
                return None;
            }
            let bytes = fs::read(file).ok()?;
            Some((path.clone(), encoding::lossy(&bytes)))
        };
        Self::new(paths.par_iter().filter_map(read).collect(), assertions)
    }

    pub(super) fn new(texts: Vec<(String, String)>, assertions: &[String]) -> Self {
        let (code, manifests): (Vec<_>, Vec<_>) =
            texts.into_iter().partition(|(path, _)| Language::of(path).is_some());
        let rust_files = code.iter().map(|(path, _)| path).filter(|path| path.ends_with(".rs"));
        let rust_files = rust_files.cloned().collect();
        let files: Vec<SourceFile> = code.into_par_iter().filter_map(SourceFile::parse).collect();
        let helpers = Helpers::of(&files, assertions);
        let mut tests = Vec::new();
        for (index, file) in files.iter().enumerate() {
            file.add_tests(index, &helpers, &mut tests);
        }
        Self { files, tests, manifests: manifests.into_iter().collect(), rust_files }
    }

    /// `FILE::GROUP::NAME` for each test in these files.
    pub fn test_ids(texts: Vec<(String, String)>) -> BTreeSet<String> {
        let suite = Self::new(texts, &[]);
        let tests = suite.tests.iter().enumerate();
        tests.map(|(at, test)| format!("{}::{}", suite.path(at), test.name)).collect()
    }

    pub fn path(&self, test: usize) -> &str {
        self.files[self.tests[test].file].source.path()
    }

    pub fn location(&self, test: usize) -> Location {
        let file = &self.files[self.tests[test].file];
        file.source.location(file.outline.scopes[self.tests[test].scope].name_span.clone())
    }

    /// The name by which a runner can be asked for a test, or for the one that it is part of.
    /// `None` if that is known only when it runs.
    pub(crate) fn title(&self, test: usize) -> Option<&str> {
        let Test { file, scope, .. } = self.tests[self.with_parents(test).last()?];
        let title = &self.files[file].outline.scopes[scope].title;
        (!title.contains(ANY)).then_some(title)
    }

    /// Why what looks like the test's assertion is none.
    fn flaw(&self, test: usize) -> Option<&'static str> {
        self.files[self.tests[test].file].outline.scopes[self.tests[test].scope].flaw
    }

    fn expects_failure(&self, test: usize) -> bool {
        let Test { file, scope, .. } = self.tests[test];
        self.files[file].outwards(scope).any(|scope| scope.expects_failure)
    }

    /// The names that can make claims for a test: its own, then those of the groups around it.
    pub fn names(&self, test: usize) -> impl Iterator<Item = &str> {
        let names =
            self.claiming_scopes(test).flat_map(|s| std::iter::once(&s.name).chain(&s.aliases));
        names.map(String::as_str)
    }

    /// The comments that can make claims for a test: its own, its groups', then its file's.
    pub fn comments(&self, test: usize) -> impl Iterator<Item = &Comment> {
        let Test { file, parent, .. } = &self.tests[test];
        let header = if parent.is_none() { &self.files[*file].outline.header[..] } else { &[] };
        self.claiming_scopes(test).flat_map(|scope| &scope.comments).chain(header)
    }

    /// A test and its groups. A subtest stops at its parent, whose results include its own.
    fn claiming_scopes(&self, test: usize) -> impl Iterator<Item = &Scope> {
        let Test { file, scope, .. } = self.tests[test];
        let mut around = self.files[file].outwards(scope).filter(|s| s.kind != ScopeKind::Helper);
        around.next().into_iter().chain(around.take_while(|scope| scope.kind == ScopeKind::Group))
    }
}

impl SourceFile {
    fn parse((path, text): (String, String)) -> Option<Self> {
        let language = Language::of(&path)?;
        (is_test_path(&path) || language.may_hold_tests(&text)).then(|| {
            // The grammars do not take a carriage return alone for the end of a line.
            let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
            let source = Source::new(path, text);
            Self { outline: scan::scan(&source, language), source, language }
        })
    }

    /// Comments that are on no test.
    pub(crate) fn stray_comments(&self) -> &[Comment] {
        &self.outline.stray
    }

    pub(crate) fn has_tests(&self) -> bool {
        self.outline.scopes.iter().any(|scope| scope.kind == ScopeKind::Test)
    }

    fn outwards(&self, scope: usize) -> impl Iterator<Item = &Scope> {
        let scopes = &self.outline.scopes;
        std::iter::successors(Some(&scopes[scope]), |scope| Some(&scopes[scope.parent?]))
    }

    /// The groups around a test and the test itself, outermost first.
    fn chain(&self, scope: usize) -> Vec<&Scope> {
        let mut chain: Vec<_> =
            self.outwards(scope).filter(|s| s.kind != ScopeKind::Helper).collect();
        chain.reverse();
        chain
    }

    /// An `assert!` in the code under test is not the test's own, so beside such code only the
    /// functions in a test module are helpers.
    fn helpers(&self) -> impl Iterator<Item = &Scope> {
        let is_mixed = self.language == Language::Rust && !is_test_path(self.source.path());
        let in_tests = |index| {
            self.outwards(index).any(|s| s.kind != ScopeKind::Helper && s.name.contains("test"))
        };
        let scopes = self.outline.scopes.iter().enumerate();
        // A test may call another, but one named after the code under test is not that code.
        let is_callable = |scope: &Scope| match scope.kind {
            ScopeKind::Test => scope.name.starts_with("test_") || scope.name.starts_with("Test"),
            kind => kind == ScopeKind::Helper,
        };
        scopes
            .filter(move |&(index, s)| is_callable(s) && (!is_mixed || in_tests(index)))
            .map(|(_, scope)| scope)
    }

    fn add_tests(&self, file: usize, helpers: &Helpers, tests: &mut Vec<Test>) {
        let mut test_at = HashMap::new();
        let scopes = &self.outline.scopes;
        for (index, scope) in scopes.iter().enumerate().filter(|(_, s)| s.kind == ScopeKind::Test) {
            let mut outer = std::iter::successors(scope.parent, |&at| scopes[at].parent);
            let parent = outer.find_map(|at| test_at.get(&at).copied());
            let names: Vec<_> = self.chain(index).iter().map(|s| s.name.as_str()).collect();
            let asserts = helpers.scope_asserts(file, scope);
            test_at.insert(index, tests.len());
            tests.push(Test { file, scope: index, name: names.join("::"), asserts, parent });
        }
    }
}

/// Which of the functions that tests call assert something, directly or through others.
struct Helpers<'a> {
    files: &'a [SourceFile],
    configured: &'a [String],
    /// The files that define each name.
    defined: HashMap<(Language, &'a str), Vec<usize>>,
    asserting: HashSet<(usize, &'a str)>,
}

impl<'a> Helpers<'a> {
    fn of(files: &'a [SourceFile], configured: &'a [String]) -> Self {
        let mut helpers =
            Self { files, configured, defined: HashMap::new(), asserting: HashSet::new() };
        let mut pending = Vec::new();
        for (index, file) in files.iter().enumerate() {
            for scope in file.helpers() {
                helpers.defined.entry((file.language, &scope.name)).or_default().push(index);
                pending.push((index, scope));
            }
        }
        loop {
            let (found, rest): (Vec<_>, Vec<_>) =
                pending.into_iter().partition(|&(file, scope)| helpers.scope_asserts(file, scope));
            if found.is_empty() {
                return helpers;
            }
            helpers.asserting.extend(found.iter().map(|(file, scope)| (*file, &*scope.name)));
            pending = rest;
        }
    }

    fn scope_asserts(&self, file: usize, scope: &Scope) -> bool {
        scope.asserts || scope.calls.iter().any(|name| self.asserts(file, name))
    }

    /// The caller's own file decides, else every test file that defines the name, else the name.
    fn asserts(&self, file: usize, name: &str) -> bool {
        let asserts_in = |file: &usize| self.asserting.contains(&(*file, name));
        if self.configured.iter().any(|configured| configured == name) {
            return true;
        }
        match self.defined.get(&(self.files[file].language, name)) {
            Some(files) if files.binary_search(&file).is_ok() => asserts_in(&file),
            Some(files) => files.iter().all(asserts_in),
            None => {
                let name = name.trim_start_matches("prop_").trim_start_matches("debug_");
                name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("assert"))
            }
        }
    }
}

/// The folder that holds `path`, with its final slash; empty at the root.
fn folder_of(path: &str) -> &str {
    &path[..path.trim_end_matches('/').rfind('/').map_or(0, |at| at + 1)]
}

/// The folder and text of the nearest manifest called `name` above `path`.
fn nearest<'a>(
    manifests: &'a HashMap<String, String>,
    path: &'a str,
    name: &str,
) -> Option<(&'a str, &'a str)> {
    std::iter::successors(Some(folder_of(path)), |f| (!f.is_empty()).then(|| folder_of(f)))
        .find_map(|folder| Some((folder, manifests.get(&format!("{folder}{name}"))?.as_str())))
}
