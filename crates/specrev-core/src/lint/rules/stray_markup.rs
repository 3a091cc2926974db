use std::cell::LazyCell;

use foldhash::HashSet;

use crate::lint::{Context, Rule};
use crate::syntax::{BlockKind, Document};
use crate::text::{self, Span};

pub(super) const RULE: Rule = Rule {
    name: "stray-markup",
    has_fix: true,
    summary: "A generator's tags, conflict markers, or a fence or comment that is never closed",
    explanation: "They show that the file was pasted or merged without being read, and an unclosed \
        fence hides all that follows it. The fix removes a closing tag that is alone on its line.",
    bad: "Holds expire after 5 days.\n</content>\n",
    good: "Holds expire after 5 days.\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    for (index, file) in context.documents() {
        check_tags(context, index, file);
        let source = file.source();
        let text = file.source().text();
        let line_at = |at: usize| source.line_span(source.line_of(at));
        let markers = |mark| {
            text::occurrences(text, mark)
                .map(|found| found.start)
                .filter(|&at| line_at(at).start == at && !file.is_fenced(at))
        };
        let last_end = LazyCell::new(|| markers(">>>>>>> ").last());
        for at in markers("<<<<<<< ").filter(|&at| Some(at) < *last_end) {
            context
                .report(index, line_at(at), "a merge conflict was left in the text")
                .help("keep one side, and remove the markers");
        }
        for residue in [":contentReference[", "citeturn"] {
            for found in text::occurrences(file.all_prose(), residue) {
                let message = "a chat tool's citation mark was left in the text";
                context.report(index, file.span_of(found), message).help("remove it");
            }
        }
        if let Some(span) = unclosed_fence(file) {
            context
                .report(index, span, "this fence is never closed, so the rest of the file is code")
                .help("close it; a fence inside a fence needs more backticks outside");
        }
        if let Some(comment) =
            file.comments.last().filter(|comment| !text[(*comment).clone()].ends_with("-->"))
        {
            let message = "this comment is never closed, so the rest of the file is hidden";
            context.report(index, line_at(comment.start), message).help("end it with `-->`");
        }
    }
}

/// A closing tag that is not HTML, and that nothing opened.
fn check_tags(context: &mut Context<'_>, index: usize, file: &Document) {
    let prose = file.all_prose();
    let opened: HashSet<&str> =
        file.tags.iter().filter(|tag| !tag.is_closing).map(|tag| tag.name.as_str()).collect();
    let mut stray: Vec<(Span, bool)> = Vec::new();
    for tag in &file.tags {
        if tag.is_closing && !tag.is_html() && !opened.contains(tag.name.as_str()) {
            stray.push((tag.span.clone(), tag.is_alone));
        }
    }
    // A tag that is too broken for the parser is still in the plain text.
    let closings = text::occurrences(prose, "</").map(|found| found.start);
    let is_in_name = |byte: &u8| byte.is_ascii_alphabetic() || b"_:".contains(byte);
    let openings = LazyCell::new(|| {
        let rests = file.source().text().split('<').skip(1);
        text::sorted_set(rests.map(|rest| &rest[..rest.bytes().take_while(is_in_name).count()]))
    });
    let is_opened = |name: &str| {
        let next = openings.get(openings.partition_point(|other| *other < name));
        next.is_some_and(|other| other.starts_with(name))
    };
    for at in closings.filter(|&at| !file.is_cited_text(at)) {
        let rest = &prose[at + 2..];
        let name = &rest[..rest.bytes().take_while(is_in_name).count()];
        if name.contains(':') && !is_opened(name) {
            let end = rest
                .bytes()
                .take(name.len() + 3)
                .position(|b| b == b'>')
                .map_or(name.len(), |close| close + 1);
            stray.push((file.span_of(at..at + 2 + end), false));
        }
    }
    stray.sort_by_key(|(span, _)| span.start);
    stray.dedup_by_key(|(span, _)| span.start);
    for (span, is_alone) in stray {
        let text = file.source().text();
        // A component's opening tag may span lines, or hold what the parser does not take.
        let name = text[span.clone()].trim_matches(['<', '/', '>']);
        if name.starts_with(char::is_uppercase) || text[..span.start].ends_with(['"', '\'']) {
            continue;
        }
        let message = format!("`{}` closes nothing", &text[span.clone()]);
        let draft = context.report(index, span.clone(), message);
        draft.help("remove it, and check that the text around it is whole");
        if is_alone {
            draft.fix(file.with_its_line(span), "");
        }
    }
}

fn unclosed_fence(file: &Document) -> Option<Span> {
    let block = file.blocks.last().filter(|block| block.kind == BlockKind::Code)?;
    let code = &file.source().text()[block.span.clone()];
    let mark = code.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let fence = &code[..code.len() - code.trim_start_matches(mark).len()];
    let last_line = code
        .rsplit_once(['\n', '\r'])
        .map_or("", |(_, last)| last.trim_start_matches([' ', '\t', '>', '\u{a0}']));
    let is_closed = last_line.starts_with(fence) && last_line.trim_start_matches(mark).is_empty();
    let first_line = file.source().line_span(file.source().line_of(block.span.start));
    (fence.len() >= 3 && !is_closed).then_some(block.span.start..first_line.end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check, fixed};

    #[test]
    fn finds_what_a_generator_or_a_merge_left() {
        check(&RULE, "- Test it«</content>»\n«</x:call\">»## Next\n");
        check(
            &RULE,
            "<note>\n\nFine.\n\n</note>\n\n`</content>` and </details>\n\n```\n</content>\n<<<<<<< a\n>>>>>>> b\n```\n",
        );
        check(&RULE, "«<<<<<<< HEAD»\n5 days\n=======\n7 days\n>>>>>>> topic\n");
        assert_eq!(fixed(&RULE, RULE.bad), RULE.good);
    }

    #[test]
    fn finds_what_is_never_closed() {
        check(&RULE, "Text\n\n«````json»\n{}\n```\n## Lost\n");
        check(&RULE, "«<!-- note»\n\n## Lost\n");
        check(&RULE, "- Item\n\n  ```\n  code\n  ```\n\n> ~~~\n> code\n> ~~~\n");
    }
}
