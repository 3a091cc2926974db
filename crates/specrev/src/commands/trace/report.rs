//! The matrix, and the other reports of `trace`, as people read them.

use specrev_core::{Finding, excerpt};
use specrev_project::{Report, Status};
use specrev_run::RunReport;
use specrev_trace::mutation::TrialOutcome;
use specrev_trace::{
    Acceptance, Counts, Coverage, Freshness, Listing, Proof, Row, TestEvidence, TestResult,
    TraceDetail, map,
};
use specrev_workflows::suggest::Suggestions;

use crate::commands::review::list;
use crate::render::{Block, Outline, counted};
use crate::running::Body;

/// Without `--verbose`, lists stop here.
const MOST_LISTED: usize = 10;

impl Outline for Report<TraceDetail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        whole(&self.detail, &self.findings, self.status, verbose)
    }
}

impl Body for TraceDetail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        whole(&report.detail, &report.findings, report.status, verbose)
    }
}

fn whole<'a>(
    detail: &'a TraceDetail,
    findings: &'a [Finding],
    status: Status,
    verbose: bool,
) -> Vec<Block<'a>> {
    // The findings on coverage and mutants come last, and the rest says the same in less room.
    let rows = &detail.coverage_map;
    let has_survivor = |row: &&Row| row.proof == Some(Proof::Unproven) && !row.mutants.is_empty();
    let repeated =
        rows.iter().filter(|row| row.fails()).count() + rows.iter().filter(has_survivor).count();
    let shown = if verbose { findings.len() } else { findings.len().saturating_sub(repeated) };
    let mut blocks = vec![Block::Findings(&findings[..shown])];
    blocks.extend(describe(detail, verbose));
    blocks.push(Block::Field("Status", status.to_string()));
    blocks
}

/// A matrix for each spec, what is wrong with the run, and the totals.
pub(crate) fn describe(detail: &TraceDetail, verbose: bool) -> Vec<Block<'_>> {
    let TraceDetail { coverage_map: rows, problems, output_tail, .. } = detail;
    let specs: Vec<&[Row]> = rows.chunk_by(|one, next| one.spec == next.spec).collect();
    let mut blocks = Vec::new();
    for own in &specs {
        let shown: Vec<&Row> = own.iter().filter(|row| verbose || row.accepted.is_none()).collect();
        if !shown.is_empty() {
            let title = if own[0].spec.is_empty() {
                "Criteria".into()
            } else {
                format!("Criteria of {}", own[0].spec)
            };
            blocks.extend([Block::Heading(title), matrix(&shown, verbose)]);
        }
    }
    for row in rows {
        for trial in row.mutants.iter().filter(|it| verbose || it.outcome == TrialOutcome::Survived)
        {
            let fate = if trial.outcome == TrialOutcome::Survived {
                "its tests still pass"
            } else {
                &trial.note
            };
            blocks.push(Block::Heading(format!(
                "Mutant of {} at {}:{}: {fate}",
                row.id, trial.file, trial.line
            )));
            blocks.push(Block::Diff(&trial.diff));
        }
    }
    let line = |test: &TestEvidence| match test.message.as_str() {
        "" => place(test),
        message => format!("{}: {message}", place(test)),
    };
    for (title, tests) in
        [("Failed tests", &detail.failed_tests), ("Flaky tests", &detail.flaky_tests)]
    {
        blocks.extend(list(title, abridged(tests.iter().map(line).collect(), verbose)));
    }
    if !output_tail.is_empty() {
        blocks.push(Block::Heading("End of the output".into()));
        blocks.push(Block::Verbatim(output_tail.clone()));
    }
    if specs.len() > 1 {
        blocks.extend([Block::Heading("Specs".into()), overview(&specs)]);
    }
    if verbose {
        blocks.extend(list("Without criteria", detail.without_criteria.clone()));
    }
    blocks.extend(list("To put right", [&problems[..], &advice(rows)].concat()));
    blocks.extend(list("Notes", detail.notes.clone()));
    blocks.extend(summary(detail, verbose));
    blocks
}

