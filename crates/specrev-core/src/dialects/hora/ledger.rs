//! `_plan.md`, in which Hora records the order of a version's features and which are done.

use super::features::cited_ids;
use super::tables::Names;
use crate::syntax::{Block, Document, Heading};
use crate::text;

pub(super) struct LedgerEntry {
    pub id: String,
    pub is_done: bool,
}

/// The list items that start with an ID, under the headings that start with one of the names.
pub(super) fn ledger_entries(file: &Document, names: Names) -> Vec<LedgerEntry> {
    let blocks =
        ledger_headings(file, names).flat_map(|heading| &file.blocks[heading.blocks.clone()]);
    let entry = |block: &Block| {
        let (_, id) =
            cited_ids(file.text(block)).next().filter(|(at, _)| *at <= 1 && block.is_item())?;
        Some(LedgerEntry { id: id.to_owned(), is_done: block.is_ticked() })
    };
    blocks.filter_map(entry).collect()
}

pub(super) fn ledger_headings(file: &Document, names: Names) -> impl Iterator<Item = &Heading> {
    file.headings().iter().filter(move |heading| {
        names.iter().any(|name| text::label(&heading.title).starts_with(name))
    })
}
