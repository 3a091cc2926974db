//! The tables that pandoc draws with dashes: simple, multiline and grid tables.

use unicode_width::UnicodeWidthChar;

use crate::text::{Source, Span};

pub(super) struct TextTable {
    pub span: Span,
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub(super) struct Row {
    pub span: Span,
    /// Each cell's piece of each line.
    pub cells: Vec<Vec<Span>>,
}

impl Row {
    fn add_line(&mut self, line: Span, pieces: Vec<Span>) {
        if self.cells.is_empty() {
            self.span = line.clone();
        }
        self.span.end = line.end;
        self.cells.resize(self.cells.len().max(pieces.len()), Vec::new());
        self.cells.iter_mut().zip(pieces).for_each(|(cell, piece)| cell.push(piece));
    }
}

fn line(source: &Source, number: usize) -> &str {
    source.text()[source.line_span(number)].trim_end()
}

fn is_rule(line: &str) -> bool {
    line.trim_start().starts_with("--") && line.bytes().all(|byte| matches!(byte, b'-' | b' '))
}

fn is_border(line: &str) -> bool {
    let line = line.trim_start();
    line.len() > 4
        && line.starts_with('+')
        && line.ends_with('+')
        && line.bytes().all(|byte| b"+-=:".contains(&byte))
}

impl TextTable {
    /// The table whose grid starts on this line, or whose columns this line underlines.
    pub(super) fn read(source: &Source, number: usize, previous: Option<&Self>) -> Option<Self> {
        let text = line(source, number);
        let table = match text.trim_start().as_bytes() {
            _ if text.starts_with("    ") => None,
            [b'+', ..] if is_border(text) => Self::grid(source, number),
            [b'-', b'-', ..] if is_rule(text) => Self::ruled(source, number),
            _ => None,
        }?;
        let is_apart = previous.is_none_or(|previous| previous.span.end < table.span.start);
        let first = source.line_of(table.span.start);
        let follows_a_gap = first == 1 || line(source, first - 1).is_empty();
        (table.rows.len() >= 2 && is_apart && follows_a_gap).then_some(table)
    }

    fn grid(source: &Source, first: usize) -> Option<Self> {
        let mut rows = Vec::new();
        let mut row = Row::default();
        let mut last = first;
        // A border below the first would otherwise read the rest of the grid again.
        if first > 1 && !line(source, first - 1).is_empty() {
            return None;
        }
        for number in first + 1..=source.line_count() {
            let (text, span) = (line(source, number), source.line_span(number));
            if is_border(text) {
                rows.push(std::mem::take(&mut row));
                last = number;
            } else if text.trim_start().starts_with('|') {
                let bars = text.match_indices('|').filter(|(at, _)| !text[..*at].ends_with('\\'));
                let bars: Vec<usize> = bars.map(|(at, _)| span.start + at).collect();
                row.add_line(span, bars.windows(2).map(|pair| pair[0] + 1..pair[1]).collect());
            } else {
                break;
            }
        }
        rows.retain(|row| !row.cells.is_empty());
        let span = source.line_span(first).start..source.line_span(last).end;
        line(source, last + 1).is_empty().then_some(Self { span, rows })
    }

    /// `ruler` is the line with a run of dashes for each column.
    fn ruled(source: &Source, ruler: usize) -> Option<Self> {
        const LONGEST_HEADER: usize = 5;
        const LONGEST_ROW: usize = 200;
        let dashes = line(source, ruler).as_bytes();
        let starts_run = |&at: &usize| dashes[at] == b'-' && (at == 0 || dashes[at - 1] == b' ');
        let columns: Vec<usize> = (0..dashes.len()).filter(starts_run).collect();
        let above = (1..ruler).rev().take_while(|&number| !line(source, number).is_empty());
        let above: Vec<usize> = above.take(LONGEST_HEADER + 1).collect();
        if columns.len() < 2 || above.len() > LONGEST_HEADER {
            return None;
        }
        let first = above.last().copied().unwrap_or(ruler);
        // Only a table with a rule above it has rows of several lines, and a rule below.
        let is_framed = is_rule(line(source, first));
        let mut body = (ruler + 1..=source.line_count()).map(|it| (it, line(source, it)));
        let mut lines_in_row = 0;
        let (end, _) = body
            .find(|(_, text)| {
                lines_in_row = if text.is_empty() { 0 } else { lines_in_row + 1 };
                is_rule(text)
                    || text.is_empty() && !is_framed
                    || is_framed && (lines_in_row > LONGEST_ROW || text.starts_with('#'))
            })
            .unwrap_or((source.line_count() + 1, ""));
        let has_floor = is_rule(line(source, end));
        if is_framed && !has_floor || !is_framed && above.len() > 1 {
            return None;
        }
        let has_gaps = (ruler + 1..end).any(|number| line(source, number).is_empty());
        let mut rows = vec![Row::default()];
        for number in (first..end).filter(|&number| number != first || !is_framed) {
            let text = line(source, number);
            if number == ruler || text.is_empty() || number > ruler && !has_gaps {
                rows.push(Row::default());
            }
            if number != ruler && !text.is_empty() {
                let span = source.line_span(number);
                rows.last_mut()?.add_line(span.clone(), cut(text, span.start, &columns));
            }
        }
        rows.retain(|row| !row.cells.is_empty());
        let last = if has_floor { end } else { end - 1 };
        let span = source.line_span(first).start..source.line_span(last).end;
        line(source, last + 1).is_empty().then_some(Self { span, rows })
    }
}

/// Cuts a line, which stands at `at`, where each column starts on the screen.
fn cut(line: &str, at: usize, columns: &[usize]) -> Vec<Span> {
    let mut starts = vec![0];
    let mut width = 0;
    for (offset, c) in line.char_indices() {
        let is_due = columns.get(starts.len()).is_some_and(|&column| width >= column);
        if is_due && (c == ' ' || line[..offset].ends_with(' ')) {
            starts.push(offset);
        }
        width += c.width().unwrap_or(1);
    }
    starts.push(line.len());
    starts.windows(2).map(|pair| at + pair[0]..at + pair[1]).collect()
}
