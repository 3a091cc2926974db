//! Rewrites what other tools and other kinds of Markdown write into the CommonMark that means the
//! same. Every offset is kept, so a place in the result is the same place in the file.

use std::borrow::Cow;

use super::fences::{Fence, NestedFence, Scanner};
use super::html::Tag;
use super::parse::is_mdx;
use super::text_table::TextTable;
use crate::text::{self, Source, Span};

/// What word processors put before the items of a list.
const BULLETS: [char; 10] = ['•', '◦', '▪', '‣', '⁃', '●', '○', '・', '·', '\u{f0b7}'];
/// The directives of MyST whose fences hold text, and not code.
const TEXT_DIRECTIVES: &str = "admonition attention card caution danger dropdown error hint \
    important note seealso tab-item tab-set tip topic warning";

#[derive(Default)]
pub(super) struct Prepared<'a> {
    pub text: Cow<'a, str>,
    /// Tags that are not HTML and are alone on their line. They would hide the lines after them.
    pub lone_tags: Vec<Tag>,
    /// The first line under each callout's title. A quotation that starts there is no quotation.
    pub callouts: Vec<Span>,
    pub tables: Vec<TextTable>,
    pub nested_fences: Vec<NestedFence>,
}

pub(super) fn prepare(source: &Source, from: usize) -> Prepared<'_> {
    let original = source.text();
    let mut prepared = Prepared { text: Cow::Borrowed(original), ..Prepared::default() };
    if original.contains('\u{a0}') {
        prepared.text = Cow::Owned(original.replace('\u{a0}', "  "));
    }
    for at in memchr::memchr_iter(b'\r', original.as_bytes()) {
        if original.as_bytes().get(at + 1) != Some(&b'\n') {
            prepared.overwrite(at..at + 1, "\n");
        }
    }
    let has_mdx = is_mdx(source);
    let mut fences = Scanner::new(source);
    let mut directives: Vec<Fence<'_>> = Vec::new();
    let mut number = source.line_of(from);
    while number <= source.line_count() {
        let line = source.line_span(number);
        let words = original[line.clone()].trim_start_matches([' ', '\t', '\u{a0}']);
        let start = line.end - words.len();
        let mut last = number;
        if line.start < from || words.is_empty() {
        } else if let Some(fence) = Fence::read(&original[line.clone()]) {
            if directives.pop_if(|open| open.is_closed_by(&fence)).is_some() {
                prepared.overwrite(line, "");
            } else if let Some(length) = text_directive(words) {
                prepared.open_container(start..start + length);
                directives.push(fence);
            } else {
                let block = fences.block(number, fence);
                block.inner.into_iter().for_each(|inner| prepared.overwrite(inner, "."));
                prepared.nested_fences.extend(block.nested);
                last = block.last_line;
            }
        } else if let Some(table) = TextTable::read(source, number, prepared.tables.last()) {
            last = source.line_of(table.span.end);
            prepared.tables.push(table);
        } else {
            prepared.rewrite_line(source, number, start);
            if has_mdx {
                last = prepared.rewrite_mdx(source, number);
            }
        }
        number = last.max(number) + 1;
    }
    prepared
}

/// The length of the marker in ```` ```{note} Title ````.
fn text_directive(line: &str) -> Option<usize> {
    let (name, rest) = line.trim_start_matches(['`', '~']).strip_prefix('{')?.split_once('}')?;
    TEXT_DIRECTIVES.split(' ').any(|known| known == name).then_some(line.len() - rest.len())
}

