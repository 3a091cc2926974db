//! Merges the sections of a version with those of its predecessors.

use foldhash::HashMap;

use super::files::{self, ENTRY, VersionNumber};
use super::roles::{self, Role};
use crate::spec::index::WrittenId;
use crate::syntax::{Document, Heading};
use crate::text::{self, Span, path};

pub(super) const CRITERIA_ID: &str = "version-acceptance-";

/// `<!-- key: value -->`.
#[derive(Debug, Clone)]
pub(super) struct Annotation {
    pub key: String,
    pub value: String,
    pub document: usize,
    pub span: Span,
}

impl Annotation {
    /// The entries of a comma list. `none` has none.
    pub(super) fn list(&self) -> impl Iterator<Item = &str> {
        let entries =
            self.value.split([',', '、', '，']).map(|entry| entry.trim().trim_matches(['#', '`']));
        entries.filter(|entry| !entry.is_empty() && !entry.eq_ignore_ascii_case("none"))
    }

    pub(super) fn is(&self, value: &str) -> bool {
        self.value.eq_ignore_ascii_case(value)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileKind {
    Entry,
    Feature,
    Source,
}

/// The text that one version gives a section.
#[derive(Debug, Clone)]
pub(super) struct SectionText {
    pub document: usize,
    pub file_kind: FileKind,
    pub version: Option<VersionNumber>,
    /// Its own heading, then those below it that are no sections themselves.
    pub headings: Vec<usize>,
    /// The blocks under those headings.
    pub blocks: Vec<usize>,
    annotations: Vec<Annotation>,
}

impl SectionText {
    pub(super) fn heading<'a>(&self, documents: &'a [Document]) -> &'a Heading {
        &documents[self.document].headings()[self.headings[0]]
    }
}

#[derive(Debug, Clone)]
pub(super) struct Section {
    pub id: Option<String>,
    pub role: Option<Role>,
    /// Always an earlier section.
    pub parent: Option<usize>,
    /// A `##`, or a feature file's `#`.
    pub is_top: bool,
    /// The section that already had this ID in the same version.
    pub repeats: Option<usize>,
    /// Oldest first, and never empty.
    pub statements: Vec<SectionText>,
}

impl Section {
    pub(super) fn latest(&self) -> &SectionText {
        &self.statements[self.statements.len() - 1]
    }

    /// The statement whose text is in force.
    pub(super) fn body(&self) -> &SectionText {
        self.statements
            .iter()
            .rfind(|statement| !statement.blocks.is_empty())
            .unwrap_or(self.latest())
    }

    pub(super) fn annotation(&self, key: &str) -> Option<&Annotation> {
        self.statements
            .iter()
            .flat_map(|statement| &statement.annotations)
            .rfind(|annotation| annotation.key == key)
    }
}

/// A section and those that hold it, innermost first.
pub(super) fn outwards(sections: &[Section], section: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(section), |&section| sections[section].parent)
}

/// A section's own annotation, or else the nearest one above it.
pub(super) fn inherited<'a>(
    sections: &'a [Section],
    section: usize,
    key: &str,
) -> Option<&'a Annotation> {
    outwards(sections, section).find_map(|section| sections[section].annotation(key))
}

pub(super) fn is_withdrawn(sections: &[Section], section: usize) -> bool {
    inherited(sections, section, "kicked").is_some_and(|kicked| kicked.is("yes"))
}

/// The annotations between a heading and whatever follows it.
pub(super) fn annotations(file: &Document, document: usize, heading: &Heading) -> Vec<Annotation> {
    const KEYS: [&str; 9] = [
        "id",
        "target",
        "depends",
        "kicked",
        "built",
        "authority",
        "baseline",
        "usecases",
        "acceptance",
    ];
    let end = file.blocks.get(heading.blocks.start + 1).map_or(usize::MAX, |next| next.span.start);
    let first = file.comments.partition_point(|comment| comment.start < heading.span.start);
    let read = |span: &Span| {
        let inside =
            file.source().text()[span.clone()].trim_start_matches("<!--").trim_end_matches("-->");
        let (key, value) = inside.split_once([':', '：']).unwrap_or((inside, ""));
        let key = key.trim().to_ascii_lowercase();
        let value = text::single_spaced(value);
        // The template ships `target:` and `depends:` empty.
        let is_filled = !value.is_empty() || matches!(&*key, "usecases" | "acceptance");
        (is_filled && KEYS.contains(&&*key)).then(|| Annotation {
            key,
            value,
            document,
            span: span.clone(),
        })
    };
    file.comments[first..]
        .iter()
        .take_while(|comment| comment.start < end)
        .filter_map(read)
        .collect()
}

