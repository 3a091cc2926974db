//! Turns Markdown events into blocks, headings and links.

use pulldown_cmark::{
    CodeBlockKind, Event, LinkType, Options, Parser, Tag as Start, TagEnd as End,
};

use super::html::{Html, Tag, attribute_ids};
use super::html_block::HtmlTable;
use super::plain::PlainText;
use super::text_table::TextTable;
use super::{Block, BlockKind, Heading, Link, MAX_NESTING};
use crate::text::Span;

#[derive(Default)]
pub(super) struct Builder<'a> {
    pub source: &'a str,
    pub plain: PlainText,
    pub headings: Vec<Heading>,
    pub blocks: Vec<Block>,
    pub links: Vec<Link>,
    pub html: Html,
    pub html_table: HtmlTable,
    /// Where the nesting passed its limit. Nothing after that is read.
    pub too_deep_at: Option<usize>,
    /// In a cell or an HTML heading, a block that starts is only a new line of the one that is open.
    pub is_in_line: bool,
    pub items: Vec<usize>,
    /// Whether the last block still takes text.
    is_open: bool,
    is_in_code: bool,
    /// Whether a piece of HTML or of a table is being read, and not the file itself.
    is_in_piece: bool,
    /// MDX has no indented code.
    is_mdx: bool,
    callouts: Vec<Span>,
    /// For each open `>`, whether it quotes.
    quotes: Vec<bool>,
    /// Each open list's first item.
    lists: Vec<usize>,
    sections: Vec<usize>,
    table: usize,
    open_links: Vec<Option<Link>>,
    open_marks: Vec<usize>,
}

/// The events of a part of `source`, with their places in the whole.
fn events(source: &str, part: Span) -> impl Iterator<Item = (Event<'_>, Span)> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    let events = Parser::new_ext(&source[part.clone()], options).into_offset_iter();
    events.map(move |(event, span)| (event, span.start + part.start..span.end + part.start))
}

impl<'a> Builder<'a> {
    pub(super) fn new(source: &'a str, callouts: Vec<Span>, is_mdx: bool) -> Self {
        let plain = PlainText::with_capacity(source.len());
        let blocks = Vec::with_capacity(source.len() / 96);
        Self { source, plain, blocks, callouts, is_mdx, ..Self::default() }
    }

    /// `tables` take the place of whatever Markdown makes of their lines.
    pub(super) fn read_file(&mut self, body: Span, tables: &[TextTable]) {
        let mut unread_tables = 0;
        for (event, span) in events(self.source, body) {
            let index = tables.partition_point(|table| table.span.end < span.start);
            match tables.get(index).filter(|table| table.span.start <= span.start) {
                None => self.take(&event, span.clone()),
                Some(table) => {
                    if index >= unread_tables && matches!(event, Event::Start(_) | Event::Rule) {
                        unread_tables = index + 1;
                        self.read_text_table(table);
                    }
                }
            }
            if self.is_too_deep(span.start) {
                return;
            }
        }
        self.finish();
    }

    pub(super) fn finish(&mut self) {
        self.end_html_table();
        self.close();
        self.close_sections(0, self.source.len());
    }

    /// Reads the text between two tags, or in a cell, as Markdown of its own.
    pub(super) fn read_piece(&mut self, span: Span) {
        let start = span.end - self.source[span.clone()].trim_start().len();
        if start == span.end {
            return;
        }
        let was_in_piece = std::mem::replace(&mut self.is_in_piece, true);
        for (event, span) in events(self.source, start..span.end) {
            self.take(&event, span.clone());
            if self.is_too_deep(span.start) {
                break;
            }
        }
        self.is_in_piece = was_in_piece;
    }

    pub(super) fn is_too_deep(&mut self, at: usize) -> bool {
        if self.quotes.len() + self.items.len() > MAX_NESTING {
            self.too_deep_at.get_or_insert(at);
        }
        self.too_deep_at.is_some()
    }

    fn read_text_table(&mut self, table: &TextTable) {
        self.end_html_table();
        let header = self.blocks.len();
        for row in &table.rows {
            let indent = row.span.len() - self.source[row.span.clone()].trim_start().len();
            self.open(BlockKind::Row { header }, row.span.start + indent..row.span.end);
            self.is_in_line = true;
            for cell in &row.cells {
                cell.iter().for_each(|piece| self.read_piece(piece.clone()));
                self.plain.end_with('\t');
            }
            self.is_in_line = false;
        }
        self.close();
    }

    /// Whether emphasis at `span` is really part of a path, as in `kiln/__init__.py`.
    fn is_in_path(&self, span: &Span) -> bool {
        let (typed, after) = (&self.source[span.clone()], &self.source[span.end..]);
        let is_followed = after
            .strip_prefix(['.', '/'])
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_'));
        typed.starts_with('_')
            && (is_followed || self.source[..span.start].ends_with('/'))
            && !typed.contains(char::is_whitespace)
    }

