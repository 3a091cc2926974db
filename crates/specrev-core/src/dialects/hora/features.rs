//! A version merged with those before it: its features, their blocks, and its own criteria.

use std::sync::Arc;

use foldhash::HashMap;

use super::files::{self, VersionNumber};
use super::roles::{self, Role};
use super::sections::{self, Annotation, CRITERIA_ID, FileKind, Section, SectionText};
use super::tables::{Names, Table, TableKind, says_none};
use crate::spec::Spec;
use crate::spec::index::entries;
use crate::syntax::Document;
use crate::text::words::{self, List};
use crate::text::{self, Span};

const SPANS: Names = &["spans:"];
const RESTS_ON: Names = &["rests on:"];
/// The titles of features that nobody uses directly, and that so need no use cases.
const INFRASTRUCTURE: Names =
    &["data model", "background jobs", "データモデル", "バックグラウンドジョブ"];

#[derive(Debug, Clone, Default)]
pub(super) struct Version {
    pub number: Option<VersionNumber>,
    /// Whether it builds on another.
    pub is_diff: bool,
    pub sections: Vec<Section>,
    /// Without those that are withdrawn.
    pub features: Vec<Feature>,
    /// Its own and its predecessors'.
    pub criteria: Vec<VersionCriterion>,
    ids: HashMap<String, usize>,
    /// For each section, the feature that it is or is part of.
    owners: Vec<Option<usize>>,
    /// The section that each heading belongs to, by the indexes of its document and of the heading.
    homes: HashMap<(usize, usize), usize>,
}

/// One use case or criterion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ListEntry {
    pub document: usize,
    pub block: usize,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Feature {
    pub section: usize,
    /// `#id`, or its heading in quotes.
    pub name: String,
    /// If it is one part of a feature file, the feature that the file's title opens.
    pub whole: Option<usize>,
    /// It has `baseline: inventoried`: it names inherited code, and does not specify it.
    pub is_listed: bool,
    pub use_cases: Vec<ListEntry>,
    pub criteria: Vec<ListEntry>,
    /// Its tables, each with its document and the span of its first row.
    pub tables: Vec<(TableKind, usize, Span)>,
    pub lacks_use_cases: bool,
    pub lacks_criteria: bool,
}

#[derive(Debug, Clone)]
pub(super) struct VersionCriterion {
    pub entry: ListEntry,
    pub version: Option<VersionNumber>,
    pub spans: Vec<String>,
    pub rests_on: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ListKind {
    UseCases,
    Criteria,
}

impl Feature {
    pub(super) fn has(&self, kinds: &[TableKind]) -> bool {
        self.tables.iter().any(|(kind, ..)| kinds.contains(kind))
    }

    /// Whether somebody reaches it through an operation or a screen.
    pub(super) fn is_used_directly(&self) -> bool {
        self.has(&[TableKind::Operations, TableKind::Rest, TableKind::Screen])
    }
}

impl ListEntry {
    /// Its words, with all that is nested in it, as a range of the plain text.
    pub(super) fn text(self, documents: &[Document]) -> Span {
        let file = &documents[self.document];
        let start = file.blocks[self.block].text.start;
        start..file.blocks[file.extent(self.block).end - 1].text.end.max(start)
    }

    pub(super) fn span(self, documents: &[Document]) -> Span {
        documents[self.document].blocks[self.block].span.clone()
    }
}

impl Version {
    /// The version that a spec is. The reader has usually left it in the spec's memo.
    pub(super) fn of(spec: &Spec) -> Arc<Self> {
        spec.memo.get("", || Self::read(spec.path(), spec.documents()))
    }

    pub(super) fn read(spec: &str, documents: &[Document]) -> Self {
        let sections = sections::merge(spec, documents);
        let number = files::number(spec);
        let is_diff = documents
            .iter()
            .any(|file| files::folder_of(file.path(), spec).is_some_and(|folder| folder != spec));
        let mut version = Self { number, is_diff, sections, ..Self::default() };
        for index in 0..version.sections.len() {
            let section = &version.sections[index];
            if let Some(id) = &section.id {
                version.ids.entry(id.clone()).or_insert(index);
            }
            for statement in &section.statements {
                for &heading in &statement.headings {
                    version.homes.insert((statement.document, heading), index);
                }
            }
            let owner = version.read_section(documents, index);
            version.owners.push(owner);
        }
        version.find_missing_blocks(documents);
        version
    }

