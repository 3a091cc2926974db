//! One run of the tests, for any number of specs of one project.

use std::panic::resume_unwind;
use std::thread;

use specrev_project::Failure;
use specrev_project::store::lockfile::Lockfile;

use super::gaps::{self, BaselineUse, GapRules};
use super::matrix::{Coverage, Row};
use super::reading::Reading;
use super::traced::{TraceDetail, Traced};
use super::{Tracer, changed, criteria_of, evidence};
use crate::claims::map::Map;
use crate::criteria::pins::Pins;
use crate::execution::tree::{self, Tree};
use crate::execution::{Plan, Variation};
use crate::suite::evidence::MatchedTests;

/// Runs the tests and records the evidence. With `accept`, the claims are pinned anew. There is at
/// least one tracer.
pub fn trace_all(
    tracers: &[Tracer],
    plan: &Plan,
    accept: bool,
    rules: &GapRules,
) -> Result<Traced, Failure> {
    let (first, root) = (&tracers[0], tracers[0].root());
    // What can be refused is refused before the tests take their time. A later specrev's record
    // must not be replaced.
    tracers.iter().try_for_each(|tracer| evidence::last(tracer).map(drop))?;
    let (map, lock) = (Map::read(root)?, Lockfile::read(root)?);
    let base = rules.base_commit(root)?;
    let before = Tree::read(root, &plan.all_reports())?;
    let paths = before.paths();
    // The sources and the other specs are read while the tests run.
    let (execution, reading) = thread::scope(|scope| {
        let execution = scope.spawn(|| plan.execute(root, &paths, &Variation::default()));
        let reading = Reading::of(tracers, &paths);
        (execution.join().unwrap_or_else(|panic| resume_unwind(panic)), reading)
    });
    let (execution, reading) = (execution?, reading?);
    let after = Tree::read(root, &plan.all_reports())?;

    let (suite, cases) = (&reading.suite, &execution.cases);
    let (matches, trusts_unread) = (&suite.matches(root, cases), first.settings.trust_unread_tests);
    let tests = MatchedTests { suite, cases, matches, trusts_unread };
    let (claimants, mut findings) = reading.claims(tracers, tests, &map);
    let mut detail = TraceDetail {
        test_execution: execution.counts,
        problems: execution.problems.clone(),
        failed_tests: tests.failed(),
        flaky_tests: tests.flaky(),
        ..TraceDetail::default()
    };
    if let Some(file) = before.first_change(&after)? {
        detail.problems.push(format!(
            "`{}` changed while the tests ran; run them again, or have git ignore it if they write it",
            first.target.shown(&file)
        ));
    }
    if detail.failed_tests.is_empty() {
        detail.output_tail.clone_from(&execution.tail);
    }
    let is_sound = detail.problems.is_empty();

    let mut claimants = &claimants[..];
    for tracer in tracers {
        let own = claimants.split_off(..tracer.criteria.len()).unwrap_or_default();
        let criteria = || tracer.criteria.iter().zip(own);
        let pins = if accept {
            let claimed = criteria().filter(|(_, claimants)| !claimants.is_empty());
            Pins::accept(&lock, &tracer.target, claimed.map(|(criterion, _)| criterion))?
        } else {
            Pins::read(&lock, &tracer.target.path, &reading.deltas)?
        };
        detail.coverage_map.extend(criteria().map(|(criterion, claimants)| {
            let row =
                Row::new(criterion, tests.evidence_of(claimants), pins.earlier_text(criterion));
            Row { spec: tracer.target.path.clone(), ..row }
        }));
        for deleted in pins.deleted(&tracer.spec, &tracer.criteria) {
            detail.problems.push(format!("{}; {}", deleted.message, deleted.help));
            findings.push(deleted);
        }
        if !tracer.criteria.is_empty() {
            detail.problems.extend(tracer.unread_problems());
        }
        findings.extend(tracer.unread.iter().chain(&tracer.unused_exemptions).cloned());
    }
    let rows = &mut detail.coverage_map;
    if !rows.is_empty() && rows.iter().all(|row| row.status == Coverage::Exempt) {
        detail.problems.push("every criterion is exempt, so nothing is shown".to_owned());
    }

    match rules.baseline {
        BaselineUse::Write if is_sound => detail.notes.push(gaps::write_baseline(tracers, rows)?),
        BaselineUse::Write => {
            let problem =
                "the baseline was not written, as only a run whose tests pass shows the gaps";
            detail.problems.push(problem.to_owned());
        }
        BaselineUse::Apply => {
            detail.notes.extend(gaps::apply_baseline(tracers, &lock, &reading.deltas, rows)?)
        }
        BaselineUse::Ignore => {}
    }
    let mut unchanged = Vec::new();
    if let Some(base) = &base {
        let compared = changed::compare(tracers, plan, base, &reading.deltas, rows)?;
        detail.notes.extend(compared.note);
        unchanged = compared.unchanged;
    }
    detail.changed_since = base;
    evidence::record(tracers, plan, &execution, &after, &mut detail)?;
    Ok(Traced { detail, findings, tests: tests.evidence_of(&tests.all()), unchanged })
}

impl Tracer {
    /// Runs the tests for this spec alone, and accepts no gap.
    pub fn trace(&self, plan: &Plan) -> Result<Traced, Failure> {
        trace_all(std::slice::from_ref(self), plan, false, &GapRules::NONE_ACCEPTED)
    }

    /// The tests and their claims as the sources state them. Nothing is run.
    pub fn untested(&self) -> Result<Traced, Failure> {
        let tracers = std::slice::from_ref(self);
        let reading = Reading::of(tracers, &tree::paths(self.root(), &[])?)?;
        let (suite, matches) = (&reading.suite, &reading.suite.matches(self.root(), &[]));
        let tests = MatchedTests { suite, cases: &[], matches, trusts_unread: false };
        let (claimants, findings) = reading.claims(tracers, tests, &Map::read(self.root())?);
        let row =
            |((_, criterion), claimants)| Row::new(criterion, tests.evidence_of(claimants), None);
        let coverage_map = criteria_of(tracers).zip(&claimants).map(row).collect();
        let detail = TraceDetail { coverage_map, ..TraceDetail::default() };
        Ok(Traced {
            detail,
            findings,
            tests: tests.evidence_of(&tests.all()),
            unchanged: Vec::new(),
        })
    }
}
