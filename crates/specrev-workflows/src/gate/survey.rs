//! Which criteria the user has confirmed, as `specrev.lock` has it, and recording that they have.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity, Source, Span};
use specrev_project::config::Config;
use specrev_project::files::{self, Rewrite};
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_project::{Failure, Status, check, pattern};
use specrev_trace::Tracer;
use specrev_trace::criteria::{self, Criterion};

use super::Gate;
use super::books::Books;

/// The rules whose findings make a criterion unclear.
const DOUBTS: [&str; 4] = ["placeholder", "open-question", "duplicate-id", "unmeasurable"];

#[derive(Debug, Serialize, Deserialize)]
struct Confirmation {
    hash: String,
}

impl Entry for Confirmation {
    const KIND: &'static str = "confirmed";
}

/// The spec's criteria as the run found them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Survey {
    pub files: BTreeMap<String, String>,
    pub total: usize,
    pub unconfirmed: Vec<Open>,
    /// Addresses that were confirmed and are gone.
    pub removed: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Open {
    pub criterion: Criterion,
    /// Why it is unclear.
    pub doubt: Option<Finding>,
    /// Where its words stand, if they can be replaced without touching its structure.
    pub words: Option<Span>,
}

impl Survey {
    pub(super) fn read(Gate { target, options, .. }: &Gate) -> Result<Self, Failure> {
        if !target.absolute().exists() {
            return Ok(Self::default());
        }
        let config = Config::load(&target.root, &options.config)?;
        let sources = target.read()?;
        let files = sources
            .iter()
            .map(|source| (source.path().to_owned(), source.text().to_owned()))
            .collect();
        let offline = check::offline(target, sources, &config)?;
        let tracer = Tracer::of(target.clone(), config, &options.flags, offline.spec);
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
                let doubt = offline
                    .findings
                    .iter()
                    .filter(is_about)
                    .max_by_key(|finding| finding.severity)
                    .cloned();
                let id_end =
                    tracer.spec.items()[criterion.item].id_span.as_ref().map(|span| span.end);
                unconfirmed.push(Open {
                    doubt,
                    words: words_of(criterion, id_end),
                    criterion: criterion.clone(),
                });
            }
        }
        Ok(Self {
            files,
            total: tracer.criteria.len(),
            unconfirmed,
            removed: confirmed.into_keys().collect(),
        })
    }

    /// Writes the files, and records the criteria in them as confirmed.
    pub(super) fn save(
        &self,
        Gate { target, options, .. }: &Gate,
        texts: &BTreeMap<String, String>,
        books: &Books,
    ) -> Result<(), Failure> {
        let config = Config::load(&target.root, &options.config)?;
        let sources = target
            .files
            .iter()
            .filter_map(|file| Some(Source::new(file, texts.get(file)?)))
            .collect();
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
            match self.files.get(file) {
                None if !path.exists() => files::write(path, after.as_bytes())?,
                before => rewrites.push(Rewrite {
                    path,
                    before: before.map_or("", String::as_str),
                    after,
                }),
            }
        }
        files::rewrite_all(&rewrites)?;
        books.note(&format!(
            "The user confirmed the {} acceptance criteria, whose hash is {}.",
            criteria.len(),
            criteria::hash(&criteria)
        ))?;
        let confirmed = criteria.into_iter().map(|one| (one.id, Confirmation { hash: one.hash }));
        Lockfile::update(&target.root, &target.path, |entries| *entries = confirmed.collect())
    }
}

impl Open {
    pub(super) fn is_unfinished(&self) -> bool {
        self.doubt.as_ref().is_some_and(|doubt| doubt.severity >= Severity::Medium)
    }

    pub(super) fn complaint(&self) -> String {
        format!(
            "`{}` is unclear: {}",
            self.criterion.id,
            self.doubt.as_ref().map_or("", |doubt| &doubt.message)
        )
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

pub(super) fn needs_input(message: impl std::fmt::Display, help: &str) -> Failure {
    Failure::new(Status::NeedsInput, message, help)
}
