//! The one model that every dialect is read into.

mod checklist;
mod coverage;
pub(crate) mod dependency;
mod dialect;
pub(crate) mod facts;
pub(crate) mod index;
mod item;
mod memo;
mod project;
mod shift;
mod structure;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub use self::checklist::Checkpoint;
pub use self::coverage::Covered;
use self::dependency::Dependency;
pub use self::dialect::Dialect;
pub(crate) use self::dialect::Grammar;
pub use self::facts::Fact;
use self::index::{Index, ItemKey};
pub(crate) use self::item::Unread;
pub use self::item::{IdFamilies, Item, ItemKind, Mention};
pub use self::memo::Memo;
pub use self::project::{Changed, Project, Since};
pub use self::shift::{Shift, shifted_ids};
pub use self::structure::{Unit, UnitKind};
use crate::syntax::{Document, MAX_NESTING, TooDeep};
use crate::text::{Location, Source, Span};

#[derive(Debug, Clone)]
pub struct Spec {
    path: String,
    dialect: Dialect,
    documents: Vec<Document>,
    items: Vec<Item>,
    mentions: Vec<Mention>,
    /// Mentions of other features' and documents' IDs, each with the name of its home.
    pub(crate) foreign: Vec<(Mention, String)>,
    pub(crate) unread: Vec<Unread>,
    dependencies: OnceLock<Vec<Dependency>>,
    /// The first item to have each key.
    defined: HashMap<ItemKey, usize>,
    /// What its dialect works out from the documents, beyond items and mentions.
    pub(crate) memo: Arc<Memo>,
}

impl Spec {
    /// `path` is the spec's file or folder. Any text is a spec; only the limits can refuse it.
    pub fn parse(path: String, dialect: Dialect, sources: Vec<Source>) -> Result<Self, TooDeep> {
        let documents = sources.into_iter().map(Document::parse).collect::<Result<_, _>>()?;
        Ok(Self::from_documents(path, dialect, documents, IdFamilies::default()))
    }

    /// As [`Self::parse`], knowing a team's own ID families.
    pub fn from_documents(
        path: String,
        dialect: Dialect,
        documents: Vec<Document>,
        families: impl Into<IdFamilies>,
    ) -> Self {
        let documents = (dialect.grammar().resolve)(&path, documents);
        let mut index = Index::new(&path, &documents, families.into());
        (dialect.grammar().read)(&mut index);
        let foreign = index.take_foreign();
        let unread = std::mem::take(&mut index.unread);
        let memo = index.memo.clone();
        let (items, mentions, defined) = index.finish();
        Self {
            path,
            dialect,
            documents,
            items,
            mentions,
            foreign,
            unread,
            dependencies: OnceLock::new(),
            memo,
            defined,
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The files and folders that a reviewer should read beside it. Some may not exist.
    pub fn neighbours(&self, project: &dyn Project) -> Vec<String> {
        (self.dialect.grammar().neighbours)(self, project)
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
        .map(|(name, kind)| {
            let own = self.of_kind(kind).filter(|(_, item)| !self.borrows(item.document));
            (name.to_owned(), own.count())
        })
        .filter(|(name, count)| *count > 0 || name != "stories")
        .chain(
            (self.dialect.grammar().counts)(self)
                .into_iter()
                .map(|(name, count)| (name.to_owned(), count)),
        )
        .collect()
    }

    /// Whether a document is another spec's, which counts and checks it.
    pub(crate) fn borrows(&self, document: usize) -> bool {
        let borrows = self.dialect.grammar().borrows;
        self.documents.get(document).is_some_and(|file| borrows(&self.path, file.path()))
    }

    /// The whole of an item, in its file's own words.
    pub fn location(&self, item: &Item) -> Location {
        self.documents[item.document].source().location(item.span.clone())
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
        let mut outwards = outwards.take(MAX_NESTING).map(|index| &self.items[index]);
        outwards.find(|item| item.document == document && item.span.contains(&offset))
    }

    pub(crate) fn find(&self, key: &ItemKey) -> Option<usize> {
        self.defined.get(key).copied()
    }

    /// The line or paragraph that opens an item.
    pub(crate) fn head(&self, item: &Item) -> Span {
        let document = &self.documents[item.document];
        if item.blocks.is_empty() {
            return item.id_span.clone().unwrap_or(item.span.clone());
        }
        let own = document.own_span(&document.blocks[item.blocks.start]);
        // An ID that is given in a field stands below the heading.
        let end = item.id_span.as_ref().map_or(own.end, |id| id.end.max(own.end));
        own.start.max(item.span.start)..end.min(item.span.end)
    }
}
