//! One Markdown or Gherkin file as a flat list of blocks.
//!
//! Rules read each block's *plain text*, in which wrapping, emphasis, curly quotes, full-width
//! punctuation and decomposed accents are folded away, and map what they find back to bytes.

mod blank;
mod block;
mod builder;
mod cells;
mod elements;
pub(crate) mod feature;
mod fences;
mod html;
mod html_block;
mod link;
pub(crate) mod numbered;
mod numbers;
mod parse;
pub mod passage;
mod plain;
mod prepare;
mod scenario;
mod sections;
mod suppression;
#[cfg(test)]
mod tests;
mod text_table;
pub(crate) mod yaml;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use thiserror::Error;

pub(crate) use self::block::{Block, BlockKind};
pub(crate) use self::fences::{BrokenFence, FenceFault};
pub(crate) use self::html::{Tag, attribute_ids};
pub(crate) use self::link::{Link, linked_file, percent_decode};
pub(crate) use self::numbers::Number;
use self::plain::{CODE_MASKS, PlainText};
pub use self::scenario::Scenario;
pub use self::sections::Heading;
pub use self::suppression::Suppression;
use self::yaml::{Frontmatter, Unreadable};
use crate::text::words::{Language, List, Matches, Words};
use crate::text::{self, Source, Span};

/// A range of bytes in a document's plain text.
pub(crate) type TextRange = Range<usize>;

pub(crate) const MAX_NESTING: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Error)]
#[error("`{file}` nests more than {MAX_NESTING} levels deep at line {line}")]
pub struct TooDeep {
    pub file: String,
    pub line: usize,
}

#[derive(Debug, Clone)]
pub struct Document {
    source: Source,
    plain: PlainText,
    headings: Vec<Heading>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) links: Vec<Link>,
    /// Whole comments, marks included.
    pub(crate) comments: Vec<Span>,
    pub(crate) tags: Vec<Tag>,
    /// Names given by HTML attributes and `{#name}`.
    pub(crate) anchors: Vec<String>,
    /// Why nothing of it could be read, which only a Gherkin file can have.
    pub(crate) fault: Option<Unreadable>,
    nested_fences: Vec<fences::NestedFence>,
    derived: Derived,
}

/// Worked out when first asked for.
#[derive(Debug, Clone, Default)]
struct Derived {
    fields: OnceLock<Result<Frontmatter, Unreadable>>,
    lower: OnceLock<String>,
    matches: OnceLock<Matches>,
    language: OnceLock<Language>,
    numbers: OnceLock<Vec<Number>>,
    /// The offset of every tab, which is what separates table cells in the plain text.
    tabs: OnceLock<Vec<usize>>,
    first_phrases: OnceLock<Arc<Mutex<FirstPhrases>>>,
}

/// For a word list and a long range of text, where the first of its phrases there ends.
type FirstPhrases = HashMap<(Words, TextRange), Option<usize>>;

