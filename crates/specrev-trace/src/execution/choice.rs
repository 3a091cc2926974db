//! The only tests that a run is for. Runners are asked to leave out the rest, and may run more.

use specrev_core::path;

use crate::suite::{Language, Suite};

/// Empty for a run of all the tests.
#[derive(Debug, Default)]
pub(crate) struct Choice {
    /// Each test's file, and its title if that is known before it runs.
    tests: Vec<(String, Option<String>)>,
}

impl Choice {
    pub(crate) fn of(suite: &Suite, tests: impl Iterator<Item = usize>) -> Self {
        let chosen = |test| (suite.path(test).to_owned(), suite.title(test).map(str::to_owned));
        Self { tests: tests.map(chosen).collect() }
    }

    /// Whether a suite that runs in this folder may have one of them.
    pub(super) fn reaches(&self, folder: &str) -> bool {
        self.tests.is_empty() || self.tests.iter().any(|(file, _)| path::is_within(file, folder))
    }

    /// `None` if none is in this language, or one has no fixed title.
    pub(super) fn titles(&self, language: Language) -> Option<Vec<&str>> {
        let titles: Option<Vec<_>> =
            self.in_language(language).map(|(_, it)| it.as_deref()).collect();
        titles.filter(|titles| !titles.is_empty())
    }

    pub(super) fn file_names(&self, language: Language) -> Vec<&str> {
        let mut names: Vec<_> =
            self.in_language(language).map(|(file, _)| path::name(file)).collect();
        names.dedup();
        names
    }

    fn in_language(&self, language: Language) -> impl Iterator<Item = &(String, Option<String>)> {
        self.tests.iter().filter(move |(file, _)| Language::of(file) == Some(language))
    }
}