fn summary(detail: &TraceDetail, verbose: bool) -> Vec<Block<'static>> {
    let Some(evidence) = &detail.evidence else { return Vec::new() };
    let rows = &detail.coverage_map;
    let count = |is_it: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| is_it(row)).count();
    let listed = if verbose { "" } else { "; `--verbose` lists them" };
    let others = [Coverage::Partial, Coverage::Missing, Coverage::Exempt];
    let others = nonzero_counts(&others.map(|status| (count(&|row| row.status == status), status)));
    let covered = count(&|row| row.status == Coverage::Covered);
    let mut blocks = vec![
        Block::Heading("Summary".into()),
        Block::Field("Criteria", format!("{covered} of {} covered{others}", rows.len())),
    ];
    let accepted = count(&|row| row.accepted.is_some());
    if accepted > 0 {
        let failing = count(&Row::fails);
        blocks.push(Block::Field("Gaps", format!("{failing} new, {accepted} accepted{listed}")));
    }
    let in_scope = count(&|row| row.proof.is_some());
    if in_scope > 0 {
        let of = |proof| (count(&|row| row.proof == Some(proof)), proof);
        let others = nonzero_counts(&[of(Proof::Unproven), of(Proof::Unknown)]);
        blocks.push(Block::Field(
            "Proof",
            format!("{} of {in_scope} proven{others}", of(Proof::Proven).0),
        ));
    }
    if !detail.without_criteria.is_empty() {
        let documents = counted(detail.without_criteria.len(), "documents");
        blocks.push(Block::Field("Not traced", format!("{documents} without criteria{listed}")));
    }
    blocks.extend([
        Block::Field("Tests", totals(detail.test_execution)),
        Block::Field("Command", evidence.command.clone()),
        Block::Field("Output", evidence.output_file.clone()),
    ]);
    blocks
}

/// A line for each spec.
fn overview(specs: &[&[Row]]) -> Block<'static> {
    let line = |rows: &&[Row]| {
        let count = |is_it: fn(&Row) -> bool| rows.iter().filter(|row| is_it(row)).count();
        let covered = format!("{} of {}", count(|row| row.status == Coverage::Covered), rows.len());
        let gaps =
            [count(Row::fails), count(|row| row.accepted.is_some())].map(|it| it.to_string());
        [rows[0].spec.clone(), covered].into_iter().chain(gaps).collect()
    };
    Block::Table {
        header: vec!["Spec", "Covered", "Gaps", "Accepted"],
        rows: specs.iter().map(line).collect(),
    }
}

/// A line for each test, under its criterion.
fn matrix(rows: &[&Row], verbose: bool) -> Block<'static> {
    const MOST_PASSING_TESTS: usize = 3;
    const CRITERION_CHARS: usize = 200;
    let has_proofs = rows.iter().any(|row| row.proof.is_some());
    let mut lines = Vec::new();
    for row in rows {
        let (passing, faulty): (Vec<_>, Vec<_>) =
            row.tests.iter().partition(|test| test.result == TestResult::Passed);
        let shown = if verbose { passing.len() } else { passing.len().min(MOST_PASSING_TESTS) };
        let mut evidence = Vec::new();
        if faulty.iter().all(|test| test.is_conditional)
            && (faulty.is_empty() || !passing.is_empty())
        {
            evidence.extend(row.reason.clone());
        }
        evidence.extend(row.accepted.map(|why| match why {
            Acceptance::Baseline => "the baseline accepts this".to_owned(),
            Acceptance::Unchanged => "it was so before this branch".to_owned(),
        }));
        evidence.extend(faulty.iter().map(|test| format!("{} {}", place(test), test.outcome())));
        evidence.extend(passing[..shown].iter().map(|test| place(test)));
        if shown < passing.len() {
            evidence.push(format!("and {} more", passing.len() - shown));
        }
        if row.status == Coverage::Covered {
            evidence.extend(row.proof_reason.clone());
        }
        let text = shortened(&row.criterion, CRITERION_CHARS, verbose);
        let mut cells = vec![row.id.clone(), text, row.status.to_string()];
        if has_proofs {
            cells.push(row.proof.map(|proof| proof.to_string()).unwrap_or_default());
        }
        for line in evidence {
            lines.push([&cells[..], &[line]].concat());
            // Only the first line names the criterion.
            cells.fill(String::new());
        }
    }
    let header = ["ID", "Criterion", "Status"].into_iter().chain(has_proofs.then_some("Proof"));
    Block::Table { header: header.chain(["Tests"]).collect(), rows: lines }
}

