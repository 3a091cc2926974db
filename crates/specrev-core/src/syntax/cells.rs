//! The cells of a table row.

use super::{Block, Document, TextRange};

impl Document {
    fn tabs_in(&self, row: &Block) -> &[usize] {
        let find = || memchr::memchr_iter(b'\t', self.all_text().as_bytes()).collect();
        let tabs = self.derived.tabs.get_or_init(find);
        let before = |at: usize| tabs.partition_point(|&tab| tab < at);
        &tabs[before(row.text.start)..before(row.text.end)]
    }

    /// The column, counted from 0, of the plain text at `at` in a table row.
    pub(crate) fn column_at(&self, row: &Block, at: usize) -> usize {
        self.tabs_in(row).partition_point(|&tab| tab < at)
    }

    /// One of [`Self::cells`], found without reading those before it.
    pub(crate) fn cell(&self, row: &Block, column: usize) -> Option<TextRange> {
        let tabs = self.tabs_in(row);
        let start = if column == 0 { row.text.start } else { tabs.get(column - 1)? + 1 };
        Some(start..tabs.get(column).copied().unwrap_or(row.text.end))
    }

    /// The cells of a table row, as ranges of the plain text.
    pub(crate) fn cells(&self, row: &Block) -> impl Iterator<Item = TextRange> {
        self.text(row).split('\t').scan(row.text.start, |start, cell| {
            let range = *start..*start + cell.len();
            *start = range.end + 1;
            Some(range)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;

    #[test]
    fn a_cell_is_found_by_its_column_and_back() {
        let document =
            Document::parse(Source::new("a.md", "|a|b|c|\n|-|-|-|\n||é e|f|\n|g|||\n")).unwrap();
        for row in &document.blocks {
            let cells: Vec<_> = (0..).map_while(|column| document.cell(row, column)).collect();
            assert_eq!(cells, document.cells(row).collect::<Vec<_>>());
            for (column, cell) in cells.into_iter().enumerate() {
                cell.for_each(|at| assert_eq!(document.column_at(row, at), column));
            }
        }
    }
}
