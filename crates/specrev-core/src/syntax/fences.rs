//! Fences that do not end where their writer meant them to, and so turn text into code.

use super::{Block, BlockKind, Document};
use crate::text::{self, Source, Span};

/// A line that opens or closes a block of code.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fence<'a> {
    mark: char,
    length: usize,
    indent: usize,
    language: &'a str,
}

impl<'a> Fence<'a> {
    pub(super) fn read(line: &'a str) -> Option<Self> {
        let rest = line.trim_start_matches([' ', '\t', '>', '\u{a0}']);
        let rest = rest.strip_prefix("- ").unwrap_or(rest);
        let mark = rest.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let info = rest.trim_start_matches(mark);
        let length = rest.len() - info.len();
        let language = info.split_whitespace().next().unwrap_or_default();
        let indent = line.len() - rest.len();
        (length >= 3 && !info.contains(mark)).then_some(Self { mark, length, indent, language })
    }

    /// Whether `inner` would close this fence if it named no language.
    fn is_matched_by(&self, inner: &Self) -> bool {
        inner.mark == self.mark && inner.length >= self.length && inner.indent <= self.indent + 3
    }

    pub(super) fn is_closed_by(&self, inner: &Self) -> bool {
        self.is_matched_by(inner) && inner.language.is_empty()
    }

    fn may_hold_markdown(&self) -> bool {
        ["markdown", "md", "mdx", "diff"].iter().any(|it| it.eq_ignore_ascii_case(self.language))
    }
}

/// A block that holds other blocks with fences as long as its own. It is read as it was meant.
#[derive(Debug, Clone)]
pub(super) struct NestedFence {
    opening: Span,
    /// A heading after the block, which a renderer shows as code.
    hidden: Option<Span>,
}

pub(super) struct FencedBlock {
    pub last_line: usize,
    /// The fences within it that a parser would take for its end.
    pub inner: Vec<Span>,
    pub nested: Option<NestedFence>,
}

/// Finds the end of each fenced block before the file is parsed.
pub(super) struct Scanner<'a> {
    source: &'a Source,
    /// Once a search for a nested block's end has read the whole file, no other is begun.
    has_given_up: bool,
}

fn line(source: &Source, number: usize) -> &str {
    &source.text()[source.line_span(number)]
}

fn is_heading(source: &Source, number: usize, fewest_marks: usize) -> bool {
    let text = line(source, number);
    let title = text.trim_start_matches('#');
    (fewest_marks..=6).contains(&(text.len() - title.len()))
        && title.starts_with(' ')
        && title.contains(char::is_alphanumeric)
}

/// The first of these lines that is a heading with a blank line before it. `# Text` may be a
/// comment in code, so it does not count.
fn first_section(source: &Source, mut lines: impl Iterator<Item = usize>) -> Option<Span> {
    let is_set_off = |number: usize| number > 1 && line(source, number - 1).trim().is_empty();
    let number = lines.find(|&number| is_heading(source, number, 2) && is_set_off(number))?;
    Some(source.line_span(number))
}

