//! What kind of project this is, and the `specrev.toml` that suits it.

use std::cmp::Reverse;
use std::path::Path;

use serde::Serialize;
use serde_json::json;
use specrev_core::{Dialect, path};
use specrev_project::Failure;
use specrev_project::config::{self, Config, ConfigChoice};
use specrev_project::load::{self, Disk, Filter};
use specrev_run::prompt;
use specrev_trace::{runner, tree};

use super::plan::Plan;

#[derive(Debug, Clone, Serialize)]
pub struct Detected {
    pub dialect: Dialect,
    pub specs: usize,
    /// The deepest folder that holds them all.
    pub folder: String,
}

/// The dialects in use, the commonest first. Any Markdown is `plain`, so that comes last.
pub(super) fn detect(root: &Path) -> Vec<Detected> {
    let config = Config::load(root, &ConfigChoice::Project).unwrap_or_default();
    let filter = Filter::new(&config).unwrap_or_default();
    let targets = load::search(&Disk::new(root), "", None, &filter).targets;
    let detected = |dialect: Dialect| {
        let own = targets.iter().filter(|target| target.dialect == dialect);
        let paths: Vec<&str> = own.map(|target| target.path.as_str()).collect();
        let holds_all =
            |folder: &&str| paths.iter().all(|spec| path::below(spec, folder).is_some());
        let folder =
            path::ancestors(paths.first()?).find(holds_all).filter(|name| !name.is_empty());
        Some(Detected { dialect, specs: paths.len(), folder: folder.unwrap_or(".").to_owned() })
    };
    let mut found: Vec<_> = Dialect::all().filter_map(detected).collect();
    found.sort_by_key(|one| (one.dialect == Dialect::PLAIN, Reverse(one.specs)));
    found
}

/// A config that is there already is never touched.
pub(super) fn add_config(plan: &mut Plan<'_>, dialects: &[Detected]) -> Result<(), Failure> {
    let root = plan.root();
    plan.edit(config::FILE, |text| {
        if let Some(text) = text {
            return Ok(Some(text.to_owned()));
        }
        let suites = runner::suites(root, &tree::paths(root, &[])?);
        // The one suite at the root is found without any setting.
        let (test_command, suites) = match &suites[..] {
            [] => ("make test", String::new()),
            [only] if only.folder.is_empty() => (only.command.as_str(), String::new()),
            _ => ("", runner::as_toml(&suites)),
        };
        // A feature file has no sections to require.
        let mut with_sections =
            dialects.iter().map(|it| it.dialect).filter(|it| !it.criteria_are_tests());
        let main = if dialects.is_empty() { Some(Dialect::PLAIN) } else { with_sections.next() };
        let facts = json!({
            "dialects": dialects,
            "main": main,
            "test_command": test_command,
            "suites": suites,
        });
        prompt::render(include_str!("../../templates/specrev.toml.jinja"), &facts).map(Some)
    })
}
