//! Reads a block of HTML as the tables, lists, headings and paragraphs that it shows.

use super::BlockKind;
use super::builder::Builder;
use super::html::{Tag, attribute};
use crate::text::Span;

/// The elements that part the text before them from the text after.
const STRUCTURAL: &str = "article aside blockquote body caption center col colgroup dd details \
    div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 head header hr html li main nav ol p pre \
    script section style summary svg table tbody td textarea tfoot th thead tr ul";

/// The table being read. A blank line ends a block of HTML, so it may take several.
#[derive(Debug, Default)]
pub(super) struct HtmlTable {
    /// How many tables are open. Those within the first are only text in one of its cells.
    depth: usize,
    header: Option<usize>,
    /// For each column, how many more rows the cell above covers.
    covered: Vec<usize>,
    column: usize,
    /// How many columns the open cell takes.
    cell_width: usize,
}

impl HtmlTable {
    pub(super) fn is_open(&self) -> bool {
        self.depth > 0
    }
}

struct OpenList {
    first: usize,
    next_number: Option<u32>,
    item: Option<usize>,
}

impl Builder<'_> {
    pub(super) fn read_html(&mut self, span: Span) {
        let source = self.source;
        let blocks_before = self.blocks.len();
        let mut lists = Vec::new();
        let (mut text_start, mut at) = (span.start, span.start);
        let (mut has_tag, mut is_code) = (false, false);
        while let Some(skipped) = source[at..span.end].find('<') {
            let passed = &source[at..at + skipped];
            let on_this_line = passed.rsplit('\n').next().unwrap_or_default();
            is_code &= on_this_line.len() == passed.len();
            is_code ^= on_this_line.matches('`').count() % 2 == 1;
            at += skipped;
            let rest = &source[at..span.end];
            let tag = Tag::read(rest, at);
            if is_code || tag.is_none() && !rest.starts_with("<!--") {
                at += 1;
                continue;
            }
            let Some(tag) = tag else {
                self.read_piece(text_start..at);
                at = self.html.add_comment(rest, at);
                text_start = at;
                continue;
            };
            let name = tag.name.to_ascii_lowercase();
            let ends_line =
                source[tag.span.end..span.end].trim_start_matches([' ', '\r']).starts_with('\n');
            let opens_text = source[text_start..at].trim_start().is_empty();
            let is_wrapper = opens_text && (ends_line || tag.span.end == span.end);
            if !is_wrapper && !STRUCTURAL.split(' ').any(|element| element == name) {
                at = tag.span.end;
                continue;
            }
            self.read_piece(text_start..at);
            at = self.take_tag(&name, &tag, span.end, &mut lists);
            self.html.add_tag(source, tag);
            (text_start, has_tag) = (at, true);
            if self.is_too_deep(at) {
                return;
            }
        }
        self.read_piece(text_start..span.end);
        while let Some(mut list) = lists.pop() {
            self.close_html_item(&mut list, span.end);
        }
        if !self.html_table.is_open() {
            self.end_html_heading();
            if has_tag && self.blocks.len() == blocks_before && !self.ends_in_html_row(&span) {
                self.open(BlockKind::Html, span);
            }
            self.close();
        }
    }

    fn ends_in_html_row(&self, span: &Span) -> bool {
        self.blocks.last().is_some_and(|last| last.span.end > span.start && last.is_row())
    }

    /// Returns where the text goes on. `limit` is the end of the block of HTML.
    fn take_tag(
        &mut self,
        name: &str,
        tag: &Tag,
        limit: usize,
        lists: &mut Vec<OpenList>,
    ) -> usize {
        let span = tag.span.clone();
        let typed = &self.source[span.clone()];
        let level = name.strip_prefix('h').and_then(|digit| digit.parse::<u8>().ok());
        match (name, tag.is_closing) {
            ("pre" | "script" | "style" | "svg" | "textarea", false) => {
                let length = self.source[span.start..limit].find(&format!("</{}", tag.name));
                let end = length.map_or(limit, |length| span.start + length);
                if name == "pre" && !self.is_in_line {
                    self.open(BlockKind::Code, span.start..end);
                    self.close();
                }
                return end.max(span.end);
            }
            ("table", false) => self.html_table.depth += 1,
            ("table", true) if self.html_table.depth > 1 => self.html_table.depth -= 1,
            ("table", true) => self.end_html_table(),
            ("tr" | "td" | "th", _) if self.html_table.depth == 1 => self.take_table_tag(name, tag),
            (_, true) if level.is_some() && !self.html_table.is_open() => {
                self.ensure_open(&span);
                self.end_html_heading();
            }
            _ if self.is_in_line => self.plain.push_break(span.start),
            (_, false) if level.is_some() && !self.html_table.is_open() && lists.is_empty() => {
                self.open_heading(level.unwrap_or(1), span.clone());
                self.is_in_line = true;
            }
            ("ul" | "ol", false) => {
                self.close();
                let start = attribute(typed, "start").and_then(|start| start.parse().ok());
                let next_number = (name == "ol").then_some(start.unwrap_or(1));
                lists.push(OpenList { first: self.blocks.len(), next_number, item: None });
            }
            ("ul" | "ol", true) => {
                if let Some(mut list) = lists.pop() {
                    self.close_html_item(&mut list, span.start);
                }
            }
            ("li", _) => {
                if lists.is_empty() {
                    lists.push(OpenList {
                        first: self.blocks.len(),
                        next_number: None,
                        item: None,
                    });
                }
                let Some(list) = lists.last_mut() else { return span.end };
                self.close_html_item(list, if tag.is_closing { span.end } else { span.start });
                if !tag.is_closing {
                    let number = list.next_number;
                    list.next_number = number.map(|number| number.saturating_add(1));
                    self.open_item(list.first, number, span.clone());
                    list.item = Some(self.blocks.len() - 1);
                }
            }
            // The first paragraph in an item is the item's own text.
            (_, false) if self.blocks.last().is_some_and(|last| last.is_item()) => {}
            _ => self.close(),
        }
        span.end
    }

    fn close_html_item(&mut self, list: &mut OpenList, end: usize) {
        let Some(item) = list.item.take() else { return };
        self.close();
        self.items.pop();
        let span = &mut self.blocks[item].span;
        span.end = span.end.max(self.source[..end].trim_end().len());
    }

    fn end_html_heading(&mut self) {
        if self.is_in_line {
            self.is_in_line = false;
            if let (Some(block), Some(heading)) = (self.blocks.last(), self.headings.last_mut()) {
                heading.span = block.span.clone();
            }
            self.close_heading();
        }
    }

    fn take_table_tag(&mut self, name: &str, tag: &Tag) {
        const WIDEST: usize = 100;
        self.end_html_cell();
        if tag.is_closing && self.is_in_line {
            self.ensure_open(&tag.span);
        }
        if name == "tr" {
            self.end_html_row();
        }
        if tag.is_closing {
            return;
        }
        if !self.is_in_line {
            let header = *self.html_table.header.get_or_insert(self.blocks.len());
            self.open(BlockKind::Row { header }, tag.span.clone());
            self.is_in_line = true;
        }
        if name != "tr" {
            let table = &mut self.html_table;
            while table.covered.get(table.column).is_some_and(|&rows| rows > 0) {
                self.plain.end_with('\t');
                table.column += 1;
            }
            let typed = &self.source[tag.span.clone()];
            let size = |name| attribute(typed, name).and_then(|it| it.parse::<usize>().ok());
            table.cell_width = size("colspan").unwrap_or(1).clamp(1, WIDEST);
            let columns = table.column.min(WIDEST)..(table.column + table.cell_width).min(WIDEST);
            table.covered.resize(table.covered.len().max(columns.end), 0);
            table.covered[columns].fill(size("rowspan").unwrap_or(1));
        }
    }

    fn end_html_cell(&mut self) {
        for _ in 0..std::mem::take(&mut self.html_table.cell_width) {
            self.plain.end_with('\t');
            self.html_table.column += 1;
        }
    }

    fn end_html_row(&mut self) {
        if self.is_in_line {
            self.is_in_line = false;
            self.close();
            self.html_table.column = 0;
            self.html_table.covered.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
        }
    }

    pub(super) fn end_html_table(&mut self) {
        if self.html_table.is_open() {
            self.end_html_cell();
            self.end_html_row();
            self.html_table = HtmlTable::default();
        }
    }
}
