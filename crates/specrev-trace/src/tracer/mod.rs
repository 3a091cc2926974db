//! A spec's criteria, ready to be traced as often as need be, alone or with other specs.

mod changed;
pub mod evidence;
pub(crate) mod gaps;
pub(crate) mod matrix;
pub(crate) mod prove;
mod reading;
pub(crate) mod run;
pub(crate) mod selection;
pub(crate) mod traced;

use std::collections::BTreeSet;
use std::path::Path;

use specrev_core::{Finding, ItemKind, Spec, assign_ids, hash};
use specrev_project::config::{Config, ConfigChoice, TraceTable};
use specrev_project::load::Target;
use specrev_project::{Failure, Report, SpecSummary, Status, files};

use crate::criteria::{self, Criterion};
use crate::execution::Plan;
use crate::execution::settings::{Flags, settings};

pub struct Tracer {
    pub target: Target,
    pub config: Config,
    pub settings: TraceTable,
    pub spec: Spec,
    pub criteria: Vec<Criterion>,
    /// The findings that say that a part of the spec was not read. While there is one, nothing passes.
    pub unread: Vec<Finding>,
    unused_exemptions: Vec<Finding>,
}

impl Tracer {
    /// The whole spec is traced, even if one file of it was named.
    pub fn load(target: Target, config: &ConfigChoice, flags: &Flags) -> Result<Self, Failure> {
        let config = Config::load(&target.root, config)?;
        let spec = target.load(&config)?;
        Ok(Self::of(target, config, flags, spec))
    }

    pub fn of(target: Target, config: Config, flags: &Flags, spec: Spec) -> Self {
        let settings = settings(&config.trace, flags, &target);
        Self::with_settings(target, config, settings, spec)
    }

    fn with_settings(target: Target, config: Config, settings: TraceTable, spec: Spec) -> Self {
        let mut criteria = criteria::of(&spec, &settings.families);
        let unused_exemptions = criteria::exempt(&spec, &mut criteria);
        let unread = specrev_core::unread(&spec);
        Self { target, config, settings, spec, criteria, unread, unused_exemptions }
    }

    pub fn root(&self) -> &Path {
        &self.target.root
    }

    fn spec_hash(&self) -> String {
        self.hash_of_spec(|text| text.replace("\r\n", "\n"))
    }

    /// A record that has no `settings_hash` holds the hash of the spec with its line endings.
    fn has_spec_hash(&self, hash: &str) -> bool {
        self.spec_hash() == hash || self.hash_of_spec(str::to_owned) == hash
    }

    fn hash_of_spec(&self, text: fn(&str) -> String) -> String {
        let files = self.spec.documents().iter();
        let fields: Vec<String> =
            files.flat_map(|file| [file.path().to_owned(), text(file.source().text())]).collect();
        hash::of_fields(&fields.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// A hash of the settings that decide what is a criterion, and which tests count.
    fn settings_hash(&self) -> String {
        let TraceTable { families, assertions, trust_unread_tests, .. } = &self.settings;
        let settings =
            serde_json::json!([families, assertions, trust_unread_tests, self.config.ids.families]);
        hash::of_bytes(settings.to_string())[..16].to_owned()
    }

    /// What to tell the user about a spec that has no criteria.
    pub fn no_criteria(&self) -> String {
        if let Some(problem) = self.unread_problems().next() {
            return problem;
        }
        let message =
            "the spec has no acceptance criteria; list them under a heading `Acceptance criteria`";
        let mut items = self.spec.items().iter().filter(|item| item.kind == ItemKind::Requirement);
        match items.find_map(|item| item.id.as_deref()?.rsplit_once('-')) {
            Some((family, _)) if !family.contains(char::is_lowercase) => {
                format!("{message}, or trace its requirements with `--family {family}`")
            }
            _ => message.to_owned(),
        }
    }

    pub fn unread_problems(&self) -> impl Iterator<Item = String> {
        self.unread.iter().map(|Finding { location, message, help, .. }| {
            let (file, line) = (self.target.shown(&location.file), location.line);
            format!("a part of the spec was not read, at {file}:{line}: {message}; {help}")
        })
    }

    pub fn plan(&self) -> Result<Plan, Failure> {
        Plan::of(self.root(), &self.settings)
    }

    pub fn summary(&self) -> SpecSummary {
        self.target.summary(&self.spec)
    }

    /// A report on this spec, with the files that its findings point into.
    pub fn report<D>(
        &self,
        command: &str,
        status: Status,
        detail: D,
        findings: Vec<Finding>,
    ) -> Report<D> {
        report(self.root(), vec![self.summary()], Report::new(command, status, detail), findings)
    }
}

/// The criteria of all these specs in turn, which is the order of a matrix's rows.
pub fn criteria_of(tracers: &[Tracer]) -> impl Iterator<Item = (&Tracer, &Criterion)> {
    tracers
        .iter()
        .flat_map(|tracer| tracer.criteria.iter().map(move |criterion| (tracer, criterion)))
}

/// Completes a report on the project at `root` with its findings, and the files that they point into.
pub fn report<D>(
    root: &Path,
    specs: Vec<SpecSummary>,
    mut report: Report<D>,
    findings: Vec<Finding>,
) -> Report<D> {
    report.findings = findings;
    assign_ids(&mut report.findings);
    report.root = root.to_owned();
    report.specs = specs;
    // A finding about a withheld file quotes nothing, and that file is not to be shown.
    let places =
        report.findings.iter().flat_map(|it| std::iter::once(&it.location).chain(&it.related));
    let files: BTreeSet<_> =
        places.filter(|place| !place.quote.is_empty()).map(|place| &place.file).collect();
    report.sources = files.into_iter().filter_map(|file| files::read(root, file).ok()).collect();
    report
}
