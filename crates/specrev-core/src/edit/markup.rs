//! Tells whether an edit left a Markdown mark without its partner.
//!
//! Any text is valid Markdown, so the test is whether more marks are now read as plain text.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Marks that prose has no other use for.
const PAIRED: [(&str, &str); 5] = [
    ("**", "bold text"),
    ("`", "a code span"),
    ("~~", "struck-through text"),
    ("](", "a link"),
    ("<!--", "a comment"),
];
/// Marks that an author may also mean literally, as in `2 * 3`.
const AMBIGUOUS: [(&str, &str); 4] =
    [("*", "emphasis"), ("_", "emphasis"), ("[", "a link"), ("]", "a link")];

pub(super) fn newly_unbalanced(before: &str, after: &str, inserted: &str) -> Option<&'static str> {
    let before = UnparsedMarks::of(before);
    let after = UnparsedMarks::of(after);
    if after.open_fences > before.open_fences {
        return Some("a code fence");
    }
    let gained = |mark| after.count(mark).saturating_sub(before.count(mark));
    let paired = PAIRED.into_iter().find(|(mark, _)| gained(*mark) > 0);
    let ambiguous =
        || AMBIGUOUS.into_iter().find(|(mark, _)| gained(*mark) > inserted.matches(mark).count());
    paired.or_else(ambiguous).map(|(_, name)| name)
}

#[derive(Default)]
struct UnparsedMarks {
    plain_text: String,
    open_fences: usize,
}

impl UnparsedMarks {
    fn of(text: &str) -> Self {
        let options =
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let mut unparsed = Self::default();
        let mut in_code = false;
        let mut previous_end = 0;
        for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    in_code = true;
                    let is_fenced = matches!(kind, CodeBlockKind::Fenced(_));
                    unparsed.open_fences += usize::from(is_fenced && !is_closed(&text[span]));
                }
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Start(Tag::HtmlBlock) => {
                    let html = &text[span];
                    if html.rfind("<!--") > html.rfind("-->") {
                        unparsed.plain_text.push_str("<!--");
                    }
                }
                Event::Text(_) if !in_code => {
                    if span.start != previous_end {
                        unparsed.plain_text.push(' ');
                    }
                    let is_escaped = text[..span.start].ends_with('\\');
                    unparsed.plain_text.extend(text[span.clone()].chars().skip(is_escaped.into()));
                    previous_end = span.end;
                }
                _ => {}
            }
        }
        unparsed
    }

    fn count(&self, mark: &str) -> usize {
        self.plain_text.matches(mark).count()
    }
}

/// A block that swallowed another's opening fence ends on that block's closing one, so a fence with
/// a language inside a block of the same length also means that it was left open.
fn is_closed(block: &str) -> bool {
    let mut lines = block.trim_end().lines().map(|line| line.trim_matches([' ', '\t', '\r', '>']));
    let opening = lines.next().unwrap_or_default();
    let fence = &opening[..opening.len() - opening.trim_start_matches(['`', '~']).len()];
    let is_closing = |line: &str| line.starts_with(fence) && line.chars().all(|c| "`~".contains(c));
    lines.next_back().is_some_and(is_closing) && !lines.any(|line| line.starts_with(fence))
}