    /// Returns the feature that the section is, or is part of.
    fn read_section(&mut self, documents: &[Document], index: usize) -> Option<usize> {
        let section = &self.sections[index];
        let body = section.body();
        let above = section.parent.and_then(|parent| self.owners[parent]);
        if self.is_withdrawn(index) {
            return None;
        }
        let file = &documents[body.document];
        if let Some(version) = self.criteria_version(index) {
            let own = entries(file, body.heading(documents).blocks.clone())
                .into_iter()
                .filter(|block| body.blocks.binary_search(block).is_ok());
            let listed = own.filter(|&block| {
                says_something(file, block) && (file.blocks[block].is_item() || !section.is_top)
            });
            let listed = listed.map(|block| ListEntry { document: body.document, block });
            self.criteria
                .extend(listed.map(|entry| VersionCriterion::read(documents, entry, version)));
            return None;
        }
        let mut found = contents(documents, body);
        let is_marked = ["id", "target", "depends", "baseline"]
            .iter()
            .any(|key| section.annotation(key).is_some());
        let has_contents =
            !(found.use_cases.is_empty() && found.criteria.is_empty() && found.tables.is_empty());
        let is_feature = section.is_top
            && section.role.is_none()
            && list_kind(file, body.document, body.headings[0]).is_none()
            && !self.annotation(index, "target").is_some_and(|target| target.is("none"))
            && match body.file_kind {
                FileKind::Entry => is_marked || has_contents,
                FileKind::Feature => true,
                FileKind::Source => is_marked || section.id.is_some() && has_contents,
            };
        if is_feature {
            let name = section.id.as_ref().map_or_else(
                || format!("\"{}\"", body.heading(documents).title),
                |id| format!("`#{id}`"),
            );
            let is_listed = self
                .annotation(index, "baseline")
                .is_some_and(|baseline| baseline.is("inventoried"));
            self.features.push(Feature { section: index, name, whole: above, is_listed, ..found });
            return Some(self.features.len() - 1);
        }
        if let Some(feature) = above.map(|above| &mut self.features[above]) {
            feature.use_cases.append(&mut found.use_cases);
            feature.criteria.append(&mut found.criteria);
            feature.tables.append(&mut found.tables);
        }
        above
    }

    /// If a section holds a version's criteria, which version's.
    pub(super) fn criteria_version(&self, section: usize) -> Option<Option<VersionNumber>> {
        let section = &self.sections[section];
        let named = section
            .id
            .as_ref()
            .and_then(|id| text::version(&id.strip_prefix(CRITERIA_ID)?.replace('-', ".")));
        match named {
            Some(version) => Some(Some(version)),
            None if section.role == Some(Role::Criteria) => Some(section.body().version),
            None => None,
        }
    }

    fn find_missing_blocks(&mut self, documents: &[Document]) {
        let wholes: Vec<usize> = self.features.iter().filter_map(|feature| feature.whole).collect();
        for index in 0..self.features.len() {
            let feature = &self.features[index];
            let owes = !feature.is_listed && !wholes.contains(&index);
            let title =
                text::lower(&self.sections[feature.section].body().heading(documents).title);
            let is_infrastructure = feature.has(&[TableKind::Data, TableKind::Jobs])
                || text::has_any_word(&title, INFRASTRUCTURE);
            let has_use_cases = [Some(index), feature.whole]
                .into_iter()
                .flatten()
                .any(|one| !self.features[one].use_cases.is_empty());
            let lacks_use_cases =
                owes && !has_use_cases && (!is_infrastructure || feature.is_used_directly());
            let feature = &mut self.features[index];
            feature.lacks_use_cases = lacks_use_cases;
            feature.lacks_criteria = owes && feature.criteria.is_empty();
        }
    }

    pub(super) fn annotation(&self, section: usize, key: &str) -> Option<&Annotation> {
        sections::inherited(&self.sections, section, key)
    }

    pub(super) fn is_withdrawn(&self, section: usize) -> bool {
        sections::is_withdrawn(&self.sections, section)
    }

    pub(super) fn with_role(&self, role: Role) -> Option<&Section> {
        self.sections.iter().find(|section| section.role == Some(role))
    }

    pub(super) fn with_id(&self, id: &str) -> Option<usize> {
        self.ids.get(id).copied()
    }

    /// The feature that a section is, or is part of.
    pub(super) fn owner(&self, section: usize) -> Option<usize> {
        self.owners[section]
    }

    pub(super) fn feature_with_id(&self, id: &str) -> Option<usize> {
        self.owner(self.with_id(id)?)
    }

    /// Why an ID names no feature, if it does not.
    pub(super) fn why_no_feature(&self, id: &str) -> Option<&'static str> {
        match self.with_id(id) {
            None => Some("no section has that ID"),
            Some(section) if self.is_withdrawn(section) => Some("it is withdrawn"),
            Some(section) => self.owner(section).is_none().then_some("it is not a feature"),
        }
    }

    pub(super) fn section_at(
        &self,
        documents: &[Document],
        document: usize,
        offset: usize,
    ) -> Option<usize> {
        self.homes.get(&(document, documents[document].heading_at(offset)?)).copied()
    }

    /// The text in force of each section that is not withdrawn.
    pub(super) fn bodies(&self) -> impl Iterator<Item = (usize, &SectionText)> {
        let live = self.sections.iter().enumerate().filter(|(index, _)| !self.is_withdrawn(*index));
        live.map(|(index, section)| (index, section.body()))
    }

