use std::cell::LazyCell;

use foldhash::HashSet;

use crate::lint::{Context, Rule, Severity};
use crate::syntax::{BrokenFence, Document, FenceFault};
use crate::text::{self, Span};

pub(crate) const RULE: Rule = Rule {
    name: "stray-markup",
    severity: Severity::High,
    has_fix: true,
    summary: "A generator's tags, conflict markers, or a fence or comment that swallows text",
    explanation: "They show that the file was pasted or merged without being read. A fence around the \
        whole file is `high`, as is a fence or comment that swallows a section, and `trace` and `gate` \
        fail on those too. The rest are `medium`. The fix removes a closing tag that is alone on its \
        line.",
    bad: "Holds expire after 5 days.\n</content>\n",
    good: "Holds expire after 5 days.\n",
    overrides: &["unread-content"],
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
                .help("keep one side, and remove the markers")
                .severity(Severity::Medium);
        }
        for residue in [":contentReference[", "citeturn"] {
            for found in text::occurrences(file.all_prose(), residue) {
                let message = "a chat tool's citation mark was left in the text";
                context
                    .report(index, file.span_of(found), message)
                    .help("remove it")
                    .severity(Severity::Medium);
            }
        }
        check_fences(context, index, file);
        check_comments(context, index, file);
    }
}

fn check_fences(context: &mut Context<'_>, index: usize, file: &Document) {
    const LONGER: &str =
        "give the outer fence, and the one that closes it, more backticks than those within";
    for BrokenFence { fault, opening, hidden } in file.broken_fences() {
        let (message, help) = match fault {
            FenceFault::WrapsAll => (
                "the whole document is inside this fence, so none of it is read",
                "remove the fence, and any chat around it",
            ),
            FenceFault::NeverClosed => (
                "this fence is never closed, so the rest of the file is code",
                "close it, or remove it",
            ),
            FenceFault::ClosedLate => (
                "this fence is not closed where its code ends, so a section is code",
                "close it before that section; a fence that holds others needs more backticks",
            ),
            FenceFault::ClosedEarly => (
                "a fence within this one closes it early, so a later section shows as code",
                LONGER,
            ),
        };
        // Fences within a fence are read as they were meant, and only a renderer is misled.
        let is_unread = hidden.is_some() && fault != FenceFault::ClosedEarly;
        let severity = if is_unread { Severity::High } else { Severity::Medium };
        let related = hidden.map(|span| context.location(index, span));
        context.report(index, opening, message).help(help).severity(severity).related(related);
    }
}

/// A comment whose end is missing runs to the end of the next one, or of the file.
fn check_comments(context: &mut Context<'_>, index: usize, file: &Document) {
    let source = file.source();
    for comment in &file.comments {
        let (message, inside) = match file.comment_words(comment) {
            None => (
                "this comment is never closed, so the rest of the file is hidden",
                &source.text()[comment.clone()],
            ),
            Some(words) => match words.rsplit_once("<!--") {
                Some((before, _)) => (
                    "this comment is not closed before the next one, so a section is hidden",
                    before,
                ),
                None => continue,
            },
        };
        let hides_structure = inside
            .lines()
            .skip(1)
            .any(|line| text::starts_with_any(line, &["## ", "### ", "#### "]));
        let is_closed = file.comment_words(comment).is_some();
        let hides_items = !is_closed
            && inside.lines().skip(1).any(|line| text::starts_with_any(line, &["- ", "* ", "1. "]));
        if hides_structure || !is_closed {
            let severity =
                if hides_structure || hides_items { Severity::High } else { Severity::Medium };
            let line = source.line_span(source.line_of(comment.start));
            context
                .report(index, line, message)
                .help("close it where it should end")
                .severity(severity);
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
        draft
            .help("remove it, and check that the text around it is whole")
            .severity(Severity::Medium);
        if is_alone {
            draft.fix(file.with_its_line(span), "");
        }
    }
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
    fn what_swallows_a_section_is_high() {
        let texts = [
            "«````markdown»\n# Tasks\n\n- [ ] T001 Draw\n````\n",
            "Here it is:\n\n«```markdown»\n# Holds\n\n## Rules\n\n- FR-1: Lend.\n```\n\nAnything else?\n",
            "# T\n«```json»\n{}\n\n## Rules\n\n- FR-1: Lend.\n",
            "# T\n«```json»\n{}\n- AC-2: Lend.\n",
            "# T\n«```json»\n{}\n\n## Rules\n\n```sh\nmake\n```\n\nEnd.\n",
            "# T\n«```»\none\n\n## Rules\n\n```\ntwo\n```\n\nEnd.\n",
            "# T\n«<!-- one»\n\n## Rules\n\n<!-- two -->\n",
        ];
        for text in texts {
            assert_eq!(check(&RULE, text)[0].severity, Severity::High, "{text}");
        }
        let nested = "# T\n«```md»\nA\n\n```sh\nmake\n```\n```\n\n## Rules\n\n```sh\nmake\n```\n";
        assert_eq!(check(&RULE, nested)[0].severity, Severity::Medium);
        assert_eq!(check(&RULE, "# T\n«```sh»\nmake\n")[0].severity, Severity::Medium);
        check(
            &RULE,
            "# T\n````md\nA\n\n## Sample\n\n```sh\nmake\n```\n````\n\n```sh\nx\n\n## note\n```\n",
        );
        check(&RULE, "# T\n<!--\n## Old\n-->\n```md\n```sh\nmake\n```\n```\n\nText.\n");
    }

    #[test]
    fn finds_what_is_never_closed() {
        check(&RULE, "Text\n\n«````json»\n{}\n```\n## Lost\n");
        check(&RULE, "«<!-- note»\n\n## Lost\n");
        check(&RULE, "- Item\n\n  ```\n  code\n  ```\n\n> ~~~\n> code\n> ~~~\n");
    }

    #[test]
    fn a_fence_after_a_colon_opens_a_block_and_closes_no_earlier_one() {
        check(
            &RULE,
            "```markdown\nAdd:\n\n```markdown\nA\n```\n\n## Next\nUse this:\n```\nB\n```\n\n## Last\n",
        );
    }
}
