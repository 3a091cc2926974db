//! A table in a terminal.

use std::fmt::Write;

use clap::builder::styling::Style;

use super::escape::one_line;
use super::snippet::BOLD;
use super::wrap::{Width, columns};

/// So that prose in one cell does not push the next cell off the screen.
const WIDEST_INNER_COLUMN: usize = 56;
const GAP: &str = "  ";

pub(super) fn draw(header: &[&str], rows: &[Vec<String>], width: Width) -> String {
    let header: Vec<String> = header.iter().map(|cell| one_line(cell)).collect();
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(|it| one_line(it)).collect()).collect();
    let Some(widths) = fit(&header, &rows, width) else { return stacked(&header, &rows, width) };
    let mut out = String::new();
    for (index, row) in std::iter::once(&header).chain(&rows).enumerate() {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, &it)| Width(it).fill(cell, 0, "")).collect();
        let style = if index == 0 { BOLD } else { Style::new() };
        for line in 0..cells.iter().map(|cell| cell.split('\n').count()).max().unwrap_or(1) {
            let mut text = String::new();
            for (cell, width) in cells.iter().zip(&widths) {
                let words = cell.split('\n').nth(line).unwrap_or_default();
                text.extend([words, &" ".repeat(width.saturating_sub(columns(words))), GAP]);
            }
            let _ = writeln!(out, "{style}{}{style:#}", text.trim_end());
        }
    }
    out
}

/// Each column's width, or `None` if a word would have to be cut.
fn fit(header: &[String], rows: &[Vec<String>], width: Width) -> Option<Vec<usize>> {
    let (mut widths, mut least) = (Vec::new(), Vec::new());
    for (column, name) in header.iter().enumerate() {
        let cells = || rows.iter().filter_map(|row| row.get(column)).chain([name]);
        // Text without spaces, as in Japanese, may be cut anywhere.
        let unbroken =
            |word: &str| if word.is_ascii() { word.len() } else { columns(word).min(20) };
        let word = cells().flat_map(|cell| cell.split(' ')).map(unbroken).max().unwrap_or(0);
        let whole = cells().map(|cell| columns(cell)).max().unwrap_or(0);
        let is_last = column + 1 == header.len();
        widths.push(if is_last { whole } else { whole.min(WIDEST_INNER_COLUMN.max(word)) });
        least.push(word);
    }
    let room = width.less(GAP.len() * header.len().saturating_sub(1)).0;
    for _ in room..widths.iter().sum() {
        let narrowable = (0..widths.len()).filter(|&column| widths[column] > least[column]);
        let widest = narrowable.max_by_key(|&column| widths[column])?;
        widths[widest] -= 1;
    }
    Some(widths)
}

/// Each row as a short list.
fn stacked(header: &[String], rows: &[Vec<String>], width: Width) -> String {
    let mut out = String::new();
    for row in rows {
        for (name, cell) in header.iter().zip(row).filter(|(_, cell)| !cell.is_empty()) {
            let _ = writeln!(
                out,
                "{BOLD}{name}:{BOLD:#} {}",
                width.fill(cell, columns(name) + 2, "  ")
            );
        }
        out.push('\n');
    }
    out
}