impl Document {
    pub fn parse(source: Source) -> Result<Self, TooDeep> {
        parse::parse(source)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn path(&self) -> &str {
        self.source.path()
    }

    /// Its YAML frontmatter.
    pub fn fields(&self) -> Result<&Frontmatter, &Unreadable> {
        self.derived.fields.get_or_init(|| Frontmatter::read(&self.source)).as_ref()
    }

    pub(crate) fn lower_of(&self, block: &Block) -> &str {
        &self.lower()[block.text.clone()]
    }

    /// The sentence or table cell that holds a range of the plain text.
    pub(crate) fn sentence_at(&self, range: TextRange) -> TextRange {
        text::sentence_at(self.all_prose(), range)
    }

    /// Whether the plain text at `at` is only quoted: it is code, struck out or in quotation marks.
    pub(crate) fn is_cited_text(&self, at: usize) -> bool {
        let sentence = self.sentence_at(at..at);
        self.is_code(at)
            || self.is_struck(at)
            || text::is_in_quotes(&self.all_prose()[sentence.clone()], at - sentence.start)
    }

    /// The last block that starts at or before a byte of the source.
    pub(crate) fn block_from(&self, offset: usize) -> Option<&Block> {
        self.blocks[..self.blocks.partition_point(|block| block.span.start <= offset)].last()
    }

    /// What a comment of HTML, MDX or Gherkin says. `None` if it is never closed.
    pub fn comment_words(&self, comment: &Span) -> Option<&str> {
        let typed = &self.source.text()[comment.clone()];
        let between = |open, close| typed.strip_prefix(open)?.strip_suffix(close);
        between("<!--", "-->").or_else(|| between("{/*", "*/}")).or_else(|| between("#", ""))
    }

    /// Whether a byte of the source is in a code block.
    pub(crate) fn is_fenced(&self, offset: usize) -> bool {
        self.block_from(offset)
            .is_some_and(|block| block.kind == BlockKind::Code && offset < block.span.end)
    }

    /// A block's plain text. Code spans keep their backticks.
    pub(crate) fn text(&self, block: &Block) -> &str {
        &self.plain.text[block.text.clone()]
    }

    /// The same bytes as [`Self::text`], with code spans masked.
    pub(crate) fn prose(&self, block: &Block) -> &str {
        &self.plain.prose[block.text.clone()]
    }

    /// The plain text of every block, one to a line.
    pub(crate) fn all_text(&self) -> &str {
        &self.plain.text
    }

    pub(crate) fn all_prose(&self) -> &str {
        &self.plain.prose
    }

    /// [`Self::all_text`] in lower case, at the same offsets.
    pub(crate) fn lower(&self) -> &str {
        self.derived.lower.get_or_init(|| text::lower(&self.plain.text))
    }

    /// Where the phrases of a list stand in the plain text, as [`Words::find_in`] gives them.
    pub(crate) fn find(&self, words: Words) -> Vec<TextRange> {
        self.derived.matches.get_or_init(|| Matches::in_text(self.lower())).of(words, self.lower())
    }

    /// Where the phrases that a team has listed stand in the plain text, in any case.
    pub(crate) fn find_phrases(&self, phrases: &[String]) -> Vec<TextRange> {
        let mut found = Vec::new();
        for phrase in phrases {
            found.extend(text::find_words(self.lower(), &text::lower(phrase)));
        }
        found
    }

    /// Whether a range of the plain text holds a phrase of a list.
    pub(crate) fn holds(&self, range: &TextRange, words: Words) -> bool {
        self.holds_before(range, range.end, words)
    }

    /// As [`Self::holds`], for the part before `end`. Rules ask this of a block for each thing in
    /// it, and of a heading for each thing under it, so a long one is searched only once.
    pub(crate) fn holds_before(&self, range: &TextRange, end: usize, words: Words) -> bool {
        const LONG: usize = 512;
        if range.len() < LONG {
            return words.occurs_in(&self.lower()[range.start..end]);
        }
        let first_phrases = self.derived.first_phrases.get_or_init(Arc::default);
        let mut first_phrases = first_phrases.lock().unwrap_or_else(PoisonError::into_inner);
        let first = first_phrases.entry((words, range.clone())).or_insert_with(|| {
            words.find_in(&self.lower()[range.clone()]).first().map(|first| range.start + first.end)
        });
        first.is_some_and(|first| first <= end)
    }

    pub(crate) fn language(&self) -> Language {
        *self.derived.language.get_or_init(|| Language::of(self.lower()))
    }

    /// Whether the rules about wording know this document's language.
    pub fn has_known_language(&self) -> bool {
        self.language().has_wording()
    }

    /// A word list in the document's language.
    pub(crate) fn words(&self, list: List) -> Words {
        self.language().list(list)
    }

    pub(crate) fn numbers(&self) -> &[Number] {
        self.derived.numbers.get_or_init(|| numbers::read(self))
    }

    /// The numbers that start in a range of the plain text.
    pub(crate) fn numbers_in(&self, range: TextRange) -> &[Number] {
        let before = |at: usize| self.numbers().partition_point(|number| number.text.start < at);
        &self.numbers()[before(range.start)..before(range.end)]
    }

    /// Whether the plain text at `at` is in a code span.
    pub(crate) fn is_code(&self, at: usize) -> bool {
        self.plain.prose.get(at..).is_some_and(|rest| rest.starts_with(CODE_MASKS))
    }

    /// The code spans in a range of the plain text, without their backticks.
    pub(crate) fn code_spans(&self, range: TextRange) -> impl Iterator<Item = TextRange> {
        let all = &self.plain.code;
        let later = all[all.partition_point(|code| code.start < range.start)..].iter();
        later.take_while(move |code| code.end <= range.end).map(|code| code.start..code.end - 1)
    }

    /// The index of the block whose plain text holds `at`.
    pub(crate) fn block_at(&self, at: usize) -> usize {
        self.blocks.partition_point(|block| block.text.start <= at).saturating_sub(1)
    }

    /// Where a range of the plain text stands in the source.
    pub(crate) fn span_of(&self, range: TextRange) -> Span {
        let text = self.source.text();
        let span = self.plain.source_span(range);
        let start = text.floor_char_boundary(span.start);
        start..text.ceil_char_boundary(span.end).max(start)
    }

    /// Where a range of a block's own text stands in the source.
    pub(crate) fn span_in(&self, block: &Block, range: Range<usize>) -> Span {
        self.span_of(block.text.start + range.start..block.text.start + range.end)
    }

    /// The source of a block without what is nested in it.
    pub(crate) fn own_span(&self, block: &Block) -> Span {
        if !block.is_item() || block.text.is_empty() {
            return block.span.clone();
        }
        let last_line = self.source.line_of(self.span_of(block.text.clone()).end.saturating_sub(1));
        block.span.start..self.source.line_span(last_line).end.max(block.span.start)
    }

    /// What to delete to be rid of `span`: its whole line if it is alone there, else itself and
    /// the spaces before it.
    pub(crate) fn with_its_line(&self, span: Span) -> Span {
        let source = &self.source;
        let text = self.source.text();
        let start = text[..span.start].trim_end_matches([' ', '\t']).len();
        let first = source.line_of(span.start);
        let last = source.line_of(span.end);
        let rest = &text[span.end..source.line_span(last).end.max(span.end)];
        if !rest.trim().is_empty() {
            span
        } else if start == source.line_span(first).start {
            start..source.line_span(last + 1).start
        } else {
            start..span.end
        }
    }

    /// The lines of a block as it was wrapped, as ranges of the plain text.
    pub(crate) fn lines(&self, block: &Block) -> impl Iterator<Item = TextRange> {
        let breaks = &self.plain.breaks;
        let first = breaks.partition_point(|&at| at <= block.text.start);
        let end = block.text.end;
        let inside = breaks[first..].iter().copied().take_while(move |&at| at < end);
        let starts = std::iter::once(block.text.start).chain(inside.clone());
        starts.zip(inside.chain([end])).map(|(start, end)| start..end)
    }

    /// Whether a block was wrapped just before `at`.
    pub(crate) fn is_wrapped_at(&self, block: &Block, at: usize) -> bool {
        block.text.start < at && at < block.text.end && self.plain.breaks.binary_search(&at).is_ok()
    }

    /// The end of the bold text that starts at `at`.
    pub(crate) fn bold_from(&self, at: usize) -> Option<usize> {
        let index = self.plain.bold.binary_search_by_key(&at, |range| range.start).ok()?;
        Some(self.plain.bold[index].end)
    }

    pub(crate) fn is_struck(&self, at: usize) -> bool {
        let struck = &self.plain.struck;
        struck.get(struck.partition_point(|range| range.end <= at)).is_some_and(|r| r.start <= at)
    }

    /// The link whose text holds `at`.
    pub(crate) fn link_at(&self, at: usize) -> Option<&Link> {
        let link = self.links.get(self.links.partition_point(|link| link.text.end <= at))?;
        (link.text.start <= at).then_some(link)
    }
}
