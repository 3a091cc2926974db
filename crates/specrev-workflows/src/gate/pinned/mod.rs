//! What a run holds fixed, so that no fix can pass by changing the spec or how it is tested.

pub(super) mod runner_settings;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::{Source, hash, path};
use specrev_project::Failure;
use specrev_project::config::{self, Config, ConfigChoice};
use specrev_project::load::{self, Disk};
use specrev_project::outbound::{FileReader, Withheld};
use specrev_trace::criteria::Criterion;
use specrev_trace::suite::is_test_path;
use specrev_trace::{Plan, Tracer, runner, tree};

use super::Gate;
use super::change::base::BaseCommit;
use crate::exports::wannabuild;

/// Files that decide which tests a runner runs, by the start of their names.
const RUNNER_SETTINGS: [&str; 6] =
    ["pytest.ini", "tox.ini", "nextest.toml", "jest.config.", "vitest.config.", ".mocharc."];

/// The spec, the test command and the settings, as the run found them. Journals store it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PinnedInputs {
    /// The spec's files, each with its text.
    spec: Vec<(String, String)>,
    pub principles: Vec<(String, String)>,
    criteria: Vec<Criterion>,
    settings: config::TraceTable,
    pub plan: Plan,
    /// A hash for each thing that must not change, under the words that name it.
    hashes: BTreeMap<String, String>,
    /// The same for a runner's settings in files that a fix may otherwise change.
    #[serde(default)]
    runner_settings: Option<BTreeMap<String, String>>,
    /// The same for the scripts that the commands lead to, in any folder.
    #[serde(default)]
    scripts: Option<BTreeMap<String, String>>,
    /// The principles that are left out.
    #[serde(default)]
    pub withheld: Vec<Withheld>,
}

impl PinnedInputs {
    pub(super) fn read(gate: &Gate) -> Result<Self, Failure> {
        let Gate { target, options, .. } = gate;
        let tracer = Tracer::load(target.clone(), &options.config, &options.flags)?;
        let plan = tracer.plan()?;
        let owned = |source: &Source| (source.path().to_owned(), source.text().to_owned());
        // The gate honours no exemption.
        let without_exemption = |criterion| Criterion { exemption: None, ..criterion };
        let mut reader = FileReader::new(&target.root);
        Ok(Self {
            spec: tracer.spec.documents().iter().map(|document| owned(document.source())).collect(),
            principles: target.read_principles(&mut reader)?.iter().map(owned).collect(),
            criteria: tracer.criteria.into_iter().map(without_exemption).collect(),
            settings: tracer.settings,
            hashes: hashes(gate, &plan)?,
            runner_settings: Some(runner_settings::hashes(&target.root)?),
            scripts: Some(script_hashes(&target.root, &plan)?),
            withheld: reader.withheld,
            plan,
        })
    }

    /// A tracer for the spec as it was pinned, whatever is on disk now.
    pub(super) fn tracer(&self, gate: &Gate) -> Result<Tracer, Failure> {
        let Gate { target, options, .. } = gate;
        // If the configuration has changed since, `changes` stops the run before any test runs.
        let config = Config::load(&target.root, &options.config).unwrap_or_default();
        let sources = self.spec.iter().map(|(path, text)| Source::new(path, text)).collect();
        let spec = target.parse(sources, &config.settings())?;
        let mut tracer = Tracer::of(target.clone(), config, &options.flags, spec);
        tracer.criteria.clone_from(&self.criteria);
        tracer.settings = self.settings.clone();
        Ok(tracer)
    }

    /// What is no longer as it was pinned.
    pub(super) fn changes(&self, gate: &Gate, base: &BaseCommit) -> Result<Vec<String>, Failure> {
        let mut changes = differences(&self.hashes, &hashes(gate, &self.plan)?);
        if let Some(pinned) = &self.runner_settings {
            changes.extend(differences(pinned, &runner_settings::hashes(&gate.target.root)?));
        }
        if let Some(pinned) = &self.scripts {
            let more = differences(pinned, &script_hashes(&gate.target.root, &self.plan)?);
            let more: Vec<_> = more.into_iter().filter(|name| !changes.contains(name)).collect();
            changes.extend(more);
        }
        if base.is_lost(&gate.target.root)? {
            changes.push("the history below the base".to_owned());
        }
        Ok(changes)
    }
}

fn script_hashes(root: &Path, plan: &Plan) -> Result<BTreeMap<String, String>, Failure> {
    let scripts = plan.scripts(root, &tree::paths(root, &plan.all_reports())?);
    Ok(scripts.into_iter().map(|(name, text)| (name, hash::of_bytes(text))).collect())
}

fn differences(then: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Vec<String> {
    let names: BTreeSet<&String> = then.keys().chain(now.keys()).collect();
    names.into_iter().filter(|name| then.get(*name) != now.get(*name)).cloned().collect()
}

fn hashes(
    Gate { target, options, .. }: &Gate,
    plan: &Plan,
) -> Result<BTreeMap<String, String>, Failure> {
    let root = &target.root;
    let mut files = target.files.clone();
    if let Some(first) = target.files.first() {
        files.extend(load::target_of(&Disk::new(root), first, Some(target.dialect)).files);
    }
    files.extend(target.principles.iter().cloned());
    files.extend([config::FILE, wannabuild::CONFIG_FILE].map(str::to_owned));
    if let ConfigChoice::File(file) = &options.config {
        files.push(file.display().to_string());
    }

    let package_script = runner::package_script(root, "").unwrap_or_default();
    let commands = format!("{} {package_script}", plan.command);
    let words: Vec<_> = commands
        .split([' ', ';', '&', '|', '"', '\'', '(', ')'])
        .map(|w| w.trim_start_matches("./"))
        .collect();
    let runs_make = words.contains(&"make") || words.contains(&"just");
    let drives_tests = |file: &String| {
        let is_script = !is_test_path(file) || matches!(path::extension(file), Some("sh") | None);
        let is_named = is_script && words.contains(&file.as_str());
        let is_recipe = runs_make && matches!(file.as_str(), "Makefile" | "justfile");
        is_named
            || is_recipe
            || RUNNER_SETTINGS.iter().any(|start| path::name(file).starts_with(start))
    };
    files.extend(tree::paths(root, &plan.all_reports())?.into_iter().filter(drives_tests));

    let hashed = |file: &String| {
        Some((format!("`{file}`"), hash::of_bytes(fs::read(root.join(file)).ok()?)))
    };
    let mut hashes: BTreeMap<_, _> = files.iter().filter_map(hashed).collect();
    hashes.insert("the `test` script in `package.json`".to_owned(), hash::of_bytes(package_script));
    Ok(hashes)
}