/// One line for each kind of gap.
fn advice(rows: &[Row]) -> Vec<String> {
    let mut kinds: Vec<(String, Vec<&str>)> = Vec::new();
    for row in rows {
        let Some(help) = row.help() else { continue };
        match kinds.iter_mut().find(|(kind, _)| kind == help) {
            Some((_, ids)) => ids.push(&row.id),
            None => kinds.push((help.to_owned(), vec![&row.id])),
        }
    }
    let line = |(help, ids): (String, Vec<&str>)| match ids[..] {
        [first, second, _, _, ..] => {
            format!("{first}, {second} and {} more: {help}", ids.len() - 2)
        }
        _ => format!("{}: {help}", ids.join(", ")),
    };
    kinds.into_iter().map(line).collect()
}

fn place(test: &TestEvidence) -> String {
    match test.line {
        Some(line) => format!("{}:{line} {}", test.test_file, test.test_name),
        None => test.test_name.clone(),
    }
}

fn totals(
    Counts { total, passed, failed, errored, skipped, flaky, duration_ms }: Counts,
) -> String {
    let others = nonzero_counts(&[
        (failed, "failed"),
        (errored, "errored"),
        (skipped, "skipped"),
        (flaky, "flaky"),
    ]);
    format!("{passed} of {total} passed{others}, in {:.1} s", duration_ms as f64 / 1e3)
}

fn nonzero_counts(counts: &[(usize, impl std::fmt::Display)]) -> String {
    let nonzero = counts.iter().filter(|(count, _)| *count > 0);
    nonzero.map(|(count, word)| format!(", {count} {word}")).collect()
}

pub(crate) fn shortened(text: &str, chars: usize, verbose: bool) -> String {
    if verbose { text.to_owned() } else { excerpt(text, chars) }
}

fn abridged(mut lines: Vec<String>, verbose: bool) -> Vec<String> {
    if !verbose && lines.len() > MOST_LISTED {
        let more = format!("and {} more; `--verbose` lists them", lines.len() - MOST_LISTED);
        lines.splice(MOST_LISTED.., [more]);
    }
    lines
}

impl Outline for Report<Listing> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let Listing { criteria, problems } = &self.detail;
        let mut blocks = Vec::new();
        for own in criteria.chunk_by(|one, next| one.spec == next.spec) {
            if self.specs.len() > 1 {
                blocks.push(Block::Heading(own[0].spec.clone()));
            }
            let rows = own.iter().map(|one| vec![one.id.clone(), one.criterion.clone()]).collect();
            blocks.push(Block::Table { header: vec!["Address", "Criterion"], rows });
        }
        blocks.extend((!problems.is_empty()).then(|| Block::List(problems.clone())));
        blocks
    }
}

impl Outline for Report<Freshness> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let mut blocks = vec![Block::List(self.detail.problems.clone())];
        blocks.extend(self.detail.recorded_at.clone().map(|time| Block::Field("Recorded", time)));
        blocks.push(Block::Field("Status", self.status.to_string()));
        blocks
    }
}

impl Body for Suggestions {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let Self { map, written, rejected, unmapped, .. } = &report.detail;
        let mut blocks = Vec::new();
        if !map.is_empty() {
            blocks.push(Block::Heading(if *written {
                format!("Added to {}; read them before you commit it", map::FILE)
            } else {
                format!("Read these, then add them to {}, or run again with `--write`", map::FILE)
            }));
            blocks.push(Block::Verbatim(map.clone()));
        }
        blocks.extend(list("Rejected", abridged(rejected.clone(), verbose)));
        blocks.extend(list("Still without a test", abridged(unmapped.clone(), verbose)));
        if blocks.is_empty() && report.error.is_none() {
            blocks.push(Block::Paragraph("Every criterion already has a test.".into()));
        }
        blocks
    }
}
