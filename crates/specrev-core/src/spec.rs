//! The one model that every dialect is read into.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::dependency::{self, Dependency};
use crate::dialect::hora::features::Version;
use crate::index::{Index, Key};
use crate::{Dialect, Document, Location, Settings, Source, Span, TooDeep};

#[derive(Debug, Clone)]
pub struct Spec {
    path: String,
    dialect: Dialect,
    documents: Vec<Document>,
    items: Vec<Item>,
    mentions: Vec<Mention>,
    /// Mentions of other features' and documents' IDs, each with the name of its home.
    pub(crate) foreign: Vec<(Mention, String)>,
    dependencies: OnceLock<Vec<Dependency>>,
    /// The first item to have each key.
    defined: HashMap<Key, usize>,
    hora: OnceLock<Version>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    Requirement,
    /// An acceptance criterion or scenario.
    Criterion,
    Story,
    Task,
    /// A business outcome, which no task or test need cover.
    Outcome,
    /// A statement over all inputs, as in a Kiro design.
    Property,
    /// Anything else with an ID: a decision, a risk, a checklist line.
    Other,
}

/// Something that a spec defines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub kind: ItemKind,
    /// Its address: `FR-001`, `US1/AC2`, `2.1`, or the name of a requirement or scenario.
    pub id: Option<String>,
    /// Where the ID is written. `None` when a position implies it.
    pub id_span: Option<Span>,
    /// An index into [`Spec::documents`].
    pub document: usize,
    /// The whole item, with all that is nested in it.
    pub span: Span,
    /// What it says, on one line and without emphasis.
    pub statement: String,
    /// An index into [`Spec::items`].
    pub parent: Option<usize>,
    /// Its checkbox is ticked.
    pub is_done: bool,
    /// Its dialect demands acceptance criteria of it.
    pub(crate) owes_criteria: bool,
    pub(crate) key: Option<Key>,
    /// Empty for an item that is defined in frontmatter.
    pub(crate) blocks: Range<usize>,
}

/// A reference to an item. A range gives one mention for each ID in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub id: String,
    /// An index into [`Spec::documents`].
    pub document: usize,
    pub span: Span,
    /// The item meant, as an index into [`Spec::items`].
    pub target: Option<usize>,
    /// The innermost item in which the mention stands.
    pub owner: Option<usize>,
    /// It lies between the ends of a range, so the ID itself is not written.
    pub is_implied: bool,
    pub(crate) key: Key,
    /// Where it stands in the document's plain text.
    pub(crate) text: Range<usize>,
}

impl Spec {
    /// `path` is the spec's file or folder. Any text is a spec; only the limits can refuse it.
    pub fn parse(path: String, dialect: Dialect, sources: Vec<Source>) -> Result<Self, TooDeep> {
        let documents = sources.into_iter().map(Document::parse).collect::<Result<_, _>>()?;
        Ok(Self::from_documents(path, dialect, documents, &Settings::default()))
    }

    /// As [`Self::parse`], knowing a team's own ID families.
    pub fn from_documents(
        path: String,
        dialect: Dialect,
        documents: Vec<Document>,
        settings: &Settings,
    ) -> Self {
        let documents = (dialect.grammar().resolve)(&path, documents);
        let mut index = Index::new(&path, &documents, settings);
        (dialect.grammar().read)(&mut index);
        let (foreign, hora) = (index.take_foreign(), std::mem::take(&mut index.hora));
        let (items, mentions, defined) = index.finish();
        Self {
            path,
            dialect,
            documents,
            items,
            mentions,
            foreign,
            dependencies: OnceLock::new(),
            hora,
            defined,
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    /// In the order of the documents, and of the text within each.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn criteria(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.kind == ItemKind::Criterion)
    }

    pub fn mentions(&self) -> &[Mention] {
        &self.mentions
    }

    /// How many `requirements`, `criteria` and `tasks` there are, and `stories` if any.
    pub fn counts(&self) -> BTreeMap<String, usize> {
        [
            ("requirements", ItemKind::Requirement),
            ("criteria", ItemKind::Criterion),
            ("tasks", ItemKind::Task),
            ("stories", ItemKind::Story),
        ]
        .into_iter()
        .map(|(name, kind)| (name.to_owned(), self.of_kind(kind).count()))
        .filter(|(name, count)| *count > 0 || name != "stories")
        .chain(
            (self.dialect.grammar().counts)(self)
                .into_iter()
                .map(|(name, count)| (name.to_owned(), count)),
        )
        .collect()
    }

    /// The whole of an item, in its file's own words.
    pub fn location(&self, item: &Item) -> Location {
        self.documents[item.document].source().location(item.span.clone())
    }

    /// The spec as a Hora version, for that dialect's own rules.
    pub(crate) fn hora(&self) -> &Version {
        self.hora.get_or_init(|| Version::read(&self.path, &self.documents))
    }

    pub(crate) fn of_kind(&self, kind: ItemKind) -> impl Iterator<Item = (usize, &Item)> {
        self.items.iter().enumerate().filter(move |(_, item)| item.kind == kind)
    }

    pub(crate) fn dependencies(&self) -> &[Dependency] {
        self.dependencies.get_or_init(|| dependency::read(self))
    }

    /// The innermost item that holds a byte of a document.
    pub fn item_at(&self, document: usize, offset: usize) -> Option<&Item> {
        let before = self
            .items
            .partition_point(|item| (item.document, item.span.start) <= (document, offset));
        // A dialect may give an item a parent that does not hold it, so the walk is bounded.
        let outwards =
            std::iter::successors(before.checked_sub(1), |&index| self.items[index].parent);
        let mut outwards =
            outwards.take(crate::document::MAX_NESTING).map(|index| &self.items[index]);
        outwards.find(|item| item.document == document && item.span.contains(&offset))
    }

    pub(crate) fn find(&self, key: &Key) -> Option<usize> {
        self.defined.get(key).copied()
    }

    /// The line or paragraph that opens an item.
    pub(crate) fn head(&self, item: &Item) -> Span {
        let document = &self.documents[item.document];
        if item.blocks.is_empty() {
            return item.id_span.clone().unwrap_or(item.span.clone());
        }
        let own = document.own_span(&document.blocks[item.blocks.start]);
        own.start.max(item.span.start)..own.end.min(item.span.end)
    }
}
