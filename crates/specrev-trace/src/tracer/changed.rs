//! `--changed`: accepts the gaps that a branch found as they are, and no gap that it made.

use specrev_project::load::{self, Disk, Filter, Target};
use specrev_project::snapshot::Change;
use specrev_project::{Failure, Status};

use super::matrix::{Acceptance, Coverage, Row};
use super::reading::Reading;
use super::{Tracer, criteria_of};
use crate::claims::map::Map;
use crate::criteria::archive::{self, ArchivedDelta};
use crate::criteria::{Criterion, address};
use crate::execution::copy::ProjectCopy;
use crate::execution::{Execution, Plan, Variation, tree};
use crate::results::Outcome;
use crate::suite::evidence::{MatchedTests, TestRef, TestResult};
use crate::suite::is_test_path;

#[derive(Default)]
pub(super) struct Compared {
    /// The rows whose criterion, and whose tests' files, the branch has left alone.
    pub unchanged: Vec<usize>,
    pub note: Option<String>,
}

/// Marks the gaps among `rows` that were there at the commit `base`. Where the sources of that time
/// do not settle it, its tests are run.
pub(super) fn compare(
    tracers: &[Tracer],
    plan: &Plan,
    base: &str,
    deltas: &[ArchivedDelta],
    rows: &mut [Row],
) -> Result<Compared, Failure> {
    let root = tracers[0].root();
    let (change, copy) = (Change::since(root, base)?, ProjectCopy::of_commit(root, base)?);
    let old = old_tracers(tracers, deltas, &copy);
    if old.is_empty() {
        return Ok(Compared::default());
    }
    let old_criteria: Vec<(&Tracer, &Criterion)> = criteria_of(&old).collect();
    let earlier_self = |(tracer, criterion): (&Tracer, &Criterion)| {
        let homes: Vec<&str> = archive::paths_of(&tracer.target.path, deltas).collect();
        let same = old_criteria.iter().enumerate().filter(|(_, (old_tracer, old))| {
            old.hash == criterion.hash && homes.contains(&old_tracer.target.path.as_str())
        });
        let is_alone =
            || tracer.criteria.iter().filter(|it| it.hash == criterion.hash).count() == 1;
        let mut same = same.filter(|(_, (_, old))| old.id == criterion.id || is_alone());
        same.next().map(|(at, _)| at)
    };
    // Each row that has not been reworded, with the place of its criterion among the old ones.
    let kept = criteria_of(tracers).map(earlier_self).enumerate();
    let kept: Vec<(usize, usize)> = kept.filter_map(|(row, old)| Some((row, old?))).collect();
    let is_untouched =
        |row: &usize| rows[*row].tests.iter().all(|test| !change.has(&test.test_file));
    let unchanged = kept.iter().map(|&(row, _)| row).filter(is_untouched).collect();
    let open: Vec<_> = kept.into_iter().filter(|&(row, _)| rows[row].fails()).collect();
    if open.is_empty() {
        return Ok(Compared { unchanged, note: None });
    }

    let paths = tree::paths(&copy.root, &[])?;
    let (reading, map) = (Reading::of(&old, &paths)?, Map::read(&copy.root)?);
    let (suite, trusts_unread) = (&reading.suite, tracers[0].settings.trust_unread_tests);
    let matches = &suite.matches(&copy.root, &[]);
    let unrun = MatchedTests { suite, cases: &[], matches, trusts_unread };
    let (claimants, _) = reading.claims(&old, unrun, &map);
    // A test may claim a criterion by a name that it has only when it runs.
    let edited = change.files().filter(|file| is_test_path(file));
    let edited = edited.filter_map(|file| change.before.get(file)?.text());
    let words: String = edited.map(|text| format!(" {} ", address::key(&text))).collect();
    let mut doubtful = Vec::new();
    for (row, at) in open {
        let (id, exemption) = (&old_criteria[at].1.id, &old_criteria[at].1.exemption);
        let cannot_count = |test: &TestRef| matches!(*test, TestRef::Test(test) if unrun.at_best(test) != TestResult::Passed);
        let may_be_named = id.starts_with(char::is_alphabetic)
            && words.contains(&format!(" {} ", address::key(id)));
        if claimants[at].iter().any(cannot_count) {
            accept_unless_worse(&mut rows[row], Coverage::Partial);
        } else if !claimants[at].is_empty() || may_be_named {
            doubtful.push((row, at));
        } else if exemption.is_none() {
            accept_unless_worse(&mut rows[row], Coverage::Missing);
        }
    }
    if doubtful.is_empty() {
        return Ok(Compared { unchanged, note: None });
    }

    copy.borrow_packages(root, &paths);
    let variation = Variation { variables: copy.variables(plan, &paths), ..Variation::default() };
    // A suite's folder may be newer than the base.
    let execution = plan.execute(&copy.root, &paths, &variation);
    let execution = execution.or_else(|failure| match failure.status {
        Status::Interrupted => Err(failure),
        _ => Ok(Execution::default()),
    })?;
    let cases = &execution.cases;
    // A test that fails in a copy may lack nothing but a file that git ignores.
    if !execution.is_complete || cases.iter().any(|case| case.outcome >= Outcome::Errored) {
        let note = format!(
            "the tests at {base:.10} do not pass in a copy, so what they claimed is taken to have been covered"
        );
        return Ok(Compared { unchanged, note: Some(note) });
    }
    let tests =
        MatchedTests { suite, cases, matches: &suite.matches(&copy.root, cases), trusts_unread };
    let (claimants, _) = reading.claims(&old, tests, &map);
    for (row, at) in doubtful {
        let then = Row::new(old_criteria[at].1, tests.evidence_of(&claimants[at]), None);
        if then.is_gap() {
            accept_unless_worse(&mut rows[row], then.status);
        }
    }
    Ok(Compared { unchanged, note: None })
}

fn accept_unless_worse(row: &mut Row, then: Coverage) {
    if !row.status.is_worse_than(then) {
        row.accepted = Some(Acceptance::Unchanged);
    }
}

/// The same specs in the copy, and the changes that have been archived into them since.
fn old_tracers(tracers: &[Tracer], deltas: &[ArchivedDelta], copy: &ProjectCopy) -> Vec<Tracer> {
    let (disk, first) = (Disk::new(&copy.root), &tracers[0]);
    let mut targets: Vec<Target> = Vec::new();
    for Tracer { target, .. } in tracers {
        let file = target.files.iter().find(|file| copy.root.join(file).is_file());
        targets.extend(file.map(|file| load::target_of(&disk, file, Some(target.dialect))));
        for change in archive::paths_of(&target.path, deltas).skip(1) {
            if copy.root.join(change).is_dir() {
                targets.extend(load::search(&disk, change, None, &Filter::default()).targets);
            }
        }
    }
    targets.sort_by(|one, other| one.path.cmp(&other.path));
    targets.dedup_by(|one, other| one.path == other.path);
    let load = |target: Target| {
        let spec = target.load(&first.config).ok()?;
        Some(Tracer::with_settings(target, first.config.clone(), first.settings.clone(), spec))
    };
    targets.into_iter().filter_map(load).collect()
}
