//! What a spec defines, and where it refers to those things.

use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::index::ItemKey;
use crate::text::Span;

// The config and stored records hold these names, so they must not change.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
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
    /// An index into the spec's documents.
    pub document: usize,
    /// The whole item, with all that is nested in it.
    pub span: Span,
    /// What it says, on one line and without emphasis.
    pub statement: String,
    /// An index into the spec's items.
    pub parent: Option<usize>,
    /// Its checkbox is ticked.
    pub is_done: bool,
    /// Its dialect demands acceptance criteria of it.
    pub(crate) needs_criteria: bool,
    pub(crate) key: Option<ItemKey>,
    /// Empty for an item that is defined in frontmatter.
    pub(crate) blocks: Range<usize>,
}

impl Item {
    /// An item that has no ID or parent yet.
    pub(super) fn new(kind: ItemKind, document: usize, span: Span, statement: String) -> Self {
        Self {
            kind,
            id: None,
            id_span: None,
            document,
            span,
            statement,
            parent: None,
            is_done: false,
            needs_criteria: false,
            key: None,
            blocks: 0..0,
        }
    }
}

/// A reference to an item. A range gives one mention for each ID in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub id: String,
    /// An index into the spec's documents.
    pub document: usize,
    pub span: Span,
    /// The item that it refers to, as an index into the spec's items.
    pub target: Option<usize>,
    /// The innermost item in which the mention stands.
    pub owner: Option<usize>,
    /// It lies between the ends of a range, so the ID itself is not written.
    pub is_implied: bool,
    pub(crate) key: ItemKey,
    /// Where it stands in the document's plain text.
    pub(crate) text: Range<usize>,
}

/// A section or file that is there to hold items of one kind, and in which none could be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Unread {
    pub kind: ItemKind,
    pub document: usize,
    /// Its heading or label.
    pub span: Span,
    /// The first of what it holds.
    pub content: Span,
}

/// What a team says of the prefixes of IDs, such as `FR` in `FR-001`.
#[derive(Debug, Clone, Default)]
pub struct IdFamilies {
    /// Prefixes that are IDs wherever they stand, and what they name.
    pub(crate) own: BTreeMap<String, ItemKind>,
    /// Prefixes that look like IDs but belong elsewhere.
    pub(crate) foreign: Vec<String>,
}

impl IdFamilies {
    pub(super) fn is_foreign(&self, family: &str) -> bool {
        self.foreign.iter().any(|foreign| foreign == family)
    }
}