    /// Each table in force, with its section and document.
    pub(super) fn tables<'a>(
        &'a self,
        documents: &'a [Document],
    ) -> impl Iterator<Item = (usize, usize, Table<'a>)> {
        self.bodies().flat_map(move |(section, body)| {
            Table::among(&documents[body.document], body.blocks.iter().copied())
                .map(move |table| (section, body.document, table))
        })
    }

    /// A `Name: value` line or row of a required section: its document, its span and the value.
    pub(super) fn field<'a>(
        &self,
        documents: &'a [Document],
        role: Role,
        names: Names,
    ) -> Option<(usize, Span, &'a str)> {
        let body = self.with_role(role)?.body();
        let file = &documents[body.document];
        let (block, value) = roles::field(file, body.blocks.iter().copied(), names)?;
        Some((body.document, file.blocks[block].span.clone(), value))
    }

    /// The top sections of `spec.md` that are no feature, have no `target` and have no known role.
    pub(super) fn unrecognised(&self) -> impl Iterator<Item = &SectionText> {
        let is_unknown = |&(index, body): &(usize, &SectionText)| {
            let section = &self.sections[index];
            let is_placed = section.role.is_some()
                || self.owner(index).is_some()
                || section.annotation("target").is_some();
            section.is_top
                && body.file_kind == FileKind::Entry
                && !is_placed
                && !body.blocks.is_empty()
        };
        self.bodies().filter(is_unknown).map(|(_, body)| body)
    }
}

/// Whether an entry has content. Hora's template starts each list with one empty bullet.
fn says_something(file: &Document, block: usize) -> bool {
    let words = file.text(&file.blocks[block]);
    !says_none(words) && (!words.is_empty() || file.extent(block).len() > 1)
}

/// The list that a heading announces, by its mark or else by its words.
pub(super) fn list_kind(file: &Document, document: usize, heading: usize) -> Option<ListKind> {
    let heading = &file.headings()[heading];
    let marks = sections::annotations(file, document, heading);
    let is_marked = |key: &str| marks.iter().any(|mark| mark.key == key);
    let title = text::label(&heading.title);
    if is_marked("usecases") {
        Some(ListKind::UseCases)
    } else if is_marked("acceptance") || words::list(List::Criteria).has(&title) {
        Some(ListKind::Criteria)
    } else {
        matches!(&*title, "use cases" | "use case" | "usecases" | "ユースケース")
            .then_some(ListKind::UseCases)
    }
}

/// The blocks and tables of one statement.
fn contents(documents: &[Document], body: &SectionText) -> Feature {
    let file = &documents[body.document];
    let document = body.document;
    let mut found = Feature::default();
    for &heading in &body.headings {
        let list = match list_kind(file, document, heading) {
            Some(ListKind::UseCases) => &mut found.use_cases,
            Some(ListKind::Criteria) => &mut found.criteria,
            None => continue,
        };
        let blocks = &file.headings()[heading].blocks;
        let said = entries(file, blocks.start + 1..blocks.end)
            .into_iter()
            .filter(|&block| says_something(file, block));
        list.extend(said.map(|block| ListEntry { document, block }));
        *list = text::sorted_set(std::mem::take(list));
    }
    let tables = Table::among(file, body.blocks.iter().copied());
    found
        .tables
        .extend(tables.filter_map(|table| Some((table.kind()?, document, table.head().span()))));
    found
}

impl VersionCriterion {
    fn read(documents: &[Document], entry: ListEntry, version: Option<VersionNumber>) -> Self {
        let words = &documents[entry.document].all_text()[entry.text(documents)];
        let list = |own: Names, other: Names| {
            let rest = &words[find(words, own).unwrap_or(words.len())..];
            let ids = cited_ids(&rest[..find(rest, other).unwrap_or(rest.len())]);
            ids.map(|(_, id)| id.to_owned()).collect()
        };
        Self { entry, version, spans: list(SPANS, RESTS_ON), rests_on: list(RESTS_ON, SPANS) }
    }
}

fn find(words: &str, labels: Names) -> Option<usize> {
    let lower = text::lower(words);
    labels.iter().find_map(|label| lower.rfind(label))
}

/// A version criterion's own words.
pub(super) fn before_spans(statement: &str) -> &str {
    statement[..find(statement, SPANS).unwrap_or(statement.len())].trim_end()
}

/// Each `#id` in a text, with the offset of its `#`.
pub(super) fn cited_ids(words: &str) -> impl Iterator<Item = (usize, &str)> {
    words
        .match_indices('#')
        .filter(|(at, _)| !words[..*at].ends_with(text::is_word_char))
        .filter_map(|(at, _)| {
            let rest = &words[at + 1..];
            let id = rest
                [..rest.find(|c: char| !text::is_word_char(c) && c != '-').unwrap_or(rest.len())]
                .trim_end_matches('-');
            id.contains(char::is_alphabetic).then_some((at, id))
        })
}