#[derive(PartialEq, Eq, Hash)]
enum SectionKey {
    Id(String),
    Role(Role),
    /// A file's path within its version, and a heading in it.
    Title(String, String),
}

pub(super) fn merge(spec: &str, documents: &[Document]) -> Vec<Section> {
    let mut oldest_first: Vec<usize> = (0..documents.len()).collect();
    let folder =
        |document: usize| files::folder_of(documents[document].path(), spec).unwrap_or(spec);
    oldest_first.sort_by_key(|&document| files::number(folder(document)));
    let mut merger = SectionMerger::default();
    for document in oldest_first {
        merger.read(&documents[document], document, folder(document));
    }
    merger.sections
}

#[derive(Default)]
struct SectionMerger {
    sections: Vec<Section>,
    known: HashMap<SectionKey, usize>,
}

impl SectionMerger {
    fn read(&mut self, file: &Document, document: usize, folder: &str) {
        let name = path::below(file.path(), folder);
        let file_kind = if file.path() == folder || name == Some(ENTRY) {
            FileKind::Entry
        } else if name.map(path::name) == Some(ENTRY) {
            FileKind::Feature
        } else {
            FileKind::Source
        };
        // The section that holds each heading.
        let mut homes: Vec<Option<usize>> = Vec::new();
        for (position, heading) in file.headings().iter().enumerate() {
            let parent = heading.parent.and_then(|parent| homes[parent]);
            let annotations = annotations(file, document, heading);
            let written = annotations.iter().find(|one| one.key == "id");
            let written = written.map(|id| id.value.trim_matches(['#', '`']).to_owned());
            let id = written.or_else(|| self.implied_id(heading, parent));
            let is_top = heading.level == 2 || heading.level == 1 && file_kind == FileKind::Feature;
            let body =
                heading.blocks.start + 1..heading.blocks.start + 1 + file.body(heading).len();
            if parent.is_some() && id.is_none()
                || parent.is_none() && !is_top && (id.is_none() || heading.level == 1)
            {
                if let Some(statement) =
                    parent.and_then(|parent| self.sections[parent].statements.last_mut())
                {
                    statement.headings.push(position);
                    statement.blocks.extend(heading.blocks.start..body.end);
                }
                homes.push(parent);
                continue;
            }
            let may_have_role = is_top && file_kind != FileKind::Feature;
            let role = if may_have_role {
                self.role(file, heading, &annotations, id.as_deref())
            } else {
                None
            };
            let version = files::number(folder);
            let statement = SectionText {
                document,
                file_kind,
                version,
                headings: vec![position],
                blocks: body.collect(),
                annotations,
            };
            let title = SectionKey::Title(
                name.unwrap_or(file.path()).to_owned(),
                text::label(&heading.title),
            );
            let statements = vec![statement];
            let section = Section { id, role, parent, is_top, repeats: None, statements };
            homes.push(Some(self.add(section, title)));
        }
    }

    /// A version's criteria accumulate even where their ID was left out, and a document may
    /// have IDs of its own.
    fn implied_id(&self, heading: &Heading, parent: Option<usize>) -> Option<String> {
        match parent {
            Some(parent) if self.sections[parent].role == Some(Role::Criteria) => {
                roles::version_in(&heading.title)
                    .map(|version| format!("{CRITERIA_ID}{}", version.replace('.', "-")))
            }
            _ if heading.level == 2 => {
                let title = heading.title.trim_start_matches(|c: char| !c.is_alphabetic());
                WrittenId::read(title)
                    .filter(|id| id.prefix.ends_with('-'))
                    .map(|id| id.whole.to_owned())
            }
            _ => None,
        }
    }

    /// A feature may be called "Roles" too, so a section that is marked as a feature has no role.
    fn role(
        &self,
        file: &Document,
        heading: &Heading,
        annotations: &[Annotation],
        id: Option<&str>,
    ) -> Option<Role> {
        if let Some(&earlier) = id.and_then(|id| self.known.get(&SectionKey::Id(id.to_owned()))) {
            return self.sections[earlier].role;
        }
        let target = annotations.iter().find(|annotation| annotation.key == "target");
        let has_use_cases = file.source().text()[heading.section.clone()].contains("<!-- usecases");
        let is_feature = has_use_cases
            || target.map_or(id.is_some_and(|id| Role::named(id).is_none()), |target| {
                !target.is("none")
            });
        let role = roles::of(file, heading, id)?;
        (!is_feature
            || !has_use_cases && text::label(&heading.title) == text::lower(role.info().title))
        .then_some(role)
    }

