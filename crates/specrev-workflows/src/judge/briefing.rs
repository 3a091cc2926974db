//! What a model is told of a spec: its text, and what the offline pass learned of it.
//! Both types here are stored in journals, so their fields keep their names.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use specrev_core::{Document, Fact, Finding, Source, hash};
use specrev_project::config::Config;
use specrev_project::load::Target;
use specrev_project::outbound::{FileReader, Withheld};
use specrev_project::{Failure, Report, SpecSummary, Status, check};
use specrev_run::prompt::one_line;

use super::CodeSurvey;
use super::neighbours::is_unfilled;

/// What the offline pass found in one state of a spec.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OfflinePass {
    pub summary: SpecSummary,
    pub findings: Vec<Finding>,
    /// A line each for the spec's IDs, terms, actors and quantities.
    pub(super) index: Vec<String>,
    /// The files that the spec inherits or borrows, with what does not hold for it blanked.
    #[serde(default)]
    pub(super) inherited: Vec<Source>,
    /// Whether those files are borrowed from another spec, and are not earlier versions.
    #[serde(default)]
    pub(super) borrows: bool,
    /// The plans that are to build the spec's other files.
    #[serde(default)]
    pub(super) plans: Vec<String>,
}

impl OfflinePass {
    pub(crate) fn of(
        target: &Target,
        sources: &[Source],
        config: &Config,
    ) -> Result<Self, Failure> {
        let check::Offline { spec, findings, summary } =
            check::offline(target, sources.to_vec(), config)?;
        let lists = [
            ("IDs", spec.items().iter().filter_map(|item| item.id.clone()).collect()),
            ("Terms", distinct_names(spec.terms())),
            ("Actors", distinct_names(spec.actors())),
            ("Quantities", distinct_names(spec.quantities())),
        ];
        let index = lists.into_iter().filter_map(index_line).collect();
        let read = spec.documents().iter().map(|document| document.source());
        let inherited: Vec<Source> =
            read.filter(|file| !target.dialect.owns(&target.path, file.path())).cloned().collect();
        let borrows = target.dialect.has_loose_parts() && !inherited.is_empty();
        let mut plans: Vec<_> =
            target.files.iter().filter(|file| target.dialect.is_plan(file)).cloned().collect();
        if plans.len() == target.files.len() {
            plans.clear();
        }
        Ok(Self { summary, findings, index, inherited, borrows, plans })
    }
}

fn distinct_names(facts: Vec<Fact>) -> Vec<String> {
    let mut seen = HashSet::new();
    facts.into_iter().map(|fact| fact.name).filter(|name| seen.insert(name.clone())).collect()
}

fn index_line((label, entries): (&str, Vec<String>)) -> Option<String> {
    const MOST_ENTRIES: usize = 60;
    let shown = entries[..entries.len().min(MOST_ENTRIES)].join("; ");
    let more = if entries.len() > MOST_ENTRIES { "; …" } else { "" };
    (!entries.is_empty()).then(|| one_line(&format!("{label}: {shown}{more}")))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Briefing {
    pub sources: Vec<Source>,
    pub principles: Vec<Source>,
    pub survey: OfflinePass,
    /// The one file under review, if the others are only context.
    pub focus: Option<String>,
    /// The principles that are left out.
    #[serde(default)]
    pub withheld: Vec<Withheld>,
    /// These two are stored by steps of their own.
    #[serde(skip)]
    pub(super) neighbours: Vec<Source>,
    #[serde(skip)]
    pub(super) code: CodeSurvey,
}

impl Briefing {
    /// The spec as it is on disk.
    pub(crate) fn read(target: &Target, config: &Config) -> Result<Self, Failure> {
        let sources = target.read()?;
        if sources.iter().all(|source| source.text().trim().is_empty()) {
            let message = format!("`{}` is empty", target.shown(&target.path));
            let help = "write the spec first, or name another";
            return Err(Failure::new(Status::ResolveFailed, message, help));
        }
        let mut reader = FileReader::new(&target.root);
        let mut principles = target.read_principles(&mut reader)?;
        principles.retain(|file| !is_unfilled(file));
        Ok(Self {
            survey: OfflinePass::of(target, &sources, config)?,
            sources,
            principles,
            neighbours: Vec::new(),
            code: CodeSurvey::default(),
            focus: target.named.clone(),
            withheld: reader.withheld,
        })
    }

    /// The spec's files, without the inherited or borrowed text that does not hold for it.
    pub(super) fn in_force(&self) -> impl Iterator<Item = &Source> {
        let inherited = |path| self.survey.inherited.iter().find(|file| file.path() == path);
        self.sources.iter().map(move |source| inherited(source.path()).unwrap_or(source))
    }

    /// Whether a file is another spec's, of which only this one's part is shown.
    pub(super) fn borrows(&self, file: &str) -> bool {
        self.survey.borrows && self.survey.inherited.iter().any(|it| it.path() == file)
    }

    /// Whether one of the spec's files is shown only for the sake of the others.
    pub(super) fn is_context(&self, file: &str) -> bool {
        self.borrows(file) || self.focus.as_ref().is_some_and(|focus| focus != file)
    }

    /// Every file that a finding may quote.
    pub(crate) fn quotable(&self) -> impl Iterator<Item = &Source> {
        self.in_force().chain(&self.principles)
    }

    /// The documents that are sent along with the spec.
    pub(crate) fn beside(&self) -> impl Iterator<Item = &Source> {
        self.principles.iter().chain(&self.neighbours)
    }

    /// The quotable files, parsed, by path.
    pub(crate) fn documents(&self) -> HashMap<&str, Document> {
        let parsed = |file: &Source| Document::parse(file.clone()).ok();
        self.quotable().filter_map(|file| Some((file.path(), parsed(file)?))).collect()
    }

    /// Journals and Hora's records hold this hash, so it must not change.
    pub(crate) fn text_hash(&self) -> String {
        hash::of_fields(&self.sources.iter().map(Source::text).collect::<Vec<_>>())
    }

    /// Puts what the offline pass read into a report.
    pub(crate) fn describe<Detail>(&self, report: &mut Report<Detail>) {
        report.specs = vec![self.survey.summary.clone()];
        report.sources =
            self.sources.iter().chain(&self.principles).chain(&self.neighbours).cloned().collect();
    }
}
