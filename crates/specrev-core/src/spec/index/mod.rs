//! Collects a spec's items and mentions. A dialect adds what only it knows, then calls the shared
//! readers for the rest.

mod criteria;
mod definitions;
mod families;
mod fields;
mod foreign;
mod id;
mod mentions;
mod steps;
mod tasks;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub(crate) use self::criteria::entries;
pub(crate) use self::id::{ItemKey, WrittenId};
pub(crate) use self::steps::Step;
pub(crate) use self::tasks::TASK;
use super::{IdFamilies, Item, ItemKind, Memo, Mention, Unread};
use crate::syntax::{Block, BlockKind, Document, TextRange};
use crate::text::words::Words;
use crate::text::{self, Span, path};

pub(crate) struct Index<'a> {
    path: &'a str,
    families: IdFamilies,
    pub documents: &'a [Document],
    pub items: Vec<Item>,
    mentions: Vec<Mention>,
    /// For each block of each document, the item that it opens.
    opened: Vec<Vec<Option<u32>>>,
    /// The items that are only a part of a block, by their document and where they start.
    parts: HashMap<(usize, usize), usize>,
    pub unread: Vec<Unread>,
    /// Whether each document numbers its tasks from 1.
    has_tasks_by_document: bool,
    /// It becomes the spec's, so that a dialect's rules can reuse what its reader worked out.
    pub memo: Arc<Memo>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(path: &'a str, documents: &'a [Document], families: IdFamilies) -> Self {
        let opened = documents.iter().map(|document| vec![None; document.blocks.len()]).collect();
        Self {
            path,
            families,
            documents,
            items: Vec::new(),
            mentions: Vec::new(),
            opened,
            parts: HashMap::default(),
            unread: Vec::new(),
            has_tasks_by_document: false,
            memo: Arc::default(),
        }
    }

    /// Reads documents that follow no particular layout.
    pub(crate) fn read_any_markdown(&mut self) {
        for document in 0..self.documents.len() {
            self.read_numbered_tasks(document);
        }
        self.read_definitions(0..self.documents.len());
        for (document, file) in self.documents.iter().enumerate() {
            self.read_criteria(document, 0..file.blocks.len());
        }
        self.read_mentions();
    }

    pub(crate) fn path(&self) -> &'a str {
        self.path
    }

    /// A document's path within the spec's folder, or its name if the spec is one file.
    pub(crate) fn name_of(&self, document: usize) -> &'a str {
        let file = self.documents[document].path();
        path::below(file, self.path).unwrap_or(path::name(file))
    }

    pub(crate) fn named(&self, name: &str) -> Option<usize> {
        (0..self.documents.len()).find(|&document| self.name_of(document) == name)
    }

    pub(crate) fn opened_by(&self, document: usize, block: usize) -> Option<usize> {
        self.opened[document][block].map(|item| item as usize)
    }

    /// Adds the item that a block opens. Its statement starts `skip` bytes into the block's text.
    pub(crate) fn add(
        &mut self,
        kind: ItemKind,
        document: usize,
        block: usize,
        skip: usize,
    ) -> &mut Item {
        let file = &self.documents[document];
        let head = &file.blocks[block];
        let blocks = file.extent(block);
        let end = file.blocks[blocks.end - 1].span.end.max(head.span.end);
        let mut statement = with_bars(text::after_separator(&file.text(head)[skip..]).to_owned());
        if head.kind == BlockKind::Heading || statement.is_empty() || statement.ends_with(':') {
            let nested = file.blocks[block + 1..blocks.end].iter();
            let body = join(file, nested.take_while(|block| block.kind != BlockKind::Heading));
            if !statement.is_empty() && !body.is_empty() {
                statement.push_str(if statement.ends_with([':', '.']) { " " } else { ": " });
            }
            statement.push_str(&body);
        }
        self.opened[document][block] = Some(self.items.len() as u32);
        let item = Item::new(kind, document, head.span.start..end, statement);
        self.items.push_mut(Item { is_done: head.is_ticked(), blocks, ..item })
    }

    /// Has an item take in the blocks after it, up to `end`.
    fn extend_to(&mut self, item: usize, end: usize) {
        let item = &mut self.items[item];
        let file = &self.documents[item.document];
        let Some(more @ [.., last]) = file.blocks.get(item.blocks.end..end) else { return };
        item.statement =
            format!("{} {}", item.statement, join(file, more.iter())).trim().to_owned();
        item.span.end = more.iter().map(|block| block.span.end).max().unwrap_or(last.span.end);
        item.blocks.end = end;
    }

    /// Adds an item that no block opens, unless it is there already, and returns its index.
    pub(crate) fn add_part(
        &mut self,
        kind: ItemKind,
        (document, blocks, span): (usize, Range<usize>, Span),
        statement: String,
    ) -> usize {
        *self.parts.entry((document, span.start)).or_insert_with(|| {
            self.items.push(Item { blocks, ..Item::new(kind, document, span, statement) });
            self.items.len() - 1
        })
    }

    /// As [`Self::add_part`], for a range of the plain text.
    pub(crate) fn add_text(&mut self, kind: ItemKind, document: usize, text: TextRange) -> usize {
        let file = &self.documents[document];
        let words = file.all_text()[text.clone()].trim_end();
        let blocks = file.block_at(text.start)..file.block_at(text.end.saturating_sub(1)) + 1;
        let mut span = file.span_of(text.start..text.start + words.len());
        // The marks of emphasis at its ends are part of it.
        let source = file.source().text();
        span.start = source[..span.start].trim_end_matches(['*', '_']).len();
        span.end = source.len() - source[span.end..].trim_start_matches(['*', '_']).len();
        self.add_part(kind, (document, blocks, span), with_bars(words.replace('\n', " ")))
    }

    /// Adds an item that the frontmatter defines.
    pub(crate) fn add_field(
        &mut self,
        kind: ItemKind,
        document: usize,
        span: Span,
        statement: &str,
    ) -> &mut Item {
        let statement = text::single_spaced(statement);
        self.items.push_mut(Item::new(kind, document, span, statement))
    }

    /// Adds an item whose ID is written at `range` of its block's text.
    pub(crate) fn define(
        &mut self,
        kind: ItemKind,
        (document, block): (usize, usize),
        range: Range<usize>,
        key: ItemKey,
    ) -> &mut Item {
        let file = &self.documents[document];
        let head = &file.blocks[block];
        let item = self.add(kind, document, block, range.end);
        item.id = Some(file.text(head)[range.clone()].to_owned());
        item.id_span = Some(file.span_in(head, range));
        item.key = Some(key);
        item
    }

    /// Adds an item that is only some lines of a paragraph, with its ID at their start.
    pub(crate) fn define_lines(
        &mut self,
        kind: ItemKind,
        document: usize,
        lines: TextRange,
        (id, key): (&str, ItemKey),
    ) {
        let file = &self.documents[document];
        let block = file.block_at(lines.start);
        let item = self.add(kind, document, block, file.blocks[block].text.len());
        let statement = &file.all_text()[lines.start + id.len()..lines.end];
        item.statement = text::after_separator(statement).trim_end().to_owned();
        item.id_span = Some(file.span_of(lines.start..lines.start + id.len()));
        item.span = file.span_of(lines);
        item.id = Some(id.to_owned());
        item.key = Some(key);
    }

    pub(crate) fn mention(
        &mut self,
        document: usize,
        text: TextRange,
        id: String,
        key: ItemKey,
    ) -> &mut Mention {
        let span = self.documents[document].span_of(text.clone());
        self.mentions.push_mut(Mention {
            id,
            document,
            span,
            target: None,
            owner: None,
            is_implied: false,
            key,
            text,
        })
    }

    /// Takes out the mentions that belong to another spec. An ID that is undefined here, and is
    /// once said to be another's, is another's throughout.
    pub(crate) fn take_foreign(&mut self) -> Vec<(Mention, String)> {
        let mut foreign = Vec::new();
        for mention in std::mem::take(&mut self.mentions) {
            match foreign::owner_named(self.path, self.documents, &mention) {
                Some(home) => foreign.push((mention, home.to_owned())),
                None => self.mentions.push(mention),
            }
        }
        let mut elsewhere: HashSet<&ItemKey> =
            foreign.iter().map(|(mention, _)| &mention.key).collect();
        for key in self.items.iter().filter_map(|item| item.key.as_ref()) {
            elsewhere.remove(key);
        }
        self.mentions.retain(|mention| !elsewhere.contains(&mention.key));
        foreign
    }

    /// Puts everything in order, and ties items to their parents and mentions to their items.
    pub(crate) fn finish(self) -> (Vec<Item>, Vec<Mention>, HashMap<ItemKey, usize>) {
        let Self { mut items, mut mentions, .. } = self;
        let mut order: Vec<usize> = (0..items.len()).collect();
        order.sort_by_key(|&index| (items[index].document, items[index].span.start));
        let mut moved_to = vec![0; items.len()];
        for (new, old) in order.into_iter().enumerate() {
            moved_to[old] = new;
        }
        items.sort_by_key(|item| (item.document, item.span.start));

        let mut defined = HashMap::with_capacity_and_hasher(items.len(), Default::default());
        let mut containers: Vec<Option<usize>> = Vec::with_capacity(items.len());
        let innermost = |items: &[Item], containers: &[Option<usize>], before: usize, place| {
            let (document, at): (usize, usize) = place;
            std::iter::successors(before.checked_sub(1), |&index| containers[index])
                .find(|&index| items[index].document == document && at < items[index].span.end)
        };
        for index in 0..items.len() {
            let place = (items[index].document, items[index].span.start);
            containers.push(innermost(&items, &containers, index, place));
            let item = &mut items[index];
            item.parent = item.parent.map(|old| moved_to[old]).or(containers[index]);
            if let Some(key) = &item.key {
                defined.entry(key.clone()).or_insert(index);
            }
        }

        mentions.sort_by_key(|mention| (mention.document, mention.span.start));
        mentions.retain_mut(|mention| {
            let place = (mention.document, mention.span.start);
            let before = items.partition_point(|item| (item.document, item.span.start) <= place);
            mention.owner = innermost(&items, &containers, before, place);
            let plain = || defined.get(&mention.key.without_suffix()?);
            mention.target = defined.get(&mention.key).or_else(plain).copied();
            let own_id = mention.owner.and_then(|owner| items[owner].id_span.as_ref());
            let is_definition =
                own_id.is_some_and(|id| id.start < mention.span.end && mention.span.start < id.end);
            !is_definition && (mention.target.is_some() || !mention.is_implied)
        });
        (items, mentions, defined)
    }
}

/// The plain text of several blocks on one line.
pub(crate) fn join<'a>(document: &Document, blocks: impl Iterator<Item = &'a Block>) -> String {
    let texts = blocks.map(|block| document.text(block)).filter(|text| !text.is_empty());
    with_bars(texts.collect::<Vec<_>>().join(" "))
}

/// Separates a row's cells with bars, as Markdown does.
fn with_bars(text: String) -> String {
    if text.contains('\t') { text.replace('\t', " | ") } else { text }
}

/// In `Requirement 2: Title`, where the number stands.
pub(crate) fn number_after(words: Words, title: &str) -> Option<Range<usize>> {
    let rest = words.strip(title.trim_start_matches(|c: char| !c.is_alphabetic()))?;
    let rest = rest.trim_start_matches([' ', '#']);
    let start = title.len() - rest.len();
    Some(start..start + text::dotted_number(rest)?.len())
}