    fn add(&mut self, mut section: Section, title: SectionKey) -> usize {
        let id = section.id.clone().map(SectionKey::Id);
        let role = section.role.map(SectionKey::Role);
        let title = section.id.is_none().then_some(title);
        let keys: Vec<SectionKey> = [id, title, role].into_iter().flatten().collect();
        let same: Vec<usize> = keys.iter().filter_map(|key| self.known.get(key).copied()).collect();
        let is_older =
            |&earlier: &usize| self.sections[earlier].latest().version < section.latest().version;
        let namesake = same
            .first()
            .copied()
            .filter(|&first| section.id.is_some() && self.sections[first].id == section.id);
        let index = match same.iter().copied().find(is_older) {
            Some(earlier) => {
                self.sections[earlier].statements.append(&mut section.statements);
                earlier
            }
            None => {
                self.sections.push(Section { repeats: namesake, ..section });
                self.sections.len() - 1
            }
        };
        for key in keys {
            self.known.entry(key).or_insert(index);
        }
        index
    }
}

/// The newest statement of the project's name: its document, its block and the words after it.
pub(super) fn project_name<'a>(
    spec: &str,
    documents: &'a [Document],
) -> Option<(usize, usize, &'a str)> {
    let is_entry = |file: &Document| {
        file.path() == spec
            || files::folder_of(file.path(), spec)
                .is_some_and(|folder| file.path() == path::join(folder, ENTRY))
    };
    documents.iter().enumerate().filter(|(_, file)| is_entry(file)).find_map(|(document, file)| {
        let (block, words) = roles::field(file, 0..file.blocks.len(), roles::PROJECT_NAME)?;
        let name = words.trim_start_matches('`').split(['`', ' ', '\t']).next()?;
        Some((document, block, name))
    })
}

/// Blanks what later versions replaced or withdrew. Every byte that stays keeps its offset, so
/// whatever reads the result points into the real files.
pub(super) fn resolve(spec: &str, documents: Vec<Document>) -> Vec<Document> {
    let is_past =
        |file: &Document| files::folder_of(file.path(), spec).is_some_and(|folder| folder != spec);
    if !documents.iter().any(is_past) {
        return documents;
    }
    let sections = merge(spec, &documents);
    let mut blanks: Vec<Vec<Span>> = vec![Vec::new(); documents.len()];
    for (index, section) in sections.iter().enumerate() {
        for statement in
            section.statements.iter().filter(|statement| is_past(&documents[statement.document]))
        {
            let file = &documents[statement.document];
            let blanks = &mut blanks[statement.document];
            let is_overridden = |old: &&Annotation| {
                old.key != "id"
                    && section.annotation(&old.key).is_some_and(|new| new.document != old.document)
            };
            blanks.extend(
                statement.annotations.iter().filter(is_overridden).map(|old| old.span.clone()),
            );
            if std::ptr::eq(statement, section.body()) && !is_withdrawn(&sections, index) {
                continue;
            }
            let head_end = statement
                .heading(&documents)
                .span
                .end
                .max(statement.annotations.last().map_or(0, |last| last.span.end));
            blanks.extend(statement.headings.iter().map(|&position| {
                let end = file
                    .headings()
                    .get(position + 1)
                    .map_or(file.source().text().len(), |next| next.span.start);
                file.headings()[position].span.start.max(head_end).min(end)..end
            }));
        }
    }
    // The name stands under Document information, but a diff need not repeat it.
    let name = project_name(spec, &documents)
        .map(|(document, block, _)| (document, documents[document].blocks[block].span.clone()));
    let blanked = |(document, (file, blanks)): (usize, (Document, Vec<Span>))| {
        if blanks.is_empty() {
            return file;
        }
        let kept =
            name.as_ref().filter(|name| name.0 == document).map_or(0..0, |name| name.1.clone());
        file.blanked(blanks.into_iter().flatten().filter(|at| !kept.contains(at)))
    };
    documents.into_iter().zip(blanks).enumerate().map(blanked).collect()
}
