//! Turns Markdown events into a [`Document`].

use std::borrow::Cow;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag as Start, TagEnd as End};

use super::html::{Html, Tag};
use super::plain::PlainText;
use super::{Block, BlockKind, Document, Heading, Link, MAX_NESTING, TooDeep};
use crate::text::{Source, Span};

pub(super) fn parse(source: Source) -> Result<Document, TooDeep> {
    let frontmatter = frontmatter(source.text());
    let (text, lone_tags) = prepare(&source);
    let plain = PlainText::with_capacity(text.len());
    let blocks = Vec::with_capacity(text.len() / 96);
    let mut builder = Builder { source: &text, plain, blocks, ..Builder::default() };
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    let skip = frontmatter.end;

    for (event, span) in Parser::new_ext(&text[skip..], options).into_offset_iter() {
        let span = span.start + skip..span.end + skip;
        builder.take(&event, span.clone());
        if builder.quotes + builder.items.len() > MAX_NESTING {
            let file = source.path().to_owned();
            let line = source.line_of(span.start);
            return Err(TooDeep { file, line });
        }
    }
    builder.close_sections(0, text.len());
    builder.add_tags(lone_tags);
    builder.plain.mask_code();
    let Builder { plain, headings, mut blocks, links, html, .. } = builder;
    // Rules look at an item's first block, so a file that is only frontmatter gets an empty one.
    if blocks.is_empty() && !frontmatter.is_empty() {
        blocks.push(Block {
            kind: BlockKind::Html,
            span: frontmatter,
            text: 0..0,
            parent: None,
            heading: None,
            is_quoted: false,
        });
    }
    let Html { comments, tags, anchors } = html;
    Ok(Document {
        source,
        plain,
        headings,
        blocks,
        links,
        comments,
        tags,
        anchors,
        derived: Default::default(),
    })
}

fn frontmatter(text: &str) -> Span {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else {
        return 0..0;
    };
    let mut end = first.len();
    let mut has_field = false;
    for line in lines {
        end += line.len();
        if line.trim_end() == first.trim_end() {
            return 0..end;
        }
        if !has_field && !line.trim().is_empty() && !line.starts_with('#') {
            let key = line.split_once([':', '=']).map(|(key, _)| key.trim());
            if key.is_none_or(|key| key.starts_with(['*', '-']) || key.len() > 40) {
                break;
            }
            has_field = true;
        }
    }
    0..0
}

/// Blanks what would hide structure from the parser, keeping every offset: no-break spaces, bare
/// carriage returns, and lines that hold one tag which is not HTML. Returns those tags too.
fn prepare(source: &Source) -> (Cow<'_, str>, Vec<Tag>) {
    let original = source.text();
    let mut text = Cow::Borrowed(original);
    if original.contains('\u{a0}') {
        text = Cow::Owned(original.replace('\u{a0}', "  "));
    }
    let mut tags = Vec::new();
    for at in memchr::memchr2_iter(b'\r', b'<', original.as_bytes()) {
        let bytes = original.as_bytes();
        if bytes[at] == b'\r' {
            if bytes.get(at + 1) != Some(&b'\n') {
                text.to_mut().replace_range(at..=at, "\n");
            }
        } else if at == 0 || matches!(bytes[at - 1], b'\n' | b'\r') {
            let line = original[source.line_span(source.line_of(at))].trim_end();
            let tag = Tag::read(line, at).filter(|t| t.span.len() == line.len() && !t.is_html());
            if let Some(tag) = tag {
                text.to_mut().replace_range(tag.span.clone(), &" ".repeat(line.len()));
                tags.push(Tag { is_alone: true, ..tag });
            }
        }
    }
    (text, tags)
}

#[derive(Default)]
struct Builder<'a> {
    source: &'a str,
    plain: PlainText,
    headings: Vec<Heading>,
    blocks: Vec<Block>,
    links: Vec<Link>,
    html: Html,
    /// Whether the last block still takes text.
    is_open: bool,
    is_in_code: bool,
    quotes: usize,
    /// Each open list's first item.
    lists: Vec<usize>,
    items: Vec<usize>,
    sections: Vec<usize>,
    table: usize,
    open_links: Vec<Option<Link>>,
    open_marks: Vec<usize>,
}

impl Builder<'_> {
    fn take(&mut self, event: &Event<'_>, span: Span) {
        match event {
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
                self.quotes += 1;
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
                self.open(BlockKind::Item { list, number, checkbox: None }, start..span.end);
                self.items.push(self.blocks.len() - 1);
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
            End::BlockQuote(_) => self.quotes -= 1,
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

    fn open(&mut self, kind: BlockKind, span: Span) {
        self.close();
        self.blocks.push(Block {
            kind,
            span: span.start..span.start + self.source[span].trim_end().len(),
            text: self.plain.len()..self.plain.len(),
            parent: self.items.last().copied(),
            heading: self.sections.last().copied(),
            is_quoted: self.quotes > 0,
        });
        self.is_open = true;
    }

    /// A tight list item has no paragraph around text that follows a nested block.
    fn ensure_open(&mut self, span: &Span) {
        if !self.is_open {
            self.open(BlockKind::Paragraph, span.clone());
        } else if let Some(block) = self.blocks.last_mut() {
            block.span.end = block.span.end.max(span.end);
        }
    }

    fn close(&mut self) {
        if !self.is_open {
            return;
        }
        let Some(block) = self.blocks.last_mut() else { return };
        self.is_open = false;
        let text = self.plain.text[block.text.start..].trim_end_matches('\t');
        block.text.end = block.text.start + text.len();
        if let BlockKind::Item { checkbox, .. } = &mut block.kind
            && let [b'[', mark @ (b' ' | b'x' | b'X' | b'-' | b'~' | b'/' | b'>' | b'!'), b']', ..] =
                *text.as_bytes()
        {
            *checkbox = Some(char::from(mark));
            block.text.start = block.text.end - text[3..].trim_start_matches(['*', ' ']).len();
        }
        self.plain.end_with('\n');
    }

    fn open_heading(&mut self, level: u8, span: Span) {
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

    fn close_heading(&mut self) {
        self.close();
        let (Some(block), Some(heading)) = (self.blocks.last_mut(), self.headings.last_mut())
        else {
            return;
        };
        let mut title = &self.plain.text[block.text.clone()];
        if let Some((words, anchor)) = title.strip_suffix('}').and_then(|t| t.rsplit_once("{#")) {
            self.html.anchors.push(anchor.trim().to_owned());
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

    /// Adds the tags that [`prepare`] blanked, unless they stand in code or a comment.
    fn add_tags(&mut self, tags: Vec<Tag>) {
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
