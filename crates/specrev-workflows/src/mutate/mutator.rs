//! Asks the mutator for edits. It sees the criteria and the code, and never a test.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_core::path;
use specrev_project::codebase::{self, Codebase};
use specrev_project::config::ReviewTable;
use specrev_project::{Failure, files, pattern};
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{self, Prompt, enclose};
use specrev_run::{Ask, Halt, OnFailure, Run};
use specrev_trace::mutation::MutableFiles;
use specrev_trace::suite::{excerpt, test_spans};
use specrev_trace::{Row, Traced};

use super::Subject;
use super::kept::Proposal;
use crate::judge::{Code, Inquiry, Room};

pub(super) const ROLE: &str = "mutator";
const SYSTEM: &str = include_str!("../../prompts/trace/mutate-system.md");
const MOST_MUTANTS: usize = 3;
const CRITERIA_AT_ONCE: usize = 6;
/// What a request shows before any look-up.
const MOST_CODE_TOKENS: u64 = 16_000;
const MOST_SPEC_TOKENS: u64 = 6_000;

#[derive(Deserialize, JsonSchema)]
struct MutatorAnswer {
    mutants: Vec<ProposedMutant>,
}

#[derive(Deserialize, JsonSchema)]
struct ProposedMutant {
    /// The criterion's address, as listed.
    criterion: String,
    /// The path from the project's root.
    file: String,
    /// Text that stands exactly once in that file.
    old: String,
    /// What takes its place.
    new: String,
}

/// The project's code, without the files of tests, and with the tests in other files blanked.
pub(super) fn code_under_test(
    root: &Path,
    table: &ReviewTable,
    files: &MutableFiles<'_>,
    traced: &Traced,
) -> Result<Codebase, Failure> {
    let mut codebase = Codebase::open(root, &table.exclude)?
        .without(|file| files.is_for_tests(file) || file == specrev_trace::map::FILE);
    let with_tests: BTreeSet<&str> = traced.tests.iter().map(|test| &*test.test_file).collect();
    for file in with_tests {
        codebase.blank(file, |text| test_spans(file, text));
    }
    Ok(codebase)
}

/// A proposal for each subject. One that the model answered badly twice has the reason instead.
pub(super) fn ask(
    run: &mut Run<'_>,
    root: &Path,
    subjects: &[&Subject],
    traced: &Traced,
    files: &MutableFiles<'_>,
    codebase: Codebase,
) -> Result<Vec<Result<Proposal, String>>, Halt> {
    let (room, code_hash) = (Room::of(run, ROLE)?, codebase.hash()?);
    let rows = &traced.detail.coverage_map;
    let by_spec = subjects.chunk_by(|one, next| rows[one.row].spec == rows[next.row].spec);
    let batches: Vec<&[&Subject]> = by_spec.flat_map(|own| own.chunks(CRITERIA_AT_ONCE)).collect();
    let prompts = batches.iter().map(|batch| prompt(root, batch, rows, &codebase, room));
    let prompts = prompts.collect::<Result<Vec<_>, _>>()?;
    let visible: BTreeSet<String> = codebase.paths().map(str::to_owned).collect();

    let mut code = Code::of(codebase);
    let mut inquiries = Vec::new();
    for ((batch, mut prompt), number) in batches.iter().zip(prompts).zip(1..) {
        let may_look = code.has_room(room, prompt.tokens());
        if may_look {
            prompt.text += &format!("\n{}", code.instructions(true, "")?);
        }
        let (visible, code_hash) = (&visible, &code_hash);
        let ask = Ask::<MutatorAnswer>::json(format!("mutants-{number}"), ROLE, prompt)
            .and_then(move |answer| proposals(answer, batch, files, visible, code_hash));
        inquiries.push(Inquiry { ask, may_look });
    }
    run.stage("Asking for mutants");
    let answers = code.ask(run, room, inquiries, OnFailure::HaltUnlessMalformed)?;
    let of_batch = |(batch, answer): (&&[&Subject], Result<Vec<Proposal>, Failure>)| match answer {
        Ok(proposals) => proposals.into_iter().map(Ok).collect(),
        Err(failure) => vec![Err(failure.message); batch.len()],
    };
    Ok(batches.iter().zip(answers).flat_map(of_batch).collect())
}