    fn take(&mut self, event: &Event<'_>, span: Span) {
        match event {
            Event::Start(mark @ (Start::Strong | Start::Emphasis)) if self.is_in_path(&span) => {
                self.ensure_open(&span);
                self.plain.push(if *mark == Start::Strong { "__" } else { "_" }, span.start);
            }
            Event::End(mark @ (End::Strong | End::Emphasis)) if self.is_in_path(&span) => {
                let marks = if *mark == End::Strong { "__" } else { "_" };
                self.plain.push(marks, span.end - marks.len());
            }
            Event::Start(Start::HtmlBlock) if !self.is_in_piece => {
                if !self.is_in_line {
                    self.close();
                }
                self.read_html(span);
            }
            Event::Start(Start::CodeBlock(CodeBlockKind::Indented))
                if !self.is_in_piece && (self.is_mdx || self.html_table.is_open()) =>
            {
                self.is_in_code = false;
                let mut start = span.start;
                for line in self.source[span].split_inclusive('\n') {
                    self.read_html(start..start + line.len());
                    start += line.len();
                }
                self.is_in_code = true;
            }
            Event::End(End::CodeBlock) if self.is_in_line => self.is_in_code = false,
            // A table that is never closed must not take the rest of the file.
            Event::Start(start @ Start::Heading { .. }) if !self.is_in_piece => {
                self.end_html_table();
                self.start(start, span);
            }
            Event::Start(start) if self.is_in_line && !is_inline(start.to_end()) => {
                self.plain.push_break(span.start);
            }
            Event::End(end) if self.is_in_line && !is_inline(*end) => {}
            Event::Rule if self.is_in_line => {}
            Event::Start(start) => self.start(start, span),
            Event::End(end) => self.end(*end),
            Event::Text(_) if self.is_in_code => {}
            Event::Text(text) => {
                self.ensure_open(&span);
                self.plain.push(text, span.start);
            }
            Event::Code(code) => {
                self.ensure_open(&span);
                self.plain.push_code(code, span);
            }
            Event::InlineHtml(text) => {
                self.ensure_open(&span);
                self.html.scan(self.source, span.clone());
                // `<name>` in running text is a word that its writer meant to be seen.
                match self.html.tags.last().filter(|tag| tag.span.start == span.start) {
                    Some(tag) if !tag.is_html() => self.plain.push(text, span.start),
                    Some(tag) if tag.name == "br" => self.plain.push_break(span.start),
                    _ => {}
                }
            }
            Event::SoftBreak | Event::HardBreak => self.plain.push_break(span.start),
            Event::Rule => self.close(),
            _ => {}
        }
    }

    fn start(&mut self, start: &Start<'_>, span: Span) {
        match start {
            Start::Paragraph => {
                let is_item_text = self.is_open && self.blocks.last().is_some_and(Block::is_item);
                if !is_item_text {
                    self.open(BlockKind::Paragraph, span);
                }
            }
            Start::Heading { level, .. } => self.open_heading(*level as u8, span),
            Start::BlockQuote(_) => {
                self.close();
                let next = self.callouts.partition_point(|line| line.end < span.start);
                self.quotes.push(self.callouts.get(next).is_none_or(|it| it.start > span.start));
            }
            Start::CodeBlock(_) => {
                self.open(BlockKind::Code, span);
                self.is_in_code = true;
            }
            Start::HtmlBlock => {
                self.close();
                if self.html.scan(self.source, span.clone()) {
                    self.open(BlockKind::Html, span);
                }
            }
            Start::List(_) => self.lists.push(self.blocks.len()),
            Start::Item => {
                let marker = self.source[span.clone()].trim_start();
                let digits = marker.bytes().take_while(u8::is_ascii_digit).count();
                let start = span.end - marker.len();
                let number = marker[..digits].parse().ok();
                let list = self.lists.last().copied().unwrap_or_default();
                self.open_item(list, number, start..span.end);
            }
            Start::Table(_) => self.table = self.blocks.len(),
            Start::TableHead | Start::TableRow => {
                self.open(BlockKind::Row { header: self.table }, span);
            }
            Start::Strong | Start::Strikethrough => {
                self.ensure_open(&span);
                self.open_marks.push(self.plain.len());
            }
            Start::Link { link_type, dest_url, .. } => self.link(*link_type, dest_url, span, false),
            Start::Image { link_type, dest_url, .. } => self.link(*link_type, dest_url, span, true),
            _ => {}
        }
    }

    fn end(&mut self, end: End) {
        match end {
            End::Paragraph | End::HtmlBlock | End::TableHead | End::TableRow => self.close(),
            End::Heading(_) => self.close_heading(),
            End::BlockQuote(_) => {
                self.quotes.pop();
            }
            End::CodeBlock => {
                self.close();
                self.is_in_code = false;
            }
            End::List(_) => {
                self.lists.pop();
            }
            End::Item => {
                self.close();
                self.items.pop();
            }
            End::TableCell => self.plain.end_with('\t'),
            End::Strong | End::Strikethrough => {
                let start = self.plain.word_start(self.open_marks.pop().unwrap_or_default());
                let range = start..self.plain.len();
                let is_bold = end == End::Strong;
                let marks = if is_bold { &mut self.plain.bold } else { &mut self.plain.struck };
                while marks.pop_if(|inner| inner.start >= start).is_some() {}
                marks.push(range);
            }
            End::Link | End::Image => {
                if let Some(Some(mut link)) = self.open_links.pop() {
                    link.text = self.plain.word_start(link.text.start)..self.plain.len();
                    self.links.push(link);
                }
            }
            _ => {}
        }
    }

