//! `trace --mutate`: a model breaks the code so that it violates a criterion, and the program sees
//! whether that criterion's tests fail.

mod kept;
mod mutator;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity, hash};
use specrev_project::config::{Config, ConfigChoice, TraceTable};
use specrev_project::{Failure, Report, SpecSummary, Status, files};
use specrev_run::{Ending, Halt, Run, Site, Workflow};
use specrev_trace::criteria::Criterion;
use specrev_trace::mutation::{Lab, MutableFiles, Trial, TrialOutcome};
use specrev_trace::{
    Coverage, Flags, GapRules, Options, Plan, Proof, Row, Selection, TestResult, TraceDetail,
    Traced, Tracer, criteria_of, tree,
};

use self::kept::{Kept, Proposal};

/// The inputs of a run. Journals store them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mutate {
    specs: Selection,
    config: ConfigChoice,
    flags: Flags,
    gaps: GapRules,
    require_proof: bool,
}

/// The specs and the test plan, as the run found them. Journals store it.
#[derive(Serialize, Deserialize)]
struct Setting {
    specs: Vec<SpecSummary>,
    /// In the order of the matrix's rows.
    criteria: Vec<Criterion>,
    /// One for each spec that has no criteria.
    problems: Vec<String>,
    settings: TraceTable,
    plan: Plan,
}

/// A covered criterion that is to be proven.
struct Subject {
    row: usize,
    criterion: Criterion,
}

impl Mutate {
    pub fn new(options: Options) -> Result<Self, Failure> {
        let specs = options.select()?;
        let Options { config, flags, gaps, require_proof, .. } = options;
        Ok(Self { specs, config, flags, gaps, require_proof })
    }
}