impl Prepared<'_> {
    /// Pads `with` to the length of the span.
    fn overwrite(&mut self, span: Span, with: &str) {
        let padding = " ".repeat(span.len() - with.len());
        self.text.to_mut().replace_range(span, &format!("{with}{padding}"));
    }

    /// Makes a marker such as `!!! note` the start of a footnote, which is the one block of
    /// Markdown that holds an indented body and adds no meaning to it.
    fn open_container(&mut self, marker: Span) {
        match marker.len().checked_sub("[^]:".len()) {
            Some(length @ 1..) => self.overwrite(marker, &format!("[^{}]:", "n".repeat(length))),
            _ => self.overwrite(marker, ""),
        }
    }

    /// `start` is where the line's indentation ends.
    fn rewrite_line(&mut self, source: &Source, number: usize, start: usize) {
        let line = source.line_span(number);
        let words = source.text()[start..line.end].trim_end();
        let Some(first) = words.chars().next() else { return };
        let before = |rest: &str| start..start + words.len() - rest.len();
        match first {
            '<' if start == line.start => {
                let tag = Tag::read(words, start);
                if let Some(tag) = tag.filter(|it| it.span.len() == words.len() && !it.is_html()) {
                    self.overwrite(tag.span.clone(), "");
                    self.lone_tags.push(Tag { is_alone: true, ..tag });
                }
            }
            '>' => {
                let inside = words.trim_start_matches(['>', ' ']);
                if let Some(title) = after_callout_marker(inside) {
                    let quote = start + words[..words.len() - inside.len()].rfind('>').unwrap_or(0);
                    self.open_container(quote..before(title).end);
                    self.callouts.push(source.line_span(number + 1));
                }
            }
            '!' | '?' | ':' | '=' => {
                let Some(title) = after_admonition_marker(words) else { return };
                let bare = title.trim_start().strip_prefix('"').and_then(|it| it.strip_suffix('"'));
                let end = start + words.len();
                match bare {
                    Some(bare) => {
                        self.open_container(start..end - bare.len() - 1);
                        self.overwrite(end - 1..end, "");
                    }
                    None => self.open_container(before(title)),
                }
            }
            '0'..='9' => {
                let digits = text::digits(words);
                if digits <= 3 && text::starts_with_any(&words[digits..], &["\\. ", "\\) "]) {
                    let at = start + digits;
                    self.overwrite(at..at + 2, &words[digits + 1..digits + 2]);
                }
            }
            '\\' if text::starts_with_any(words, &["\\- ", "\\* "]) => {
                self.overwrite(start..start + 2, "-");
            }
            _ if BULLETS.contains(&first) => {
                let rest = words[first.len_utf8()..].trim_start();
                // With more than four spaces after it, a marker would start a block of code.
                let gap = before(rest);
                if !rest.is_empty() && !rest.starts_with(BULLETS) {
                    self.overwrite(gap.clone(), "-");
                    if gap.len() > 5 {
                        let padding = "\u{ad}".repeat((gap.len() - 2) / 2);
                        let marker = if gap.len() % 2 == 0 { "- " } else { "-  " };
                        self.overwrite(gap, &format!("{marker}{padding}"));
                    }
                }
            }
            _ => {}
        }
    }

    /// Blanks imports, and makes HTML comments of `{/* … */}`. Returns the last line that it took.
    fn rewrite_mdx(&mut self, source: &Source, number: usize) -> usize {
        let text = source.text();
        let line = source.line_span(number);
        let is_import = text[line.clone()].starts_with("import ")
            && text[line.clone()].trim_end().ends_with(['"', '\'', ';']);
        if is_import {
            self.overwrite(line, "");
            return number;
        }
        let (mut at, mut line_end, mut is_code) = (line.start, line.end, false);
        while let Some(skipped) = text[at..line_end].find("{/*") {
            is_code ^= text[at..at + skipped].matches('`').count() % 2 == 1;
            let start = at + skipped;
            at = start + "{/*".len();
            if is_code {
                continue;
            }
            let Some(length) = text[at..].find("*/}") else {
                self.overwrite(start..text.len(), if at < text.len() { "<!--" } else { "" });
                return source.line_count();
            };
            at += length + "*/}".len();
            self.overwrite(start..at, "");
            if length > 0 {
                self.overwrite(start..start + 4, "<!--");
                self.overwrite(at - 3..at, "-->");
            }
            if at > line_end {
                line_end = source.line_span(source.line_of(at)).end.max(at);
            }
        }
        source.line_of(line_end)
    }
}

/// The title in `[!note]- Title`. A callout that holds a quotation is still a quotation.
fn after_callout_marker(words: &str) -> Option<&str> {
    let (kind, title) = words.strip_prefix("[!")?.split_once(']')?;
    let is_quotation = ["quote", "cite"].iter().any(|name| name.eq_ignore_ascii_case(kind));
    let is_kind = !kind.is_empty() && kind.chars().all(|c| c.is_alphanumeric() || c == '-');
    (is_kind && !is_quotation).then(|| title.trim_start_matches(['+', '-']))
}

/// The title after `!!! note`, `???+ note`, `:::note` or `===`.
fn after_admonition_marker(words: &str) -> Option<&str> {
    if let Some(title) = words.strip_prefix("=== ") {
        return (title.starts_with('"') && title.ends_with('"')).then_some(title);
    }
    let has_colons = words.starts_with(":::");
    let rest = match ["!!! ", "??? ", "???+ "].iter().find_map(|it| words.strip_prefix(it)) {
        Some(rest) => rest,
        None if has_colons => words.trim_start_matches(':').trim_start(),
        None => return None,
    };
    let title = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_.{}".contains(c));
    let is_marker = has_colons
        || title.len() < rest.len()
            && (title.is_empty() || title.starts_with(" inline") || title.ends_with('"'));
    is_marker.then_some(title)
}