    fn link(&mut self, kind: LinkType, target: &str, span: Span, is_image: bool) {
        self.ensure_open(&span);
        let text = self.plain.len()..self.plain.len();
        let link = Link { target: target.to_owned(), span, text, is_image };
        self.open_links.push((kind != LinkType::Email).then_some(link));
    }

    pub(super) fn open_item(&mut self, list: usize, number: Option<u32>, span: Span) {
        self.open(BlockKind::Item { list, number, checkbox: None }, span);
        self.items.push(self.blocks.len() - 1);
    }

    pub(super) fn open(&mut self, kind: BlockKind, span: Span) {
        self.close();
        self.blocks.push(Block {
            kind,
            span: span.start..span.start + self.source[span].trim_end().len(),
            text: self.plain.len()..self.plain.len(),
            parent: self.items.last().copied(),
            heading: self.sections.last().copied(),
            is_quoted: self.quotes.contains(&true),
        });
        self.is_open = true;
    }

    /// A tight list item has no paragraph around text that follows a nested block.
    pub(super) fn ensure_open(&mut self, span: &Span) {
        if !self.is_open {
            self.open(BlockKind::Paragraph, span.clone());
        } else if let Some(block) = self.blocks.last_mut() {
            block.span.end = block.span.end.max(span.end);
        }
    }

    pub(super) fn close(&mut self) {
        if !self.is_open {
            return;
        }
        let Some(block) = self.blocks.last_mut() else { return };
        self.is_open = false;
        let text = self.plain.text[block.text.start..].trim_end_matches('\t');
        block.text.end = block.text.start + text.len();
        if let BlockKind::Item { checkbox, .. } = &mut block.kind
            && let Some((mark, rest)) = after_checkbox(text)
        {
            *checkbox = Some(mark);
            block.text.start = block.text.end - rest.trim_start_matches(['*', ' ']).len();
        }
        self.plain.end_with('\n');
    }

    pub(super) fn open_heading(&mut self, level: u8, span: Span) {
        self.close();
        self.close_sections(level, span.start);
        let parent = self.sections.last().copied();
        let block = self.blocks.len();
        self.sections.push(self.headings.len());
        self.open(BlockKind::Heading, span);
        let span = self.blocks[block].span.clone();
        let title = String::new();
        let section = span.clone();
        self.headings.push(Heading { level, title, span, section, parent, blocks: block..block });
    }

    pub(super) fn close_heading(&mut self) {
        self.close();
        let (Some(block), Some(heading)) = (self.blocks.last_mut(), self.headings.last_mut())
        else {
            return;
        };
        let mut title = &self.plain.text[block.text.clone()];
        if let Some((words, attributes)) = title.strip_suffix('}').and_then(|t| t.rsplit_once('{'))
            && attributes.trim_start_matches([':', ' ']).starts_with(['#', '.'])
        {
            self.html.anchors.extend(attribute_ids(attributes).map(str::to_owned));
            title = words.trim_end();
        }
        block.text.end = block.text.start + title.len();
        heading.title = title.to_owned();
    }

    fn close_sections(&mut self, level: u8, at: usize) {
        while let Some(index) = self.sections.pop_if(|open| self.headings[*open].level >= level) {
            self.headings[index].section.end = at;
            self.headings[index].blocks.end = self.blocks.len();
        }
    }

    /// Adds the tags that were blanked before parsing, unless they stand in code or a comment.
    pub(super) fn add_tags(&mut self, tags: Vec<Tag>) {
        for tag in tags {
            let at = tag.span.start;
            let comments = &self.html.comments;
            let comment = comments.get(comments.partition_point(|comment| comment.end <= at));
            let before = &self.blocks[..self.blocks.partition_point(|b| b.span.start <= at)];
            let is_code =
                before.last().is_some_and(|b| b.kind == BlockKind::Code && b.span.end > at);
            if !is_code && comment.is_none_or(|comment| comment.start > at) {
                self.html.tags.push(tag);
            }
        }
        self.html.tags.sort_by_key(|tag| tag.span.start);
    }
}

fn is_inline(end: End) -> bool {
    matches!(end, End::Emphasis | End::Strong | End::Strikethrough | End::Link | End::Image)
}

/// The mark in the box that `text` starts with, and what follows. People also put signs in it.
fn after_checkbox(text: &str) -> Option<(char, &str)> {
    let mut chars = text.strip_prefix('[')?.chars();
    let mark = chars.next()?;
    let rest = chars.as_str().trim_start_matches('\u{fe0f}').strip_prefix(']')?;
    (" xX-~/>!".contains(mark) || !mark.is_ascii() && !mark.is_alphanumeric())
        .then_some((mark, rest))
}