impl Workflow for Mutate {
    const COMMAND: &'static str = "mutate";
    type Detail = TraceDetail;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.specs.target)
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<TraceDetail> {
        self.specs.targets().iter().try_for_each(|target| target.admit(&self.config))?;
        self.specs.notice().iter().for_each(|line| run.announce(line));
        let setting = run.step("setting", || self.read_setting())?;
        if run.recall::<Traced>("trace")?.is_none() && !self.has_kept_mutants()? {
            run.require_models(&[mutator::ROLE])?;
        }
        setting.plan.notices().for_each(|line| run.announce(&line));
        let mut traced = run.step("trace", || {
            specrev_trace::trace_all(&self.tracers()?, &setting.plan, false, &self.gaps)
        })?;
        let ending = self.prove(run, &setting, &mut traced);

        let Traced { mut detail, mut findings, .. } = traced;
        detail.problems.extend(setting.problems);
        detail.without_criteria.clone_from(&self.specs.without_criteria);
        let rows = || detail.coverage_map.iter().zip(&setting.criteria);
        findings.extend(rows().filter_map(|(row, criterion)| survivor_finding(row, criterion)));
        findings.extend(rows().filter_map(|(row, criterion)| row.finding(criterion)));
        let report = Report::new("trace", detail.status(), detail);
        let report = specrev_trace::report(self.root(), setting.specs, report, findings);
        match ending {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Mutate {
    fn root(&self) -> &Path {
        &self.specs.target.root
    }

    fn tracers(&self) -> Result<Vec<Tracer>, Failure> {
        self.specs.load(&self.config, &self.flags)
    }

    fn read_setting(&self) -> Result<Setting, Failure> {
        let tracers = self.tracers()?;
        let problems = specrev_trace::without_criteria(&tracers);
        if problems.len() == tracers.len() {
            return Err(Failure::new(Status::Fail, problems.join("\n"), "then run this again"));
        }
        Ok(Setting {
            specs: tracers.iter().map(Tracer::summary).collect(),
            criteria: criteria_of(&tracers).map(|(_, criterion)| criterion.clone()).collect(),
            problems,
            settings: tracers[0].settings.clone(),
            plan: tracers[0].plan()?,
        })
    }

    /// Without any, a run that has no model would end only after the tests had taken their time.
    fn has_kept_mutants(&self) -> Result<bool, Failure> {
        let mut has_any = false;
        for target in self.specs.targets() {
            has_any |= !Kept::read(self.root(), &target.path)?.is_empty();
        }
        Ok(has_any)
    }

    /// Gives each criterion in scope its proof.
    fn prove(&self, run: &mut Run<'_>, setting: &Setting, traced: &mut Traced) -> Result<(), Halt> {
        let scope: Vec<usize> = traced.provable().collect();
        let mut subjects = Vec::new();
        for &at in &scope {
            let row = &mut traced.detail.coverage_map[at];
            let is_covered = row.status == Coverage::Covered;
            conclude(
                row,
                if is_covered {
                    "its mutants have not been tried yet"
                } else {
                    "it is not covered"
                },
            );
            if is_covered && let Some(criterion) = setting.criteria.get(at) {
                subjects.push(Subject { row: at, criterion: criterion.clone() });
            }
        }
        if subjects.is_empty() {
            traced
                .detail
                .notes
                .push("there was nothing to prove: no criterion in scope is covered".to_owned());
        } else {
            let proposals = self.proposals(run, setting, traced, &subjects)?;
            if !run.is_estimate() {
                self.try_all(run, setting, traced, &subjects, proposals)?;
            }
        }
        if self.require_proof {
            traced.detail.require_proof(&scope);
        }
        Ok(())
    }

    /// For each subject, its mutants, or why the model gave none.
    fn proposals(
        &self,
        run: &mut Run<'_>,
        setting: &Setting,
        traced: &Traced,
        subjects: &[Subject],
    ) -> Result<Vec<Result<Proposal, String>>, Halt> {
        if let Some(known) = run.recall("proposals")? {
            return Ok(known);
        }
        let (root, rows) = (self.root(), &traced.detail.coverage_map);
        require_same_tests(run, root, subjects, rows)?;
        let table = Config::load(root, &self.config)?.review;
        if table.code == Some(false) {
            let message =
                "`--mutate` must show a model the code, and `code` under `[review]` is false";
            let help = "use `exclude` there to withhold only some of it, or use `--prove`";
            return Err(Failure::new(Status::PreconditionFailed, message, help).into());
        }
        let paths = tree::paths(root, &[])?;
        let files = MutableFiles::new(root, &paths, &setting.plan, &traced.tests);
        let codebase = mutator::code_under_test(root, &table, &files, traced)?;
        run.withhold(&codebase.secret_files);
        let is_fresh = run.options().fresh;
        let standing: Vec<Option<Proposal>> = run.step("kept", || {
            let (code_hash, mut by_spec) = (codebase.hash()?, HashMap::new());
            for spec in &setting.specs {
                by_spec.insert(&spec.path, Kept::read(root, &spec.path)?);
            }
            let standing = |subject: &Subject| {
                let kept = by_spec.get(&rows[subject.row].spec).filter(|_| !is_fresh)?;
                kept.standing(root, &subject.criterion.hash, &code_hash)
            };
            Ok(subjects.iter().map(standing).collect())
        })?;

        let open = subjects.iter().zip(&standing).filter(|(_, kept)| kept.is_none());
        let open: Vec<&Subject> = open.map(|(subject, _)| subject).collect();
        let mut answers = Vec::new();
        if !open.is_empty() {
            run.require_models(&[mutator::ROLE])?;
            answers = mutator::ask(run, root, &open, traced, &files, codebase)?;
            run.effect("keep", &(), |_| {
                for spec in &setting.specs {
                    let own =
                        open.iter().zip(&answers).filter(|(it, _)| rows[it.row].spec == spec.path);
                    let mut own = own
                        .filter_map(|(it, answer)| {
                            Some((&*it.criterion.hash, answer.as_ref().ok()?))
                        })
                        .peekable();
                    if own.peek().is_some() {
                        Kept::add(root, &spec.path, own)?;
                    }
                }
                Ok(())
            })?;
        }
        let mut answers = answers.into_iter();
        let all = standing.into_iter().filter_map(|kept| kept.map(Ok).or_else(|| answers.next()));
        Ok(run.step("proposals", || Ok(all.collect()))?)
    }

    fn try_all(
        &self,
        run: &mut Run<'_>,
        setting: &Setting,
        traced: &mut Traced,
        subjects: &[Subject],
        proposals: Vec<Result<Proposal, String>>,
    ) -> Result<(), Failure> {
        let count: usize = proposals.iter().flatten().map(|proposal| proposal.mutants.len()).sum();
        run.announce(&format!("Trying the mutants in a copy of the project: {count} in all"));
        // The copy is made only if a trial is not on record.
        let mut lab = None;
        let (budget_seconds, mut spent_ms) = (run.options().budget.seconds, 0);
        for (&Subject { row, .. }, proposal) in subjects.iter().zip(proposals) {
            let Proposal { mutants, refused, .. } = match proposal {
                Ok(proposal) => proposal,
                Err(reason) => {
                    conclude(&mut traced.detail.coverage_map[row], &reason);
                    continue;
                }
            };
            let tests = traced.detail.coverage_map[row].tests.iter();
            let tests: Vec<String> =
                tests.filter(|it| it.result == TestResult::Passed).map(|it| it.id()).collect();
            let mut trials = Vec::new();
            for (mutant, number) in mutants.iter().zip(1..) {
                let key = format!("trial-{row}-{number}");
                if lab.is_none() && run.recall::<Trial>(&key)?.is_none() {
                    require_same_tests(run, self.root(), subjects, &traced.detail.coverage_map)?;
                }
                let trial: Trial = run.effect(&key, mutant, |_| {
                    if spent_ms / 1000 >= budget_seconds {
                        let message = format!(
                            "the mutants have used up the time budget of {budget_seconds} s"
                        );
                        return Err(Failure::new(Status::Budget, message, "raise `--max-time`"));
                    }
                    let lab = match &mut lab {
                        Some(lab) => lab,
                        None => {
                            lab.insert(Lab::new(self.root(), &setting.plan, &setting.settings)?)
                        }
                    };
                    lab.try_mutant(mutant, &tests)
                })?;
                spent_ms += trial.duration_ms;
                trials.push(trial);
            }
            let row = &mut traced.detail.coverage_map[row];
            row.mutants = trials;
            let reason = refused.first().map_or("the model found no code to break", String::as_str);
            conclude(row, &format!("{reason}; `--fresh` asks again"));
        }
        Ok(())
    }
}

/// Sets a row's proof from its trials. `if_untried` is the reason if it has none.
fn conclude(row: &mut Row, if_untried: &str) {
    let first =
        |outcomes: &[TrialOutcome]| row.mutants.iter().find(|it| outcomes.contains(&it.outcome));
    let (proof, reason) = if first(&[TrialOutcome::Survived]).is_some() {
        (Proof::Unproven, None)
    } else if let Some(open) = first(&[TrialOutcome::TimedOut, TrialOutcome::NotTried]) {
        (Proof::Unknown, Some(open.note.clone()))
    } else if first(&[TrialOutcome::Killed]).is_some() {
        (Proof::Proven, None)
    } else if let Some(unbuilt) = row.mutants.first() {
        (Proof::Unknown, Some(format!("no mutant builds ({}); `--fresh` asks again", unbuilt.note)))
    } else {
        (Proof::Unknown, Some(if_untried.to_owned()))
    };
    row.proof = Some(proof);
    row.proof_reason = reason;
}

fn survivor_finding(row: &Row, criterion: &Criterion) -> Option<Finding> {
    let survivor = row.mutants.iter().find(|trial| trial.outcome == TrialOutcome::Survived)?;
    let message = format!(
        "the tests of `{}` still pass when {}:{} is broken",
        row.id, survivor.file, survivor.line
    );
    let help = "assert the outcome that the mutant changes, through the real code; if it does not violate the criterion, `--fresh` asks for others";
    let finding =
        Finding::new("unproven-criterion", Severity::Medium, criterion.location.clone(), message);
    Some(Finding { help: help.to_owned(), ..finding })
}

/// Fails if a criterion's file, or that of one of its tests, is not as it was when the tests ran.
/// Other files may come and go, as a host's answers do.
fn require_same_tests(
    run: &mut Run<'_>,
    root: &Path,
    subjects: &[Subject],
    rows: &[Row],
) -> Result<(), Failure> {
    let tests =
        subjects.iter().flat_map(|subject| &rows[subject.row].tests).map(|test| &test.test_file);
    let paths: BTreeSet<&String> =
        subjects.iter().map(|it| &it.criterion.location.file).chain(tests).collect();
    let hashed =
        |file: &String| Some((file.clone(), hash::of_bytes(files::read(root, file).ok()?.text())));
    let now: BTreeMap<String, String> = paths.into_iter().filter_map(hashed).collect();
    let then = run.step("tested", || Ok(now.clone()))?;
    match then.iter().find(|(file, hash)| now.get(*file) != Some(hash)) {
        Some((file, _)) => {
            let message = format!("`{file}` has changed since the tests ran");
            Err(Failure::new(Status::SpecChanged, message, "start a new run"))
        }
        None => Ok(()),
    }
}