/// An answer goes back to the model if it names a criterion that was not asked about, or if none of
/// its edits can be made.
fn proposals(
    answer: MutatorAnswer,
    batch: &[&Subject],
    files: &MutableFiles<'_>,
    visible: &BTreeSet<String>,
    code_hash: &str,
) -> Result<Vec<Proposal>, String> {
    let mut all =
        vec![Proposal { code_hash: code_hash.to_owned(), ..Proposal::default() }; batch.len()];
    for ProposedMutant { criterion, file, old, new } in answer.mutants {
        let id = criterion.trim().trim_matches('`');
        let at = batch.iter().position(|subject| subject.criterion.id == id);
        let proposal =
            &mut all[at.ok_or(format!("`{id}` is not one of the criteria that are listed"))?];
        // What the model may not see, it may not find out about by proposing edits either.
        let admitted = if visible.contains(file.trim().trim_start_matches("./")) {
            files.admit(&file, &old, &new)
        } else {
            Err(format!("`{file}` is not a file of the code under test"))
        };
        match admitted {
            Ok(mutant)
                if proposal.mutants.len() < MOST_MUTANTS && !proposal.mutants.contains(&mutant) =>
            {
                proposal.mutants.push(mutant);
            }
            Ok(_) => {}
            Err(reason) => proposal.refused.push(reason),
        }
    }
    let refused: Vec<&str> = all.iter().flat_map(|it| &it.refused).map(String::as_str).collect();
    if !refused.is_empty() && all.iter().all(|proposal| proposal.mutants.is_empty()) {
        return Err(refused.join("; "));
    }
    Ok(all)
}

fn prompt(
    root: &Path,
    batch: &[&Subject],
    rows: &[Row],
    codebase: &Codebase,
    room: Room,
) -> Result<Prompt, Failure> {
    const MOST_NAMED: usize = 15;
    let criterion = |&Subject { criterion, .. }: &&Subject| {
        let text = enclose("criterion", &criterion.id, &criterion.location.quote);
        json!({"id": prompt::one_line(&criterion.id), "text": text})
    };
    let criteria: Vec<_> = batch.iter().map(criterion).collect();
    let task = |others: &[&str]| {
        let facts = json!({"criteria": criteria, "others": others});
        prompt::render(include_str!("../../prompts/trace/mutate.md"), &facts)
    };
    let free = room.left_beside(Prompt::new(SYSTEM, "", &task(&[])?).tokens());

    let spec = files::read(root, &batch[0].criterion.location.file)?;
    let mut shown = prompt::enclose_files("spec", [&spec]);
    if estimate_tokens(&shown) > MOST_SPEC_TOKENS.min(free / 4) {
        shown.clear();
    }
    let (mut left, mut others) = (MOST_CODE_TOKENS.min(free / 2), Vec::new());
    for file in likely_files(root, batch, rows, codebase) {
        let Ok(source) = codebase.source(file) else { continue };
        let text = enclose("code", file, source.text());
        match left.checked_sub(estimate_tokens(&text)) {
            Some(rest) => {
                left = rest;
                shown += &text;
            }
            None if others.len() < MOST_NAMED => others.push(file),
            None => break,
        }
    }
    Ok(Prompt::new(SYSTEM, &shown, &task(&others)?))
}

/// The files that define the names which the criteria and their tests use, the likeliest first. A
/// small project's other files follow.
fn likely_files<'a>(
    root: &Path,
    batch: &[&Subject],
    rows: &[Row],
    codebase: &'a Codebase,
) -> Vec<&'a str> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_][A-Za-z0-9_-]{2,}"));
    const SMALL_PROJECT_FILES: usize = 20;
    const MOST_DEFINITIONS: usize = 3;
    let mut tests: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for test in batch.iter().flat_map(|subject| &rows[subject.row].tests) {
        tests.entry(&test.test_file).or_default().push(&test.test_name);
    }
    let mut text: String =
        batch.iter().map(|it| format!("{}\n", it.criterion.location.quote)).collect();
    for (file, names) in &tests {
        let source = files::read(root, file);
        text.extend(
            source.map(|source| excerpt(file, source.text(), |name| names.contains(&name))),
        );
    }
    let names: BTreeSet<&str> = NAME.find_iter(&text).map(|name| name.as_str()).collect();

    let mut scores: HashMap<&str, usize> = HashMap::new();
    for usage in codebase.usage(&Vec::from_iter(names.iter().copied())) {
        for definition in
            usage.definitions.iter().filter(|_| usage.definitions.len() <= MOST_DEFINITIONS)
        {
            *scores.entry(definition.file).or_default() +=
                MOST_DEFINITIONS / usage.definitions.len();
        }
    }
    let code: Vec<&str> = codebase.paths().filter(|file| codebase::is_code(file)).collect();
    for &file in &code {
        let stem = path::name(file).split('.').next().unwrap_or_default();
        let is_namesake =
            |test: &&str| *test == file || stem.len() > 2 && path::name(test).contains(stem);
        let is_source = specrev_trace::suite::Language::of(file).is_some();
        if is_source && tests.keys().any(is_namesake) {
            *scores.entry(file).or_default() += 10;
        } else if is_source && names.contains(stem) {
            *scores.entry(file).or_default() += 2;
        } else if code.len() <= SMALL_PROJECT_FILES {
            scores.entry(file).or_default();
        }
    }
    // A common word in a test matches a definition somewhere by chance.
    let least = scores.values().max().map_or(0, |best| best / 4);
    let mut files = Vec::from_iter(scores);
    files.retain(|&(_, score)| score >= least || code.len() <= SMALL_PROJECT_FILES);
    files.sort_by_key(|&(file, score)| (std::cmp::Reverse(score), file));
    files.into_iter().map(|(file, _)| file).collect()
}
