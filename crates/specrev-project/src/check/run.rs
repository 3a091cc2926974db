//! Checks every spec that the command line names or holds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use specrev_core::{Dialect, Finding, Severity};

use super::baseline::Baseline;
use super::coverage::Coverage;
use super::one::{self, Pasts, SpecResult};
use super::plan::{self, Plan, SpecToCheck};
use crate::config::{self, ConfigChoice};
use crate::load::Past;
use crate::paths::{HasPaths, Visit};
use crate::{Failure, Report, Status};

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    /// Text to check as if it were saved at this path, in place of `paths`.
    pub input: Option<(PathBuf, String)>,
    pub dialect: Option<Dialect>,
    pub config: ConfigChoice,
    pub select: Option<Vec<String>>,
    pub extend_select: Vec<String>,
    pub ignore: Vec<String>,
    pub fail_on: Option<Severity>,
    pub exit_zero: bool,
    /// Skip a named file that a search would skip, as a commit hook needs.
    pub force_exclude: bool,
    pub fix: FixMode,
    pub changed: Option<String>,
    pub base: Option<String>,
    pub baseline: BaselineMode,
    pub baseline_file: Option<PathBuf>,
    /// Also work out which tasks cite which requirements.
    pub coverage: bool,
    /// Also count the findings of each rule.
    pub statistics: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FixMode {
    #[default]
    Offer,
    Apply,
    Diff,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum BaselineMode {
    #[default]
    Read,
    Write,
    Ignore,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    /// The IDs of the findings that `--fix` would settle.
    pub fixable: Vec<String>,
    /// How many fixes were made, or under `--diff` would be.
    pub fixed: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// How many findings a comment suppressed.
    pub suppressed: usize,
    /// How many findings the baseline accepts.
    pub baselined: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_written: Option<String>,
    pub skipped: Vec<Skipped>,
    /// The files that could not be read or saved. `error` sums them up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<Coverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Vec<RuleCount>>,
    /// Whether the report shows only the first few findings of each cause.
    #[serde(skip)]
    pub folds_repeats: bool,
    /// [`Options::input`] after its fixes.
    #[serde(skip)]
    pub fixed_input: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub file: String,
    pub reason: &'static str,
}

impl Skipped {
    pub(super) const WORDING: &str = "wording rules only: they do not know its language";

    /// Whether no rule at all read the file.
    pub fn is_whole(&self) -> bool {
        self.reason != Self::WORDING
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct RuleCount {
    pub rule: String,
    pub severity: Severity,
    pub count: usize,
}

/// Fails only where nothing could be checked. An unreadable file is named in the report.
pub fn run(options: &Options) -> Result<Report<Detail>, Failure> {
    config::known_rules(
        options.select.iter().flatten().chain(&options.extend_select).chain(&options.ignore),
    )?;
    let (plans, errors) = plan::make(options)?;
    let mut report = Report::new("check", Status::Clean, Detail { errors, ..Detail::default() });
    let mut has_failed = false;
    for plan in plans {
        let part = check_project(&plan, options)?;
        let fail_on = options.fail_on.or(plan.config.check.fail_on).unwrap_or(Severity::High);
        has_failed |= part.findings.iter().any(|finding| finding.severity >= fail_on);
        report = merged(report, part);
    }
    if !report.findings.is_empty() {
        report.status = Status::Findings;
    }
    if options.fix == FixMode::Diff {
        has_failed = report.detail.fixed > 0;
        report.detail.diff.get_or_insert_default();
    }
    if options.statistics {
        report.detail.statistics = Some(count_by_rule(&report.findings));
    }
    report.exit_code = u8::from(has_failed && !options.exit_zero);
    if let Some(failure) = failure(&report, options) {
        report.fail(failure);
    }
    Ok(report)
}

fn check_project(plan: &Plan, options: &Options) -> Result<Report<Detail>, Failure> {
    let mut baseline = Baseline::open(plan, options)?;
    let mut outcomes = check_all(plan, options);
    let mut detail =
        Detail { skipped: plan.skipped.clone(), errors: plan.errors.clone(), ..Detail::default() };
    if options.baseline == BaselineMode::Write {
        baseline.replace(&outcomes, &plan.settings);
        detail.baseline_written = Some(baseline.save(&plan.disk)?);
    }
    detail.baselined = drop_accepted(&baseline, &mut outcomes);

    let mut report = Report::new("check", Status::Clean, detail);
    report.root = plan.disk.root().to_owned();
    // A fault in a file that several specs read, such as a sprint's statuses, is reported once.
    let mut reported = HashSet::new();
    for mut outcome in outcomes {
        outcome.findings.retain(|it| reported.insert((it.id.clone(), it.message.clone())));
        report.specs.extend(outcome.summary);
        report.findings.extend(outcome.findings);
        report.sources.extend(outcome.sources);
        report.detail.absorb(Detail { fixable: outcome.fixable, ..outcome.detail });
    }
    Ok(report)
}

/// Adds one project's results. The first project gives the report its root, and the paths of any
/// other are made absolute.
fn merged(mut report: Report<Detail>, mut part: Report<Detail>) -> Report<Detail> {
    let root = std::mem::take(&mut part.root);
    if report.root.is_absolute() {
        part.visit_paths(&mut |path| *path = root.join(&*path).to_string_lossy().into_owned());
    } else {
        report.root = root;
    }
    report.specs.extend(part.specs);
    report.findings.extend(part.findings);
    report.sources.extend(part.sources);
    report.detail.absorb(part.detail);
    report
}

/// Returns how many findings the baseline accepts.
fn drop_accepted(baseline: &Baseline, outcomes: &mut [SpecResult]) -> usize {
    let sift = |outcome: &mut SpecResult| {
        let accepted = baseline.sift(&mut outcome.findings, &outcome.sources);
        let reported: HashSet<&String> = outcome.findings.iter().map(|left| &left.id).collect();
        outcome.fixable.retain(|id| accepted == 0 || reported.contains(id));
        accepted
    };
    match outcomes {
        _ if baseline.is_empty() => 0,
        [only] => sift(only),
        all => all.par_iter_mut().map(sift).sum(),
    }
}

/// The most frequent first.
fn count_by_rule(findings: &[Finding]) -> Vec<RuleCount> {
    let mut counts: BTreeMap<(&str, Severity), usize> = BTreeMap::new();
    for finding in findings {
        *counts.entry((&finding.rule, finding.severity)).or_default() += 1;
    }
    let row = |((rule, severity), count)| RuleCount { rule: String::from(rule), severity, count };
    let mut rows: Vec<_> = counts.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse(row.count));
    rows
}

/// In the order of the plan's jobs.
fn check_all(plan: &Plan, options: &Options) -> Vec<SpecResult> {
    let [changed, base] =
        [&plan.changed, &plan.base].map(|change| Some(Past::new(&plan.disk, change.as_ref()?)));
    let pasts = Pasts { changed, base };
    let check = |job| one::check_or_explain(plan, job, options, &pasts);
    // Starting threads would take longer than checking one spec.
    if let [job] = &plan.jobs[..] {
        return vec![check(job)];
    }
    // The largest go first, so that no thread is left alone with one at the end.
    let size = |file: &String| fs::metadata(plan.disk.root().join(file)).map_or(0, |it| it.len());
    let sized = |(index, job): (usize, &SpecToCheck)| {
        (Reverse(job.target.files.iter().map(size).sum::<u64>()), index)
    };
    let mut order: Vec<_> = plan.jobs.par_iter().enumerate().map(sized).collect();
    order.sort_unstable();
    let checked =
        order.into_iter().par_bridge().map(|(_, index)| (index, check(&plan.jobs[index])));
    let mut outcomes: Vec<_> = checked.collect();
    outcomes.sort_unstable_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

impl Detail {
    fn absorb(&mut self, other: Self) {
        self.fixable.extend(other.fixable);
        self.baselined += other.baselined;
        self.baseline_written = other.baseline_written.or(self.baseline_written.take());
        self.fixed += other.fixed;
        self.suppressed += other.suppressed;
        self.skipped.extend(other.skipped);
        self.errors.extend(other.errors);
        self.coverage.extend(other.coverage);
        self.fixed_input = self.fixed_input.take().or(other.fixed_input);
        if let Some(diff) = other.diff {
            self.diff.get_or_insert_default().push_str(&diff);
        }
    }
}

fn failure(report: &Report<Detail>, options: &Options) -> Option<Failure> {
    match &report.detail.errors[..] {
        [] if !report.specs.is_empty() || options.changed.is_some() || options.force_exclude => {
            None
        }
        [] => {
            let places: Vec<_> =
                options.paths.iter().map(|path| format!("`{}`", path.display())).collect();
            let help = match report.detail.skipped.len() {
                0 => "name a Markdown file, or a folder that holds some",
                _ => {
                    "`-v` lists the files that were skipped; Markdown that you name is always checked"
                }
            };
            Some(Failure::new(
                Status::ResolveFailed,
                format!("found no spec in {}", places.join(", ")),
                help,
            ))
        }
        [only] => Some(only.clone()),
        all => {
            let lines: Vec<_> = all
                .iter()
                .map(|failure| format!("{}; {}", failure.message, failure.help))
                .collect();
            let message = format!("{} paths could not be checked\n{}", all.len(), lines.join("\n"));
            Some(Failure::new(
                Status::Error,
                message,
                "put these right, or list them under `exclude` in specrev.toml",
            ))
        }
    }
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.skipped.iter_mut().for_each(|skipped| visit(&mut skipped.file));
        self.coverage.iter_mut().for_each(|coverage| visit(&mut coverage.spec));
    }
}