impl<'a> Scanner<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        Self { source, has_given_up: false }
    }

    fn fences_after(
        &self,
        first: usize,
        open: Fence<'a>,
    ) -> impl Iterator<Item = (usize, Fence<'a>)> + use<'a> {
        let source = self.source;
        (first + 1..=source.line_count())
            .filter_map(move |number| Some((number, Fence::read(line(source, number))?)))
            .filter(move |(_, inner)| open.is_matched_by(inner))
    }

    fn plain_end(&self, first: usize, open: Fence<'a>) -> usize {
        let closing = self.fences_after(first, open).find(|(_, it)| it.language.is_empty());
        closing.map_or(self.source.line_count(), |(number, _)| number)
    }

    /// The block that `open` starts on line `first`.
    pub(super) fn block(&mut self, first: usize, open: Fence<'a>) -> FencedBlock {
        let next = self.fences_after(first, open).next();
        let last_line = match next {
            None => self.source.line_count(),
            Some((number, inner)) if inner.language.is_empty() => number,
            Some(_) => match self.nested_block(first, open) {
                Some(block) => return block,
                None => self.plain_end(first, open),
            },
        };
        FencedBlock { last_line, inner: Vec::new(), nested: None }
    }

    fn nested_block(&mut self, first: usize, open: Fence<'a>) -> Option<FencedBlock> {
        if self.has_given_up {
            return None;
        }
        let source = self.source;
        let is_blank = |number: usize| line(source, number).trim().is_empty();
        let mut inner = Vec::new();
        let mut depth = 1;
        for (number, fence) in self.fences_after(first, open) {
            // Code follows an opening fence at once, and text follows a closing one after a gap.
            let is_introduced =
                is_blank(number - 1) || line(source, number - 1).trim_end().ends_with(':');
            let opens_bare = depth == 1 && is_introduced && !is_blank(number + 1);
            depth = if opens_bare || !fence.language.is_empty() { depth + 1 } else { depth - 1 };
            if depth == 0 {
                // Sections within a block that is not a sample of Markdown show a missing fence.
                if !open.may_hold_markdown() && first_section(source, first + 1..number).is_some() {
                    self.has_given_up = true;
                    return None;
                }
                let hidden = first_section(source, number + 1..self.plain_end(number, open));
                let nested = Some(NestedFence { opening: source.line_span(first), hidden });
                return Some(FencedBlock { last_line: number, inner, nested });
            }
            let span = source.line_span(number);
            inner.push(span.start + fence.indent..span.end);
        }
        self.has_given_up = true;
        None
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FenceFault {
    /// The whole document is inside it.
    WrapsAll,
    NeverClosed,
    /// A later block's fence closes it.
    ClosedLate,
    /// A block within it closes it.
    ClosedEarly,
}

#[derive(Debug, Clone)]
pub(crate) struct BrokenFence {
    pub fault: FenceFault,
    pub opening: Span,
    /// The first heading or list item that it turns into code.
    pub hidden: Option<Span>,
}

/// A fenced block as it was parsed.
struct Code<'a> {
    open: Fence<'a>,
    opening: Span,
    /// The numbers of the lines between its fences.
    body: std::ops::Range<usize>,
    is_closed: bool,
    length: usize,
}

impl Document {
    fn fenced(&self, block: &Block) -> Option<Code<'_>> {
        let source = self.source();
        let first = source.line_of(block.span.start);
        let opening = block.span.start..source.line_span(first).end.max(block.span.start);
        let typed = &source.text()[opening.clone()];
        let is_indented =
            source.text()[..opening.start].ends_with("    ") && block.parent.is_none();
        let mut open =
            Fence::read(typed).filter(|_| block.kind == BlockKind::Code && !is_indented)?;
        open.indent += opening.start - source.line_span(first).start;
        let last = source.line_of(block.span.end);
        let is_closed = last > first
            && Fence::read(line(source, last)).is_some_and(|it| open.is_closed_by(&it));
        let body = first + 1..last + usize::from(!is_closed);
        Some(Code { open, opening, body, is_closed, length: block.span.len() })
    }

    /// A fenced block's language, and its lines without their indentation.
    pub(crate) fn code_of(&self, block: &Block) -> Option<(&str, Vec<Span>)> {
        let Code { open, body, .. } = self.fenced(block)?;
        let trimmed = |number: usize| {
            let span = self.source().line_span(number);
            let words = self.source().text()[span.clone()].trim_start_matches('>').trim_start();
            span.end - words.len()..span.end - words.len() + words.trim_end().len()
        };
        Some((open.language, body.map(trimmed).collect()))
    }

    pub(crate) fn broken_fences(&self) -> Vec<BrokenFence> {
        let source = self.source();
        let broken = |fault, code: &Code<'_>, hidden| BrokenFence {
            fault,
            opening: code.opening.clone(),
            hidden,
        };
        let code = self.blocks.iter().filter(|block| block.kind == BlockKind::Code);
        let mut all: Vec<Code<'_>> = code.filter_map(|block| self.fenced(block)).collect();
        if let Some((code, hidden)) = all.iter().find_map(|it| Some((it, self.wrapped_by(it)?))) {
            return vec![broken(FenceFault::WrapsAll, code, Some(hidden))];
        }
        let nested = &self.nested_fences;
        all.retain(|it| nested.binary_search_by_key(&it.opening.end, |n| n.opening.end).is_err());
        let section = |code: &Code<'_>| first_section(source, code.body.clone());
        let late = all.iter().filter(|code| code.is_closed && has_unpaired_fence(source, code));
        let mut found: Vec<_> = late
            .filter_map(|code| Some(broken(FenceFault::ClosedLate, code, Some(section(code)?))))
            // The later ones are likely to follow from the first.
            .take(1)
            .collect();
        let ends_file = |code: &&Code<'_>| {
            self.blocks.last().is_some_and(|last| last.span.start == code.opening.start)
        };
        let unclosed = all.last().filter(|code| !code.is_closed).filter(ends_file);
        if let Some(last) = unclosed.filter(|_| found.is_empty()) {
            // Where fences name no language, one that is missing turns every later one around.
            let earlier = all.iter().filter(|it| it.is_closed && !it.open.may_hold_markdown());
            let mut earlier = earlier.filter(|_| last.open.language.is_empty());
            found.push(match earlier.find_map(|code| Some((code, section(code)?))) {
                Some((code, hidden)) => broken(FenceFault::ClosedLate, code, Some(hidden)),
                None => broken(FenceFault::NeverClosed, last, first_structure(source, last)),
            });
        }
        found.extend(nested.iter().filter(|it| it.hidden.is_some()).map(|it| BrokenFence {
            fault: FenceFault::ClosedEarly,
            opening: it.opening.clone(),
            hidden: it.hidden.clone(),
        }));
        found
    }

    /// The first heading in a block that holds most of the file and all of its sections.
    fn wrapped_by(&self, code: &Code<'_>) -> Option<Span> {
        let is_text = code.open.may_hold_markdown() && code.open.language != "diff"
            || matches!(code.open.language, "" | "text" | "txt" | "plaintext");
        if !is_text || !self.headings().is_empty() || code.length * 3 < self.source().text().len() {
            return None;
        }
        let outside: usize = self.blocks.iter().map(|block| block.text.len()).sum();
        let mut lines = code.body.clone().filter(|_| outside < 500);
        let fewest_marks = if code.open.may_hold_markdown() { 1 } else { 2 };
        let number = lines.find(|&number| is_heading(self.source(), number, fewest_marks))?;
        Some(self.source().line_span(number))
    }
}

fn has_unpaired_fence(source: &Source, code: &Code<'_>) -> bool {
    let inner = code.body.clone().filter_map(|number| Fence::read(line(source, number)));
    let inner: Vec<_> = inner.filter(|inner| inner.mark == code.open.mark).collect();
    inner.iter().any(|inner| code.open.is_matched_by(inner))
        || inner.len() % 2 == 1 && !code.open.may_hold_markdown()
}

/// The first line of a block that is plainly a spec's: a heading, a checkbox or a bold label.
fn first_structure(source: &Source, code: &Code<'_>) -> Option<Span> {
    let is_item = |text: &str| {
        let words = text.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        let item = ["- ", "* ", ". "].iter().find_map(|marker| words.strip_prefix(marker));
        let has_id = |words: &str| {
            let rest = words.trim_start_matches(|c: char| c.is_ascii_uppercase());
            rest.len() < words.len() && text::digits(rest.trim_start_matches('-')) > 0
        };
        item.is_some_and(|it| text::starts_with_any(it, &["[ ]", "[x]", "**"]) || has_id(it))
    };
    let mut lines = code.body.clone();
    let number = lines.find(|&it| is_heading(source, it, 2) || is_item(line(source, it)))?;
    Some(source.line_span(number))
}
