//! Criteria must exist, be unambiguous and be confirmed by the user. None is ever assumed.
//! `specrev.lock` records which are confirmed.

mod interview;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity, Source, Span};
use specrev_project::config::Config;
use specrev_project::files::{self, Rewrite};
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_project::{Failure, Status, check, pattern};
use specrev_run::{Halt, Run};
use specrev_trace::Tracer;
use specrev_trace::criteria::{self, Criterion};

use super::Gate;
use super::change::base::BaseCommit;
use super::records::GateRecords;

/// The rules whose findings make a criterion unclear.
const DOUBTS: [&str; 4] = ["placeholder", "open-question", "duplicate-id", "unmeasurable"];

/// The text of each file of a spec, by its path.
type SpecFiles = BTreeMap<String, String>;

/// As `specrev.lock` stores it.
#[derive(Debug, Serialize, Deserialize)]
struct Confirmation {
    hash: String,
}

impl Entry for Confirmation {
    const KIND: &'static str = "confirmed";
}

/// The spec's criteria as the run found them. Journals store it.
#[derive(Debug, Default, Serialize, Deserialize)]
struct SpecCriteria {
    files: SpecFiles,
    total: usize,
    unconfirmed: Vec<UnconfirmedCriterion>,
    /// Addresses that were confirmed and are gone.
    removed: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct UnconfirmedCriterion {
    criterion: Criterion,
    /// Why it is unclear.
    doubt: Option<Finding>,
    /// Where its words stand, if they can be replaced without touching its structure.
    words: Option<Span>,
}

/// Has the user confirm the criteria, or write them if there are none.
pub(super) fn confirm(
    gate: &Gate,
    run: &mut Run<'_>,
    base: &BaseCommit,
    records: &GateRecords,
) -> Result<(), Halt> {
    if run.recall::<()>("confirmation")?.is_some() {
        return Ok(());
    }
    let found = run.step("survey", || SpecCriteria::read(gate))?;
    if found.total > 0 && found.unconfirmed.is_empty() && found.removed.is_empty() {
        return Ok(());
    }
    let texts = if found.total == 0 {
        found.write_with_user(gate, run, base)?
    } else if gate.options.confirm_criteria {
        found.take_as_confirmed()?
    } else {
        found.ask_to_confirm(run)?
    };
    Ok(run.effect("confirmation", &texts, |_| found.save(gate, &texts, records))?)
}

impl SpecCriteria {
    /// `--confirm-criteria` confirms a vague criterion, but not one that is unfinished.
    fn take_as_confirmed(&self) -> Result<SpecFiles, Failure> {
        let help = "finish it in the spec, and run the gate again";
        match self.unconfirmed.iter().find(|pending| pending.is_unfinished()) {
            Some(pending) => Err(needs_input(pending.complaint(), help)),
            None => Ok(self.files.clone()),
        }
    }

    fn read(Gate { target, options, .. }: &Gate) -> Result<Self, Failure> {
        if !target.absolute().exists() {
            return Ok(Self::default());
        }
        let config = Config::load(&target.root, &options.config)?;
        let sources = target.read()?;
        let owned = |source: &Source| (source.path().to_owned(), source.text().to_owned());
        let files = sources.iter().map(owned).collect();
        let offline = check::offline(target, sources, &config)?;
        let tracer = Tracer::of(target.clone(), config, &options.flags, offline.spec);
        if let Some(problem) = tracer.unread_problems().next() {
            return Err(needs_input(problem, "mend the spec, and run the gate again"));
        }
        let mut confirmed: BTreeMap<String, Vec<Confirmation>> =
            Lockfile::read(&target.root)?.entries(&target.path)?;
        let mut unconfirmed = Vec::new();
        for criterion in &tracer.criteria {
            let place = &criterion.location;
            let is_about = |finding: &&Finding| {
                DOUBTS.contains(&finding.rule.as_str())
                    && finding.location.file == place.file
                    && place.span.contains(&finding.location.span.start)
            };
            // After a merge there is one from each side, and someone has confirmed either text.
            let earlier = confirmed.remove(&criterion.id).unwrap_or_default();
            if earlier.iter().all(|earlier| earlier.hash != criterion.hash) {
                let doubts = offline.findings.iter().filter(is_about);
                let id_span = &tracer.spec.items()[criterion.item].id_span;
                unconfirmed.push(UnconfirmedCriterion {
                    doubt: doubts.max_by_key(|finding| finding.severity).cloned(),
                    words: words_of(criterion, id_span.as_ref().map(|span| span.end)),
                    criterion: criterion.clone(),
                });
            }
        }
        let removed = confirmed.into_keys().collect();
        Ok(Self { files, total: tracer.criteria.len(), unconfirmed, removed })
    }

    /// Writes the files, and records the criteria in them as confirmed.
    fn save(&self, gate: &Gate, texts: &SpecFiles, records: &GateRecords) -> Result<(), Failure> {
        let Gate { target, options, .. } = gate;
        let config = Config::load(&target.root, &options.config)?;
        let source = |file: &String| Some(Source::new(file, texts.get(file)?));
        let sources = target.files.iter().filter_map(source).collect();
        let families = specrev_trace::settings(&config.trace, &options.flags, target).families;
        let criteria = criteria::of(&target.parse(sources, &config.settings())?, &families);
        if criteria.is_empty() {
            let message =
                format!("a {} spec takes no criteria in a list of their own", target.dialect);
            return Err(needs_input(message, "add them as scenarios, and run the gate again"));
        }
        let paths: Vec<_> = texts.keys().map(|file| target.root.join(file)).collect();
        let mut rewrites = Vec::new();
        for ((file, after), path) in texts.iter().zip(&paths) {
            let before = self.files.get(file).map(String::as_str);
            if before.is_none() && !path.exists() {
                files::write(path, after.as_bytes())?;
            } else {
                rewrites.push(Rewrite { path, before: before.unwrap_or_default(), after });
            }
        }
        files::rewrite_all(&rewrites)?;
        records.note(&format!(
            "The user confirmed the {} acceptance criteria, whose hash is {}.",
            criteria.len(),
            criteria::hash(&criteria)
        ))?;
        let confirmed = criteria.into_iter().map(|one| (one.id, Confirmation { hash: one.hash }));
        Lockfile::update(&target.root, &target.path, |entries| *entries = confirmed.collect())
    }
}

impl UnconfirmedCriterion {
    fn is_unfinished(&self) -> bool {
        self.doubt.as_ref().is_some_and(|doubt| doubt.severity >= Severity::Medium)
    }

    fn complaint(&self) -> String {
        let reason = self.doubt.as_ref().map_or("", |doubt| &doubt.message);
        format!("`{}` is unclear: {reason}", self.criterion.id)
    }
}

/// The words of a list item that has nothing nested in it, after its marker and ID.
fn words_of(criterion: &Criterion, id_end: Option<usize>) -> Option<Span> {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^\s*([-*+]|\d+[.)])\s+(\[.\]\s+)?"));
    static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[*_\]):.]*\s*([-–—:]\s+)?"));
    let (quote, span) = (&criterion.location.quote, &criterion.location.span);
    let marker = MARKER
        .find(quote)
        .filter(|marker| marker.start() == 0 && MARKER.find_iter(quote).count() == 1)?;
    let start = match id_end.and_then(|end| end.checked_sub(span.start)) {
        Some(end) => end + SEPARATOR.find(quote.get(end..)?)?.end(),
        None => marker.end(),
    };
    Some(span.start + start..span.end)
}

fn needs_input(message: impl std::fmt::Display, help: &str) -> Failure {
    Failure::new(Status::NeedsInput, message, help)
}
